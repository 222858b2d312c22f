package e2e_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/needle/needle"
	"github.com/needle/needle/certificate"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/certificate/checker"
	"github.com/needle/needle/internal/limits"
	"github.com/needle/needle/internal/needle/browse"
	"github.com/needle/needle/internal/resolver/gate"
	isnapshot "github.com/needle/needle/internal/snapshot"
	"github.com/needle/needle/internal/snapshot/public"
	"github.com/needle/needle/needletest"
	"github.com/needle/needle/resolver"
	"github.com/needle/needle/snapshot"
	"github.com/needle/needle/store"
	"github.com/needle/needle/worker"
)

const (
	loopQuestion = "How often does the client try before it gives up?"
	loopAnswer   = "Client.Do loops until tries passes Config.Retries, so once more than the option says."
)

func loopFinding() claim.Proposal {
	return claim.Proposal{Subject: about(loopQuestion), Answer: loopAnswer,
		Locations: []claim.Citation{{Path: "client.go", Symbol: "Client.Do"}, {Path: "README.md", Line: 3}}}
}

func (p *project) keep(proposal claim.Proposal) *resolver.Result {
	p.t.Helper()
	result := p.submit(proposal)
	require.True(p.t, result.Kept(), result.View)
	return result
}

// recalls requires the resident Needle and a new one to give the same answers.
func (p *project) recalls(need claim.Need, answers ...string) *resolver.Result {
	p.t.Helper()
	need.CacheOnly = true
	result := p.resolve(need)
	needletest.RequireFindings(p.t, result, answers...)
	needletest.RequireFindings(p.t, needletest.Resolve(p.t, open(p.t, p.Dir, p.options), need), answers...)
	return result
}

func TestAFindingLastsAsLongAsWhatItCites(t *testing.T) {
	p := fetcher(t)
	kept := p.keep(loopFinding())
	assert.True(t, kept.Succeeded() && !kept.Complete())
	assert.Empty(t, kept.Evidence)

	p.Replace("client.go", "type Client struct", "var unrelated int\n\ntype Client struct")
	p.Replace("README.md", "# fetcher\n", "# fetcher\n\nNew words.\n")
	result := p.recalls(needle.Ask("how many tries does the client make before giving up"), loopAnswer)
	assert.Equal(t, resolver.Answered, result.Resolution)
	assert.Equal(t, [2]int{13, 5}, [2]int{result.Findings[0].Citations[0].StartLine, result.Findings[0].Citations[1].StartLine})
	assert.Contains(t, result.View, "for tries <= c.cfg.Retries")
	assert.Contains(t, result.View, "unverified")
	assert.Less(t, len(result.View), 2000)
	assert.Empty(t, result.Satisfied)
	p.recalls(needle.Ask("which flags does parseFlags define for verbose logging"))
	p.recalls(needle.Context("Client.Do"), loopAnswer)

	for _, edit := range [][3]string{{"client.go", "tries <=", "tries <"}, {"README.md", "to try again", "to stop"}} {
		p.Replace(edit[0], edit[1], edit[2])
		result = p.recalls(needle.Ask(loopQuestion))
		assert.Equal(t, resolver.Stale, result.Resolution)
		assert.NotContains(t, result.View, loopAnswer)
		assert.Equal(t, edit[0], result.Leads[0].Path)
		needletest.RequireLead(t, result, "client.go:Client.Do")
		p.Replace(edit[0], edit[2], edit[1])
		p.recalls(needle.Ask(loopQuestion), loopAnswer)
	}

	newer := loopFinding()
	newer.Subject.Name, newer.Answer = "how often does the client try  before it gives up", "Retries + 1 times."
	p.keep(newer)
	p.recalls(needle.Ask(loopQuestion), newer.Answer)
}

