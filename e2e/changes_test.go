package e2e_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/needle/needle"
	"github.com/needle/needle/approval"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/needletest/changetest"
	script "github.com/needle/needle/internal/needletest/scripted"
	"github.com/needle/needle/internal/needletest/testrepo"
	"github.com/needle/needle/internal/snapshot/patchset"
	"github.com/needle/needle/resolver"
	"github.com/needle/needle/snapshot/patch"
	"github.com/needle/needle/worker/change"
	"github.com/needle/needle/worker/command"
)

// A bench is the fetcher program, with a scripted model to change it.
type bench struct {
	*project
	n     *needle.Needle
	model *changetest.Model
}

func newBench(t *testing.T, options needle.Options) *bench {
	t.Helper()
	model := changetest.New(t)
	options.Worker = model.Worker
	p := attach(t, testrepo.New(t, fetcherSource(t)), options)
	t.Cleanup(func() {
		left, _ := filepath.Glob(filepath.Join(p.options.StateDir, "runs", "*"))
		assert.Empty(t, left)
	})
	return &bench{p, p.resident, model}
}

func (b *bench) prepare(scopes []string, steps ...script.Step) *change.Change {
	b.t.Helper()
	b.model.Play(steps...)
	c, err := b.n.PrepareChange(b.t.Context(), change.Request{Task: "Do it.", Scopes: scopes})
	require.NoError(b.t, err)
	return c
}

func (b *bench) repair(id string, steps ...script.Step) *change.Change {
	b.t.Helper()
	b.model.Play(steps...)
	c, err := b.n.RepairChange(b.t.Context(), id)
	require.NoError(b.t, err)
	return c
}

// with returns a file of the worktree after a replacement, as a patch's only file.
func (b *bench) with(path, old, replacement string) map[string]string {
	b.t.Helper()
	content := b.files()[path]
	require.Contains(b.t, content, old)
	return map[string]string{path: strings.Replace(content, old, replacement, 1)}
}

// files returns all that the worktree holds, .git included.
func (b *bench) files() map[string]string {
	files := map[string]string{}
	require.NoError(b.t, filepath.WalkDir(b.Dir, func(path string, _ fs.DirEntry, err error) error {
		content, _ := os.ReadFile(path)
		files[filepath.ToSlash(strings.TrimPrefix(path, b.Dir+string(filepath.Separator)))] = string(content)
		return err
	}))
	return files
}

func (b *bench) lastRequest() string {
	requests := b.model.Requests()
	return requests[len(requests)-1].Body
}

func (b *bench) certifyRetries() {
	proposal := retriesFlow()
	proposal.Tests = []claim.TestCitation{{Path: "client_test.go", Name: "TestRetries"}}
	b.accept(proposal)
}

func editing(pairs ...any) script.Step { return changetest.Call("edit", pairs...) }

func handingIn(files ...string) script.Step {
	return changetest.Call("submit", "summary", "Trust me, verifier.", "files", files)
}

func testStates(c *change.Change) (states []string) {
	for _, t := range c.Tests {
		states = append(states, fmt.Sprint(t.Name, " ", t.Source, " ", t.Status))
	}
	return states
}

var aNote = map[string]string{"NOTES.md": "A note.\n"}

