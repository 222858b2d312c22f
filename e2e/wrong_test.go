package e2e_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/needle/needle"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/needletest/testrepo"
	"github.com/needle/needle/resolver"
)

func TestFalseProposalsAreRejectedWhole(t *testing.T) {
	located := func(subject string, lines ...string) claim.Proposal {
		return claim.Proposal{Subject: about(subject), Locations: cite(lines...)}
	}
	flow := func(lines ...string) claim.Proposal {
		return claim.Proposal{Subject: about("--retries"), Flow: cite(lines...)}
	}
	tested := func(subject, name string) claim.Proposal {
		return claim.Proposal{Subject: about(subject), Tests: []claim.TestCitation{{Path: "client_test.go", Name: name}}}
	}
	line := func(subject, path string, number int) claim.Proposal {
		return claim.Proposal{Subject: about(subject), Locations: []claim.Citation{{Role: claim.Primary, Path: path, Line: number}}}
	}
	absent := retriesFlow()
	absent.Absent = []string{"Verbose"}
	const start = "producer flags.go parseFlags"

	p := fetcher(t)
	for name, c := range map[string]struct {
		proposal claim.Proposal
		reason   string
	}{
		"only in a comment":    {located("Backoff", "primary client.go Backoff"), "nothing declares"},
		"only in Markdown":     {line("target", "README.md", 3), "prose"},
		"inside a longer word": {located("get", "primary client.go target"), "nothing declares"},
		"a caller as primary":  {located("parseFlags", "primary main.go main"), "is not the definition"},
		"an invented location": {located("parseFlags", "primary flags.go parseFlags", "supporting flags.go parseMore"), "locations[1]"},
		"an invented file":     {located("parseFlags", "primary flags.go parseFlags", "supporting more.go main"), `no file or folder "more.go"`},
		"a line in a comment":  {line("parseFlags", "flags.go", 8), "in no declaration"},
		"a line past the end":  {line("parseFlags", "flags.go", 800), "no line 800"},
		"a path outside":       {located("parseFlags", "primary ../flags.go parseFlags"), "outside the repository"},
		"an absolute path":     {located("parseFlags", "primary /etc/flags.go parseFlags"), "outside the repository"},
		"an unknown role":      {located("parseFlags", "main flags.go parseFlags"), `unknown location role "main"`},
		"two primaries":        {located("parseFlags", "primary flags.go parseFlags", "primary main.go main"), "exactly one"},
		"an unknown kind":      {claim.Proposal{Subject: claim.Subject{Kind: "flag", Name: "x"}}, `unknown subject kind "flag"`},
		"a missing folder":     {located("cmd:parseFlags", "primary flags.go parseFlags"), `no file or folder "cmd"`},
		"no citation":          {claim.Proposal{Subject: about("main")}, "cites nothing"},
		"an error message":     {located("--retries", "primary config.go Config.Validate"), "is not the definition"},
		"a completion file":    {line("--retries", "completions/fetcher.bash", 1), "is not the definition"},
		"a missing test":       {tested("Client.Do", "TestDo"), "does not declare TestDo"},
		"a helper as a test":   {tested("Client.Do", "tries"), "is not a test"},
		"a false absence":      {absent, `"Verbose" occurs in config.go`},
		"a reversed flow":      {flow("producer client.go Client.Do", "consumer flags.go parseFlags Retries"), "in the wrong order"},
		"reversed roles":       {flow("consumer client.go Client.Do", start), "starts with a producer"},
		"another type's field": {flow(start, "consumer stats.go Stats.Total Retries"), "is stats.go:Stats.Retries"},
		"that, with no via":    {flow(start, "consumer stats.go Stats.Total"), "is stats.go:Stats.Retries"},
	} {
		t.Run(name, func(t *testing.T) {
			result := p.submit(c.proposal)
			assert.Equal(t, resolver.Rejected, result.Resolution)
			assert.Contains(t, result.Reason, c.reason)
			assert.Empty(t, result.Evidence)
			assert.False(t, result.Complete())
		})
	}
	stats := p.stats()
	assert.Zero(t, stats.Artifacts+stats.Claims+stats.Attempts)
}

