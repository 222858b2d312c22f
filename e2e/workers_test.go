package e2e_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/needle/needle"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/snapshot/golang"
	"github.com/needle/needle/needletest"
	"github.com/needle/needle/resolver"
	"github.com/needle/needle/snapshot/outline"
	"github.com/needle/needle/worker"
)

// scripted returns a project whose worker is a model that a function plays.
func scripted(t *testing.T, play func(context.Context, *project, worker.Task) (claim.Proposal, error)) *project {
	t.Helper()
	var p *project
	p = attach(t, needletest.FromTxtar(t, fetcherSource(t)), needle.Options{
		Worker: needletest.Play(func(ctx context.Context, task worker.Task) (worker.Report, error) {
			proposal, err := play(ctx, p, task)
			return worker.Report{Proposal: proposal, Usage: claim.Usage{InputTokens: 9000, OutputTokens: 1000}}, err
		}),
	})
	return p
}

// tasks returns what a scripted project's worker was given.
func (p *project) tasks() []worker.Task { return p.options.Worker.(*needletest.Worker).Tasks() }

func TestAPartialPlanRunsOnlyWhatIsMissing(t *testing.T) {
	p := scripted(t, func(context.Context, *project, worker.Task) (claim.Proposal, error) {
		return claim.Proposal{Flow: retriesFlow().Flow}, nil
	})
	p.accept(claim.Proposal{Subject: about("--retries"), Locations: retriesFlow().Locations})

	result := p.resolve(needle.Trace("--retries"))
	assert.Equal(t, resolver.PartialHit, result.Resolution)
	assert.True(t, result.Complete())
	tasks := p.tasks()
	require.Len(t, tasks, 1)
	assert.Equal(t, []claim.Obligation{claim.RuntimeFlow.Obligation()}, tasks[0].Missing)
	assert.Equal(t, retriesFlow().Locations, tasks[0].Covered[0].Locations)
	assert.Contains(t, tasks[0].Instruction(), "do not search for it again")

	p.resolve(needle.Trace("--retries"))
	stats := p.stats()
	assert.Equal(t, [2]int64{10000, 10000}, [2]int64{stats.TokensSpent, stats.TokensSaved})

	p.Replace("client.go", "<=", "<")
	assert.True(t, p.resolve(needle.Trace("--retries")).Complete())
	tasks = p.tasks()
	require.Len(t, tasks[1].Leads, 1)
	assert.Equal(t, retriesFlow().Flow, tasks[1].Leads[0].Proposal.Flow)
	assert.Equal(t, "client.go:Client.Do changed", tasks[1].Leads[0].Reason)
}

func TestAFailureIsRememberedNarrowly(t *testing.T) {
	p := scripted(t, func(context.Context, *project, worker.Task) (claim.Proposal, error) { return retriesFlow(), nil })
	need := needle.Locate("--retries")

	result := p.resolve(need)
	assert.Equal(t, resolver.Rejected, result.Resolution)
	assert.Contains(t, result.Reason, "flow was not asked for")
	require.Len(t, p.tasks(), 2, "one repair")
	assert.Contains(t, p.tasks()[1].Refused.Reason, "flow was not asked for")

	again := p.resolve(need)
	assert.Equal(t, result.Reason, again.Reason)
	assert.Zero(t, again.WorkerRuns)

	p.Write("NOTES", "another snapshot")
	assert.Equal(t, 1, p.resolve(need).WorkerRuns)
	assert.True(t, p.resolve(needle.Trace("--retries")).Complete(), "another request")
}

func TestAFailureIsNotHeldAgainstAnotherEditionOfTheRules(t *testing.T) {
	p, untested := fetcher(t), needle.Tests("main.go:main")
	assert.Equal(t, 1, p.resolve(untested).WorkerRuns)
	assert.Zero(t, p.resolve(untested).WorkerRuns)
	other := open(t, p.Dir, needle.Options{StateDir: p.options.StateDir, Languages: []outline.Language{golang.Language{}}})
	assert.Equal(t, 1, needletest.Resolve(t, other, untested).WorkerRuns)
}

