//go:build cgo

package certificate_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/needle/needle/certificate"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/certificate/checker"
	"github.com/needle/needle/internal/claim/evidence"
	"github.com/needle/needle/internal/needletest/testrepo"
	"github.com/needle/needle/internal/snapshot/public"
	"github.com/needle/needle/snapshot/outline/treesitter/all"
)

// Each archive starts with its cases, one to a line. These are proposals, and what must become of them:
//
//	flow, unproved or rejected SUBJECT | STEPS [| a part of the reason]
//	tests or untested SUBJECT | PATH:TEST
//	location PATH:SYMBOL
//	found SUBJECT | the steps that the validator finds by itself
//
// These edit the program, and replay the proposal above them. A broken one is stale, and cannot be proved again:
//
//	fresh, stale or broken | FILE | OLD | NEW [| a part of the reason]
func TestScenarios(t *testing.T) {
	archives, err := filepath.Glob("testdata/scenarios/*.txtar")
	require.NoError(t, err)
	require.NotEmpty(t, archives)
	validator := checker.New(nil, "", all.Languages()...)
	for _, archive := range archives {
		t.Run(strings.TrimSuffix(filepath.Base(archive), ".txtar"), func(t *testing.T) {
			text, err := os.ReadFile(archive)
			require.NoError(t, err)
			s := scenario{repo: testrepo.Plain(t, string(text))}
			s.judge = openJudge(t, s.repo.Dir)
			s.Checker = validator
			cases, _, _ := strings.Cut(string(text), "\n-- ")
			for line := range strings.SplitSeq(cases, "\n") {
				if line != "" && line[0] != '#' {
					s.play(t, line)
				}
			}
		})
	}
}

type scenario struct {
	judge
	repo      *testrepo.Repo
	proposal  claim.Proposal
	certified *certificate.Certificate
}

func (s *scenario) play(t *testing.T, line string) {
	fields := strings.Split(line, " | ")
	verb, name, _ := strings.Cut(fields[0], " ")
	if verb == "fresh" || verb == "stale" || verb == "broken" {
		if s.certified != nil { // or else its proposal has failed
			s.edit(t, verb, fields[1:], line)
		}
		return
	}
	p := claim.Proposal{Subject: claim.Subject{Name: name}, World: claim.World{OS: "linux"}}
	if key, ok := strings.CutPrefix(name, "key "); ok {
		p.Subject = setting(key)
	}
	switch verb {
	case "location":
		path, symbol, _ := strings.Cut(name, ":")
		p.Locations = []claim.Citation{{Path: path, Symbol: symbol}}
	case "tests", "untested":
		path, test, _ := strings.Cut(fields[1], ":")
		p.Tests = []claim.TestCitation{{Path: path, Name: test}}
	default:
		p.Flow = steps(fields[1])
	}
	p, err := evidence.Normalize(p)
	require.NoError(t, err, line)
	s.proposal, s.certified = p, nil
	if verb == "found" {
		found, err := s.Index.FindFlow(t.Context(), s.snap, p.Subject, p.World)
		require.NoError(t, err, line)
		assert.True(t, slices.EqualFunc(p.Flow, found, func(a, b claim.Citation) bool { return a.Path == b.Path && a.Symbol == b.Symbol }), "%s: %v", line, found)
		return
	}
	certificates, err := s.Validate(t.Context(), public.Of(s.snap), "repository", p)
	switch verb {
	case "unproved", "untested":
		// It must be the link that fails, and not the subject.
		assert.True(t, errors.As(err, new(*certificate.Unproved)) && !strings.HasPrefix(err.Error(), "subject"), "%s: %v", line, err)
		if len(fields) > 2 {
			assert.ErrorContains(t, err, fields[2], line)
		}
	case "rejected":
		assert.True(t, errors.As(err, new(*certificate.Rejection)) && strings.Contains(err.Error(), fields[2]), "%s: %v", line, err)
	default:
		if assert.True(t, err == nil, "%s: %v", line, err) {
			s.certified = certificates[0]
		}
	}
}

func (s *scenario) edit(t *testing.T, verb string, fields []string, line string) {
	before, err := os.ReadFile(s.repo.Path(fields[0]))
	require.NoError(t, err, line)
	lines := strings.NewReplacer(`\n`, "\n")
	s.repo.Replace(fields[0], lines.Replace(fields[1]), lines.Replace(fields[2]))
	s.refresh(t)
	verdict := s.replay(t, certified{s.proposal.Subject, s.certified})
	assert.True(t, verdict.Fresh == (verb == "fresh") && strings.Contains(verdict.Reason, strings.Join(fields[3:], "")), "%s: %s", line, verdict.Reason)
	assert.True(t, verdict.Fresh == (verdict.Claims[0] && verdict.Claims[len(verdict.Claims)-1]), "%s: its claims differ", line)
	if verb == "broken" {
		_, err := s.Validate(t.Context(), public.Of(s.snap), "repository", s.proposal)
		assert.True(t, err != nil, "%s: it is proved again", line)
	}
	s.repo.Write(fields[0], string(before))
	s.refresh(t)
}

func (s *scenario) refresh(t *testing.T) {
	var err error
	s.snap, err = s.tree.Snapshot(t.Context())
	require.NoError(t, err)
}