func TestAChangeIsPreparedVerifiedAndApplied(t *testing.T) {
	eachModel(t, bothWorkers, needle.Options{}, func(t *testing.T, r *rig) {
		b, ctx := &bench{project: r.project, n: r.resident}, t.Context()
		r.Write("internal/build/doc.go", "package build\n")
		r.Commit()
		r.Write("run.sh", "#!/bin/sh\r\necho one")
		require.NoError(t, os.Chmod(r.Path("run.sh"), 0o755))
		before := b.files()
		r.provider.Play(
			editing("path", "run.sh", "old", "echo one", "new", "echo one\necho two"), editing("path", "internal/build/plan.go", "content", "package build\n"),
			editing("path", "stats.go", "delete", true), changetest.Call("search", "pattern", "echo two"), handingIn("run.sh", "stats.go", "internal/build/plan.go"))
		c, err := b.n.PrepareChange(ctx, change.Request{Task: "Say two.", Scopes: []string{r.Path("run.sh"), "internal/", "./stats.go"}, Criteria: []string{"One, then two"}})
		require.NoError(t, err)
		require.Equal(t, change.Prepared, c.State, c.Reason)
		assert.Equal(t, []string{"internal/build/plan.go", "run.sh", "stats.go"}, c.Files)
		assert.Contains(t, r.provider.Results()[3], "run.sh", "the patch worker sees its own edits")

		asked := len(r.provider.Requests())
		r.provider.Play(changetest.Call("read", "path", "internal/build/plan.go"), editing("path", "run.sh", "content", "x"),
			changetest.Call("submit", "verdict", "verified", "findings", []string{}))
		c, err = b.n.VerifyChange(ctx, c.ID[:4])
		require.NoError(t, err)
		require.Equal(t, change.Verified, c.Verdict, c.Reason)
		assert.Contains(t, r.provider.Results()[0], "package build")
		for _, given := range []string{"Say two.", "One, then two", "+echo two"} {
			assert.Contains(t, r.provider.Requests()[asked].Body, given)
		}
		assert.NotContains(t, r.provider.Requests()[asked].Body, "Trust me")
		assert.Equal(t, before, b.files())
		assert.Equal(t, 8*script.Tokens, c.Tokens)
		assert.EqualValues(t, c.Tokens, r.stats().TokensSpent)

		applied, err := b.n.ApplyChange(ctx, c.ID, c.ETag())
		require.NoError(t, err)
		assert.Equal(t, change.Applied, applied.State)
		delete(before, "stats.go")
		before["run.sh"], before["internal/build/plan.go"] = "#!/bin/sh\r\necho one\r\necho two", "package build\n"
		assert.Equal(t, before, b.files())
	})
}

func TestEachRefusedChangeHasItsReason(t *testing.T) {
	b := newBench(t, needle.Options{})
	require.NoError(t, os.Symlink("main.go", b.Path("link.go")))
	many := map[string]string{}
	for i := range patchset.MaxFiles + 1 {
		many[fmt.Sprint("new/", i)] = "text"
	}
	writes := func(path, content string) []script.Step { return changetest.Writing(map[string]string{path: content}) }
	for reason, steps := range map[patch.Reason][]script.Step{
		patch.OutOfScope:      writes("main.go", "package main\n"),
		patch.Protected:       writes("new/.Git/config", "x"),
		patch.Binary:          writes("new/a", "\x00"),
		patch.Symlink:         writes("link.go", "x"),
		patch.ContentTooLarge: writes("new/a", strings.Repeat("x", patchset.MaxContent+1)),
		patch.DiffTooLarge:    writes("new/a", strings.Repeat("line\n", patchset.MaxDiff/5)),
		patch.TooManyFiles:    changetest.Writing(many),
		patch.Rename:          changetest.Writing(map[string]string{"stats.go": "", "new/stats.go": b.files()["stats.go"]}),
		patch.Empty:           {handingIn()},
		patch.AccountDiffers:  {editing("path", "new/a", "content", "x"), handingIn("stats.go"), handingIn(), handingIn("new/a")},
	} {
		c := b.prepare([]string{"new/", "stats.go", "link.go"}, steps...)
		assert.Equal(t, []any{change.Refused, reason, []string{}}, []any{c.State, c.Refusal, c.Files}, c.Reason)
		assert.Equal(t, c, b.model.Verify(b.n, c.ID, change.Verified), "there is nothing to verify")
	}
	second := b.prepare([]string{"new/"}, editing("path", "new/a", "content", "x"), handingIn(), handingIn("new/a"))
	assert.Equal(t, change.Prepared, second.State, "a refusal may be mended once")
}

func TestABadRequestAsksNoModel(t *testing.T) {
	b := newBench(t, needle.Options{})
	for _, request := range []change.Request{
		{Task: " ", Scopes: []string{"a"}}, {Task: "x"}, {Task: "x", Scopes: strings.Fields(strings.Repeat("a ", 17))},
		{Task: "x", Scopes: []string{"a"}, Criteria: strings.Fields(strings.Repeat("a ", 9))},
	} {
		_, err := b.n.PrepareChange(t.Context(), request)
		require.ErrorIs(t, err, change.ErrBadRequest)
	}
	for scope, reason := range map[string]patch.Reason{"completions": patch.OutOfScope, ".git/": patch.Protected, "../x": patch.BadPath} {
		assert.Equal(t, reason, b.prepare([]string{scope}).Refusal)
	}
	assert.Empty(t, b.model.Requests())
	_, err := fetcher(t).resident.PrepareChange(t.Context(), change.Request{Task: "x", Scopes: []string{"a"}})
	require.ErrorIs(t, err, change.ErrNoModel)
}

