package claim_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/claim/evidence"
	"github.com/needle/needle/internal/limits"
)

func TestSubjectsByShape(t *testing.T) {
	for typed, want := range map[string]claim.Subject{
		" Serve ":                 {Kind: claim.Symbol, Name: "Serve"},
		"(*Server).Serve":         {Kind: claim.Symbol, Name: "Server.Serve"},
		"http.(*Server).Serve()":  {Kind: claim.Symbol, Name: "http.Server.Serve"},
		"(*List[T]).Push":         {Kind: claim.Symbol, Name: "List.Push"},
		"Server::serve":           {Kind: claim.Symbol, Name: "Server.serve"},
		"./net/http/:Server::run": {Kind: claim.Symbol, Name: "Server.run", Within: "net/http"},
		"my dir/a.go:Run":         {Kind: claim.Symbol, Name: "Run", Within: "my dir/a.go"},
		".:db:migrate":            {Kind: claim.Symbol, Name: "db:migrate", Within: "."},
		"Stack<T>::push":          {Kind: claim.Symbol, Name: "Stack.push"},
		"Client.send(String)":     {Kind: claim.Symbol, Name: "Client.send@String"},
		"Queue.prototype.add":     {Kind: claim.Symbol, Name: "Queue.add"},
		"twice!":                  {Kind: claim.Symbol, Name: "twice!"},
		`\App\Cart::$items`:       {Kind: claim.Symbol, Name: "App.Cart.items"},
		"Cart->add":               {Kind: claim.Symbol, Name: "Cart.add"},
		"-retries":                {Kind: claim.CLIOption, Name: "--retries"},
		"--retries=3":             {Kind: claim.CLIOption, Name: "--retries"},
		"--bind=a:b":              {Kind: claim.CLIOption, Name: "--bind"},
		"-v":                      {Kind: claim.CLIOption, Name: "-v"},
		"cmd/push:--force":        {Kind: claim.CLIOption, Name: "--force", Within: "cmd/push"},
		"server.go":               {Kind: claim.File, Name: "server.go"},
		"./bin/run":               {Kind: claim.File, Name: "bin/run"},
		"net/http/":               {Kind: claim.Module, Name: "net/http"},
		"why:  it  retries":       {Kind: claim.Behavior, Name: "why: it retries"},
	} {
		got, err := claim.Subject{Name: typed}.Normalize()
		require.NoError(t, err, typed)
		assert.Equal(t, want, got, typed)
		again, err := got.Normalize()
		require.NoError(t, err)
		assert.Equal(t, got, again, typed)
	}
}

func TestBadNeedsNameTheCause(t *testing.T) {
	locate := func(subject string) claim.Need { return evidence.NeedFor(claim.LocateRoute, subject) }
	crowded := locate("x")
	for facets := range claim.Facets(limits.MaxObligations) {
		crowded.Obligations = append(crowded.Obligations, claim.Obligation{Predicate: claim.FocusedTests, Facets: facets})
	}
	elsewhere := locate("x")
	elsewhere.World.OS = "macos"
	for cause, need := range map[string]claim.Need{
		"no name":                          locate("--"),
		`unknown subject kind "function"`:  locate("x").OfKind("function"),
		`"../x" is outside the repository`: locate("x").Within("../x"),
		`"/etc/passwd" is outside`:         locate("/etc/passwd"),
		"the limit is 4096":                locate(strings.Repeat("x", 5000)),
		`unknown type of evidence "docs"`:  locate("x").With("docs"),
		"30 is a line":                     locate("list:30"),
		"asks for nothing":                 {Subject: claim.Subject{Name: "x"}},
		"17 obligations":                   crowded,
		`unknown operating system "macos"`: elsewhere,
	} {
		_, err := need.Normalize()
		assert.ErrorContains(t, err, cause)
	}
}

const proposal = `{"subject": {"kind": "cli_option", "name": "--retries"},
"locations": [{"role": "primary", "path": "flags.go", "symbol": "parseFlags"}]}`

func read(text string) (claim.Proposal, error) {
	p, err := claim.ReadProposal(strings.NewReader(text))
	if err != nil {
		return p, err
	}
	return evidence.Normalize(p)
}

func TestProposalsAsPeopleSaveThem(t *testing.T) {
	clean, err := read(proposal)
	require.NoError(t, err)
	saved, err := read("\uFEFF" + strings.NewReplacer("\n", "\r\n", "primary", " Primary", "cli_option", "CLI-Option", "flags.go", "./flags.go").Replace(proposal) + "\r\n")
	require.NoError(t, err)
	assert.Equal(t, clean, saved)
}