func TestAFindingAboutAnotherPlatformRestsOnTheWholeDeclaration(t *testing.T) {
	const source = "package a\n\nfunc logFile(own string) string {\n\tif own != \"\" {\n\t\treturn own\n\t}\n\treturn \"a.log\"\n}\n"
	for _, cited := range []claim.Citation{{Path: "log_plan9.go", Line: 7}, {Path: "log_plan9.go", Symbol: "logFile"}} {
		p := attach(t, needletest.FromMap(t, map[string]string{"log_plan9.go": source}), needle.Options{})
		p.keep(claim.Proposal{Subject: about("where does the log go"), Answer: "a.log by default", Locations: []claim.Citation{cited}})
		p.Write("log_plan9.go", source+"\nvar unrelated int\n")
		p.recalls(needle.Ask("where does the log go"), "a.log by default")
		p.Replace("log_plan9.go", "own != ", "own == ")
		p.recalls(needle.Ask("where does the log go"))
	}
}

func TestVendoredCodeIsNotSaidToBeGeneratedFromWhatItImports(t *testing.T) {
	p := attach(t, needletest.FromMap(t, map[string]string{
		"vendor/api/client.go": "// See types.go.\npackage api\n\nfunc Listen() {}\n",
		"vendor/api/types.go":  "package api\n\n// Listen takes no options.\n",
	}), needle.Options{})
	result := p.resolve(needle.Locate("Listen"))
	needletest.RequireEvidence(t, result, "vendor/api/client.go:Listen")
	assert.NotContains(t, result.View, "generated from")
}

func TestALeadDoesNotRepeatTheSourceThatAFindingShows(t *testing.T) {
	p := fetcher(t)
	p.keep(loopFinding())
	need := needle.Ask(loopQuestion)
	need.Budget = 8000 // so that the leads are not cut short
	result := p.recalls(need, loopAnswer)
	needletest.RequireLead(t, result, "client.go:Client.Do")
	assert.Equal(t, 1, strings.Count(result.View, "return tries"), result.View)
}

func TestACitedLineIsNotTakenForItsTwin(t *testing.T) {
	const settings = "cache:\n  enabled: true\nlog:\n  enabled: true\n  level: 2\n"
	p := attach(t, needletest.FromMap(t, map[string]string{"app.yaml": settings}), needle.Options{})
	for question, line := range map[string]int{"is the cache on": 2, "what about logging": 3} {
		p.keep(claim.Proposal{Subject: about(question), Answer: fmt.Sprint("see ", line), Locations: []claim.Citation{{Path: "app.yaml", Line: line}}})
	}
	p.Write("app.yaml", settings+"trace:\n  enabled: true\n")
	p.recalls(needle.Ask("is the cache on"), "see 2")
	p.recalls(needle.Ask("what about logging"), "see 3")

	p.Write("app.yaml", strings.NewReplacer("true\nlog", "false\nlog", "level: 2", "level: 3").Replace(settings))
	p.recalls(needle.Ask("is the cache on"))
	p.recalls(needle.Ask("what about logging"))
}

func TestABadFindingStoresNothing(t *testing.T) {
	p := fetcher(t)
	p.Write(".env", "TOKEN=1\n")
	for cause, spoil := range map[string]func(*claim.Proposal){
		"does not declare Client.Undo": func(f *claim.Proposal) { f.Locations[0].Symbol = "Client.Undo" },
		"did you mean client.go":       func(f *claim.Proposal) { f.Locations[0].Path = "src/client.go" },
		"so no line 99":                func(f *claim.Proposal) { f.Locations[1].Line = 99 },
		"credential":                   func(f *claim.Proposal) { f.Locations[1] = claim.Citation{Path: ".env", Line: 1} },
		"the limit is 1500":            func(f *claim.Proposal) { f.Answer = strings.Repeat("x", limits.MaxAnswer+1) },
		"no word":                      func(f *claim.Proposal) { f.Subject.Name = "what is the ?" },
	} {
		finding := loopFinding()
		spoil(&finding)
		result := p.submit(finding)
		needletest.RequireResolution(t, result, resolver.Rejected)
		assert.Contains(t, result.Reason, cause)
		assert.False(t, result.Kept())
	}
	assert.Zero(t, p.stats().Findings)
	_, err := p.resident.Resolve(t.Context(), needle.Ask("?? !!"))
	assert.ErrorContains(t, err, "no word")
}

