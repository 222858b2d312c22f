package changes

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/needle/needle/approval"
	"github.com/needle/needle/certificate"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/display"
	"github.com/needle/needle/internal/limits"
	"github.com/needle/needle/internal/snapshot"
	"github.com/needle/needle/internal/snapshot/facts"
	"github.com/needle/needle/internal/snapshot/parsed"
	"github.com/needle/needle/internal/snapshot/patchset"
	"github.com/needle/needle/internal/snapshot/public"
	"github.com/needle/needle/worker/change"
)

// maxTests bounds the tests of a change from each [change.TestSource], as a person may be asked about each.
const maxTests = 8

// A selection chooses the tests that a patch must pass.
type selection struct {
	*Workflow
	patch *patchset.Patch
	after *facts.Source

	tests   []change.Test
	seen    map[claim.TestCitation]bool
	leftOut int
}

// testsOf returns the tests of a patch, given the source that has it. Those that failed on an
// earlier revision come first, then those that reach what it edits, and then the rest of what is certified.
func (w *Workflow) testsOf(ctx context.Context, patched *snapshot.Snapshot, p *patchset.Patch, certified []change.Test) (tests []change.Test, leftOut int, err error) {
	before := map[string][]byte{}
	for _, f := range p.Files {
		if before[f.Path] = nil; f.Operation != patchset.Create {
			before[f.Path] = []byte(f.Before)
		}
	}
	affected, err := w.affectedTests(ctx, patched, before)
	if err != nil {
		return nil, 0, err
	}
	s := &selection{Workflow: w, patch: p, after: w.opts.Validator.Index.Source(ctx, patched, claim.World{}), seen: map[claim.TestCitation]bool{}}
	for _, t := range certified {
		if t.Status == claim.Failed {
			s.addCertified(t)
		}
	}
	for _, t := range affected.Tests {
		if err := s.addAffected(ctx, t); err != nil {
			return nil, 0, err
		}
	}
	overflows := s.leftOut > 0
	for _, t := range certified {
		s.addCertified(t)
	}
	slices.SortStableFunc(s.tests, func(a, b change.Test) int { return cmp.Compare(a.Source, b.Source) })
	// The tests that did not fit in the list are run by a few commands for whole files.
	for i := 0; overflows && i < min(len(affected.Commands), maxTests); i++ {
		plan := affected.Commands[i]
		name := display.Clip(approval.Payload{Argv: plan.Argv}.Line(), 200)
		s.tests = append(s.tests, change.Test{Path: plan.Cwd, Name: name, TestPlan: plan, Source: change.Suite, Status: claim.Located})
	}
	return s.tests, s.leftOut, s.after.Err()
}

// hasRoomFor reports whether a test is new to the selection and fits in it. One that does not fit is counted as left out.
func (s *selection) hasRoomFor(test claim.TestCitation, source change.TestSource) bool {
	if s.seen[test] {
		return false
	}
	s.seen[test] = true
	taken := 0
	for _, t := range s.tests {
		if t.Source == source {
			taken++
		}
	}
	if taken == maxTests {
		s.leftOut++
	}
	return taken < maxTests
}

func (s *selection) addCertified(t change.Test) {
	t = change.Test{Path: t.Path, Name: t.Name, TestPlan: t.TestPlan, Source: change.Certified, Status: claim.Located}
	if (slices.Contains(s.patch.Paths(), t.Path) || s.after.Unit(t.Path) == nil) && surelyLacks(s.after.Unit(t.Path), t.Name) {
		t.Source, t.Reason = change.Removed, "the patch removes it"
	}
	if s.hasRoomFor(claim.TestCitation{Path: t.Path, Name: t.Name}, t.Source) {
		s.tests = append(s.tests, t)
	}
}

// surelyLacks reports whether a file surely does not declare a symbol. One that does not parse still may.
func surelyLacks(unit *parsed.Unit, symbol string) bool {
	return unit == nil || unit.Parsed() && len(unit.Outline.Unparsed) == 0 &&
		!slices.ContainsFunc(slices.Collect(unit.Sites()), func(site parsed.Site) bool { return site.Symbol() == symbol })
}