func TestAnAnswerToAnotherQuestionIsNotPaidForTwice(t *testing.T) {
	p := scripted(t, func(context.Context, *project, worker.Task) (claim.Proposal, error) {
		return claim.Proposal{Locations: retriesFlow().Locations}, nil
	})
	flow := flowOf("--retries")
	assert.Equal(t, 1, p.resolve(flow).WorkerRuns)
	assert.Zero(t, p.resolve(flow).WorkerRuns)
}

func TestAProposalThatCannotBeJudgedIsNoFailure(t *testing.T) {
	first := true
	p := scripted(t, func(_ context.Context, p *project, _ worker.Task) (claim.Proposal, error) {
		if first {
			p.Remove("main.go") // it lacks the subject's word, so its content was not kept
		}
		first = false
		return claim.Proposal{Locations: cite("primary client.go target", "supporting main.go main")}, nil
	})
	assert.Equal(t, resolver.Stale, p.resolve(needle.Locate("target")).Resolution)
	assert.EqualValues(t, 10000, p.stats().TokensSpent)
	p.Git("restore", ".")
	assert.True(t, p.resolve(needle.Locate("target")).Complete())
}

func TestAFaultIsNotRemembered(t *testing.T) {
	fault := errors.New("the provider is down")
	p := scripted(t, func(context.Context, *project, worker.Task) (claim.Proposal, error) { return retriesFlow(), fault })
	_, err := p.resident.Resolve(t.Context(), needle.Trace("--retries"))
	require.ErrorIs(t, err, fault)
	fault = nil
	assert.True(t, p.resolve(needle.Trace("--retries")).Complete())
}

func TestAWorkerThatTakesTooLong(t *testing.T) {
	p := attach(t, needletest.FromTxtar(t, fetcherSource(t)), needle.Options{
		Timeout: time.Millisecond,
		Worker: worker.Func(func(ctx context.Context, _ worker.Task) (worker.Report, error) {
			<-ctx.Done()
			return worker.Report{}, ctx.Err()
		}),
	})
	_, err := p.resident.Resolve(t.Context(), needle.Trace("--retries"))
	assert.ErrorContains(t, err, "longer than the limit of 1ms")
}

func TestAnEditWhileTheWorkerRuns(t *testing.T) {
	for name, c := range map[string]struct {
		path, old, replacement string
		flowKept               bool
	}{
		"to another file":         {"README.md", "try", "Try", true},
		"to a cited file":         {"client.go", "// Client", "var added int\n\n// Client", true},
		"to a step":               {"client.go", "<=", "<", false},
		"to a caller's calls":     {"main.go", "client.Do()", "client.Do(); client.Do()", false},
		"that makes a new writer": {"stats.go", "type Stats", "func set(c *Config) { c.Retries = 1 }\ntype Stats", false},
	} {
		t.Run(name, func(t *testing.T) {
			p := scripted(t, func(_ context.Context, p *project, _ worker.Task) (claim.Proposal, error) {
				p.Replace(c.path, c.old, c.replacement)
				return retriesFlow(), nil
			})
			result := p.resolve(needle.Trace("--retries"))
			assert.Equal(t, c.flowKept, result.Complete(), result.View)
			assert.Equal(t, []string{"location"}, result.Satisfied[:1])
			for _, e := range result.Evidence {
				assert.Contains(t, p.line(e.Path, e.StartLine), claim.Subject{Kind: claim.Symbol, Name: e.Symbol}.Word())
			}
		})
	}
}

func TestAModelAnswersAConstraintForOneSnapshot(t *testing.T) {
	p := scripted(t, func(context.Context, *project, worker.Task) (claim.Proposal, error) { return retriesFlow(), nil })
	p.accept(retriesFlow())
	need := needle.Trace("--retries")
	need.Constraint = "where it gives up"

	assert.True(t, p.resolve(need).Complete())
	p.cached(need, resolver.CompositeHit)
	other := need
	other.Constraint = "where it starts"
	p.cached(other, resolver.PartialHit)
	p.Write("NOTES", "another snapshot")
	assert.Equal(t, []string{resolver.Constraint}, p.cached(need, resolver.PartialHit).Missing)
}

