package e2e_test

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/needle/needle"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/needletest"
	"github.com/needle/needle/resolver"
)

// graphNeeds are answered from the graph's cache at each call, and not from the store.
func graphNeeds() []claim.Need {
	return []claim.Need{needle.Uses("Client.Do"), needle.Uses("Config.Retries"), needle.Uses("target")}
}

// requireAsIfUncached asks for some needs, and requires the evidence and leads that an empty state folder gives.
func (p *project) requireAsIfUncached(t require.TestingT, needs ...claim.Need) (evidence int) {
	options := p.options
	options.StateDir, options.OneShot = p.t.TempDir(), true
	empty, err := needle.Open(p.t.Context(), p.Dir, &options)
	require.NoError(t, err)
	defer empty.Close()
	for _, need := range needs {
		want, got := needletest.Resolve(p.t, empty, need), p.resolve(need)
		require.Equal(t, want.Evidence, got.Evidence, need.Subject)
		require.Equal(t, want.Leads, got.Leads, need.Subject)
		evidence += len(got.Evidence)
	}
	return evidence
}

const quoteQuestion = "what is the text of the retry loop"

// quote submits a finding whose answer is the code that it cites, so that anyone can tell whether it is still true.
func (p *project) quote() {
	source, _ := os.ReadFile(p.Path("client.go")) // a history may have removed it
	if code := regexp.MustCompile(`(?ms)^func \(c \*Client\) Do\(\) \(tries int\) \{$.*?^\}`).Find(source); code != nil {
		p.submit(claim.Proposal{Subject: about(quoteQuestion), Answer: string(code), Locations: []claim.Citation{{Path: "client.go", Symbol: "Client.Do"}}})
	}
}

// requireTrueQuotes asks for what quote submitted, and holds each answer to the lines that it is shown at.
func (p *project) requireTrueQuotes(t require.TestingT) *resolver.Result {
	result := p.resolve(needle.Ask(quoteQuestion))
	for _, finding := range result.Findings {
		if finding.Question == quoteQuestion {
			at := finding.Citations[0]
			source, err := os.ReadFile(p.Path(at.Path))
			require.NoError(t, err)
			lines := strings.Split(string(source), "\n")[at.StartLine-1 : at.EndLine]
			require.Equal(t, strings.Fields(finding.Answer), strings.Fields(strings.Join(lines, "\n")))
		}
	}
	return result
}

// FuzzCache damages the files of a warm cache, as a power cut or a failing disk might. No answer may change.
func FuzzCache(f *testing.F) {
	for seed := range uint64(6) {
		f.Add(seed, []byte("\x00\xff\x7f"))
	}
	f.Fuzz(func(t *testing.T, seed uint64, noise []byte) {
		p, random := fetcher(t), rand.New(rand.NewPCG(seed, 0))
		needs := append(graphNeeds(), needle.Tests("Client.Do"), needle.Ask("verbose flag logger"))
		p.requireAsIfUncached(t, needs...)
		require.NoError(t, p.resident.Close())

		var paths []string
		var contents [][]byte
		require.NoError(t, filepath.WalkDir(filepath.Join(p.options.StateDir, "cache"), func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() {
				var content []byte
				content, err = os.ReadFile(path)
				paths, contents = append(paths, path), append(contents, content)
			}
			return err
		}))
		require.NotEmpty(t, paths)
		for i, path := range paths {
			content := append([]byte(nil), contents[i]...)
			switch at := random.IntN(len(content) + 1); random.IntN(6) {
			case 0:
				content = content[:at]
			case 1:
				clear(content[at:])
			case 2:
				copy(content[at:], noise)
			case 3:
				content = contents[random.IntN(len(contents))]
			}
			require.NoError(t, os.WriteFile(path, content, 0o600))
		}

		p.Write("more.go", "package main\n\nfunc more(c *Client) int { return c.Do() + c.cfg.Retries }\n")
		require.NotZero(t, attach(t, p.Repo, p.options).requireAsIfUncached(t, needs...))
	})
}

