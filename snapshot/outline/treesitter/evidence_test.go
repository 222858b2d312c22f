//go:build cgo

package treesitter_test

import (
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/needle/needle/certificate"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/needletest/testrepo"
	"github.com/needle/needle/internal/snapshot"
	"github.com/needle/needle/internal/snapshot/public"
	"github.com/needle/needle/snapshot/outline/treesitter/all"
)

// A judge is a validator with a repository.
type judge struct {
	certificate.Validator
	repo *testrepo.Repo
	tree *snapshot.Tree
}

func newJudge(t *testing.T, archive string) judge {
	t.Helper()
	repo := testrepo.New(t, archive)
	tree, err := snapshot.Open(t.Context(), repo.Dir, &snapshot.Options{Sweep: true})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, tree.Close()) })
	return judge{certificate.New(all.Languages()...), repo, tree}
}

// load returns a judge of an archive, and the lines above its files.
func load(t *testing.T, name string) (judge, []string) {
	t.Helper()
	text, err := os.ReadFile("testdata/" + name + ".txtar")
	require.NoError(t, err)
	head, _, _ := strings.Cut(string(text), "\n-- ")
	return newJudge(t, string(text)), strings.Split(head, "\n")
}

func (j judge) snapshot(t *testing.T) *snapshot.Snapshot {
	t.Helper()
	snap, err := j.tree.Snapshot(t.Context())
	require.NoError(t, err)
	return snap
}

func (j judge) identify(t *testing.T, subject claim.Subject, world claim.World) *certificate.Identity {
	t.Helper()
	subject, err := subject.Normalize()
	require.NoError(t, err)
	world, err = world.Normalize()
	require.NoError(t, err)
	identity, err := j.Identify(t.Context(), public.Of(j.snapshot(t)), subject, world)
	require.NoError(t, err)
	return identity
}

func (j judge) validate(t *testing.T, p claim.Proposal) (*certificate.Certificate, error) {
	t.Helper()
	certificates, err := j.Validate(t.Context(), public.Of(j.snapshot(t)), "repository", p)
	if err != nil {
		require.True(t, errors.As(err, new(*certificate.Rejection)) || errors.As(err, new(*certificate.Unproved)), err)
		return nil, err
	}
	return certificates[0], nil
}

// replayEdited certifies a proposal, and replays it with one edit made.
func (j judge) replayEdited(t *testing.T, p claim.Proposal, file, old, replacement string) certificate.Verdict {
	t.Helper()
	c, err := j.validate(t, p)
	require.NoError(t, err)
	defer j.repo.Git("checkout", ".")
	j.repo.Replace(file, strings.ReplaceAll(old, `\n`, "\n"), strings.ReplaceAll(replacement, `\n`, "\n"))
	verdict, err := j.Replay(t.Context(), public.Of(j.snapshot(t)), j.identify(t, p.Subject, p.World), c)
	require.NoError(t, err)
	return verdict
}

func subjectOf(text string) claim.Subject {
	if kind, name, ok := strings.Cut(text, " "); ok {
		return claim.Subject{Kind: map[string]claim.Kind{"key": claim.ConfigurationKey, "test": claim.Test}[kind], Name: name}
	}
	return claim.Subject{Name: text}
}

// Each archive starts with its cases, as "locate SUBJECT | PLACE OR REASON".
func TestLocations(t *testing.T) {
	for _, language := range []string{"rust", "python", "script", "java", "indirect", "frameworks"} {
		j, cases := load(t, language)
		for _, line := range cases {
			subject, want, _ := strings.Cut(strings.TrimPrefix(line, "locate "), " | ")
			t.Run(language+"/"+line, func(t *testing.T) {
				identity := j.identify(t, subjectOf(subject), claim.World{OS: "linux"})
				if all := identity.Holders; len(all) > 0 && !slices.ContainsFunc(all, func(h certificate.Holder) bool { return h.Group != all[0].Group }) {
					assert.Equal(t, want, all[0].Ref.String())
				} else {
					assert.Contains(t, identity.Reason, want, identity.Holders)
				}
			})
		}
	}
}

func TestAMissingLanguageSaysHowToGetIt(t *testing.T) {
	j, _ := load(t, "python")
	j.Validator = certificate.New()
	const remedy = "build needle with cgo"
	assert.Contains(t, j.identify(t, subjectOf("Client"), claim.World{}).Reason, remedy)
	for _, p := range []claim.Proposal{
		{Locations: []claim.Citation{{Role: claim.Primary, Path: "src/shop/paint.py", Symbol: "paint"}}},
		{Flow: []claim.Citation{{Path: "src/shop/cli.py", Line: 7}, {Path: "src/shop/cli.py", Line: 12}}},
		{Tests: []claim.TestCitation{{Path: "tests/test_client.py", Line: 7}}},
	} {
		p.Subject = subjectOf("--retries")
		_, err := j.validate(t, p)
		assert.ErrorContains(t, err, remedy)
	}
}
