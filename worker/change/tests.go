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
	"github.com/needle/needle/snapshot/outline/golang"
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
	languages := append([]outline.Language{golang.Language{}}, d.opts.Supervision.Languages...)
	source := outline.NewLibrary(languages...).Source(ctx, patched, claim.World{})
	index := func(path, name string) int {
		return slices.IndexFunc(tests, func(t Test) bool { return t.Path == path && t.Name == name })
	}
	for _, t := range certified {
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
		for _, name := range touchedTests(source.Unit(f.Path), f) {
			if index(f.Path, name) >= 0 {
				continue
			}
			if len(tests) == limit {
				leftOut++
				continue
			}
			plan, err := d.plan(ctx, patched, f.Path, name)
			if err == nil {
				tests = append(tests, Test{Path: f.Path, Name: name, TestPlan: plan, Source: Patched, Status: claim.Located})
			} else if _, noPlan := errors.AsType[*certificate.Rejection](err); !noPlan {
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

// touchedTests names the tests of a file whose text is new. If a file of tests
// has none, a table or a helper was edited, and any of them may depend on it.
func touchedTests(unit *outline.Unit, f patch.File) []string {
	if unit == nil || !unit.Parsed() {
		return nil
	}
	var all, touched []string
	lines, rest := slices.Collect(strings.Lines(f.After)), f.Before
	for site := range unit.Sites() {
		if !site.Test {
			continue
		}
		all = append(all, site.Symbol())
		// Tests mostly keep their order, so each search starts where the last one hit.
		if at := strings.Index(rest, strings.Join(lines[site.Start-1:min(site.End, len(lines))], "")); at >= 0 {
			rest = rest[at:]
		} else {
			touched = append(touched, site.Symbol())
		}
	}
	if len(touched) == 0 && unit.Test {
		return all
	}
	return touched
}

func (d *Desk) plan(ctx context.Context, snap *snapshot.Snapshot, path, name string) (claim.TestPlan, error) {
	certificates, err := d.opts.Validator.Validate(ctx, snap, d.opts.Repository, claim.Proposal{
		Subject: claim.Subject{Kind: claim.Test, Name: name, Within: path},
		Tests:   []claim.TestCitation{{Path: path, Name: name}},
	})
	if err != nil {
		return claim.TestPlan{}, err
	}
	for _, c := range certificates {
		if c.Artifact.Type == claim.FocusedTests {
			return c.Artifact.Parts[0].Plan, nil
		}
	}
	return claim.TestPlan{}, &certificate.Rejection{Reason: "no plan was derived"}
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
