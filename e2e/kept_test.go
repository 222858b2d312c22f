package e2e_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/needle/needle"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/resolver"
)

func TestTheMainJob(t *testing.T) {
	p := fetcher(t)
	need := needle.Locate("Client.Do")

	first := p.resolve(need)
	assert.Equal(t, resolver.Miss, first.Resolution)
	assert.Equal(t, 1, first.WorkerRuns)
	assert.True(t, first.Complete())
	require.Len(t, first.Evidence, 1)
	assert.Equal(t, [2]int{11, 16}, [2]int{first.Evidence[0].StartLine, first.Evidence[0].EndLine})

	again := p.cached(need, resolver.ExactHit)
	assert.Equal(t, first.Evidence, again.Evidence)
	assert.Equal(t, first.Proof, again.Proof)

	p.Replace("client.go", "// Do tries", "\n\n// Do tries")
	moved := p.cached(need, resolver.ExactHit)
	assert.Equal(t, 13, moved.Evidence[0].StartLine)
	assert.Equal(t, first.Proof, moved.Proof)

	p.Replace("client.go", "tries++", "tries++\n\t\tprintln(tries)")
	anew := p.resolve(need)
	assert.Equal(t, resolver.Stale, anew.Resolution)
	assert.Equal(t, 19, anew.Evidence[0].EndLine)
	assert.NotEqual(t, first.Proof, anew.Proof)
	p.cached(need, resolver.ExactHit)
}

func TestEvidenceSurvives(t *testing.T) {
	everything := needle.Trace("--retries").With(claim.FocusedTests)
	for name, edit := range map[string]func(*project){
		"a README edit":    func(p *project) { p.Replace("README.md", "try again", "retry") },
		"add and commit":   func(p *project) { p.Write("NOTES", "x"); p.Commit() },
		"touch":            func(p *project) { require.NoError(p.t, os.Chtimes(p.Path("flags.go"), time.Now(), time.Now())) },
		"lines above":      func(p *project) { p.Replace("flags.go", "// parseFlags", "var unused = 1\n\n// parseFlags") },
		"another function": func(p *project) { p.Replace("client.go", `"closed"`, `"shut"`) },
		"a comment":        func(p *project) { p.Replace("client.go", "tries++", "tries++ // once more") },
		"re-wrapped lines": func(p *project) {
			p.Replace("flags.go", `3, "how often to try again")`, "\n3,\n\"how often to try again\",\n)")
		},
		"one line made three": func(p *project) {
			p.Replace("client_test.go", "!= 3 {\n\t\tt.Fatal(got)\n\t}", "!= 3 { t.Fatal(got) }")
		},
		"CRLF": func(p *project) {
			p.rewrite("flags.go", func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") })
		},
		"a BOM":                         func(p *project) { p.rewrite("flags.go", func(s string) string { return "\uFEFF" + s }) },
		"a Latin-1 byte":                func(p *project) { p.Replace("flags.go", "var cfg Config", "var cfg Config // caf\xe9") },
		"an import that is not its own": func(p *project) { p.Replace("flags.go", `"log"`, "\"log\"\n\t\"os\"") },
		"a syntax error elsewhere":      func(p *project) { p.Replace("client.go", `return "somewhere" }`, `return (`) },
		"a syntax error above":          func(p *project) { p.Replace("client.go", "// Do tries", "func idle() { println(\n\n// Do tries") },
		"an edit undone": func(p *project) {
			p.Replace("client.go", "<=", "<")
			p.cached(everything, resolver.PartialHit)
			p.Replace("client.go", "<", "<=")
		},
		"a branch and back": func(p *project) {
			p.Git("switch", "-c", "other")
			p.Replace("flags.go", "3,", "4,")
			p.Commit()
			p.accept(retriesFlow())
			p.Git("switch", "main")
		},
		"a new reader": func(p *project) { p.Write("show.go", "package main\nfunc show(c Config) { println(c.Retries) }\n") },
		"a new caller": func(p *project) { p.Write("again.go", "package main\nfunc again(c *Client) { c.Do() }\n") },
		"more in main": func(p *project) { p.Replace("main.go", "client.Do()", "client.Do()\n\tprintln()") },
		"a new test": func(p *project) {
			p.Write("new_test.go", "package main\nimport \"testing\"\nfunc TestNew(t *testing.T) { c := Config{}; c.Retries = 1 }\n")
		},
		"another type's writer": func(p *project) {
			p.Write("count.go", "package main\nfunc count(s *Stats, all []Stats) { s.Retries++; all[0].Retries = 1; _ = Stats{Retries: 1} }\n")
		},
		"a local type's writer": func(p *project) {
			p.Write("count.go", "package main\nfunc count() { var v struct{ Retries int }; v.Retries = 1 }\n")
		},
		"a foreign type's writer": func(p *project) {
			p.Write("count.go", "package main\nimport \"example.org/aws\"\nvar sdk = aws.Config{Retries: 1}\n")
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := fetcher(t)
			proposal := retriesFlow()
			proposal.Tests = []claim.TestCitation{{Path: "client_test.go", Name: "TestRetries"}}
			before := p.accept(proposal)
			edit(p)
			after := p.cached(everything, resolver.CompositeHit)
			assert.Equal(t, before.Proof, after.Proof)
			for _, e := range after.Evidence {
				assert.Contains(t, p.line(e.Path, e.StartLine), claim.Subject{Kind: claim.Symbol, Name: e.Symbol}.Word())
			}
		})
	}
}

func (p *project) rewrite(path string, change func(string) string) {
	content, err := os.ReadFile(p.Path(path))
	require.NoError(p.t, err)
	p.Write(path, change(string(content)))
}

