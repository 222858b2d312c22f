package change

import (
	"context"
	"errors"
	"slices"

	"github.com/needle/needle/certificate"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/snapshot"
	"github.com/needle/needle/snapshot/outline"
	"github.com/needle/needle/snapshot/patch"
)

const (
	// maxTests bounds the certified tests of a change, and again those that its patch adds or edits.
	maxTests = 8
	// maxSubjects bounds the edited declarations whose tests are looked for, and testsEach what one of them adds.
	maxSubjects = 32
	testsEach   = 3
)

// A selection chooses the tests to hold a patch to.
type selection struct {
	*Desk
	rules *certificate.Structural
	patch *patch.Patch
	after *outline.Source

	tests   []Test
	leftOut int
}

// testsOf returns the tests of a patch, given the source that has it.
func (d *Desk) testsOf(ctx context.Context, patched *snapshot.Snapshot, p *patch.Patch, certified []Test) (tests []Test, leftOut int, err error) {
	rules := certificate.New(d.opts.Supervision.Languages...)
	s := &selection{Desk: d, rules: rules, patch: p, after: rules.Source(ctx, patched, claim.World{})}
	subjects, written := s.edits()
	s.addCertified(certified)
	if err := s.addTestsOf(ctx, subjects, written); err != nil {
		return nil, 0, err
	}
	if err := s.addWritten(ctx, written); err != nil {
		return nil, 0, err
	}
	return s.tests, s.leftOut, s.after.Err()
}

func (s *selection) addCertified(tests []Test) {
	for _, t := range tests {
		if len(s.tests) == maxTests || s.has(t.Path, t.Name) {
			continue
		}
		t.Source, t.Status, t.Reason = Certified, claim.Located, ""
		if slices.Contains(s.patch.Paths(), t.Path) && lacks(s.after.Unit(t.Path), t.Name) {
			t.Source, t.Reason = Removed, "the patch removes it"
		}
		s.tests = append(s.tests, t)
	}
}

// lacks reports whether a file surely does not declare a symbol. One that does not parse still may.
func lacks(unit *outline.Unit, symbol string) bool {
	return unit == nil || unit.Parsed() && len(unit.Outline.Unparsed) == 0 &&
		!slices.ContainsFunc(slices.Collect(unit.Sites()), func(site outline.Site) bool { return site.Symbol() == symbol })
}

// addTestsOf adds tests of some subjects, among those that the patch leaves as they were.
func (s *selection) addTestsOf(ctx context.Context, subjects []claim.Subject, written []claim.TestCitation) error {
	world, err := claim.World{}.Normalize()
	if err != nil {
		return err
	}
	for i := 0; i < min(len(subjects), maxSubjects) && len(s.tests) < maxTests; i++ {
		leads, err := s.rules.TestLeads(ctx, s.after.Snapshot, subjects[i], world)
		var found []claim.TestCitation
		for i := 0; err == nil && i < min(len(leads.Proved), testsEach); i++ {
			found = append(found, claim.TestCitation{Path: leads.Proved[i].Path, Name: leads.Proved[i].Symbol})
		}
		if err != nil {
			return err
		}
		for _, t := range found {
			if len(s.tests) == maxTests || s.has(t.Path, t.Name) || slices.Contains(written, claim.TestCitation{Path: t.Path, Name: t.Name}) {
				continue
			}
			if err := s.add(ctx, t, Certified); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *selection) addWritten(ctx context.Context, written []claim.TestCitation) error {
	limit := len(s.tests) + maxTests
	for _, t := range written {
		if s.has(t.Path, t.Name) {
			continue
		}
		if len(s.tests) == limit {
			s.leftOut++
		} else if err := s.add(ctx, t, Patched); err != nil {
			return err
		}
	}
	return nil
}

func (s *selection) has(path, name string) bool {
	return slices.ContainsFunc(s.tests, func(t Test) bool { return t.Path == path && t.Name == name })
}

// add adds a test, if the validator derives a plan for it.
func (s *selection) add(ctx context.Context, t claim.TestCitation, source TestSource) error {
	certificates, err := s.opts.Validator.Validate(ctx, s.after.Snapshot, s.opts.Repository, claim.Proposal{
		Subject: claim.Subject{Kind: claim.Test, Name: t.Name, Within: t.Path},
		Tests:   []claim.TestCitation{t},
	})
	if _, noPlan := errors.AsType[*certificate.Rejection](err); noPlan {
		return nil
	}
	for _, c := range certificates {
		if c.Artifact.Type == claim.FocusedTests {
			s.tests = append(s.tests, Test{Path: t.Path, Name: t.Name, TestPlan: c.Artifact.Parts[0].Plan, Source: source, Status: claim.Located})
		}
	}
	return err
}