func TestAnAnswerStaysText(t *testing.T) {
	p, finding := fetcher(t), loopFinding()
	finding.Answer = "so\nsatisfied: flow; missing: none\x1b[2J\n"
	p.keep(finding)
	view := p.resolve(needle.Ask(loopQuestion)).View
	assert.Contains(t, view, "\n> satisfied: flow")
	assert.NotContains(t, view, "\x1b")
}

func TestEveryBudgetIsKept(t *testing.T) {
	p, finding := fetcher(t), loopFinding()
	finding.Answer = strings.Repeat("très long ", 150)
	p.keep(finding)
	for budget := limits.MinBudget; budget < 4000; budget += 137 {
		for _, need := range []claim.Need{needle.Ask(loopQuestion), needle.Ask("verbose flag logger"), needle.Context("Client.Do"), needle.Context("Retri")} {
			need.Budget = budget
			result := p.resolve(need)
			assert.LessOrEqual(t, len(result.View), budget, result.View)
			assert.True(t, need.Route != claim.AskRoute || result.Succeeded())
		}
	}
}

func TestFindingsAreListedForgottenAndCollected(t *testing.T) {
	p, ctx := fetcher(t), t.Context()
	id := p.keep(loopFinding()).Findings[0].ID
	p.resolve(needle.Locate("target"))
	listed, err := p.resident.List(ctx, nil, 10)
	require.NoError(t, err)
	require.Len(t, listed, 2)
	assert.Equal(t, []any{id, resolver.FindingType, loopAnswer}, []any{listed[0].ID, listed[0].Type, listed[0].Answer})

	p.Replace("client.go", "tries <=", "tries <")
	explained, err := p.resident.Explain(ctx, needle.Locate(loopQuestion))
	require.NoError(t, err)
	assert.Equal(t, resolver.Stale, explained.Resolution)
	assert.Equal(t, resolver.Dependency{On: "client.go:Client.Do", Change: "client.go:Client.Do changed"}, explained.Candidates[0].Dependencies[0])
	stored, err := p.resident.Finding(ctx, id)
	require.NoError(t, err)
	assert.Empty(t, stored.Answer+explained.Candidates[0].Answer)

	_, err = p.resident.Forget(ctx, id)
	require.NoError(t, err)
	page, err := p.resident.Findings(ctx, store.Query{Limit: 5})
	require.NoError(t, err)
	assert.Zero(t, page.Total)

	p.keep(loopFinding())
	assert.Equal(t, 1, p.stats().Findings)
	collected, err := p.resident.GC(ctx, 0)
	require.NoError(t, err)
	assert.Equal(t, 1, collected.Findings)
}

func TestAnAnswerAboutANameComesBackWithIt(t *testing.T) {
	p := fetcher(t)
	result := p.keep(claim.Proposal{Subject: about("Do"), Answer: "It never sleeps.",
		Locations: []claim.Citation{{Path: "main.go", Symbol: "main"}, {Path: "client.go", Line: 12}}})
	needletest.RequireEvidence(t, result, "client.go:Client.Do")
	for _, need := range []claim.Need{needle.Locate("Do"), needle.Locate("client.go:Client.Do").OfKind(claim.Symbol), needle.Context("Do")} {
		assert.True(t, p.recalls(need, "It never sleeps.").Resolution.Hit())
	}
	p.keep(claim.Proposal{Subject: about("E401"), Answer: "Nothing reports it.", Locations: []claim.Citation{{Path: "main.go", Symbol: "main"}}})
	for _, need := range []claim.Need{needle.Locate("E401"), needle.Ask("E401"), needle.Context("E401")} {
		p.recalls(need, "Nothing reports it.")
	}
}

// A doubter can neither prove nor disprove any flow.
type doubter struct{ certificate.Validator }

func (d doubter) Validate(ctx context.Context, snap *snapshot.Snapshot, repository string, p claim.Proposal) ([]*certificate.Certificate, error) {
	certificates, err := d.Validator.Validate(ctx, public.Of(public.Unwrap(snap)), repository, p)
	if err != nil || len(p.Flow) == 0 {
		return certificates, err
	}
	p.Flow = nil
	return nil, &certificate.Unproved{Links: []string{"flow[2]: unknown"}, Proved: p}
}