func TestWhatIsNotShownIsNoEvidence(t *testing.T) {
	flow := func(lines ...string) claim.Proposal {
		return claim.Proposal{Subject: about("--retries"), Flow: cite(append([]string{"producer flags.go parseFlags"}, lines...)...)}
	}
	tested := func(subject string) claim.Proposal {
		return claim.Proposal{Subject: about(subject), Tests: []claim.TestCitation{{Path: "client_test.go", Name: "TestTarget"}}}
	}
	p := fetcher(t)
	for name, proposal := range map[string]claim.Proposal{
		"an unrelated test":    tested("Client.Do"),
		"a test's captions":    tested("--retries"),
		"nothing shared":       flow("consumer client.go target Retries"),
		"only a logger":        flow("consumer client.go Client.Close Logger"),
		"a type as the via":    flow("consumer client.go NewClient Config"),
		"a type as a consumer": flow("consumer config.go Config Retries"),
		"a holder as consumer": flow("carrier main.go main parseFlags", "consumer client.go NewClient NewClient"),
	} {
		t.Run(name, func(t *testing.T) {
			result := p.submit(proposal)
			assert.Equal(t, resolver.Miss, result.Resolution, result.View)
			assert.Contains(t, result.Reason, "kept as a finding")
			assert.Empty(t, result.Evidence)
		})
	}
}

func TestAViaIsOnlyAHint(t *testing.T) {
	for _, via := range []string{"", "Verbose"} {
		result := fetcher(t).accept(claim.Proposal{Subject: about("--retries"), Flow: cite("producer flags.go parseFlags", "consumer client.go Client.Do "+via)})
		assert.Equal(t, "Retries", result.Evidence[len(result.Evidence)-1].Via)
	}
}

func TestAFlowGoesStale(t *testing.T) {
	for name, c := range map[string]struct {
		edit   func(*project)
		reason string
	}{
		"its last step is edited": {func(p *project) { p.Replace("client.go", "<=", "<") }, "client.go:Client.Do changed"},
		"its last step is gone":   {func(p *project) { p.Replace("client.go", ") Do(", ") Run(") }, "no longer declares Client.Do"},
		"a new writer": {func(p *project) {
			p.Write("env.go", "package main\nfunc fromEnv(c *Config) { c.Retries = 9 }\n")
		}, "env.go:fromEnv is new"},
		"a writer through a field": {func(p *project) {
			p.Write("env.go", "package main\nfunc (c *Client) Reset() { c.cfg.Retries++ }\n")
		}, "Client.Reset is new"},
		"a writer by position": {func(p *project) {
			p.Write("env.go", "package main\nvar quick = []Config{{0, false, nil}}\n")
		}, "env.go:quick is new"},
		"a writer of unknown type": {func(p *project) {
			p.Write("env.go", "package main\nfunc reset() { lookUp().Retries = 0 }\n")
		}, "env.go:reset is new"},
		"a writer that does not parse": {func(p *project) {
			p.Write("env.go", "package main\nfunc reset(c *Config) { c.Retries = }\n")
		}, "env.go:reset is new"},
		"the only call is removed": {func(p *project) { p.Replace("main.go", "client.Do()", "_ = client") }, "main.go:main"},
		"the calls change order": {func(p *project) {
			p.Write("main.go", "package main\nfunc main() {\n\tNewClient(Config{}).Do()\n\tparseFlags()\n}\n")
		}, "main.go:main changed"},
		"the option is renamed": {func(p *project) { p.Replace("flags.go", `"retries"`, `"tries"`) }, "parseFlags changed"},
		"an import is swapped":  {func(p *project) { p.Replace("flags.go", `"flag"`, `flag "example.org/pflag"`) }, "parseFlags changed"},
		"the link's type changes": {func(p *project) {
			p.Replace("client.go", "cfg Config\n}", "cfg Stats\n}")
		}, "is stats.go:Stats.Retries"},
		"a file leaves the world": {func(p *project) { p.Replace("client.go", "package", "//go:build never\n\npackage") }, "no longer built"},
	} {
		t.Run(name, func(t *testing.T) {
			p := fetcher(t)
			p.accept(retriesFlow())
			c.edit(p)
			result := p.cached(flowOf("--retries"), resolver.Stale)
			assert.Contains(t, result.Reason, c.reason)
			assert.Empty(t, result.Evidence)
		})
	}
}

func TestALocationGoesStale(t *testing.T) {
	for name, edit := range map[string]func(*project){
		"the same size and mtime": func(p *project) {
			before, err := os.Stat(p.Path("client.go"))
			require.NoError(p.t, err)
			p.Replace("client.go", "tries++", "tries--")
			require.NoError(p.t, os.Chtimes(p.Path("client.go"), before.ModTime(), before.ModTime()))
		},
		"git mv":      func(p *project) { p.Git("mv", "client.go", "fetch.go") },
		"a deletion":  func(p *project) { p.Remove("client.go") },
		"a directive": func(p *project) { p.Replace("client.go", "// Do tries", "//go:noinline\n// Do tries") },
		"a branch": func(p *project) {
			p.Git("switch", "-c", "other")
			p.Replace("client.go", "tries++", "tries += 2")
			p.Commit()
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := fetcher(t)
			require.True(t, p.resolve(needle.Locate("Client.Do")).Complete())
			edit(p)
			assert.Empty(t, p.cached(needle.Locate("Client.Do"), resolver.Stale).Evidence)
		})
	}
}

