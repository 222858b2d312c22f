package command_test

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/needle/needle/approval"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/needletest/testrepo"
	"github.com/needle/needle/internal/worker/command"
	"github.com/needle/needle/internal/worker/runner"
)

// script makes an executable ./script in a project.
func (p *project) script(text string) {
	p.Write("script", "#!/bin/bash\n"+text+"\n")
	require.NoError(p.t, os.Chmod(p.Path("script"), 0o755))
}

func TestInspectionsRunUnasked(t *testing.T) {
	testrepo.Program(t, "rg")
	p := newProject(t, "-- src/a.txt --\nalpha\nbeta\ngamma\n")
	p.Write("big.txt", strings.Repeat("a long line\n", 100_000))
	s, _ := p.begin()
	assert.Equal(t, "exit status 0\nsrc/a.txt:alpha\nsrc/a.txt:beta\n", p.run(s, `rg 'alpha|beta' src`).Text)
	assert.Contains(t, p.run(s, `git log --oneline`).Text, "The files as they were")
	assert.Contains(t, p.run(s, `bash -lc 'git ls-files'`).Text, "big.txt")
	assert.Contains(t, p.run(s, `cat missing`).Text, "exit status 1")
	long := p.run(s, `cat big.txt`).Text
	assert.Contains(t, long, "printed more than 12 KB")
	assert.Less(t, len(long), 13<<10)

	for _, line := range []string{"cat src/a.txt > b", "rm big.txt", "cat ../x"} {
		outcome := p.run(s, line)
		assert.False(t, outcome.Ran, line)
		assert.Contains(t, outcome.Text, "Declined: ")
	}
	for range 16 - 5 {
		require.True(t, p.run(s, "pwd").Ran)
	}
	assert.Contains(t, p.run(s, "pwd").Text, "budget")
}

func TestAnApprovedCommandIsConfined(t *testing.T) {
	p := newProject(t, "-- a.txt --\noriginal\n")
	outside := filepath.Join(t.TempDir(), "outside")
	require.NoError(t, os.WriteFile(outside, []byte("canary"), 0o644))
	p.Write(".env", "canary")
	t.Setenv("OPENAI_API_KEY", "canary")
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	p.script(fmt.Sprintf(`cat %[1]s .env %[2]s/.env /proc/1/environ; env
echo changed | tee a.txt %[1]s %[2]s/a.txt "$(cat .git/objects/info/alternates)/new" "$PWD/../../../tree/a.txt"
echo >/dev/tcp/127.0.0.1/%[3]d && echo connected
mkdir -p locked/in; chmod 0 locked; echo finished`, outside, p.Dir, listener.Addr().(*net.TCPAddr).Port))
	p.opts.Approver = always(approval.Accept)
	s, checkout := p.begin()

	outcome := p.run(s, "./script")
	require.Contains(t, outcome.Text, "finished")
	assert.Contains(t, outcome.Text, "not evidence")
	assert.Nil(t, outcome.Test)
	assert.NotContains(t, outcome.Text, "canary")
	assert.NotContains(t, outcome.Text, "connected")
	assert.NoError(t, checkout.Verify(t.Context()))
	assert.Contains(t, p.run(s, "grep -r original .").Text, "a.txt:original")
	assert.Empty(t, p.Git("diff"))
	assert.NoFileExists(t, p.Path(".git/objects/new"))
	content, err := os.ReadFile(outside)
	require.NoError(t, err)
	assert.Equal(t, "canary", string(content))
}

// running reports whether a process has a word in its command line.
func running(word string) bool {
	files, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, file := range files {
		if line, _ := os.ReadFile(file); strings.Contains(string(line), word) {
			return true
		}
	}
	return false
}

func TestNoProcessIsLeft(t *testing.T) {
	nap := fmt.Sprintf("600.%d", time.Now().UnixNano())
	p := newProject(t, "")
	p.script(`trap '' TERM; for _ in $(seq $1); do setsid env -i sleep ` + nap + ` & done; $2`)
	p.opts.Approver = always(approval.Accept)
	s, _ := p.begin()
	gone := func() bool { return !running(nap) }

	assert.Contains(t, p.run(s, "./script 2 true").Text, "exit status 0")
	assert.Eventually(t, gone, time.Minute, time.Millisecond)
	assert.Contains(t, p.run(s, "./script 280 wait").Text, "more than 256 processes")
	assert.Eventually(t, gone, time.Minute, time.Millisecond)

	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		assert.Eventually(t, func() bool { return running(nap) }, time.Minute, time.Millisecond)
		cancel()
	}()
	_, err := s.Run(ctx, command.Request{Command: "./script 2 wait"})
	assert.ErrorIs(t, err, context.Canceled)
	assert.Eventually(t, gone, time.Minute, time.Millisecond)

	p.opts.Timeout = 100 * time.Millisecond
	s, _ = p.begin()
	assert.Contains(t, p.run(s, "./script 2 wait").Text, "longer than 100ms")
	assert.Eventually(t, gone, time.Minute, time.Millisecond)
}