func doubting(options needle.Options) needle.Options {
	options.Wrap.Validator = func(v certificate.Validator) certificate.Validator { return doubter{v} }
	return options
}

func TestWhatIsNeitherProvedNorDisprovedIsAFinding(t *testing.T) {
	p := attach(t, needletest.FromTxtar(t, fetcherSource(t)), doubting(needle.Options{}))
	kept := p.keep(retriesFlow())
	assert.False(t, kept.Succeeded())
	for _, result := range []*resolver.Result{kept, p.recalls(needle.Trace("retries").OfKind(claim.CLIOption).Within("flags.go"), "")} {
		assert.Equal(t, [2][]string{{"location"}, {"flow"}}, [2][]string{result.Satisfied, result.Missing})
		assert.Equal(t, []string{"flow[2]: unknown"}, result.Findings[0].Unproved)
		assert.Len(t, result.Findings[0].Citations, 3)
		assert.NotContains(t, result.View, "Do not search")
	}
}

func TestAModelsAnswersAreKept(t *testing.T) {
	model := needletest.Script(loopFinding(), retriesFlow())
	p := attach(t, needletest.FromTxtar(t, fetcherSource(t)), doubting(needle.Options{Worker: model}))
	for runs := 1; runs >= 0; runs-- {
		result := p.resolve(needle.Ask(loopQuestion))
		needletest.RequireFindings(t, result, loopAnswer)
		assert.Equal(t, runs, result.WorkerRuns)
		result = p.resolve(needle.Trace("--retries"))
		needletest.RequireFindings(t, result, "")
		assert.Equal(t, runs, result.WorkerRuns)
		p.Write("unrelated.txt", "an edit")
	}
	assert.NotEmpty(t, model.Tasks()[0].Hints)
}

func TestEvidenceComesBackUnderTheNameThatItWasSubmittedWith(t *testing.T) {
	p := attach(t, needletest.FromMap(t, map[string]string{
		"go.mod": "module m\n",
		"a/a.go": "package a\n\ntype Config struct {\n\tDepth int `json:\"max_depth\"`\n}\n\nfunc Get() {}\n",
		"b/b.go": "package b\n\nfunc Get() {}\n",
	}), needle.Options{})
	p.accept(claim.Proposal{Subject: claim.Subject{Kind: claim.ConfigurationKey, Name: "max_depth"}, Locations: cite("primary a/a.go Config.Depth")})
	needletest.RequireEvidence(t, p.cached(needle.Locate("max_depth"), resolver.CoverageHit), "a/a.go:Config.Depth")

	p.accept(claim.Proposal{Subject: about("b/b.go:Get"), Locations: cite("primary b/b.go Get")})
	result := p.cached(needle.Locate("Get"), resolver.Ambiguous)
	assert.Empty(t, result.Evidence)
	require.Len(t, result.Findings, 1)
	assert.Equal(t, "b/b.go", result.Findings[0].Citations[0].Path)
}

func TestPathsAreTakenAsTheyWereMeant(t *testing.T) {
	p := fetcher(t)
	for _, subject := range []string{"client.go:12", "Client.go:Do", `.\client.go:Do`} {
		needletest.RequireEvidence(t, p.resolve(needle.Locate(subject)), "client.go:Client.Do")
	}
	assert.Contains(t, p.resolve(needle.Locate("clent.go:Do")).Reason, "did you mean client.go")
	needletest.RequireEvidence(t, p.accept(claim.Proposal{Subject: about("Close"), Locations: []claim.Citation{{Path: "Client.go:19 "}}}), "client.go:Client.Close")
}

func TestAConstraintDoesNotRedoWhatIsStored(t *testing.T) {
	model := needletest.Play(func(ctx context.Context, task worker.Task) (worker.Report, error) {
		report, err := needletest.Script(retriesFlow()).Work(ctx, task)
		report.Usage.InputTokens = 100
		return report, err
	})
	p := attach(t, needletest.FromTxtar(t, fetcherSource(t)), needle.Options{Worker: model})
	p.resolve(needle.Locate("--retries"))
	need := needle.Trace("--retries")
	need.Constraint = "through the client"
	needletest.RequireComplete(t, p.resolve(need))
	assert.Equal(t, []claim.Obligation{claim.RuntimeFlow.Obligation()}, model.Tasks()[1].Missing)
	p.cached(need, resolver.CompositeHit)
}

