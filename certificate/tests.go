package certificate

import (
	"fmt"
	"strings"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/query"
)

func (d *deriver) tests() {
	judge := query.TestProver{Graph: d.source, Subject: d.Subject, Chosen: d.chosen}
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
		line, helper, err := judge.Exercises(test.Site, code)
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
