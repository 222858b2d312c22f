//go:build linux

package e2e_test

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/needle/needle"
	"github.com/needle/needle/internal/needletest/testrepo"
	"github.com/needle/needle/needletest"
)

var soakRounds = flag.Int("soak", testrepo.Size(2, 4), "how many histories each process of the soak goes through")

// sharedState names the state folder to a copy of the test binary that plays one user of it.
const sharedState = "NEEDLE_TEST_SHARED_STATE"

// again returns a command that runs the current test in a process of its own.
func again(t *testing.T, state string, arguments ...string) *exec.Cmd {
	self, err := os.Executable()
	require.NoError(t, err)
	child := exec.CommandContext(t.Context(), self, append(arguments, "-test.run=^"+t.Name()+"$")...)
	// Whatever a killed child leaves is then removed with the parent's own folders.
	child.Env = append(os.Environ(), sharedState+"="+state, "TMPDIR="+t.TempDir())
	return child
}

// Each process edits a clone of its own, and all share one repository's
// evidence, findings and cache, which each also adds to and collects. They
// start by upgrading a store of the first release, all at once.
func TestSoak(t *testing.T) {
	if state := os.Getenv(sharedState); state != "" {
		soak(t, state)
		return
	}
	state := stateFrom(t, freeTextStore(t))
	var children sync.WaitGroup
	for i := range 4 {
		child := again(t, state, fmt.Sprint("-rapid.seed=", i+1), fmt.Sprint("-rapid.checks=", *soakRounds), "-rapid.nofailfile")
		children.Go(func() {
			output, err := child.CombinedOutput()
			assert.NoError(t, err, string(output))
		})
	}
	children.Wait()
	for _, folder := range []string{"locks", "runs"} {
		left, _ := filepath.Glob(filepath.Join(state, folder, "*"))
		assert.Empty(t, left)
	}
	for _, check := range doctor(t, t.TempDir(), needle.Options{StateDir: state}) {
		assert.NotEqual(t, needle.Broken, check.Health, check.Detail)
	}
}

func soak(t *testing.T, state string) {
	descriptors := func() int {
		open, err := os.ReadDir("/proc/self/fd")
		require.NoError(t, err)
		return len(open)
	}
	hits, answers, uses, baseline := 0, 0, 0, 0
	rapid.Check(t, func(rt *rapid.T) {
		// With no collector, no finaliser can close a descriptor that was leaked.
		defer debug.SetGCPercent(debug.SetGCPercent(-1))
		options := needle.Options{StateDir: state, Repository: released}
		h := &history{project: attach(t, needletest.FromTxtar(t, fetcherSource(t)), options), branch: "main"}
		h.Git("branch", "other")
		for range testrepo.Size(6, 12) {
			for _, need := range historyNeeds() {
				served := h.resolve(need)
				require.NoError(rt, h.audit(need, served))
				if served.Resolution.Hit() {
					hits++
				}
			}
			answers += len(h.requireTrueQuotes(rt).Findings)
			uses += h.requireAsIfUncached(rt, graphNeeds()...)
			h.quote()
			if h.change(rt); rapid.IntRange(0, 5).Draw(rt, "collect") == 5 {
				_, err := h.resident.GC(t.Context(), 0)
				require.NoError(rt, err)
			}
		}
		require.NoError(rt, h.resident.Close())
		if baseline == 0 {
			baseline = descriptors()
		}
		require.Equal(rt, baseline, descriptors())
	})
	require.NotContains(t, []int{hits, answers, uses}, 0)
}