func TestMalformedProposalsNameTheCause(t *testing.T) {
	for cause, text := range map[string]string{
		"it is empty":                        " \n",
		"ends before its closing brace":      proposal[:40],
		"line 2: invalid character":          strings.Replace(proposal, `"role"`, "role", 1),
		`unknown field "location"`:           strings.Replace(proposal, "locations", "location", 1),
		`it must be a whole number`:          `{"subject": "a", "locations": [{"path": "a.go", "line": "3"}]}`,
		`it must be a list of objects`:       `{"subject": "a", "locations": ["a.go:3"]}`,
		`a citation has path, symbol, line`:  `{"subject": "a", "locations": [{"path": "a.go", "start_line": 3}]}`,
		`"subject" cannot be a JSON number`:  `{"subject": 3}`,
		`unknown field "scope"`:              `{"subject": {"name": "a", "scope": "b"}}`,
		`the key "Locations" is given twice`: strings.Replace(proposal, `"subject"`, `"locations": [], "Locations": [], "subject"`, 1),
		`the key "path" is given twice`:      strings.Replace(proposal, `"role"`, `"path": "path", "role"`, 1),
		"the answer has 1501 characters":     `{"subject": "why so", "answer": "` + strings.Repeat("é", 1501) + `"}`,
		"the answer has no word":             `{"subject": "why so", "answer": " ?! "}`,
		"the answer cites nothing":           `{"subject": "why so", "answer": "because"}`,
		"has 17 citations":                   `{"subject": "why so", "locations": [` + strings.Repeat(`{"path": "a.go"},`, 16) + `{"path": "a.go"}]}`,
		"must be a JSON object":              "[]",
		"one JSON object at a time":          proposal + proposal,
		"larger than the limit":              proposal + strings.Repeat(" ", limits.MaxProposalBytes),
		`locations[0]: it has no "path"`:     strings.Replace(proposal, "flags.go", "", 1),
		"its note is longer":                 strings.Replace(proposal, `"symbol"`, `"note": "`+strings.Repeat("x", 300)+`", "symbol"`, 1),
	} {
		_, err := read(text)
		assert.ErrorContains(t, err, cause)
	}
}

func TestIdentitiesKeepFieldsApart(t *testing.T) {
	seen := map[claim.ArtifactID]claim.Ref{}
	for _, ref := range []claim.Ref{{Path: "ab", Symbol: "c"}, {Path: "a", Symbol: "bc"}, {Path: "\xe8"}, {Path: "\xe9"}, {Path: "\xe9", Line: 1}} {
		id := claim.Artifact{Parts: []claim.Part{{Ref: ref}}}.ID()
		assert.NotContains(t, seen, id)
		seen[id] = ref
	}
}

func TestAClaimIsTheSameFromAnyArtifact(t *testing.T) {
	primary := claim.Part{Role: claim.Primary, Ref: claim.Ref{Path: "a.go", Symbol: "A"}}
	alone := claim.Artifact{Type: claim.ImplementationLocation, Primary: primary.Ref, Parts: []claim.Part{primary}}
	supported, flow := alone, alone
	supported.Parts = append(supported.Parts, claim.Part{Role: claim.Supporting, Ref: claim.Ref{Path: "b.go", Symbol: "B"}})
	flow.Type = claim.RuntimeFlow

	assert.NotEqual(t, alone.ID(), supported.ID())
	assert.Equal(t, alone.Claims()[0], supported.Claims()[0])
	assert.NotEqual(t, alone.Claims()[0], flow.Claims()[0])
}

func TestATypeOfEvidenceInAnyCase(t *testing.T) {
	need, err := evidence.NeedFor(claim.LocateRoute, "x").With("Location").Normalize()
	require.NoError(t, err)
	assert.Equal(t, []claim.Obligation{claim.ImplementationLocation.Obligation()}, need.Obligations)
}

func TestAFindingIsOneSmallObject(t *testing.T) {
	const finding = `{"subject": "which .env file wins", "answer": "The later", "locations": [{"path": "env.ts", "line": 12}]}`
	for _, text := range []string{finding, "```json\n" + finding + "\n```\n", "\n~~~~\r\n" + finding + "\r\n~~~~"} {
		p, err := read(text)
		require.NoError(t, err)
		assert.Equal(t, claim.Subject{Kind: claim.Behavior, Name: "which .env file wins"}, p.Subject)
		assert.Equal(t, []claim.Citation{{Path: "env.ts", Line: 12}}, p.Locations)
	}
}

func TestLocationsNeedNoRoles(t *testing.T) {
	p, err := read(`{"subject": "Client.Do", "locations": [{"path": "a.go", "symbol": "main"}, {"path": "b.go", "symbol": "Do"}]}`)
	require.NoError(t, err)
	assert.Equal(t, []claim.Role{claim.Supporting, claim.Primary}, []claim.Role{p.Locations[0].Role, p.Locations[1].Role})
}

func TestSentencesAreQuestions(t *testing.T) {
	for _, text := range []string{"--retries is ignored offline", "who reads config/app.yaml", "why does db:migrate fail", "main.go: undefined name"} {
		subject, err := claim.Subject{Name: text}.Normalize()
		require.NoError(t, err)
		assert.Equal(t, claim.Subject{Kind: claim.Behavior, Name: text}, subject)
	}
}
