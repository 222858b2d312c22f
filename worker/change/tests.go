package change

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/needle/needle/certificate"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/snapshot"
	"github.com/needle/needle/snapshot/outline"
	"github.com/needle/needle/snapshot/patch"
)

// MaxTests bounds the certified tests of a change, and again those that its patch adds or edits.
const MaxTests = 8

// testsOf returns the tests to hold a patch to, given a checkout that has it.
func (d *Desk) testsOf(ctx context.Context, checkout *snapshot.Checkout, p *patch.Patch, certified []Test) (tests []Test, leftOut int, err error) {
	patched, err := checkout.Edited(ctx)
	if err != nil {
		return nil, 0, err
	}
	rules := certificate.New(d.opts.Supervision.Languages...)
	source := rules.Source(ctx, patched, claim.World{})
	index := func(path, name string) int {
		return slices.IndexFunc(tests, func(t Test) bool { return t.Path == path && t.Name == name })
	}
	existing, err := d.existingTests(ctx, rules, source, p)
	if err != nil {
		return nil, 0, err
	}
	for _, t := range slices.Concat(certified, existing) {
		if index(t.Path, t.Name) < 0 && len(tests) < MaxTests {
			t.Source, t.Status, t.Reason = Certified, claim.Located, ""
			if slices.Contains(p.Paths(), t.Path) && lacks(source.Unit(t.Path), t.Name) {
				t.Source, t.Reason = Removed, "the patch removes it"
			}
			tests = append(tests, t)
		}
	}
	limit := len(tests) + MaxTests
	for _, f := range p.Files {
		for _, name := range touchedTests(source, p, f.Path) {
			if index(f.Path, name) >= 0 {
				continue
			}
			if len(tests) == limit {
				leftOut++
				continue
			}
			if tests, err = d.withTest(ctx, patched, tests, Test{Path: f.Path, Name: name, Source: Patched}); err != nil {
				return nil, 0, err
			}
		}
	}
	return tests, leftOut, source.Err()
}

// lacks reports whether a file surely does not declare a symbol. One that does not parse still may.
func lacks(unit *outline.Unit, symbol string) bool {
	if unit == nil {
		return true
	}
	return unit.Parsed() && len(unit.Outline.Unparsed) == 0 &&
		!slices.ContainsFunc(slices.Collect(unit.Sites()), func(site outline.Site) bool { return site.Symbol() == symbol })
}

// existingTests finds tests of the declarations that a patch edits, among those that it leaves as they were.
func (d *Desk) existingTests(ctx context.Context, rules *certificate.Structural, source *outline.Source, p *patch.Patch) (tests []Test, _ error) {
	const mostSubjects, mostEach = 32, 3
	var subjects []claim.Subject
	for _, f := range p.Files {
		for _, site := range touched(source.Unit(f.Path), f, func(site outline.Site) bool { return !site.Test && !site.Unit.Test }) {
			subjects = append(subjects, claim.Subject{Kind: claim.Symbol, Name: site.Symbol(), Within: f.Path})
		}
	}
	world, err := claim.World{}.Normalize()
	if err != nil {
		return nil, err
	}
	patched := source.Snapshot
	for _, subject := range subjects[:min(len(subjects), mostSubjects)] {
		found, err := rules.FindTests(ctx, patched, subject, world, mostEach)
		if err != nil {
			return nil, err
		}
		for _, t := range found {
			if len(tests) == MaxTests || slices.Contains(p.Paths(), t.Path) && slices.Contains(touchedTests(source, p, t.Path), t.Name) ||
				slices.ContainsFunc(tests, func(other Test) bool { return other.Path == t.Path && other.Name == t.Name }) {
				continue
			}
			if tests, err = d.withTest(ctx, patched, tests, Test{Path: t.Path, Name: t.Name, Source: Certified}); err != nil {
				return nil, err
			}
		}
	}
	return tests, nil
}

// touchedTests names the tests of a patched file whose text is new. If a file of
// tests has none, a table or a helper was edited, and any of them may depend on it.
func touchedTests(source *outline.Source, p *patch.Patch, path string) (names []string) {
	unit, f := source.Unit(path), p.Files[slices.Index(p.Paths(), path)]
	isTest := func(site outline.Site) bool { return site.Test }
	sites := touched(unit, f, isTest)
	if len(sites) == 0 && unit != nil && unit.Test {
		sites = touched(unit, patch.File{After: f.After}, isTest)
	}
	for _, site := range sites {
		names = append(names, site.Symbol())
	}
	return names
}

// touched returns those of some declarations of a patched file whose text is new.
func touched(unit *outline.Unit, f patch.File, wanted func(outline.Site) bool) (sites []outline.Site) {
	if unit == nil {
		return nil
	}
	lines, rest := slices.Collect(strings.Lines(f.After)), f.Before
	for site := range unit.Sites() {
		if !wanted(site) || site.Kind == outline.Module {
			continue
		}
		// Declarations mostly keep their order, so each search starts where the last one hit.
		if at := strings.Index(rest, strings.Join(lines[site.Start-1:min(site.End, len(lines))], "")); at >= 0 {
			rest = rest[at:]
		} else {
			sites = append(sites, site)
		}
	}
	return sites
}

// withTest appends a test, if the validator derives a plan for it.
func (d *Desk) withTest(ctx context.Context, snap *snapshot.Snapshot, tests []Test, t Test) ([]Test, error) {
	certificates, err := d.opts.Validator.Validate(ctx, snap, d.opts.Repository, claim.Proposal{
		Subject: claim.Subject{Kind: claim.Test, Name: t.Name, Within: t.Path},
		Tests:   []claim.TestCitation{{Path: t.Path, Name: t.Name}},
	})
	if _, noPlan := errors.AsType[*certificate.Rejection](err); noPlan {
		return tests, nil
	}
	for _, c := range certificates {
		if c.Artifact.Type == claim.FocusedTests {
			t.TestPlan, t.Status = c.Artifact.Parts[0].Plan, claim.Located
			tests = append(tests, t)
		}
	}
	return tests, err
}

// plans returns those of the tests that can be run.
func plans(tests []Test) (plans []claim.TestPlan) {
	for _, t := range tests {
		if t.Source != Removed {
			plans = append(plans, t.TestPlan)
		}
	}
	return plans
}

// observe notes what came of running tests. A failure is never forgotten, and
// a run that was not allowed says nothing against an earlier one.
func (c *Change) observe(runs []claim.TestRun) {
	for _, run := range runs {
		for i := range c.Tests {
			t := &c.Tests[i]
			if t.ID() == run.Plan.ID() && t.Status != claim.Failed && (run.Status != claim.Located || t.Status == claim.Located) {
				t.Status, t.Reason = run.Status, run.Reason
			}
		}
	}
}

func (c *Change) testThatIs(status claim.TestStatus) (Test, bool) {
	if i := slices.IndexFunc(c.Tests, func(t Test) bool { return t.Status == status }); i >= 0 {
		return c.Tests[i], true
	}
	return Test{}, false
}

func (t Test) outcome() string {
	status := string(t.Status)
	if t.Status == claim.Located {
		status += ", not run"
	}
	return strings.TrimSuffix(fmt.Sprintf("%s:%s %s: %s", t.Path, t.Name, status, t.Reason), ": ")
}