// addAffected adds a test, if the validator derives a plan for it.
func (s *selection) addAffected(ctx context.Context, lead claim.Lead) error {
	t, source := claim.TestCitation{Path: lead.Path, Name: lead.Symbol}, s.sourceOf(lead)
	if !s.hasRoomFor(t, source) {
		return nil
	}
	certificates, err := s.opts.Validator.Validate(ctx, public.Of(s.after.Snapshot), s.opts.Repository, claim.Proposal{
		Subject: claim.Subject{Kind: claim.Test, Name: t.Name, Within: t.Path},
		Tests:   []claim.TestCitation{t},
	})
	_, rejected := errors.AsType[*certificate.Rejection](err)
	if _, unproved := errors.AsType[*certificate.Unproved](err); rejected || unproved {
		s.leftOut++
		return nil
	}
	for _, c := range certificates {
		if c.Artifact.Type == claim.FocusedTests {
			s.tests = append(s.tests, change.Test{Path: t.Path, Name: t.Name, TestPlan: c.Artifact.Parts[0].Plan, Source: source, Status: claim.Located})
		}
	}
	return err
}

// sourceOf is [change.Patched] for a test whose own lines the patch edits, or that is in a test file which the patch edits.
func (s *selection) sourceOf(test claim.Lead) change.TestSource {
	i := slices.Index(s.patch.Paths(), test.Path)
	if i < 0 {
		return change.Certified
	}
	lines := slices.Collect(strings.Lines(s.patch.Files[i].After))
	if own := strings.Join(lines[min(test.StartLine-1, len(lines)):min(test.EndLine, len(lines))], ""); !s.after.Unit(test.Path).Test && strings.Contains(s.patch.Files[i].Before, own) {
		return change.Certified
	}
	return change.Patched
}

// plans returns those of the tests that can be run.
func plans(tests []change.Test) (plans []claim.TestPlan) {
	for _, t := range tests {
		if t.Source != change.Removed {
			plans = append(plans, t.TestPlan)
		}
	}
	return plans
}

// recordRuns notes what came of running tests. A failure that the patch is blamed for is
// never forgotten, and a run that was not allowed says nothing against an earlier one.
func (c *revision) recordRuns(runs []claim.TestRun) {
	for _, run := range runs {
		for i := range c.Tests {
			t := &c.Tests[i]
			if t.ID() != run.Plan.ID() || countsAgainst(*t, claim.Failed) || run.Status == claim.Located && t.Status != claim.Located {
				continue
			}
			if t.Status != run.Status || t.Skipped != run.Skipped || !slices.Equal(t.FailedTests, run.FailedTests) {
				t.Before = ""
			}
			t.Status, t.Reason, t.Failure, t.FailedTests, t.Skipped = run.Status, run.Reason, run.Failure, run.FailedTests, run.Skipped
		}
	}
}

// countsAgainst reports whether the test has a status that counts against the patch.
func countsAgainst(t change.Test, status claim.TestStatus) bool {
	return t.Status == status && t.Before == ""
}

// needsBaseRun reports whether a run without the patch could clear the patch of the test's outcome. A single
// test that gave no result because of a missing toolchain or a failed build says nothing either way.
func needsBaseRun(t change.Test) bool {
	return countsAgainst(t, claim.Failed) || countsAgainst(t, claim.Inconclusive) && (t.Skipped || t.Source == change.Suite)
}

// sameOnBase reports whether a run without the patch came out as badly as the test did with it.
func sameOnBase(t change.Test, base claim.TestRun) bool {
	isNew := func(name string) bool { return !slices.Contains(base.FailedTests, name) }
	return base.Status == t.Status && base.Skipped == t.Skipped &&
		!slices.ContainsFunc(t.FailedTests, isNew) && len(t.FailedTests) < limits.MaxFailedTests &&
		(t.Source != change.Suite || t.Status != claim.Failed || t.FailedTests != nil)
}

// testAgainst returns a test that has a status which counts against the patch.
func (c *revision) testAgainst(status claim.TestStatus) (change.Test, bool) {
	if i := slices.IndexFunc(c.Tests, func(t change.Test) bool { return countsAgainst(t, status) }); i >= 0 {
		return c.Tests[i], true
	}
	return change.Test{}, false
}
