package certificate

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/facts"
	"github.com/needle/needle/internal/graph"
	"github.com/needle/needle/snapshot/outline"
)

// A draft is an artifact whose citations have been found, but not yet judged.
type draft struct {
	claim.Artifact
	parts []draftPart
}

type draftPart struct {
	claim.Part
	at place
	// label and index say where in the proposal it came from.
	label, note string
	index       int
	// doubt says why it cannot be proved, though it exists.
	doubt error
}

func (d *draft) set(parts []draftPart) {
	d.parts, d.Parts = parts, nil
	for _, part := range parts {
		d.Parts = append(d.Parts, part.Part)
	}
}

// draftArtifacts spells a proposal canonically, so that proposers who cite the same declarations
// make the same artifacts. If a citation settles what the subject means, that becomes the proposal's.
func draftArtifacts(g *graph.Graph, repository string, p *claim.Proposal) (drafts []*draft, _ *Unproved, _ error) {
	m := settle(g, p)
	locations, err := draftList("locations", p.Locations, func(c claim.Citation) (draftPart, error) { return draftLocation(g.Source, m, c) })
	steps, stepsErr := draftList("flow", p.Flow, func(c claim.Citation) (draftPart, error) { return draftStep(g.Source, m, c) })
	tests, testsErr := draftList("tests", p.Tests, func(c claim.TestCitation) (draftPart, error) { return draftTest(g.Source, c) })
	if err := cmp.Or(err, stepsErr, testsErr); err != nil {
		if !m.Known() && m.Leads == nil && !isSetting(p.Subject.Kind) {
			return nil, nil, &Rejection{m.Reason}
		}
		return nil, nil, err
	}
	if err := cmp.Or(sortParts(locations), sortParts(tests)); err != nil {
		return nil, nil, err
	}
	base := claim.Artifact{Contract: claim.Contract, Repository: repository, Subject: m.Subject, World: p.World}
	if base.Primary, err = choosePrimary(g.Source, m, p.Subject, locations, steps); err != nil {
		return nil, nil, err
	}
	if len(p.Absent) > 0 {
		base.Absent, base.AbsentWithin = slices.Compact(slices.Sorted(slices.Values(p.Absent))), p.Subject.Within
	}
	for i := range steps {
		switch steps[i].Role = cmp.Or(steps[i].Role, claim.Carrier); {
		case i == 0:
			steps[i].Role, steps[i].Via = claim.Producer, "" // there is nothing before it to share one with
		case i == len(steps)-1:
			steps[i].Role = claim.Consumer
		}
	}
	unproved := &Unproved{Proved: *p}
	unproved.Proved.Tests = slices.Clone(p.Tests)
	if len(steps) == 1 {
		steps[0].doubt = errors.New("a flow needs a second step, which reads the value")
	}
	for _, part := range slices.Concat(steps, tests) {
		if part.doubt != nil {
			unproved.note(part.label, part.doubt.Error())
		}
	}
	if slices.ContainsFunc(steps, func(part draftPart) bool { return part.doubt != nil }) {
		steps, unproved.Proved.Flow = nil, nil
	}
	tests = slices.DeleteFunc(tests, func(part draftPart) bool {
		if part.doubt != nil {
			unproved.Proved.Tests[part.index] = claim.TestCitation{}
		}
		return part.doubt != nil
	})
	for i, parts := range [][]draftPart{locations, steps, tests} {
		if d := (&draft{Artifact: base}); len(parts) > 0 {
			d.Type = claim.Predicates()[i]
			d.set(parts)
			drafts = append(drafts, d)
		}
	}
	return drafts, unproved, nil
}

// settle identifies a proposal's subject. Of several meanings, it takes the one that the proposal cites.
func settle(g *graph.Graph, p *claim.Proposal) *meaning {
	m := identify(g, p.Subject)
	for _, c := range slices.Concat(p.Locations, p.Flow) {
		places, err := cite(g.Source, c.Path, c.Symbol, c.Line)
		if m.Candidates == nil || err != nil || c.Role == claim.Supporting {
			continue
		}
		narrowed := p.Subject
		if narrowed.Within = places[0].Unit.Path; narrowed.Kind == claim.Symbol && places[0].Decl != nil && places[0].Name == narrowed.Word() {
			narrowed.Name = places[0].Symbol()
		}
		if one := identify(g, narrowed); one.Known() && p.Subject.Covers(narrowed.Within) {
			p.Subject = narrowed
			return one
		}
	}
	return m
}

func draftList[T any](field string, citations []T, one func(T) (draftPart, error)) ([]draftPart, error) {
	var parts []draftPart
	for i, citation := range citations {
		part, err := one(citation)
		if err != nil {
			return nil, reject("%s[%d]: %v", field, i, err)
		}
		part.label, part.index = fmt.Sprintf("%s[%d]", field, i), i
		parts = append(parts, part)
	}
	return parts, nil
}

// sortParts orders a list whose order means nothing, with any primary first.
func sortParts(parts []draftPart) error {
	for i, part := range parts {
		for _, earlier := range parts[:i] {
			if earlier.Ref == part.Ref {
				return reject("%s: %s is already cited, in %s", part.label, part.Ref, earlier.label)
			}
		}
	}
	slices.SortFunc(parts, func(a, b draftPart) int { return cmp.Or(cmp.Compare(a.Role, b.Role), a.Ref.Compare(b.Ref)) })
	return nil
}

