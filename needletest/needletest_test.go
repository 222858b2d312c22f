package needletest_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/needle/needle"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/needletest"
	"github.com/needle/needle/resolver"
)

// A standIn is a test for an example, which has none. It fails by panicking with the message.
type standIn struct {
	testing.TB
	cleanups []func()
}

func (*standIn) Helper()                           {}
func (*standIn) Context() context.Context          { return context.Background() }
func (*standIn) Fatalf(format string, args ...any) { panic(fmt.Sprintf(format, args...)) }
func (*standIn) Errorf(format string, args ...any) { panic(fmt.Sprintf(format, args...)) }
func (s *standIn) Cleanup(f func())                { s.cleanups = append(s.cleanups, f) }

func (s *standIn) TempDir() string {
	dir, err := os.MkdirTemp("", "needletest")
	if err != nil {
		panic(err)
	}
	s.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

func (s *standIn) end() {
	for _, cleanup := range slices.Backward(s.cleanups) {
		cleanup()
	}
}

// failure returns the message with which f fails its test.
func failure(f func(testing.TB)) (message any) {
	t := &standIn{}
	defer t.end()
	defer func() { message = recover() }()
	f(t)
	return "it passed"
}

const source = "package a\n\nfunc F() {}\n\nfunc G() {}\n"

func TestEachCheckCanFail(t *testing.T) {
	n := needletest.Open(t, needletest.FromMap(t, map[string]string{"a.go": source}).Dir, nil)
	found, unknown := needletest.Resolve(t, n, needle.Locate("F")), needletest.Resolve(t, n, needle.Locate("Z"))
	for want, f := range map[string]func(testing.TB){
		"want a hit, got:\nFound": func(t testing.TB) { needletest.RequireHit(t, found) },
		"want nothing missing":    func(t testing.TB) { needletest.RequireComplete(t, unknown) },
		"want Stale":              func(t testing.TB) { needletest.RequireResolution(t, found, resolver.Stale) },
		`got ["a.go:F"]`:          func(t testing.TB) { needletest.RequireEvidence(t, found, "a.go:G") },
		`want the answers ["so"]`: func(t testing.TB) { needletest.RequireFindings(t, found, "so") },
		"want the lead a.go:G":    func(t testing.TB) { needletest.RequireLead(t, found, "a.go:G") },
		"want 1 runs":             func(t testing.TB) { needletest.RequireRuns(t, needletest.Script(), 1) },
		"has no name":             func(t testing.TB) { needletest.Resolve(t, n, needle.Locate("")) },
		"has no files":            func(t testing.TB) { needletest.FromTxtar(t, "testdata/a.txtar") },
		"not a path inside":       func(t testing.TB) { needletest.FromMap(t, map[string]string{"../a.go": source}) },
		`does not hold "H"`:       func(t testing.TB) { needletest.FromTxtar(t, "-- a.go --\n"+source).Replace("a.go", "H", "I") },
	} {
		assert.Contains(t, failure(f), want)
	}
}

func TestAnArchiveSavedOnWindows(t *testing.T) {
	repo := needletest.FromTxtar(t, "\uFEFF-- a.go --\r\npackage a\r\n-- b/b.go --\r\npackage b\r\n")
	assert.Equal(t, "a.go\nb/b.go", repo.Git("ls-files"))
}

func TestAScriptAnswersOnlyWhatItIsAsked(t *testing.T) {
	repo := needletest.FromMap(t, map[string]string{
		"a.go": source, "a_test.go": "package a\n\nimport \"testing\"\n\nfunc TestF(t *testing.T) { F() }\n",
	})
	model := needletest.Script(claim.Proposal{
		Subject:   claim.Subject{Name: "F"},
		Locations: []claim.Citation{{Role: claim.Primary, Path: "a.go", Symbol: "F"}},
		Tests:     []claim.TestCitation{{Path: "a_test.go", Name: "TestF"}},
	})
	n := needletest.Open(t, repo.Dir, &needle.Options{Worker: model})

	needletest.RequireEvidence(t, needletest.Resolve(t, n, needle.Locate("F")), "a.go:F")
	needletest.RequireEvidence(t, needletest.Resolve(t, n, needle.Tests("F")), "a_test.go:TestF")
	assert.Contains(t, needletest.Resolve(t, n, needle.Locate("G")).Reason, "the script has nothing about G")
	needletest.RequireRuns(t, model, 3)
	assert.True(t, model.Tasks()[1].Wants(claim.FocusedTests))
}

func TestItLinksLittle(t *testing.T) {
	linked, err := exec.CommandContext(t.Context(), "go", "list", "-deps", ".").Output()
	require.NoError(t, err)
	assert.NotRegexp(t, `(?m)testify|^runtime/cgo$|^net/http$`, string(linked))
}
