package certificate

import (
	"fmt"
	"strings"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/certificate/query"
	"github.com/needle/needle/internal/claim/evidence"
	"github.com/needle/needle/internal/lists"
	"github.com/needle/needle/internal/snapshot/facts"
)

// Each test is evidence by itself, if it certainly uses the subject and has a command that runs it.
var testsRule = &rule{Type: evidence.Tests, cite: proposeTest, arrange: sortParts, derive: (*deriver).tests}

func (d *deriver) tests() {
	prover := query.TestProver{Graph: d.source, Subject: d.Subject, Chosen: d.chosen}
	for i, part := range d.artifact.Parts {
		ref, subtest := part.Ref, ""
		test, err := query.Find(d.source.Source, ref)
		if outer, inner, nested := strings.Cut(ref.Symbol, "/"); err != nil && nested {
			ref.Symbol, subtest = outer, inner
			test, err = query.Find(d.source.Source, ref)
		}
		if err != nil {
			d.fail(i, err)
			continue
		}
		d.depend(i, contentOf(test))
		code, plan, err := query.TestPlan(test, subtest)
		if err == nil && plan.ID() != part.Plan.ID() {
			err = fmt.Errorf("the command that runs %s changed", part.Ref)
		}
		if err != nil {
			d.fail(i, err)
			continue
		}
		line, helper, err := prover.Exercises(test.Site, code)
		if err != nil {
			d.doubt(i, fmt.Errorf("%s %w", part.Ref, err))
			continue
		}
		if helper.Decl != nil {
			d.depend(i, contentOf(query.Place{Site: helper}))
		}
		d.Parts[i].Anchor, d.Parts[i].Facets = d.anchor(test, line, 1), claim.Representative
		if subtest != "" {
			d.Parts[i].Anchor.Symbol = part.Ref.Symbol
		}
		if home := d.chosen[0].Unit.Package; test.Unit.Package == home || d.source.Imports(test.Unit, home) {
			d.Parts[i].Facets |= claim.InPackage
		}
	}
}

func proposeTest(source *facts.Source, _ *query.Meaning, c claim.Citation) (proposedPart, error) {
	places, err := query.Cite(source, c.Path, c.Symbol, c.Line)
	outer, subtest, nested := strings.Cut(c.Symbol, "/")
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