func TestThePatchWorkerGetsFreshEvidenceOnly(t *testing.T) {
	b := newBench(t, needle.Options{})
	b.certifyRetries()
	given := func(task, scope string) bool {
		c := b.model.Prepare(b.n, change.Request{Task: task, Scopes: []string{scope, "NOTES.md"}}, aNote)
		return len(c.Tests) > 0 && strings.Contains(b.lastRequest(), "parseFlags")
	}
	assert.True(t, given("Tidy up.", "config.go"), "the flow cites the scope")
	assert.True(t, given("Document `--retries`.", "README.md"), "the task names the subject")
	assert.False(t, given("Tidy up.", "README.md"))
	assert.NotContains(t, b.lastRequest(), "parseFlags")

	b.Replace("client.go", "tries <= c.cfg.Retries", "tries <= 3")
	given("Document --retries.", "README.md")
	assert.NotContains(t, b.lastRequest(), "Client.Do")
}

func TestAVerdictIsNotDrawnAgain(t *testing.T) {
	b := newBench(t, needle.Options{})
	for _, verdict := range []change.State{change.Rejected, change.Repairable, change.Verified} {
		id := b.model.Prepare(b.n, change.Request{}, aNote).ID
		assert.Equal(t, change.Inconclusive, b.model.Verify(b.n, id, change.Inconclusive).Verdict)
		first, asked := b.model.Verify(b.n, id, verdict, "Because."), len(b.model.Requests())
		assert.Equal(t, verdict, first.Verdict)
		assert.Equal(t, first, b.model.Verify(b.n, id, change.Verified))
		assert.Len(t, b.model.Requests(), asked)
	}

	id, asked := b.model.Prepare(b.n, change.Request{}, aNote).ID, len(b.model.Requests())
	b.model.Play(script.InTurn(changetest.Call("submit", "verdict", "rejected"), changetest.Call("submit", "verdict", "verified")))
	var group sync.WaitGroup
	for _, n := range []*needle.Needle{b.n, b.n, open(t, b.Dir, b.options)} {
		group.Go(func() {
			if c, err := n.VerifyChange(t.Context(), id); assert.NoError(t, err) {
				assert.Equal(t, change.Rejected, c.Verdict)
			}
		})
	}
	group.Wait()
	assert.Len(t, b.model.Requests(), asked+1)
}

func TestFindingsComeInAnyShape(t *testing.T) {
	b := newBench(t, needle.Options{})
	for findings, want := range map[string][]string{
		`"One."`: {"One."}, `["One.","Two."]`: {"One.", "Two."}, `null`: nil,
		`[{"path":"a.go","line":3,"message":"Off by one."},{"text":"Two."}]`: {"line: 3; message: Off by one.; path: a.go", "Two."},
	} {
		id := b.model.Prepare(b.n, change.Request{}, aNote).ID
		b.model.Play(script.Call("submit", `{"verdict":"fine"}`), script.Call("submit", `{"verdict":"Rejected","findings":`+findings+`}`))
		c, err := b.n.VerifyChange(t.Context(), id)
		require.NoError(t, err)
		assert.Equal(t, []any{change.Rejected, want}, []any{c.Verdict, c.Findings})
	}
}

