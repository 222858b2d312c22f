package certificate_test

import (
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/stretchr/testify/require"

	"github.com/needle/needle/certificate"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/needletest/testrepo"
	"github.com/needle/needle/internal/snapshot/public"
	"github.com/needle/needle/snapshot/outline/treesitter"
)

// FuzzValidator edits a small program, with some text among the edits, and guesses at evidence in it.
// What is certified must be fresh to a validator that has read nothing. Once the program is edited
// again, the two must still agree. The fuzzing engine fails an input that hangs.
func FuzzValidator(f *testing.F) {
	var programs []*txtar.Archive
	for _, folder := range []string{"testdata", "testdata/scenarios"} {
		names, err := filepath.Glob(folder + "/*.txtar")
		require.NoError(f, err)
		require.NotEmpty(f, names, folder)
		for _, name := range names {
			program, err := txtar.ParseFile(name)
			require.NoError(f, err)
			f.Add(uint(len(programs)), uint64(1), "caf\xe9\r\n")
			programs = append(programs, program)
		}
	}
	f.Fuzz(func(t *testing.T, program uint, seed uint64, text string) {
		random := rand.New(rand.NewPCG(seed, 0))
		archive := programs[program%uint(len(programs))]
		repo := testrepo.Plain(t, string(txtar.Format(archive)))
		edit := func() {
			for range 1 + random.IntN(6) {
				name := pick(random, archive.Files).Name
				source, err := os.ReadFile(repo.Path(name))
				require.NoError(t, err)
				repo.Write(name, mutate(random, string(source), text))
			}
		}
		edit()
		warm := openJudge(t, repo.Dir, treesitter.All()...)
		world, err := claim.World{}.Normalize()
		require.NoError(t, err)
		p := newProposer(warm.Index.Source(t.Context(), warm.snap, world), random)
		if len(p.sites) == 0 {
			return // this build reads none of the program
		}
		p.literals = append(p.literals, text)
		var made []certified
		for range 24 {
			made = append(made, warm.guess(t, p)...)
		}
		cold := openJudge(t, repo.Dir, treesitter.All()...)
		for _, c := range slices.Backward(made) {
			verdict := cold.replay(t, c)
			require.True(t, verdict.Fresh, "%s: %s", c.asked, verdict.Reason)
			require.Equal(t, warm.replay(t, c), verdict)
		}
		edit()
		warm.snap, err = warm.tree.Snapshot(t.Context())
		require.NoError(t, err)
		cold = openJudge(t, repo.Dir, treesitter.All()...)
		for _, c := range made {
			require.Equal(t, cold.replay(t, c), warm.replay(t, c))
		}
	})
}

var (
	tokens = regexp.MustCompile(`\w+|\s+|.`)
	names  = regexp.MustCompile(`\w+|"[^"\n]*"`)
	lines  = regexp.MustCompile(`.*\n`)
)

// mutate replaces a token, a name or a line by nothing, a text or others of its kind. The last often leaves code that parses.
func mutate(random *rand.Rand, source, text string) string {
	pieces := pick(random, []*regexp.Regexp{tokens, names, names, lines}).FindAllStringIndex(source, -1)
	if len(pieces) == 0 {
		return text
	}
	at, from := pick(random, pieces), pick(random, pieces)
	old, other := source[at[0]:at[1]], source[from[0]:from[1]]
	return source[:at[0]] + pick(random, []string{"", text, other, other, old + other}) + source[at[1]:]
}

// guess picks a subject, and builds on each guess about it that is accepted. It returns the certificates.
func (j judge) guess(t *testing.T, p *proposer) (made []certified) {
	t.Helper()
	ctx := t.Context()
	subject, err := p.subject().Normalize()
	if err != nil {
		return nil
	}
	world, err := claim.World{}.Normalize()
	require.NoError(t, err)
	identity, err := j.Identify(ctx, public.Of(j.snap), subject, world)
	require.NoError(t, err)
	if !identity.Known() {
		require.NotEmpty(t, identity.Reason)
		return nil
	}
	primary := p.cite(claim.Primary, pick(p.Rand, p.sites))
	if at := pick(p.Rand, identity.Holders).Ref; at.Path != "" {
		primary.Path, primary.Symbol, primary.Line = at.Path, at.Symbol, at.Line
	}
	accepted := claim.Proposal{Subject: subject}
	accepted.Tests = j.provedTests(t, subject, world, p.IntN(2))
	for range 24 {
		proposal := p.extend(accepted, primary)
		certificates, err := j.Validate(ctx, public.Of(j.snap), "repository", proposal)
		if err != nil {
			require.True(t, errors.As(err, new(*certificate.Rejection)) || errors.As(err, new(*certificate.Unproved)), err)
			continue
		}
		accepted = proposal
		for _, c := range certificates {
			made = append(made, certified{subject, c})
		}
	}
	return made
}