func (p *project) line(path string, number int) string {
	content, err := os.ReadFile(p.Path(path))
	require.NoError(p.t, err)
	return strings.Split(string(content), "\n")[number-1]
}

func TestALinkedWorktreeSharesEvidence(t *testing.T) {
	p := fetcher(t)
	p.accept(retriesFlow())
	linked := *p.Repo
	linked.Dir = filepath.Join(t.TempDir(), "linked")
	p.Git("worktree", "add", "-b", "linked", linked.Dir)

	other := attach(t, &linked, p.options)
	other.cached(needle.Trace("--retries"), resolver.CompositeHit)
	other.Replace("flags.go", "3,", "4,")
	other.cached(needle.Trace("--retries"), resolver.Stale)
	p.cached(needle.Trace("--retries"), resolver.CompositeHit)
}

func TestTheHundredthRevision(t *testing.T) {
	p := fetcher(t)
	revise := func(i int) { p.Write("version.go", fmt.Sprintf("package main\nfunc version() int { return %d }\n", i)) }
	for i := range 100 {
		revise(i)
		require.Equal(t, 1, p.resolve(needle.Locate("version")).WorkerRuns)
		require.Equal(t, resolver.ExactHit, p.resolve(needle.Locate("version")).Resolution)
	}
	revise(0)
	p.cached(needle.Locate("version"), resolver.ExactHit)
	stats := p.stats()
	assert.Equal(t, [2]int{1, 100}, [2]int{stats.Artifacts, stats.Certificates})
}

func TestOneArtifactWhoeverCitesIt(t *testing.T) {
	p := fetcher(t)
	first := p.accept(retriesFlow())
	byLine := retriesFlow()
	byLine.Flow[2] = claim.Citation{Role: "Consumer", Path: p.Path("client.go"), Line: 13, Via: "cfg.Retries", Note: "bounds the loop"}
	second := p.accept(byLine)

	assert.Equal(t, first.Proof, second.Proof)
	assert.Contains(t, second.View, "unverified note: bounds the loop")
	stats := p.stats()
	assert.Equal(t, [2]int{2, 2}, [2]int{stats.Artifacts, stats.Attempts})
}

func TestUncitedWritersAreListed(t *testing.T) {
	p := fetcher(t)
	p.Write("env.go", "package main\nfunc fromEnv(c *Config) {\n\tc.Retries = 9\n}\n")
	result := p.accept(retriesFlow())
	assert.Equal(t, []resolver.Writer{{Path: "env.go", Line: 3, Symbol: "fromEnv"}}, result.OtherWriters)
	assert.Contains(t, result.View, "other writers: env.go:3 fromEnv")
}

func TestEveryKindOfSubject(t *testing.T) {
	p := fetcher(t)
	p.Write("store/doc.go", "// Package store keeps things.\npackage store\n")
	p.Write("store/open.go", "package store\nimport \"os\"\n"+
		"type Config struct { Server Server `yaml:\"server\"` }\ntype Server struct { Port int `yaml:\"port\"` }\n"+
		"func Open() string { return os.Getenv(\"STORE_HOME\") }\n")
	for _, c := range []struct {
		need claim.Need
		want string
	}{
		{needle.Locate("(*Client).Do"), "client.go:11 Client.Do"},
		{needle.Locate("Client::Close"), "client.go:18 Client.Close"},
		{needle.Locate("main.Config.Verbose"), "config.go:11 Config.Verbose"},
		{needle.Locate("main"), "main.go:3 main"},
		{needle.Locate("-verbose"), "flags.go:9 parseFlags"},
		{needle.Locate("STORE_HOME").OfKind(claim.ConfigurationKey), "store/open.go:5 Open"},
		{needle.Locate("server.port").OfKind(claim.ConfigurationKey), "store/open.go:4 Server.Port"},
		{needle.Locate("TestOnce").OfKind(claim.Test), "client_test.go:11 TestOnce"},
		{needle.Locate("open.go"), "store/open.go:1 "},
		{needle.Locate("README.md"), "README.md:1 "},
		{needle.Locate("store/"), "store/doc.go:2 store"},
		{needle.Locate("example.com/fetcher/store"), "store/doc.go:2 store"},
		{needle.Tests("--retries"), "client_test.go:5 TestRetries"},
		{needle.Tests("TestOnce").OfKind(claim.Test), "client_test.go:11 TestOnce"},
		{needle.Tests("config.go"), "client_test.go:11 TestOnce"},
	} {
		result := p.resolve(c.need)
		if assert.True(t, result.Complete(), result.View) {
			e := result.Evidence[0]
			assert.Equal(t, c.want, fmt.Sprintf("%s:%d %s", e.Path, e.StartLine, e.Symbol))
			assert.True(t, p.resolve(c.need).Resolution.Hit(), c.want)
		}
	}
}

func TestAbsencesAndGaps(t *testing.T) {
	p := fetcher(t)
	proposal := claim.Proposal{Subject: about("target"), Locations: cite("primary client.go target"), Absent: []string{"mirror"}}
	assert.Equal(t, []string{"mirror"}, p.accept(proposal).Absent)
	p.Write("a.txt", "mirrors are not the word")
	p.cached(needle.Locate("target"), resolver.ExactHit)
	p.Write("a.txt", "a “mirror”")
	assert.Contains(t, p.cached(needle.Locate("target"), resolver.Stale).Reason, `"mirror" now occurs in a.txt`)

	proposal.Absent, proposal.Gaps = nil, []string{"it may be set by the linker"}
	assert.Contains(t, p.accept(proposal).View, "gaps (unverified): it may be set")
	p.Write("b.txt", "anything")
	assert.Contains(t, p.cached(needle.Locate("target"), resolver.Stale).Reason, "whole worktree")
}
