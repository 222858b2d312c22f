package e2e_test

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/needle/needle"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/needletest/testrepo"
	"github.com/needle/needle/needletest"
	"github.com/needle/needle/resolver"
)

func TestMain(m *testing.M) {
	if os.Getenv(childState) != "" {
		os.Exit(childMain())
	}
	goleak.VerifyTestMain(testrepo.WithGoCache(m))
}

// A project is a repository with a Needle that stays open on it.
type project struct {
	*needletest.Repo
	t        *testing.T
	options  needle.Options
	resident *needle.Needle
}

func fetcherSource(t testing.TB) string {
	t.Helper()
	archive, err := os.ReadFile("../testdata/fetcher.txtar")
	require.NoError(t, err)
	return string(archive)
}

func fetcher(t *testing.T) *project {
	t.Helper()
	return attach(t, needletest.FromTxtar(t, fetcherSource(t)), needle.Options{})
}

func attach(t *testing.T, repo *needletest.Repo, options needle.Options) *project {
	t.Helper()
	if options.StateDir == "" {
		options.StateDir = t.TempDir()
	}
	return &project{Repo: repo, t: t, options: options, resident: open(t, repo.Dir, options)}
}

func open(t testing.TB, dir string, options needle.Options) *needle.Needle {
	t.Helper()
	return needletest.Open(t, dir, &options)
}

// doctor leaves out the sandbox, in which it would start every test runner that is installed.
func doctor(t *testing.T, dir string, options needle.Options) []needle.Check {
	options.Sandbox = brokenSandbox{}
	return needle.Doctor(t.Context(), dir, &options)
}

// resolve asks the resident Needle, which may run its worker.
func (p *project) resolve(need claim.Need) *resolver.Result {
	p.t.Helper()
	return needletest.Resolve(p.t, p.resident, need)
}

// cached requires the resident Needle and a new one to decide alike, with no worker.
func (p *project) cached(need claim.Need, want resolver.Resolution) *resolver.Result {
	p.t.Helper()
	need.CacheOnly = true
	result := p.resolve(need)
	needletest.RequireResolution(p.t, result, want)
	require.Equal(p.t, want.Hit(), result.Reason == "", result.View)

	options := p.options
	options.OneShot = true
	fresh := open(p.t, p.Dir, options)
	cold := needletest.Resolve(p.t, fresh, need)
	require.NoError(p.t, fresh.Close())
	require.Equal(p.t, result, cold)
	return result
}

func (p *project) submit(proposal claim.Proposal) *resolver.Result {
	p.t.Helper()
	return needletest.Submit(p.t, p.resident, proposal)
}

func (p *project) accept(proposal claim.Proposal) *resolver.Result {
	p.t.Helper()
	result := p.submit(proposal)
	needletest.RequireHit(p.t, result)
	return result
}

func (p *project) stats() *resolver.Stats {
	p.t.Helper()
	stats, err := p.resident.Stats(p.t.Context())
	require.NoError(p.t, err)
	return stats
}

// cite reads citations of the form "ROLE PATH SYMBOL [VIA]".
func cite(lines ...string) []claim.Citation {
	var citations []claim.Citation
	for _, line := range lines {
		fields := append(strings.Fields(line), "")
		citations = append(citations, claim.Citation{Role: claim.Role(fields[0]), Path: fields[1], Symbol: fields[2], Via: fields[3]})
	}
	return citations
}

func about(name string) claim.Subject { return claim.Subject{Name: name} }

func retriesFlow() claim.Proposal {
	return claim.Proposal{
		Subject:   about("--retries"),
		Locations: cite("primary flags.go parseFlags"),
		Flow:      cite("producer flags.go parseFlags", "carrier config.go Config Retries", "consumer client.go Client.Do Retries"),
	}
}

// flowOf asks for a flow and no location.
func flowOf(subject string) claim.Need {
	return claim.Need{Subject: about(subject)}.With(claim.RuntimeFlow)
}

func symbols(result *resolver.Result) []string {
	var names []string
	for _, e := range result.Evidence {
		names = append(names, e.Symbol)
	}
	return names
}