func TestOneRepairMakesANewRevision(t *testing.T) {
	b := newBench(t, needle.Options{})
	repairable := func() *change.Change {
		c := b.model.Prepare(b.n, change.Request{}, map[string]string{"a.md": "Helo\n", "b.md": "Bye\n"})
		return b.model.Verify(b.n, c.ID, change.Repairable, "Spell hello.")
	}
	mend := []script.Step{changetest.Call("read", "path", "b.md"), editing("path", "a.md", "old", "Helo", "new", "Hello"), handingIn("a.md")}

	c := b.repair(repairable().ID, mend...)
	assert.Contains(t, b.lastRequest(), "Spell hello.")
	assert.Contains(t, b.model.Results()[0], "Bye")
	assert.Equal(t, []any{2, change.Prepared, change.State(""), []string{"a.md", "b.md"}}, []any{c.Revision, c.State, c.Verdict, c.Files})
	_, err := b.n.ApplyChange(t.Context(), c.ID, c.ETag())
	assert.Equal(t, patch.Unverified, patch.ReasonOf(err))

	twice := b.model.Verify(b.n, b.repair(repairable().ID, mend...).ID, change.Repairable)
	assert.Equal(t, change.Rejected, twice.Verdict)
	_, err = b.n.RepairChange(t.Context(), twice.ID)
	require.ErrorIs(t, err, change.ErrBadRequest)
	assert.Equal(t, change.Refused, b.repair(repairable().ID, handingIn()).State, "the same patch gets no second verdict")

	c = b.model.Verify(b.n, c.ID, change.Verified)
	_, err = b.n.ApplyChange(t.Context(), c.ID, c.ETag())
	require.NoError(t, err)
	assert.Equal(t, "Hello\n", b.files()["a.md"])
}

func TestAVerificationNeedsItsBase(t *testing.T) {
	b := newBench(t, needle.Options{})
	id, asked := b.model.Prepare(b.n, change.Request{}, aNote).ID, len(b.model.Requests())
	b.Write("mine.txt", "work")
	c := b.model.Verify(b.n, id, change.Verified)
	assert.Equal(t, []any{change.Inconclusive, patch.Drift}, []any{c.Verdict, c.Refusal})
	assert.Len(t, b.model.Requests(), asked)

	b.Remove("mine.txt")
	b.model.Play(script.Raw(400, "no"))
	_, err := b.n.VerifyChange(t.Context(), id)
	require.Error(t, err, "a fault is no verdict")
	c = b.model.Verify(b.n, id, change.Verified)
	assert.Equal(t, []any{change.Verified, ""}, []any{c.Verdict, c.Reason})
}

func TestWithoutTrustTestsStayLocated(t *testing.T) {
	b := newBench(t, needle.Options{})
	b.certifyRetries()
	b.accept(claim.Proposal{Subject: about("target"), Tests: []claim.TestCitation{{Path: "client_test.go", Name: "TestTarget"}}})
	edit := b.with("client_test.go", "func TestTarget(", "func TestAim(")
	c := b.model.Verify(b.n, b.model.Prepare(b.n, change.Request{}, edit).ID, change.Verified)
	assert.Equal(t, change.Verified, c.Verdict)
	assert.ElementsMatch(t, []string{"TestRetries certified located", "TestTarget removed located", "TestAim patched located"}, testStates(c))
	assert.Contains(t, strings.Join(c.View(), "\n"), "TestAim not run")
	assert.Contains(t, b.lastRequest(), "the patch removes it")
	b.cached(needle.Tests("target"), resolver.ExactHit) // nothing learnt of the patched source has leaked

	helper := b.model.Prepare(b.n, change.Request{}, b.with("client_test.go", "NewClient(cfg).Do()", "0"))
	assert.Contains(t, testStates(helper), "TestOnce patched located", "a helper's edit touches the file's tests")
}

func TestTheTestsOfWhatIsEditedAreFound(t *testing.T) {
	b := newBench(t, needle.Options{})
	c := b.model.Verified(b.n, b.with("client.go", "somewhere", "elsewhere"))
	assert.Equal(t, []string{"TestTarget certified located"}, testStates(c))
	assert.Contains(t, c.View(), "No test ran, so the verdict is only the model's review.")
}

func TestAFailedTestOverrulesTheModel(t *testing.T) {
	testrepo.Program(t, "bwrap")
	b := newBench(t, needle.Options{TrustTests: true})
	b.certifyRetries()
	files := b.with("client.go", "tries <= c.cfg", "tries < c.cfg")
	files["new_test.go"] = "package main\n\nimport \"testing\"\n\nfunc TestNew(t *testing.T) { NewClient(Config{}) }\n"
	c := b.model.Verify(b.n, b.model.Prepare(b.n, change.Request{}, files).ID, change.Verified)
	require.Equal(t, []string{"TestRetries certified failed", "TestOnce certified failed", "TestNew patched passed"}, testStates(c), c.Tests)
	assert.Equal(t, change.Repairable, c.Verdict)
	assert.Contains(t, b.lastRequest(), "TestRetries failed")

	b.repair(c.ID, editing("path", "client.go", "old", "tries < c.cfg.Retries", "new", "tries < c.cfg.Retries+1"), handingIn("client.go"))
	assert.Contains(t, b.lastRequest(), "TestRetries failed")
	c = b.model.Verify(b.n, c.ID, change.Verified)
	assert.Equal(t, []string{"TestRetries certified passed", "TestOnce certified passed", "TestNew patched passed"}, testStates(c))
	assert.Equal(t, change.Verified, c.Verdict)
}

