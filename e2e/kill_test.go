//go:build linux

package e2e_test

import (
	"bufio"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/needle/needle"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/needletest/testrepo"
	"github.com/needle/needle/needletest"
	"github.com/needle/needle/store/sqlite"
	"github.com/needle/needle/worker"
)

func TestAKilledWorkerHoldsNobodyUp(t *testing.T) {
	if state := os.Getenv(sharedState); state != "" {
		stuck := worker.Func(func(context.Context, worker.Task) (worker.Report, error) {
			fmt.Println("working")
			time.Sleep(time.Minute)
			return worker.Report{}, nil
		})
		needletest.Resolve(t, open(t, ".", needle.Options{StateDir: state, Worker: stuck}), needle.Locate("target"))
		return
	}
	p := fetcher(t)
	child := again(t, p.options.StateDir)
	child.Dir = p.Dir
	output, err := child.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, child.Start())
	line, err := bufio.NewReader(output).ReadString('\n')
	require.NoError(t, err)
	require.Equal(t, "working\n", line)

	impatient, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	_, err = p.resident.Resolve(impatient, needle.Locate("target"))
	require.ErrorIs(t, err, context.DeadlineExceeded, "it waits while the other lives")

	require.NoError(t, child.Process.Kill())
	require.Error(t, child.Wait())
	assert.True(t, p.resolve(needle.Locate("target")).Complete())
}

// killPoint tells a child of a kill test where it is in a series.
const killPoint = "NEEDLE_TEST_KILL_POINT"

// A process is killed again and again, while it fills the graph's cache and submits findings.
func TestAKillLosesNoFindingAndSpoilsNoCache(t *testing.T) {
	question := func(name string) string { return "why does " + name + " need an address" }
	if state := os.Getenv(sharedState); state != "" {
		n := open(t, ".", needle.Options{StateDir: state})
		for i := 0; ; i++ {
			name := fmt.Sprintf("caller%sx%d", os.Getenv(killPoint), i)
			draft := filepath.Join(os.TempDir(), name)
			require.NoError(t, os.WriteFile(draft, fmt.Appendf(nil, "package main\n\nfunc %s() { target() }\n", name), 0o600))
			require.NoError(t, os.Rename(draft, name+".go"))
			needletest.Resolve(t, n, needle.Uses("target"))
			finding := claim.Proposal{Subject: about(question(name)), Answer: name, Locations: []claim.Citation{{Path: name + ".go", Symbol: name}}}
			require.True(t, needletest.Submit(t, n, finding).Kept())
			fmt.Println(name)
		}
	}
	p, random := fetcher(t), rand.New(rand.NewPCG(1, 2))
	for round := range testrepo.Size(4, 20) {
		child := again(t, p.options.StateDir)
		child.Dir, child.Env = p.Dir, append(child.Env, fmt.Sprint(killPoint, "=", round))
		output, err := child.StdoutPipe()
		require.NoError(t, err)
		require.NoError(t, child.Start())
		var acknowledged []string
		for lines := bufio.NewScanner(output); lines.Scan(); {
			if acknowledged = append(acknowledged, lines.Text()); len(acknowledged) == 2 {
				time.Sleep(time.Duration(random.IntN(5000)) * time.Microsecond)
				require.NoError(t, child.Process.Kill())
			}
		}
		require.ErrorContains(t, child.Wait(), "killed", acknowledged)

		after := attach(t, p.Repo, p.options)
		require.NoError(t, openDatabase(t, p.options.StateDir).Check(t.Context()))
		for _, name := range acknowledged {
			findings := after.resolve(needle.Ask(question(name))).Findings
			require.NotEmpty(t, findings, name)
			assert.Equal(t, name, findings[0].Answer)
		}
		after.requireAsIfUncached(t, graphNeeds()...)
		callers, _ := filepath.Glob(p.Path("caller*.go"))
		uses := after.resolve(needle.Uses("target"))
		assert.Equal(t, len(callers)+1, len(uses.Evidence)+uses.Omitted["uses"], "each file has one, and so has the test")
	}
}

// A countdown kills its process when it has been polled so many times, which SQLite does at each step.
type countdown struct {
	context.Context
	left *atomic.Int64
}

func (c countdown) Err() error {
	if c.left.Add(-1) < 0 {
		_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
		select {}
	}
	return nil
}

func TestAKillAtAnyStepOfTheLocalMigration(t *testing.T) {
	if state := os.Getenv(sharedState); state != "" {
		polls, err := strconv.ParseInt(os.Getenv(killPoint), 10, 64)
		require.NoError(t, err)
		ctx := countdown{t.Context(), new(atomic.Int64)}
		ctx.left.Store(polls)
		database, err := sqlite.Open(ctx, filepath.Join(state, "needle.db"))
		require.NoError(t, err)
		require.NoError(t, database.Close())
		return
	}
	repo, old, kills := needletest.FromTxtar(t, fetcherSource(t)), freeTextStore(t), 0
	for polls, killed := 0, true; killed; polls += testrepo.Size(7, 1) {
		state := stateFrom(t, old)
		child := again(t, state)
		child.Env = append(child.Env, fmt.Sprint(killPoint, "=", polls))
		output, err := child.CombinedOutput()
		if killed = err != nil && strings.Contains(err.Error(), "killed"); killed {
			kills++
		} else {
			require.NoError(t, err, string(output))
		}

		p := attach(t, repo, needle.Options{StateDir: state, Repository: released, OneShot: true})
		require.NoError(t, openDatabase(t, state).Check(t.Context()), "after %d steps", polls)
		stats := p.stats()
		require.Equal(t, [2]int{1, 1}, [2]int{stats.Findings, stats.Artifacts}, "after %d steps", polls)
		require.Contains(t, p.resolve(needle.Ask("how retries reach the loop")).View, "bounds the loop")
	}
	assert.Greater(t, kills, 3)
}
