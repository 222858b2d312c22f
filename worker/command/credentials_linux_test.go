package command_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/needle/needle/approval"
	"github.com/needle/needle/claim"
)

func TestNoCommandPrintsACredential(t *testing.T) {
	p := newProject(t, "-- .env --\ncanary\n-- .env.production --\ncanary\n-- .env.example --\ntemplate\n")
	p.Remove(".env")
	p.Commit()
	p.opts.Approver = always(approval.Accept)
	s, _ := p.begin()
	for _, line := range []string{
		"cat .env.production", "grep -r canary .", "git grep canary HEAD", "git diff HEAD", "git log -p -3",
		"git show HEAD:.env.production", "git show HEAD~1:.env", "git cat-file --batch-all-objects --batch",
	} {
		outcome := p.run(s, line)
		assert.True(t, outcome.Ran, line)
		assert.NotContains(t, outcome.Text, "canary", line)
	}
	assert.Contains(t, p.run(s, "git show HEAD:.env.example").Text, "template")
}

func TestATestHasTrackedCredentialsAndCannotTellThem(t *testing.T) {
	t.Parallel()
	p := newProject(t, `
-- testdata/server.key --
canary
-- test_a.py --
from pathlib import Path

def read(file: Path) -> str:
    return file.read_text() if file.exists() else "nothing"

key = read(Path("testdata/server.key"))

def test_needs_it() -> None:
    assert key != "nothing"

def test_passes_it_on() -> None:
    (note,) = [cache / "note" for cache in Path("../..").glob("cache*")]
    left = read(note)
    note.write_text(key)
    raise AssertionError(f"read {key} and {left}")
`)
	p.prepare("python3", "-c", "import pytest")
	var plans []claim.TestPlan
	for _, name := range []string{"test_needs_it", "test_passes_it_on"} {
		plans = append(plans, claim.TestPlan{Runner: "pytest", Argv: []string{"python3", "-m", "pytest", "test_a.py::" + name}, Cwd: "."})
	}
	p.opts.TrustTests = true
	s, _ := p.begin(plans...)
	passed, failed := p.run(s, strings.Join(plans[0].Argv, " ")), p.run(s, strings.Join(plans[1].Argv, " "))
	assert.Equal(t, []claim.TestStatus{claim.Passed, claim.Failed}, []claim.TestStatus{passed.Test.Status, failed.Test.Status})
	assert.Contains(t, failed.Text, "read nothing and nothing")
	assert.NotContains(t, passed.Text+passed.Test.Reason+failed.Text+failed.Test.Reason, "canary")
}