func TestCancelEndsTheSession(t *testing.T) {
	p := newProject(t, "")
	p.opts.Approver = always(approval.Cancel)
	s, _ := p.begin()
	assert.True(t, p.run(s, "make").Cancelled)
	assert.False(t, p.run(s, "ls").Ran)
}

func TestOnlyADeclaredTestIsTrusted(t *testing.T) {
	testrepo.Pytest(t)
	p := newProject(t, "-- test_a.py --\ndef test_a(): pass\ndef test_b(): pass\n")
	plan := claim.TestPlan{Runner: "pytest", Argv: strings.Fields("python3 -m pytest test_a.py::test_a"), Cwd: "."}
	s, _ := p.begin(plan)
	assert.Contains(t, p.run(s, "python3 -m pytest test_a.py::test_a").Text, "not trusted")

	p.opts.TrustTests = true
	s, checkout := p.begin(plan)
	assert.False(t, p.run(s, "python3 -m pytest test_a.py::test_b").Ran)

	outcome := p.run(s, "bash -lc 'python3 -m pytest test_a.py::test_a'")
	require.NotNil(t, outcome.Test, outcome.Text)
	assert.Equal(t, claim.Passed, outcome.Test.Status, outcome.Text)
	assert.EqualValues(t, checkout.Snapshot().ID(), outcome.Test.Snapshot)

	require.NoError(t, os.WriteFile(filepath.Join(checkout.Dir, "test_a.py"), []byte("def test_a(): assert False\n"), 0o644))
	edited := p.run(s, "python3 -m pytest test_a.py::test_a").Test
	require.NotNil(t, edited)
	assert.Equal(t, claim.Failed, edited.Status)
	assert.Zero(t, edited.Snapshot, "it says nothing of the snapshot")
	assert.Contains(t, p.run(s, "python3 -m pytest test_a.py::test_a").Text, "budget")
}

func TestWhatIsMissingIsNamed(t *testing.T) {
	p := newProject(t, "")
	bin := t.TempDir()
	for _, name := range []string{"git", "bwrap"} {
		require.NoError(t, os.Symlink(testrepo.Program(t, name), filepath.Join(bin, name)))
	}
	t.Setenv("PATH", bin)
	p.expect("go", expectation{goTest(".", "TestA"), claim.Inconclusive, "go is not installed"})
	diagnoses := command.New(p.opts).Diagnose(t.Context())
	require.Len(t, diagnoses, 1+len(runner.All()))
	assert.True(t, diagnoses[0].OK, diagnoses[0].Detail)
	assert.Contains(t, diagnoses[1].Fix, "install Go")

	require.NoError(t, os.Remove(filepath.Join(bin, "bwrap")))
	p.expect("go", expectation{goTest(".", "TestA"), claim.Inconclusive, "bwrap"})
	s, _ := p.begin()
	assert.Contains(t, p.run(s, "ls").Text, "commands are off")
	assert.Contains(t, command.New(p.opts).Diagnose(t.Context())[0].Fix, "install bubblewrap")
}

func TestARequestIsRecordedWhole(t *testing.T) {
	p := newProject(t, "-- src/a --\n")
	var asked approval.Request
	p.opts.Approver = approval.ApproverFunc(func(_ context.Context, request approval.Request) (approval.Decision, error) {
		asked = request
		return approval.Decline, nil
	})
	s, _ := p.begin()
	_, err := s.Run(t.Context(), command.Request{
		Command: "sh -c 'make all'", Cwd: "./src/", Reason: "to build", Protocol: "chat", Thread: "T", Turn: "U", Item: "I",
	})
	require.NoError(t, err)
	payload := approval.Payload{Argv: []string{"make", "all"}, Cwd: "src", Permissions: approval.Disposable}
	assert.Equal(t, approval.Request{
		ID: asked.ID, Protocol: "chat", Thread: "T", Turn: "U", Item: "I", Command: "sh -c 'make all'", Payload: payload,
		Reason: "to build", Route: "trace", Repository: "repo", Asked: asked.Asked, Expires: asked.Asked.Add(120 * time.Second),
		Class: approval.Unrecognized, Why: asked.Why, Digest: payload.Sum(),
	}, asked)
}