func draftLocation(source *facts.Source, m *meaning, c claim.Citation) (draftPart, error) {
	part := draftPart{Part: claim.Part{Role: c.Role}, note: c.Note}
	if c.Role == claim.Primary && (m.Subject.Kind == claim.File || m.Subject.Kind == claim.Module) {
		unit, _, err := citedFile(source, c.Path)
		if err != nil {
			return part, err
		}
		if part.Ref.Path, part.at.Unit = unit.Path, unit; c.Symbol != "" && (!unit.Parsed() || c.Symbol != unit.Outline.Package) {
			_, err = cite(source, c.Path, c.Symbol, c.Line)
		}
		return part, err
	}
	places, err := cite(source, c.Path, c.Symbol, c.Line)
	if err != nil {
		return part, err
	}
	if c.Role == claim.Primary {
		places = prefer(places, m.isHolder)
	}
	part.Ref, part.at = places[0].ref(), places[0]
	return part, nil
}

func draftStep(source *facts.Source, m *meaning, c claim.Citation) (draftPart, error) {
	places, err := cite(source, c.Path, c.Symbol, c.Line)
	if err != nil {
		return draftPart{}, err
	}
	places = prefer(places, func(p place) bool { return p.Decl == nil || !p.Assigned || c.Symbol != "" })
	if c.Role == claim.Producer && c.Symbol != "" {
		places = prefer(places, m.isHolder)
	}
	via := strings.TrimLeft(strings.Trim(c.Via, `"'`+"`"), "&*-")
	if via != m.Subject.Word() {
		via = claim.Subject{Kind: claim.Symbol, Name: claim.SymbolName(via)}.Word()
	}
	part := draftPart{Part: claim.Part{Role: c.Role, Ref: places[0].ref(), Via: via}, at: places[0], note: c.Note}
	if places[0].Decl == nil {
		part.doubt = fmt.Errorf("%s is read as plain text, in which no value can be followed%s", part.Ref, because(facts.MissingParser(places[0].Unit)))
	}
	return part, nil
}

func draftTest(source *facts.Source, c claim.TestCitation) (draftPart, error) {
	places, err := cite(source, c.Path, c.Name, c.Line)
	outer, subtest, nested := strings.Cut(c.Name, "/")
	if err != nil && nested {
		places, err = cite(source, c.Path, outer, c.Line)
	} else {
		subtest = ""
	}
	if err != nil {
		return draftPart{}, err
	}
	at := prefer(places, func(p place) bool { return p.Decl != nil && p.Test })[0]
	part := draftPart{Part: claim.Part{Ref: at.ref()}, note: c.Note}
	if subtest != "" {
		part.Ref.Symbol += "/" + strings.ReplaceAll(subtest, " ", "_")
	}
	// What has a test's shape exists, though no command is known to run it.
	if _, part.Plan, err = testPlan(at, subtest); err != nil && (at.Decl == nil && !at.Unit.Parsed() || at.Decl != nil && at.Test && subtest == "") {
		part.doubt, err = err, nil
	}
	return part, err
}

// choosePrimary returns the holder that the proposal rests on. Tests need no choice.
func choosePrimary(source *facts.Source, m *meaning, asked claim.Subject, locations, steps []draftPart) (claim.Ref, error) {
	if len(locations) > 0 && m.isHolder(locations[0].at) || len(locations) > 0 && m.Known() && !isSetting(m.Subject.Kind) {
		return locations[0].Ref, nil
	}
	// A definition that is not recognised may still be one. Its own package's recognised one shows that it is not.
	cited := slices.Concat(locations[:min(1, len(locations))], steps)
	if !m.Known() || len(locations) > 0 {
		key := asked
		if !isSetting(key.Kind) {
			key.Kind = claim.ConfigurationKey
		}
		switch {
		case len(locations) > 0 && m.Known() && (locations[0].at.Unit.Package == m.holders[0].Unit.Package || !mentions(source, locations[0].at, key)):
			return claim.Ref{}, reject("%s: %s is not the primary of %s, which is at %s", cited[0].label, cited[0].Ref, asked.Name, m.holderNames())
		case len(locations) > 0 && isSetting(asked.Kind) && !mentions(source, locations[0].at, key):
			return claim.Ref{}, reject("%s: %s is not the primary of %s: its code does not have that name, other than in a message or a list of completions", cited[0].label, cited[0].Ref, asked.Name)
		case !isSetting(asked.Kind) && m.Leads == nil && (len(cited) == 0 || cited[0].at.Decl != nil && !mentionsKey(source, cited[0].at, key)):
			return claim.Ref{}, &Rejection{m.Reason}
		}
		unproved := &Unproved{Proved: claim.Proposal{Subject: asked}}
		unproved.note("subject", cmp.Or(m.Reason, "the definition of "+asked.Name+" that is recognised is at "+m.holderNames()))
		return claim.Ref{}, unproved
	}
	for _, step := range steps {
		if m.isHolder(step.at) {
			return step.Ref, nil
		}
	}
	if only, one := m.Only(); one {
		return only.Ref, nil
	}
	if len(steps) > 0 {
		unproved := &Unproved{Proved: claim.Proposal{Subject: asked}}
		unproved.note("flow[0]", asked.Name+" has several definitions, and no step is one of them: "+m.holderNames())
		return claim.Ref{}, unproved
	}
	return claim.Ref{}, nil
}

// mentionsKey reports whether a name that nothing declares is a string in some code, as a key that is given no kind is.
func mentionsKey(source *facts.Source, at place, key claim.Subject) bool {
	for n := range at.Node().Walk() {
		if n.Op() == outline.String && strings.Contains(n.Text(), key.Name[strings.LastIndexByte(key.Name, '.')+1:]) {
			return mentions(source, at, key)
		}
	}
	return strings.ContainsAny(key.Name, "._-") && mentions(source, at, key)
}