// FuzzFinding cites a line of any text, and then puts other text in its place and around it.
// The finding may be withheld, but is never shown at a line that says something else.
func FuzzFinding(f *testing.F) {
	f.Add("a: 1\nb: 2\na: 1\n", uint(2), "c: 3\na: 1\nb: 2\na: 1\n", false)
	f.Add("a: 1\r\nb: caf\xe9\r\n", uint(1), "a: 1\r\nb: caf\xe8\r\n", false)
	f.Add("package a\n\nfunc F() {\n\tg(1)\n}\n", uint(3), "package a\n\nvar v int\n\nfunc F() {\n\tg(1)\n}\n", true)
	f.Add("package a\n\nfunc F() {\n\tg(1)\n}\n", uint(3), "package a\n\nfunc F() {\n\tg(2)\n}\n\nfunc G() {\n\tg(1)\n", true)
	f.Fuzz(func(t *testing.T, before string, line uint, after string, code bool) {
		path := map[bool]string{false: "a.yaml", true: "a.go"}[code]
		p := attach(t, needletest.FromMap(t, map[string]string{path: before}), needle.Options{})
		ask := needle.Ask("which value applies")
		cited := claim.Citation{Path: path, Line: 1 + int(line%uint(1+strings.Count(before, "\n")))}
		if !p.submit(claim.Proposal{Subject: ask.Subject, Answer: "This one.", Locations: []claim.Citation{cited}}).Kept() {
			return
		}
		require.Len(t, p.resolve(ask).Findings, 1, "nothing has changed")

		p.Write(path, after)
		for _, finding := range p.resolve(ask).Findings {
			at := finding.Citations[0]
			require.LessOrEqual(t, at.EndLine, 1+strings.Count(after, "\n"))
			// A declaration is compared by its tokens, so its comments and its layout may differ.
			if at.Symbol == "" {
				words := func(text string, line int) []string { return strings.Fields(strings.Split(text, "\n")[line-1]) }
				require.Equal(t, words(before, cited.Line), words(after, max(at.Line, at.StartLine)), fmt.Sprint(at))
			}
		}
	})
}

// stateFrom returns a state folder whose database has some content.
func stateFrom(t *testing.T, database []byte) string {
	state := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(state, "needle.db"), database, 0o600))
	return state
}

// freeTextStore returns a database of schema 1, which has one artifact, and the makings of one finding.
func freeTextStore(t testing.TB) []byte {
	content, err := os.ReadFile("testdata/stores/freetext/1.db")
	require.NoError(t, err)
	return content
}

// FuzzLocalMigration damages a store of the first release before it is upgraded.
// Needle may refuse it or lose a row, but what it serves is what the sound store gives.
func FuzzLocalMigration(f *testing.F) {
	sound := freeTextStore(f)
	var used []int // most of the file is padding
	for at, b := range sound {
		if b != 0 {
			used = append(used, at)
		}
	}
	for at := 0; at < len(used); at += len(used) / 12 {
		f.Add(uint(at), []byte{'x'})
	}
	f.Fuzz(func(t *testing.T, at uint, noise []byte) {
		content := append([]byte(nil), sound...)
		copy(content[used[at%uint(len(used))]:], noise)
		repo, ask := needletest.FromTxtar(t, fetcherSource(t)), needle.Ask("how retries reach the loop")
		want := attach(t, repo, needle.Options{StateDir: stateFrom(t, sound), Repository: released}).resolve(ask).Findings
		require.Len(t, want, 1)

		n, err := needle.Open(t.Context(), repo.Dir, &needle.Options{StateDir: stateFrom(t, content), Repository: released})
		if err != nil {
			require.ErrorContains(t, err, "needle.db")
			return
		}
		defer n.Close()
		result, err := n.Resolve(t.Context(), ask)
		if err != nil {
			require.ErrorContains(t, err, "needle.db")
			return
		}
		lines := func(f resolver.Finding) (cited []string) {
			for _, c := range f.Citations {
				cited = append(cited, fmt.Sprint(c.Path, c.Symbol, c.StartLine, c.EndLine))
			}
			return cited
		}
		for _, finding := range result.Findings {
			require.Equal(t, want[0].Question, finding.Question)
			require.Subset(t, lines(want[0]), lines(finding))
		}
	})
}
