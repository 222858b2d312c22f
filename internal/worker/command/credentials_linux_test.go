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
-- go.mod --
module a
-- a_test.go --
package a

import ("os"; "testing")

func read(name string) string {
	if content, err := os.ReadFile(name); err == nil {
		return string(content)
	}
	return "nothing"
}

var key = read("testdata/server.key")

func TestNeedsIt(t *testing.T) {
	if key == "nothing" {
		t.Fail()
	}
}

func TestPassesItOn(t *testing.T) {
	note := os.Getenv("HOME") + "/go-build/note" // in the build cache that Needle keeps
	left := read(note)
	t.Fatal("read", key, "and", left, os.WriteFile(note, []byte(key), 0o644))
}
`)
	var plans []claim.TestPlan
	for _, name := range []string{"TestNeedsIt", "TestPassesItOn"} {
		plans = append(plans, claim.TestPlan{Runner: "go", Argv: []string{"go", "test", ".", "-run", name}, Cwd: "."})
	}
	p.opts.TrustTests = true
	s, _ := p.begin(plans...)
	passed, failed := p.run(s, strings.Join(plans[0].Argv, " ")), p.run(s, strings.Join(plans[1].Argv, " "))
	assert.Equal(t, []claim.TestStatus{claim.Passed, claim.Failed}, []claim.TestStatus{passed.Test.Status, failed.Test.Status})
	assert.Contains(t, failed.Text, "read nothing and nothing <nil>")
	assert.NotContains(t, passed.Text+passed.Test.Reason+failed.Text+failed.Test.Reason+strings.Join(failed.Test.Failure, ""), "canary")
}