// The second declaration is in a file that no evidence cites, so only a new snapshot shows it.
func TestACallerThatWaitedLooksAtTheFilesAgain(t *testing.T) {
	for name, apart := range map[string]bool{"in one Needle": false, "in two": true} {
		t.Run(name, func(t *testing.T) {
			started := make(chan struct{})
			p := scripted(t, func(_ context.Context, p *project, _ worker.Task) (claim.Proposal, error) {
				close(started)
				time.Sleep(500 * time.Millisecond) // for the other to begin waiting; one that is late sees the file anyway
				p.Write("other/other.go", "package other\nfunc target() {}\n")
				time.Sleep(500 * time.Millisecond)
				return claim.Proposal{Locations: []claim.Citation{{Role: claim.Primary, Path: "client.go", Symbol: "target"}}}, nil
			})
			waiter := p.resident
			if apart {
				waiter = open(t, p.Dir, needle.Options{StateDir: p.options.StateDir})
			}
			var first sync.WaitGroup
			defer first.Wait()
			first.Go(func() {
				_, err := p.resident.Resolve(t.Context(), needle.Locate("target"))
				assert.NoError(t, err)
			})
			<-started
			assert.Equal(t, resolver.Ambiguous, needletest.Resolve(t, waiter, needle.Locate("target")).Resolution)
		})
	}
}

func TestOneCallerIsCancelledAndTheOthersAreServed(t *testing.T) {
	started := make(chan struct{})
	p := scripted(t, func(ctx context.Context, p *project, _ worker.Task) (claim.Proposal, error) {
		if len(p.tasks()) == 1 {
			close(started)
			<-ctx.Done()
		}
		return retriesFlow(), nil
	})
	ctx, cancel := context.WithCancel(t.Context())
	var callers sync.WaitGroup
	callers.Go(func() {
		_, err := p.resident.Resolve(ctx, needle.Trace("--retries"))
		assert.ErrorIs(t, err, context.Canceled)
	})
	<-started
	for range 20 {
		callers.Go(func() {
			result, err := p.resident.Resolve(t.Context(), needle.Trace("--retries"))
			assert.True(t, err == nil && result.Complete(), err)
		})
	}
	cancel()
	callers.Wait()
	assert.Len(t, p.tasks(), 2)
}

// childState names the state folder to a copy of the test binary that is one of several callers.
const childState = "NEEDLE_TEST_CHILD_STATE"

func childMain() int {
	state := os.Getenv(childState)
	n, err := needle.Open(context.Background(), ".", &needle.Options{
		StateDir: state,
		Worker: worker.Func(func(context.Context, worker.Task) (worker.Report, error) {
			time.Sleep(200 * time.Millisecond) // long enough for the others to arrive
			return worker.Report{Proposal: retriesFlow()}, os.WriteFile(filepath.Join(state, fmt.Sprint("ran", os.Getpid())), nil, 0o600)
		}),
	})
	if err == nil {
		var result *resolver.Result
		if result, err = n.Resolve(context.Background(), needle.Trace("--retries")); err == nil && !result.Complete() {
			err = errors.New(result.View)
		}
		err = errors.Join(err, n.Close())
	}
	if err != nil {
		fmt.Println(err)
		return 1
	}
	return 0
}

func TestProcessesShareOneRun(t *testing.T) {
	repo, state := needletest.FromTxtar(t, fetcherSource(t)), t.TempDir()
	self, err := os.Executable()
	require.NoError(t, err)
	var children sync.WaitGroup
	for range 5 {
		children.Go(func() {
			child := exec.CommandContext(t.Context(), self)
			child.Dir, child.Env = repo.Dir, append(os.Environ(), childState+"="+state)
			output, err := child.CombinedOutput()
			assert.NoError(t, err, string(output))
		})
	}
	children.Wait()
	runs, err := filepath.Glob(filepath.Join(state, "ran*"))
	require.NoError(t, err)
	assert.Len(t, runs, 1)
}