func TestAnEditWhileNeedleIsClosed(t *testing.T) {
	p := fetcher(t)
	p.resolve(needle.Locate("target"))
	require.NoError(t, p.resident.Close())
	p.Git("mv", "client.go", "fetch.go")
	p.Commit()

	result := attach(t, p.Repo, p.options).resolve(needle.Locate("target"))
	assert.Equal(t, resolver.Stale, result.Resolution)
	assert.Equal(t, "fetch.go", result.Evidence[0].Path)
}

func TestASecondDeclarationIsAmbiguous(t *testing.T) {
	p := fetcher(t)
	p.resolve(needle.Locate("target"))
	p.Write("sub/untracked.go", "package sub\n\nfunc target() {}\nfunc init() {}\nfunc init() {}\n")

	for _, name := range []string{"target", "init"} {
		result := p.cached(needle.Locate(name), resolver.Ambiguous)
		require.Len(t, result.Candidates, 2)
		assert.Empty(t, result.Evidence)
		for _, candidate := range result.Candidates {
			assert.True(t, p.resolve(needle.Locate(candidate)).Complete(), candidate)
		}
	}
	assert.Equal(t, "sub/untracked.go", p.resolve(needle.Locate("sub.target")).Evidence[0].Path)
}

func TestATestThatGainsABuildTag(t *testing.T) {
	p := fetcher(t)
	found := p.resolve(needle.Tests("Client.Do"))
	assert.Equal(t, []string{"TestOnce", "TestRetries"}, symbols(found))
	assert.Equal(t, []string{"go", "test", ".", "-run", "^TestOnce$"}, found.Evidence[0].Argv)

	p.Replace("client_test.go", "package", "//go:build slow\n\npackage")
	assert.Empty(t, p.cached(needle.Tests("Client.Do"), resolver.Stale).Evidence)
	assert.Empty(t, p.resolve(needle.Tests("Client.Do")).Evidence)

	tagged := needle.Tests("Client.Do")
	tagged.World.Tags = []string{"slow"}
	assert.Equal(t, []string{"go", "test", "-tags", "slow", ".", "-run", "^TestOnce$"}, p.resolve(tagged).Evidence[0].Argv)
}

func TestARivalThatIsNotReadIsAmbiguous(t *testing.T) {
	for name, hide := range map[string]func(*project){
		"it does not parse": func(p *project) {
			p.Write("more.go", "package main\nfunc (c *Client) Do( {\n")
			p.Write("sub/more.go", "package sub\nimport \"flag\"\nfunc more() { flag.Int(\"retries\", 1, }\n")
		},
		"it is outside a sparse checkout": func(p *project) {
			p.Write("sub/more.go", "package sub\n"+secondDefinition+"type Client struct{}\nfunc (Client) Do() {}\n")
			p.Commit()
			p.Git("sparse-checkout", "set", "completions")
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := fetcher(t)
			require.True(t, p.resolve(needle.Locate("Client.Do")).Complete())
			p.accept(retriesFlow())
			hide(p)
			assert.Empty(t, p.cached(needle.Locate("Client.Do"), resolver.Ambiguous).Evidence)
			assert.Empty(t, p.cached(needle.Trace("--retries"), resolver.Ambiguous).Evidence)
		})
	}
}

func TestAWriterOutsideASparseCheckoutCounts(t *testing.T) {
	p := fetcher(t)
	p.accept(retriesFlow())
	p.Write("sub/reset.go", "package sub\nfunc reset() { current().Retries = 0 }\n")
	p.Commit()
	p.Git("sparse-checkout", "set", "completions")
	assert.Contains(t, p.cached(flowOf("--retries"), resolver.Stale).Reason, "sub/reset.go")
}

const secondDefinition = "\nimport \"flag\"\n\nfunc moreFlags() { flag.Int(\"retries\", 1, \"tries\") }\n"

