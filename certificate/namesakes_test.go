package certificate_test

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/claim/evidence"
	"github.com/needle/needle/internal/snapshot/public"
)

func namesakes(t *testing.T, more string) judge {
	t.Helper()
	archive, err := os.ReadFile("testdata/namesakes.txtar")
	require.NoError(t, err)
	return newJudge(t, string(archive)+more)
}

func TestNamesakes(t *testing.T) {
	located := func(subject claim.Subject, places ...string) claim.Proposal {
		p := claim.Proposal{Subject: subject}
		for _, at := range places {
			path, symbol, _ := strings.Cut(at, ":")
			p.Locations = append(p.Locations, claim.Citation{Role: claim.Supporting, Path: path, Symbol: symbol})
		}
		p.Locations[0].Role = claim.Primary
		return p
	}
	tested := func(symbol, test string) claim.Proposal {
		return claim.Proposal{Subject: claim.Subject{Name: symbol}, Tests: []claim.TestCitation{{Path: "kv/kv_test.go", Name: test}}}
	}
	flows := func(subject claim.Subject, flow string) claim.Proposal {
		return claim.Proposal{Subject: subject, Flow: steps(flow)}
	}
	limit, key := setting("--limit"), claim.Subject{Name: "Key"}

	j := namesakes(t, "")
	for _, option := range []string{"--port", "--wait"} { // each is defined again, through a constant
		identity, err := j.Identify(t.Context(), public.Of(j.snap), claim.Subject{Kind: claim.CLIOption, Name: option}, claim.World{})
		require.NoError(t, err)
		assert.Len(t, identity.Candidates, 2, option)
	}
	for name, c := range map[string]struct {
		proposal claim.Proposal
		refusal  string
	}{
		"a parser, not another's argument": {located(setting("--force"), "probe/probe.go:parse"), ""},
		"another program's constant":       {located(setting("--force"), "git/git.go:force"), unproved + "is at probe/probe.go:parse"},
		"an error helper":                  {located(limit, "serve/serve.go:check"), "is not the definition"},
		"an error value":                   {located(limit, "serve/serve.go:fault"), "is not the definition"},
		"a joined message":                 {located(limit, "serve/serve.go:joined"), "is not the definition"},
		"a child's argument":               {located(limit, "serve/serve.go:tunnel"), "is not the definition"},
		"a list of completions":            {located(limit, "serve/serve.go:completions"), "is not the definition"},
		"a hidden field":                   {located(setting("password"), "conf/conf.go:Login.Password"), unproved + "nothing is recognised"},
		"the key's field":                  {flows(setting("max_conns"), "conf/conf.go:File > Conns N"), ""},
		"a field on the same line":         {flows(setting("max_conns"), "conf/conf.go:File > Other M"), unproved + "flow[1]"},
		"the implementation named":         {flows(key, "kv/kv.go:Fixed > Mem.Get Get"), ""},
		"another implementation":           {flows(key, "kv/kv.go:Fixed > Disk.Get Get"), unproved + "flow[1]"},
		"any implementation":               {flows(key, "kv/kv.go:Given > Disk.Get Get"), ""},
		"a test of the implementation":     {tested("Mem.Get", "TestMem"), ""},
		"a test of another":                {tested("Disk.Get", "TestMem"), unproved + "is not proved to use"},
		"a test of what makes another":     {tested("Disk.Get", "TestOpened"), unproved + "is not proved to use"},
		"a helper in a shared package":     {tested("Count", "TestShared"), ""},
	} {
		t.Run(name, func(t *testing.T) { j.requireVerdict(t, c.proposal, c.refusal) })
	}
}

func TestWritersThatDoNotNameTheField(t *testing.T) {
	before := namesakes(t, "")
	p, err := evidence.Normalize(claim.Proposal{Subject: setting("max_conns"), Flow: steps("conf/conf.go:File > Conns N")})
	require.NoError(t, err)
	certificates, err := before.Validate(t.Context(), public.Of(before.snap), "repository", p)
	require.NoError(t, err)
	for path, source := range map[string]string{
		"use/list.go":       "var added = conf.Files{{9, 1}}",
		"use/alias.go":      "var added = conf.Alias{{9, 1}}",
		"third_party/in.go": "func added() { conf.Current.N = 1 }",
	} {
		after := namesakes(t, "-- "+path+" --\npackage p\nimport \"example.com/app/conf\"\n"+source+"\n")
		identity, err := after.Identify(t.Context(), public.Of(after.snap), p.Subject, p.World)
		require.NoError(t, err)
		verdict, err := after.Replay(t.Context(), public.Of(after.snap), identity, certificates[0])
		require.NoError(t, err)
		assert.Contains(t, verdict.Reason, path+":added is new")
	}
}
