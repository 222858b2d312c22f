package certificate_test

import (
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/needle/needle/certificate"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/certificate/checker"
	"github.com/needle/needle/internal/claim/evidence"
	"github.com/needle/needle/internal/needletest/testrepo"
	"github.com/needle/needle/internal/snapshot"
	"github.com/needle/needle/internal/snapshot/public"
	"github.com/needle/needle/snapshot/outline"
)

// A judge is a validator with one snapshot.
type judge struct {
	*checker.Checker
	tree *snapshot.Tree
	snap *snapshot.Snapshot
}

func newJudge(t *testing.T, archive string) judge {
	t.Helper()
	return openJudge(t, testrepo.New(t, archive).Dir)
}

// openJudge returns a judge that has read and remembered nothing.
func openJudge(t *testing.T, dir string, languages ...outline.Language) judge {
	t.Helper()
	tree, err := snapshot.Open(t.Context(), dir, &snapshot.Options{Sweep: true})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, tree.Close()) })
	snap, err := tree.Snapshot(t.Context())
	require.NoError(t, err)
	return judge{checker.New(nil, "", languages...), tree, snap}
}

func programs(t *testing.T) judge {
	t.Helper()
	archive, err := os.ReadFile("testdata/flows.txtar")
	require.NoError(t, err)
	return newJudge(t, string(archive))
}

// provedTests returns the first few tests that are proved to use a subject.
func (j judge) provedTests(t *testing.T, subject claim.Subject, world claim.World, limit int) (cited []claim.TestCitation) {
	t.Helper()
	tests, err := j.Index.Tests(t.Context(), j.snap, subject, world)
	require.NoError(t, err)
	for _, test := range tests.Proved[:min(len(tests.Proved), limit)] {
		cited = append(cited, claim.TestCitation{Path: test.Path, Name: test.Symbol})
	}
	return cited
}

// unproved, before the words of a refusal, says that nothing is to be found false.
const unproved = "unproved: "

// requireVerdict wants a refusal that has some words or, if there are none, certificates that replay as fresh.
func (j judge) requireVerdict(t *testing.T, p claim.Proposal, refusal string) {
	t.Helper()
	certificates, err := j.Validate(t.Context(), public.Of(j.snap), "repository", p)
	if words, ok := strings.CutPrefix(refusal, unproved); ok {
		require.ErrorAs(t, err, new(*certificate.Unproved))
		require.ErrorContains(t, err, words)
		return
	}
	if refusal != "" {
		require.ErrorAs(t, err, new(*certificate.Rejection))
		require.ErrorContains(t, err, refusal)
		return
	}
	require.NoError(t, err)
	p, err = evidence.Normalize(p)
	require.NoError(t, err)
	for _, c := range certificates {
		identity, err := j.Identify(t.Context(), public.Of(j.snap), p.Subject, p.World)
		require.NoError(t, err)
		if identity.Candidates != nil { // the citation has settled it
			p.Subject = c.Artifact.Subject
		}
		verdict := j.replay(t, certified{p.Subject, c})
		require.True(t, verdict.Fresh, verdict.Reason)
	}
}

// certified is a certificate, and the subject as it was asked for.
type certified struct {
	asked claim.Subject
	*certificate.Certificate
}

func (j judge) replay(t *testing.T, e certified) certificate.Verdict {
	t.Helper()
	identity, err := j.Identify(t.Context(), public.Of(j.snap), e.asked, e.Artifact.World)
	require.NoError(t, err)
	verdict, err := j.Replay(t.Context(), public.Of(j.snap), identity, e.Certificate)
	require.NoError(t, err)
	return verdict
}

// setting takes a name with dashes for an option, and any other for a key.
func setting(name string) claim.Subject {
	if strings.Contains(name, "--") {
		return claim.Subject{Name: name}
	}
	return claim.Subject{Kind: claim.ConfigurationKey, Name: name}
}

// steps reads "[PATH:]SYMBOL-OR-LINE [VIA] > ...". A step without a path is in the file of the one before.
func steps(text string) []claim.Citation {
	var flow []claim.Citation
	var file string
	for step := range strings.SplitSeq(text, " > ") {
		symbol, via, _ := strings.Cut(step, " ")
		if path, name, ok := strings.Cut(symbol, ":"); ok {
			file, symbol = path, name
		}
		line, _ := strconv.Atoi(symbol)
		if line > 0 {
			symbol = ""
		}
		flow = append(flow, claim.Citation{Role: claim.Carrier, Path: file, Symbol: symbol, Line: line, Via: via})
	}
	flow[0].Role, flow[len(flow)-1].Role = claim.Producer, claim.Consumer
	return flow
}