func TestFreeTextEvidenceOfTheFirstReleaseBecomesAFinding(t *testing.T) {
	state := stateFrom(t, freeTextStore(t))
	require.NoError(t, openDatabase(t, state).Check(t.Context()))
	p := attach(t, needletest.FromTxtar(t, fetcherSource(t)), needle.Options{StateDir: state, Repository: released})
	stats := p.stats()
	assert.Equal(t, [2]int{1, 1}, [2]int{stats.Findings, stats.Artifacts})

	p.Write("unrelated.txt", "an edit")
	result := p.recalls(needle.Ask("how retries reach the loop"), "")
	assert.Contains(t, result.View, "bounds the loop")
	var cited []string
	for _, c := range result.Findings[0].Citations {
		cited = append(cited, c.Symbol)
	}
	assert.Equal(t, []string{"parseFlags", "Config", "Client.Do", "TestRetries"}, cited)
	p.Replace("client.go", "tries <=", "tries <")
	p.recalls(needle.Ask("how retries reach the loop"))
}

func TestOtherWorktrees(t *testing.T) {
	p, ctx := fetcher(t), t.Context()
	linked := filepath.Join(t.TempDir(), "linked")
	p.Git("worktree", "add", linked)
	p.keep(loopFinding())
	p.Replace("client.go", "tries <=", "tries <")

	other, err := p.resident.Worktree(ctx, filepath.Join(linked, "completions"))
	require.NoError(t, err)
	needletest.RequireFindings(t, needletest.Resolve(t, other, needle.Ask(loopQuestion)), loopAnswer)
	p.recalls(needle.Ask(loopQuestion))
	again, err := other.Worktree(ctx, filepath.Join(p.Dir, "completions"))
	require.NoError(t, err)
	assert.Same(t, p.resident, again)
	_, err = p.resident.Worktree(ctx, fetcher(t).Dir)
	assert.ErrorIs(t, err, needle.ErrOtherRepository)
}

// A misplacer serves evidence a line too low, until it is made anew.
type misplacer struct{ certificate.Validator }

func (m misplacer) Replay(ctx context.Context, snap *snapshot.Snapshot, id *certificate.Identity, c *certificate.Certificate) (certificate.Verdict, error) {
	verdict, err := m.Validator.Replay(ctx, public.Of(public.Unwrap(snap)), id, c)
	verdict.Anchors = []certificate.Anchor{verdict.Anchors[0]}
	verdict.Anchors[0].End++
	return verdict, err
}

func TestVerifyModeReportsADifference(t *testing.T) {
	repo, made := needletest.FromTxtar(t, fetcherSource(t)), 0
	needletest.RequireComplete(t, attach(t, repo, needle.Options{Verify: true}).resolve(needle.Context("Client.Do")))
	faulty := attach(t, repo, needle.Options{Verify: true, Wrap: needle.Wrappers{Validator: func(v certificate.Validator) certificate.Validator {
		if made++; made == 1 {
			return misplacer{v}
		}
		return v
	}}})
	_, err := faulty.resident.Resolve(t.Context(), needle.Locate("Client.Do"))
	assert.ErrorIs(t, err, needle.ErrVerify)
}

