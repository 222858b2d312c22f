package certificate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/snapshot/outline"
)

// A draft is an artifact whose citations have been found, but not yet judged.
type draft struct {
	claim.Artifact
	// labels say where in the proposal each part came from.
	labels, notes []string
}

type draftPart struct {
	claim.Part
	label, note string
}

// draftArtifacts spells a proposal canonically, so that proposers who cite the
// same declarations make the same artifacts.
func draftArtifacts(source *outline.Source, repository string, canonical claim.Subject, p claim.Proposal) ([]draft, error) {
	f := identify(source, canonical)
	if !f.Known() {
		return nil, &Rejection{f.Reason}
	}
	locations, err := draftList("locations", p.Locations, func(c claim.Citation) (draftPart, error) {
		return draftLocation(source, f, c)
	})
	if err != nil {
		return nil, err
	}
	steps, err := draftList("flow", p.Flow, func(c claim.Citation) (draftPart, error) { return draftStep(source, f, c) })
	if err != nil {
		return nil, err
	}
	tests, err := draftList("tests", p.Tests, func(c claim.TestCitation) (draftPart, error) { return draftTest(source, c) })
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(sortParts(locations), sortParts(tests)); err != nil {
		return nil, err
	}
	base := claim.Artifact{Contract: claim.Contract, Repository: repository, Subject: f.Subject, World: p.World}
	if len(p.Absent) > 0 {
		base.Absent, base.AbsentWithin = slices.Compact(slices.Sorted(slices.Values(p.Absent))), p.Subject.Within
	}
	if base.Primary, err = choosePrimary(f, locations, steps); err != nil {
		return nil, err
	}
	if f.Subject.Kind == claim.Behavior {
		if err := checkBehavior(source, locations, steps, tests); err != nil {
			return nil, err
		}
	}
	if len(steps) > 0 {
		steps[0].Via = "" // there is nothing before it to share one with
	}
	var drafts []draft
	for i, parts := range [][]draftPart{locations, steps, tests} {
		d := draft{Artifact: base}
		d.Type = claim.Predicates()[i]
		for _, part := range parts {
			d.Parts, d.labels, d.notes = append(d.Parts, part.Part), append(d.labels, part.label), append(d.notes, part.note)
		}
		if len(parts) > 0 {
			drafts = append(drafts, d)
		}
	}
	return drafts, nil
}

func draftList[T any](field string, citations []T, one func(T) (draftPart, error)) ([]draftPart, error) {
	var parts []draftPart
	for i, citation := range citations {
		part, err := one(citation)
		if err != nil {
			return nil, reject("%s[%d]: %v", field, i, err)
		}
		part.label = fmt.Sprintf("%s[%d]", field, i)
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

func draftLocation(source *outline.Source, f *finding, c claim.Citation) (draftPart, error) {
	part := draftPart{Part: claim.Part{Role: c.Role, Ref: claim.Ref{Path: c.Path}}, note: c.Note}
	if c.Role == claim.Primary && (f.Subject.Kind == claim.File || f.Subject.Kind == claim.Module) {
		unit, err := citedFile(source, c.Path)
		if err != nil || c.Symbol == "" || unit.Parsed() && c.Symbol == unit.Outline.Package {
			return part, err
		}
		_, err = cite(source, c.Path, c.Symbol, c.Line)
		return part, err
	}
	places, err := cite(source, c.Path, c.Symbol, c.Line)
	if err != nil {
		return part, err
	}
	if c.Role == claim.Primary {
		places = prefer(places, f.isHolder)
	}
	part.Ref = places[0].ref()
	// A file of plain text is one holder, whichever of its lines is cited.
	if at := places[0]; c.Role == claim.Primary && at.line > 0 && lineHolds(lineAt(source.Text(at.Unit.File), at.line), f.Subject) {
		if i := slices.IndexFunc(f.holders, func(h holder) bool { return h.line > 0 && h.Unit.Path == c.Path }); i >= 0 {
			part.Ref = f.holders[i].ref()
		}
	}
	return part, nil
}

func draftStep(source *outline.Source, f *finding, c claim.Citation) (draftPart, error) {
	places, err := cite(source, c.Path, c.Symbol, c.Line)
	if err != nil {
		return draftPart{}, err
	}
	places = prefer(places, func(p place) bool { return p.Decl == nil || !p.Assigned || c.Symbol != "" })
	if c.Role == claim.Producer && c.Symbol != "" {
		places = prefer(places, f.isHolder)
	}
	if places[0].Decl == nil {
		return draftPart{}, fmt.Errorf("a step must be a declaration, and line %d of %s is read as plain text%s", c.Line, c.Path, because(missingParser(places[0].Unit)))
	}
	via := strings.Trim(c.Via, `"'`+"`")
	if is, _ := matchLiteral(via, f.Subject); is {
		via = f.Subject.Word()
	} else {
		via = claim.Subject{Kind: claim.Symbol, Name: claim.SymbolName(strings.TrimLeft(via, "&*"))}.Word()
	}
	return draftPart{Part: claim.Part{Role: c.Role, Ref: places[0].ref(), Via: via}, note: c.Note}, nil
}

func draftTest(source *outline.Source, c claim.TestCitation) (draftPart, error) {
	places, err := cite(source, c.Path, c.Name, c.Line)
	if outer, _, nested := strings.Cut(c.Name, "/"); err != nil && nested && strings.HasSuffix(c.Path, ".go") {
		return draftPart{}, fmt.Errorf("%s is a subtest, which exists only when it runs; cite %s", c.Name, outer)
	}
	if err != nil {
		return draftPart{}, err
	}
	places = prefer(places, func(p place) bool { return p.Decl != nil && p.Test })
	plan, err := testPlan(places[0])
	return draftPart{Part: claim.Part{Ref: places[0].ref(), Plan: plan}, note: c.Note}, err
}

// choosePrimary returns the holder that the proposal rests on. Tests need no choice.
func choosePrimary(f *finding, locations, steps []draftPart) (claim.Ref, error) {
	if len(locations) > 0 {
		return locations[0].Ref, nil
	}
	for _, step := range steps {
		if _, ok := f.holder(step.Ref); ok || f.Subject.Kind == claim.Behavior {
			return step.Ref, nil
		}
	}
	if !f.needsChoice() {
		return f.Holders[0].Ref, nil
	}
	if len(steps) > 0 {
		return claim.Ref{}, reject("flow[0]: no step holds %s; start the flow at one of %s", f.Subject.Name, f.holderNames())
	}
	return claim.Ref{}, nil
}
