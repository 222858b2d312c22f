package benchmarks

import (
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/needle/needle"
	"github.com/needle/needle/internal/needletest/testrepo"
)

// Target: a second run of a subject's tests takes at most twice as long as the runner's own.
func BenchmarkSecondRun(b *testing.B) {
	testrepo.Program(b, "bwrap")
	repo := testrepo.New(b, "-- go.mod --\nmodule a\n-- a.go --\npackage a\nimport \"net/http\"\nfunc A() string { return http.StatusText(200) }\n"+
		"-- a_test.go --\npackage a\nimport \"testing\"\nfunc TestA(*testing.T) { A() }\nfunc TestB(*testing.T) { A() }\nfunc TestC(*testing.T) { A() }\n")
	n, err := needle.Open(b.Context(), repo.Dir, &needle.Options{StateDir: b.TempDir(), TrustTests: true})
	require.NoError(b, err)
	defer n.Close()
	var ours, theirs time.Duration
	both := func() {
		start := time.Now()
		mustComplete(b, n, needle.Tests("A").Run())
		middle, own := time.Now(), exec.CommandContext(b.Context(), "go", strings.Fields("test -count=1 .")...)
		own.Dir = repo.Dir
		require.NoError(b, own.Run())
		ours, theirs = ours+middle.Sub(start), theirs+time.Since(middle)
	}
	both()
	ours, theirs = 0, 0
	for b.Loop() {
		both()
	}
	b.ReportMetric(float64(ours)/float64(theirs), "x-go-test")
}