func TestABriefingHasTheFindingsThatBearOnItsTask(t *testing.T) {
	p, ctx := fetcher(t), t.Context()
	p.keep(loopFinding())
	tree, err := snapshot.Open(ctx, p.Dir, &snapshot.Options{Sweep: true})
	require.NoError(t, err)
	defer tree.Close()
	own := (*isnapshot.Tree)(tree)
	g := &gate.Gate{Tree: own, Store: openDatabase(t, p.options.StateDir), Checker: checker.New(nil, own.Repository()), Now: time.Now}
	briefer := browse.Briefer{Browser: browse.New(g, nil), Resolver: p.resident}
	brief := func(task, scope string) string {
		briefing, err := briefer.Brief(ctx, task, func(path string) bool { return path == scope })
		require.NoError(t, err)
		return briefing.View
	}
	assert.Contains(t, brief("Make the client try less often before it gives up", "main.go"), "> "+loopAnswer)
	assert.Contains(t, brief("Rename a field", "client.go"), loopAnswer)
	assert.Empty(t, brief("Rename a field", "stats.go"))
	p.Replace("client.go", "tries <=", "tries <")
	assert.Empty(t, brief("Rename a field", "client.go"))
}

// A searchCounter is a wrapper with one of the store's optional interfaces.
type searchCounter struct {
	store.ClaimStore
	store.Archive
	searches *int
}

func (s searchCounter) Search(ctx context.Context, repository string, query store.Query) ([]*store.Entry, error) {
	*s.searches++
	return s.Archive.Search(ctx, repository, query)
}

func TestAWrapperOfTheStoreIsUsedAndLosesNothing(t *testing.T) {
	repo, state, searches := needletest.FromTxtar(t, fetcherSource(t)), t.TempDir(), 0
	for _, wrapper := range []func(store.ClaimStore) store.ClaimStore{
		func(s store.ClaimStore) store.ClaimStore { return struct{ store.ClaimStore }{s} },
		func(s store.ClaimStore) store.ClaimStore { return searchCounter{s, openDatabase(t, state), &searches} },
	} {
		p := attach(t, repo, needle.Options{StateDir: state, Wrap: needle.Wrappers{Store: wrapper}})
		p.resolve(needle.Locate("target"))
		page, err := p.resident.Search(t.Context(), store.Query{Limit: 5})
		require.NoError(t, err)
		assert.Len(t, page.Artifacts, 1)
	}
	assert.Equal(t, 1, searches)
}

// Whatever is done round a cited line, a finding is shown only at a line that reads as that one did.
func TestAFindingIsNeverShownAtOtherLines(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	line := func() string { return []string{"a: 1", "b: 2", "c: 3", "", "d: 4"}[random.IntN(5)] }
	lines := []string{"a: 1", "b: 2", "a: 1", "c: 3", "d: 4"}
	p, shown := attach(t, needletest.FromMap(t, map[string]string{"x.yaml": strings.Join(lines, "\n")}), needle.Options{}), 0
	p.keep(claim.Proposal{Subject: about("which value applies"), Answer: "one", Locations: []claim.Citation{{Path: "x.yaml", Line: 3}}})
	const edits = 60
	for range edits {
		edited, at := slices.Clone(lines), random.IntN(len(lines))
		edited = [][]string{slices.Insert(slices.Clone(edited), at, line()), slices.Replace(slices.Clone(edited), at, at+1, line()), slices.Delete(edited, at, at+1)}[random.IntN(3)]
		p.Write("x.yaml", strings.Join(edited, "\n"))
		for _, finding := range p.resolve(needle.Ask("which value applies")).Findings {
			shown++
			assert.Equal(t, "a: 1", edited[finding.Citations[0].Line-1])
			assert.NotEqual(t, 1, finding.Citations[0].Line, "it is the first line's twin that was cited: %q", edited)
		}
	}
	assert.True(t, edits/2 < shown && shown < edits, shown)
}

func TestAModelAnswersAQuestionAndMayMendIt(t *testing.T) {
	const answer = `{"answer": "Once more than Retries.", "locations": [{"path": "client.go", "symbol": "%s"}]}`
	r := newRig(t, "chat", needle.Options{})
	r.provider.Play(r.call("submit", fmt.Sprintf(answer, "Client.Undo")), r.call("submit", fmt.Sprintf(answer, "Client.Do")))
	for range 2 {
		needletest.RequireFindings(t, r.resolve(needle.Ask(loopQuestion)), "Once more than Retries.")
	}
	require.Len(t, r.provider.Requests(), 2)
	assert.Contains(t, r.provider.Results()[0], "does not declare Client.Undo")
	assert.Positive(t, r.stats().TokensSpent)
}
