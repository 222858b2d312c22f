package e2e_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/needle/needle"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/needletest/changetest"
	"github.com/needle/needle/internal/needletest/testrepo"
	"github.com/needle/needle/worker/change"
)

// trustedBench is a Go package with some code and tests, which may be run.
func trustedBench(t *testing.T, code, tests string) *bench {
	testrepo.Program(t, "bwrap")
	model := changetest.New(t)
	repo := testrepo.New(t, "-- go.mod --\nmodule p\n-- p.go --\npackage p\n"+code+"\n-- p_test.go --\npackage p\nimport \"testing\"\n"+tests)
	p := attach(t, repo, needle.Options{Worker: model.Worker, TrustTests: true})
	return &bench{p, p.resident, model}
}

func (b *bench) judge(old, replacement string) *change.Change {
	b.t.Helper()
	return b.model.Verify(b.n, b.model.Prepare(b.n, change.Request{}, b.with("p.go", old, replacement)).ID, change.Verified)
}

func TestStoredTestsDoNotCrowdOutThoseOfTheEdit(t *testing.T) {
	var code, tests string
	for f := range 4 {
		code += fmt.Sprintf("func F%[1]d() int { return %[1]d }\n", f)
		for i := range 3 {
			tests += fmt.Sprintf("func TestF%[1]d_%[2]d(t *testing.T) { if F%[1]d() != %[1]d { t.Fatal(\"wrong number\") } }\n", f, i)
		}
	}
	b := trustedBench(t, code, tests)
	for f := range 3 {
		proposal := claim.Proposal{Subject: claim.Subject{Name: fmt.Sprint("F", f)}}
		for i := range 3 {
			proposal.Tests = append(proposal.Tests, claim.TestCitation{Path: "p_test.go", Name: fmt.Sprintf("TestF%d_%d", f, i)})
		}
		b.accept(proposal)
	}
	c := b.judge("return 3", "return 4")
	assert.Equal(t, change.Repairable, c.Verdict)
	assert.Equal(t, []string{"TestF3_0 certified failed", "TestF3_1 certified failed", "TestF3_2 certified failed"}, testStates(c)[:3])
	assert.Equal(t, []int{8, 4}, []int{len(c.Tests), c.TestsLeftOut})
	assert.Contains(t, strings.Join(c.View(), "\n"), "4 more left out")
	assert.Contains(t, b.lastRequest(), "wrong number")
}

func TestATestPastTheLimitStillCounts(t *testing.T) {
	var tests string
	for i := range 9 {
		tests += fmt.Sprintf("func TestA%d(t *testing.T) { F() }\n", i)
	}
	b := trustedBench(t, "func F() int { return 1 }\nfunc g() int { return F() }",
		tests+"func TestFar(t *testing.T) { if g() != 1 { t.Fail() } }\nfunc TestRed(t *testing.T) { t.Fail() }\n")
	c := b.judge("return 1", "return 2")
	assert.Equal(t, change.Repairable, c.Verdict)
	assert.Contains(t, c.Reason, "TestFar")
	assert.Equal(t, change.Verified, b.judge("return 1", "return 2 - 1").Verdict, "the suite's other failure is not the patch's")
}

func TestWhatFailsWithoutThePatchIsNotBlamedOnIt(t *testing.T) {
	b := trustedBench(t, "func F() int { return 1 }", `func TestNeedsAService(t *testing.T) { F(); t.Fatal("no service") }
func TestSkips(t *testing.T) { F(); t.Skip() }
func TestF(t *testing.T) { if F() != 1 { t.Fail() } }`)
	c := b.judge("return 1", "return 2 - 1")
	assert.Equal(t, change.Verified, c.Verdict, c.Reason)
	assert.Equal(t, []claim.TestStatus{claim.Failed, claim.Inconclusive, ""}, []claim.TestStatus{c.Tests[0].Before, c.Tests[1].Before, c.Tests[2].Before})
	assert.Contains(t, b.lastRequest(), "TestNeedsAService failed, and also fails without the patch")

	c = b.judge("return 1", "return 2")
	assert.Equal(t, change.Repairable, c.Verdict)
	assert.Contains(t, c.Reason, "TestF failed")
}