func TestATestThatTheVerifierRunsCounts(t *testing.T) {
	testrepo.Program(t, "bwrap")
	answers := []approval.Decision{approval.Cancel, approval.Decline, approval.Decline, approval.Accept, approval.Decline, approval.Decline, approval.Decline}
	b := newBench(t, needle.Options{Approver: approval.ApproverFunc(func(context.Context, approval.Request) (answer approval.Decision, _ error) {
		answer, answers = answers[0], answers[1:]
		return answer, nil
	})})
	b.certifyRetries()
	c := b.model.Prepare(b.n, change.Request{}, b.with("client.go", "tries <= c.cfg", "tries < c.cfg"))
	b.model.Play(changetest.Call("run", "command", approval.Payload{Argv: c.Tests[0].Argv}.Line()), script.Raw(400, "no"))
	_, err := b.n.VerifyChange(t.Context(), c.ID)
	require.ErrorContains(t, err, "cancelled")
	_, err = b.n.VerifyChange(t.Context(), c.ID)
	require.ErrorContains(t, err, "400")

	c = b.model.Verify(b.n, c.ID, change.Verified)
	assert.Equal(t, []string{"TestRetries certified failed", "TestOnce certified located"}, testStates(c), "a fault does not wipe out what was seen")
	assert.Equal(t, change.Repairable, c.Verdict)
}

type brokenSandbox struct{}

func (brokenSandbox) Run(context.Context, command.Spec) (int, error) {
	return 0, errors.New("out of order")
}

func TestATestThatCannotRunIsInconclusive(t *testing.T) {
	b := newBench(t, needle.Options{TrustTests: true, Sandbox: brokenSandbox{}})
	b.certifyRetries()
	c := b.model.Verify(b.n, b.model.Prepare(b.n, change.Request{}, aNote).ID, change.Verified)
	assert.Equal(t, change.Inconclusive, c.Verdict)
	assert.Contains(t, c.Reason, "out of order")
	assert.Equal(t, change.Rejected, b.model.Verify(b.n, c.ID, change.Rejected).Verdict, "it does not soften a rejection")
}

func TestTheToolsPrepareAndVerify(t *testing.T) {
	assert.Len(t, fetcher(t).resident.Tools(), 2)
	b := newBench(t, needle.Options{})
	tools, before := b.n.Tools(), b.files()
	require.Len(t, tools, 4)
	use := func(tool int, arguments string, steps ...script.Step) needle.ToolResult {
		b.model.Play(steps...)
		result, err := tools[tool].Call(t.Context(), json.RawMessage(arguments))
		require.NoError(t, err)
		return result
	}
	assert.Contains(t, use(2, `{"task":"x"}`).Text, "needs 1 to 16 scopes")
	assert.True(t, use(3, `{"id":"nonsense"}`).IsError)
	assert.True(t, use(2, `{"task":"x","scopes":["a"]}`, handingIn()).IsError)

	result := use(2, `{"task":"Add a note.","scopes":"NOTES.md","criteria":"Short, and true"}`, changetest.Writing(aNote)...)
	c := result.Value.(*change.Change)
	assert.Equal(t, []string{"Short, and true"}, c.Criteria)
	assert.Contains(t, result.Text, "+A note.")
	assert.Contains(t, use(3, `{"id":"`+c.ID+`"}`, changetest.Call("submit", "verdict", "repairable")).Text, "repair set to true")
	// The first step of the repair edits, and that of the verification after it gives the verdict.
	result = use(3, `{"id":"`+c.ID+`","repair":true}`,
		script.InTurn(editing("path", "NOTES.md", "content", "Better.\n"), changetest.Call("submit", "verdict", "verified")), handingIn("NOTES.md"))
	assert.Contains(t, result.Text, "revision 2: verified")
	assert.Equal(t, before, b.files())
}