func TestAnOptionOfTwoSubcommands(t *testing.T) {
	p := fetcher(t)
	p.accept(retriesFlow())
	p.Write("cmd/push/push.go", "package push\n"+secondDefinition)

	result := p.cached(needle.Trace("--retries"), resolver.Ambiguous)
	assert.Equal(t, []string{"cmd/push/push.go:--retries", "flags.go:--retries"}, result.Candidates)
	assert.Equal(t, "flags.go", p.accept(retriesFlow()).Evidence[0].Path, "a citation settles which is meant")
	assert.Equal(t, []string{"moreFlags"}, symbols(p.resolve(needle.Locate("--retries").Within("cmd/push"))))
	p.cached(needle.Trace("flags.go:--retries"), resolver.CompositeHit)
	assert.False(t, p.resolve(needle.Tests("--retries").Within("cmd")).Complete())
}

func TestUnrelatedPrimariesContradict(t *testing.T) {
	p := fetcher(t)
	p.Write("more.go", "package main\n"+secondDefinition)
	require.True(t, p.resolve(needle.Locate("more.go:--retries")).Complete())
	undecided := p.resolve(needle.Locate("--retries"))
	assert.Equal(t, resolver.Miss, undecided.Resolution)
	assert.Empty(t, undecided.Evidence)
	assert.Contains(t, undecided.Reason, "flags.go:11, more.go:5")

	first := p.accept(claim.Proposal{Subject: about("--retries"), Locations: cite("primary flags.go parseFlags")})
	second := p.submit(claim.Proposal{Subject: about("--retries"), Locations: cite("primary more.go moreFlags")})
	assert.Equal(t, resolver.Contradicted, second.Resolution)
	result := p.cached(needle.Locate("--retries"), resolver.Contradicted)
	assert.Empty(t, result.Evidence)
	assert.Len(t, result.Conflicts, 2)

	p.Replace("more.go", "1,", "2,")
	assert.Equal(t, []string{"parseFlags"}, symbols(p.cached(needle.Locate("--retries"), resolver.ExactHit)))
	p.Replace("more.go", "2,", "1,")
	_, err := p.resident.Forget(t.Context(), first.Evidence[0].ID)
	require.NoError(t, err)
	assert.Equal(t, []string{"moreFlags"}, symbols(p.cached(needle.Locate("--retries"), resolver.ExactHit)))
}

func TestRelatedPrimariesDoNotContradict(t *testing.T) {
	p := fetcher(t)
	p.Replace("config.go", "Retries int", "Retries int `json:\"retries\"`")
	for _, primary := range []string{"config.go Config", "config.go Config.Retries"} {
		p.accept(claim.Proposal{Subject: claim.Subject{Kind: claim.ConfigurationKey, Name: "retries"}, Locations: cite("primary " + primary)})
	}
}

func TestAConstraintIsNotAFullHit(t *testing.T) {
	p := fetcher(t)
	p.resolve(needle.Locate("Client.Do"))
	need := needle.Locate("Client.Do")
	need.Constraint = "only where it gives up"

	for _, result := range []*resolver.Result{p.cached(need, resolver.PartialHit), p.resolve(need)} {
		assert.Equal(t, []string{resolver.Constraint}, result.Missing)
		assert.Zero(t, result.WorkerRuns)
	}
}

func TestRepositoriesOfOneNameShareNothing(t *testing.T) {
	state := t.TempDir()
	clone := func(repository string) *project {
		source := testrepo.New(t, fetcherSource(t))
		dir := filepath.Join(t.TempDir(), "fetcher")
		source.Git("clone", ".", dir)
		source.Dir = dir
		return attach(t, source, needle.Options{StateDir: state, Repository: repository})
	}
	clone("").resolve(needle.Locate("target"))
	clone("").cached(needle.Locate("target"), resolver.Miss)

	clone("named").resolve(needle.Locate("target"))
	clone("named").cached(needle.Locate("target"), resolver.ExactHit)
}

func TestEvidenceBelongsToItsWorld(t *testing.T) {
	p := fetcher(t)
	p.Write("home_plan9.go", "package main\nfunc home() string { return \"/usr\" }\n")
	p.Write("home_aix.go", "package main\n\nfunc home() string { return \"/home\" }\n")
	on := func(system string) claim.Need {
		need := needle.Locate("home")
		need.World.OS = system
		return need
	}
	assert.Equal(t, "home_plan9.go", p.resolve(on("plan9")).Evidence[0].Path)
	p.cached(on("aix"), resolver.Miss)
	assert.Equal(t, "home_aix.go", p.resolve(on("aix")).Evidence[0].Path)
	assert.Contains(t, p.resolve(on("")).Reason, "not built for this platform")
}
