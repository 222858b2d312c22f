package e2e_test

import (
	"context"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/needle/needle"
	"github.com/needle/needle/certificate"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/claim/evidence"
	"github.com/needle/needle/internal/needletest/testrepo"
	"github.com/needle/needle/internal/snapshot"
	"github.com/needle/needle/internal/snapshot/public"
	"github.com/needle/needle/resolver"
)

// seed fixes the histories that are tried, unless -rapid.seed or -rapid.checks chooses others.
func seed(t *testing.T, checks int) {
	for name, value := range map[string]int{"rapid.seed": 20270102, "rapid.checks": checks} {
		if f := flag.Lookup(name); f.Value.String() == f.DefValue {
			require.NoError(t, flag.Set(name, fmt.Sprint(value)))
		}
	}
}

// After any history, a resident Needle and a new one decide alike, and all that
// they serve is accepted, at the same lines, by a validator that has no cache.
func TestAnyHistory(t *testing.T) {
	seed(t, testrepo.Size(5, 20))
	needs := historyNeeds()
	seen := map[resolver.Resolution]int{}
	rapid.Check(t, func(rt *rapid.T) {
		h := &history{project: fetcher(t), branch: "main"}
		defer h.resident.Close()
		h.Git("branch", "other")
		h.accept(retriesFlow())
		h.quote()
		if rapid.Bool().Draw(rt, "promoted") {
			for _, kind := range evidence.Predicates() {
				_, err := h.resident.Promote(t.Context(), kind, 0)
				require.NoError(rt, err)
			}
		}
		for range rapid.IntRange(6, 14).Draw(rt, "steps") {
			h.change(rt)
			for _, need := range needs {
				seen[h.check(rt, need)]++
			}
			seen[h.requireTrueQuotes(rt).Resolution]++
			h.requireAsIfUncached(rt, graphNeeds()...)
			h.resolve(rapid.SampledFrom(needs).Draw(rt, "need"))
		}
	})
	for _, resolution := range []resolver.Resolution{resolver.ExactHit, resolver.CompositeHit, resolver.Stale, resolver.Ambiguous, resolver.Answered} {
		require.NotZero(t, seen[resolution], "no history reached %s", resolution)
	}
}

func historyNeeds() []claim.Need {
	return []claim.Need{
		needle.Locate("Client.Do"), needle.Locate("target"), needle.Locate("client.go:Close"),
		needle.Trace("--retries"), needle.Tests("--retries"), needle.Tests("Client.Do").With(claim.ImplementationLocation),
	}
}

type history struct {
	*project
	branch string
}

func (h *history) sources() []string {
	var paths []string
	require.NoError(h.t, fs.WalkDir(os.DirFS(h.Dir), ".", func(path string, _ fs.DirEntry, err error) error {
		if path == ".git" {
			return fs.SkipDir
		}
		if strings.HasSuffix(path, ".go") {
			paths = append(paths, path)
		}
		return err
	}))
	return paths
}

func (h *history) change(rt *rapid.T) {
	path := rapid.SampledFrom(append(h.sources(), "extra.go", "sub/extra.go")).Draw(rt, "path")
	if _, err := os.Stat(h.Path(path)); err != nil {
		h.Write(path, "package main\n")
	}
	switch rapid.SampledFrom([]string{"swap", "swap", "swap", "add", "add", "shift", "rename", "delete", "switch", "undo", "submit"}).Draw(rt, "change") {
	case "swap":
		pair := rapid.SampledFrom([][2]string{
			{"<=", "<"}, {"3,", "4,"}, {`"retries"`, `"tries"`}, {"client.Do()", "client.Close()"}, {"cfg Config\n}", "cfg Stats\n}"},
			{"somewhere", "elsewhere"}, {"package main\n", "//go:build never\n\npackage main\n"}, {"Retries: 2", "Verbose: true"}, {"{\n", "(\n"},
		}).Draw(rt, "pair")
		for _, source := range h.sources() {
			// A pair that would match every file is applied to one.
			if source == path || !strings.HasSuffix(pair[0], "\n") {
				h.rewrite(source, func(s string) string { return strings.Replace(s, pair[0], pair[1], 1) })
			}
		}
	case "add":
		added := rapid.SampledFrom([]string{
			"func target() {}", "func set(c *Config) { c.Retries = 1 }", "func get(c *Config) int { return c.Retries }",
			"func count(s *Stats) { s.Retries++ }", "func more() { flag.Int(\"retries\", 1, \"\") }", "func (c *Client) Do( {",
		}).Draw(rt, "added")
		h.rewrite(path, func(s string) string { return s + "\n" + added + "\n" })
	case "shift":
		h.rewrite(path, func(s string) string { return "// A comment.\n\n" + s })
	case "rename":
		to := h.Path(rapid.SampledFrom([]string{"moved.go", "client.go", "sub/client.go"}).Draw(rt, "to"))
		require.NoError(rt, os.MkdirAll(filepath.Dir(to), 0o700))
		require.NoError(rt, os.Rename(h.Path(path), to))
	case "delete":
		h.Remove(path)
	case "switch":
		h.Git("add", "--all")
		h.Git("commit", "--allow-empty", "--message=step")
		h.branch = map[string]string{"main": "other", "other": "main"}[h.branch]
		h.Git("switch", h.branch)
	case "undo":
		h.Git("reset", "--hard")
		h.Git("clean", "-fd")
	case "submit":
		h.submit(retriesFlow())
	}
}

func (h *history) check(rt *rapid.T, need claim.Need) resolver.Resolution {
	ctx := context.Background()
	need.CacheOnly = true
	served := h.resolve(need)
	options := h.options
	options.OneShot = true
	cold, err := needle.Open(ctx, h.Dir, &options)
	require.NoError(rt, err)
	again, err := cold.Resolve(ctx, need)
	require.NoError(rt, err)
	require.NoError(rt, cold.Close())
	require.Equal(rt, served, again)

	require.NoError(rt, h.audit(need, served))
	return served.Resolution
}

// audit judges a result by a tree and a validator that have no cache.
func (p *project) audit(need claim.Need, served *resolver.Result) error {
	tree, err := snapshot.Open(p.t.Context(), p.Dir, &snapshot.Options{Sweep: true})
	require.NoError(p.t, err)
	defer tree.Close()
	snap, err := tree.Snapshot(p.t.Context())
	require.NoError(p.t, err)
	return resolver.Audit(p.t.Context(), certificate.New(), public.Of(snap), need, served)
}

func TestAuditCatchesWhatIsNoLongerTrue(t *testing.T) {
	p := fetcher(t)
	served := p.accept(retriesFlow())
	audit := func() error { return p.audit(needle.Trace("--retries"), served) }
	require.NoError(t, audit())
	p.Replace("client.go", "tries++", "tries++\n")
	require.ErrorContains(t, audit(), "was served at client.go:11-16, and is at client.go:11-17")
	p.Replace("client.go", "c.cfg.Retries", "3")
	require.ErrorContains(t, audit(), "--retries reaches Client.Do")
}
