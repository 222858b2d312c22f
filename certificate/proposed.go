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
	"github.com/needle/needle/internal/lists"
	"github.com/needle/needle/internal/query"
)

// A proposed is an artifact whose citations have been found, but not yet judged.
type proposed struct {
	claim.Artifact
	parts []proposedPart
}

type proposedPart struct {
	claim.Part
	at query.Place
	// label and index say where in the proposal it came from.
	label, note string
	index       int
	// doubt says why it cannot be proved, though it exists.
	doubt error
}

func (d *proposed) set(parts []proposedPart) {
	d.parts, d.Parts = parts, nil
	for _, part := range parts {
		d.Parts = append(d.Parts, part.Part)
	}
}

// proposeArtifacts spells a proposal canonically, so that proposers who cite the same declarations
// make the same artifacts. If a citation settles what the subject means, that becomes the proposal's.
func proposeArtifacts(g *graph.Graph, repository string, p *claim.Proposal) (drafts []*proposed, _ *Unproved, _ error) {
	m := identifyCited(g, p)
	locations, err := proposeList("locations", p.Locations, func(c claim.Citation) (proposedPart, error) { return proposeLocation(g.Source, m, c) })
	steps, stepsErr := proposeList("flow", p.Flow, func(c claim.Citation) (proposedPart, error) { return proposeStep(g.Source, m, c) })
	tests, testsErr := proposeList("tests", p.Tests, func(c claim.TestCitation) (proposedPart, error) { return proposeTest(g.Source, c) })
	if err := cmp.Or(err, stepsErr, testsErr); err != nil {
		if !m.Known() && m.Leads == nil && !query.IsSetting(p.Subject.Kind) {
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
	if slices.ContainsFunc(steps, func(part proposedPart) bool { return part.doubt != nil }) {
		steps, unproved.Proved.Flow = nil, nil
	}
	tests = slices.DeleteFunc(tests, func(part proposedPart) bool {
		if part.doubt != nil {
			unproved.Proved.Tests[part.index] = claim.TestCitation{}
		}
		return part.doubt != nil
	})
	for i, parts := range [][]proposedPart{locations, steps, tests} {
		if d := (&proposed{Artifact: base}); len(parts) > 0 {
			d.Type = claim.Predicates()[i]
			d.set(parts)
			drafts = append(drafts, d)
		}
	}
	return drafts, unproved, nil
}

// identifyCited identifies a proposal's subject. Of several meanings, it takes the one that the proposal cites.
func identifyCited(g *graph.Graph, p *claim.Proposal) *query.Meaning {
	m := query.Identify(g, p.Subject)
	for _, c := range slices.Concat(p.Locations, p.Flow) {
		places, err := query.Cite(g.Source, c.Path, c.Symbol, c.Line)
		if m.Candidates == nil || err != nil || c.Role == claim.Supporting {
			continue
		}
		narrowed := p.Subject
		if narrowed.Within = places[0].Unit.Path; narrowed.Kind == claim.Symbol && places[0].Decl != nil && places[0].Name == narrowed.Word() {
			narrowed.Name = places[0].Symbol()
		}
		if one := query.Identify(g, narrowed); one.Known() && p.Subject.Covers(narrowed.Within) {
			p.Subject = narrowed
			return one
		}
	}
	return m
}

func proposeList[T any](field string, citations []T, one func(T) (proposedPart, error)) ([]proposedPart, error) {
	var parts []proposedPart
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
func sortParts(parts []proposedPart) error {
	for i, part := range parts {
		for _, earlier := range parts[:i] {
			if earlier.Ref == part.Ref {
				return reject("%s: %s is already cited, in %s", part.label, part.Ref, earlier.label)
			}
		}
	}
	slices.SortFunc(parts, func(a, b proposedPart) int { return cmp.Or(cmp.Compare(a.Role, b.Role), a.Ref.Compare(b.Ref)) })
	return nil
}

func proposeLocation(source *facts.Source, m *query.Meaning, c claim.Citation) (proposedPart, error) {
	part := proposedPart{Part: claim.Part{Role: c.Role}, note: c.Note}
	if c.Role == claim.Primary && (m.Subject.Kind == claim.File || m.Subject.Kind == claim.Module) {
		unit, _, err := query.CitedFile(source, c.Path)
		if err != nil {
			return part, err
		}
		if part.Ref.Path, part.at.Unit = unit.Path, unit; c.Symbol != "" && (!unit.Parsed() || c.Symbol != unit.Outline.Package) {
			_, err = query.Cite(source, c.Path, c.Symbol, c.Line)
		}
		return part, err
	}
	places, err := query.Cite(source, c.Path, c.Symbol, c.Line)
	if err != nil {
		return part, err
	}
	if c.Role == claim.Primary {
		places = lists.Prefer(places, m.IsPrimary)
	}
	part.Ref, part.at = places[0].Ref(), places[0]
	return part, nil
}

func proposeStep(source *facts.Source, m *query.Meaning, c claim.Citation) (proposedPart, error) {
	places, err := query.Cite(source, c.Path, c.Symbol, c.Line)
	if err != nil {
		return proposedPart{}, err
	}
	places = lists.Prefer(places, func(p query.Place) bool { return p.Decl == nil || !p.Assigned || c.Symbol != "" })
	if c.Role == claim.Producer && c.Symbol != "" {
		places = lists.Prefer(places, m.IsPrimary)
	}
	via := strings.TrimLeft(strings.Trim(c.Via, `"'`+"`"), "&*-")
	if via != m.Subject.Word() {
		via = claim.Subject{Kind: claim.Symbol, Name: claim.SymbolName(via)}.Word()
	}
	part := proposedPart{Part: claim.Part{Role: c.Role, Ref: places[0].Ref(), Via: via}, at: places[0], note: c.Note}
	if places[0].Decl == nil {
		part.doubt = fmt.Errorf("%s is read as plain text, in which no value can be followed%s", part.Ref, query.Because(facts.MissingParser(places[0].Unit)))
	}
	return part, nil
}

func proposeTest(source *facts.Source, c claim.TestCitation) (proposedPart, error) {
	places, err := query.Cite(source, c.Path, c.Name, c.Line)
	outer, subtest, nested := strings.Cut(c.Name, "/")
	if err != nil && nested {
		places, err = query.Cite(source, c.Path, outer, c.Line)
	} else {
		subtest = ""
	}
	if err != nil {
		return proposedPart{}, err
	}
	at := lists.Prefer(places, func(p query.Place) bool { return p.Decl != nil && p.Test })[0]
	part := proposedPart{Part: claim.Part{Ref: at.Ref()}, note: c.Note}
	if subtest != "" {
		part.Ref.Symbol += "/" + strings.ReplaceAll(subtest, " ", "_")
	}
	// What has a test's shape exists, though no command is known to run it.
	if _, part.Plan, err = query.TestPlan(at, subtest); err != nil && (at.Decl == nil && !at.Unit.Parsed() || at.Decl != nil && at.Test && subtest == "") {
		part.doubt, err = err, nil
	}
	return part, err
}

// choosePrimary returns the holder that the proposal rests on. Tests need no choice.
func choosePrimary(source *facts.Source, m *query.Meaning, asked claim.Subject, locations, steps []proposedPart) (claim.Ref, error) {
	if len(locations) > 0 && m.IsPrimary(locations[0].at) || len(locations) > 0 && m.Known() && !query.IsSetting(m.Subject.Kind) {
		return locations[0].Ref, nil
	}
	// A definition that is not recognised may still be one. Its own package's recognised one shows that it is not.
	cited := slices.Concat(locations[:min(1, len(locations))], steps)
	if !m.Known() || len(locations) > 0 {
		key := asked
		if !query.IsSetting(key.Kind) {
			key.Kind = claim.ConfigurationKey
		}
		switch {
		case len(locations) > 0 && m.Known() && (locations[0].at.Unit.Package == m.Primaries[0].Unit.Package || !query.Mentions(source, locations[0].at, key)):
			return claim.Ref{}, reject("%s: %s is not the primary of %s, which is at %s", cited[0].label, cited[0].Ref, asked.Name, m.PrimaryNames())
		case len(locations) > 0 && query.IsSetting(asked.Kind) && !query.Mentions(source, locations[0].at, key):
			return claim.Ref{}, reject("%s: %s is not the primary of %s: its code does not have that name, other than in a message or a list of completions", cited[0].label, cited[0].Ref, asked.Name)
		case !query.IsSetting(asked.Kind) && m.Leads == nil && (len(cited) == 0 || cited[0].at.Decl != nil && !query.MentionsKey(source, cited[0].at, key)):
			return claim.Ref{}, &Rejection{m.Reason}
		}
		unproved := &Unproved{Proved: claim.Proposal{Subject: asked}}
		unproved.note("subject", cmp.Or(m.Reason, "the definition of "+asked.Name+" that is recognised is at "+m.PrimaryNames()))
		return claim.Ref{}, unproved
	}
	for _, step := range steps {
		if m.IsPrimary(step.at) {
			return step.Ref, nil
		}
	}
	if only, one := m.Only(); one {
		return only.Ref(), nil
	}
	if len(steps) > 0 {
		unproved := &Unproved{Proved: claim.Proposal{Subject: asked}}
		unproved.note("flow[0]", asked.Name+" has several definitions, and no step is one of them: "+m.PrimaryNames())
		return claim.Ref{}, unproved
	}
	return claim.Ref{}, nil
}
