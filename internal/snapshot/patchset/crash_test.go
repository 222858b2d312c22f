//go:build unix

package patchset_test

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/needle/needle/internal/codec"
	"github.com/needle/needle/internal/snapshot"
	"github.com/needle/needle/internal/snapshot/patchset"
	"github.com/needle/needle/snapshot/patch"
)

func TestMain(m *testing.M) {
	if flag.Parse(); flag.Arg(0) != "child" {
		m.Run()
	} else if err := child(flag.Arg(1), flag.Arg(2), flag.Arg(3), flag.Arg(4)); err != nil {
		fmt.Println(patch.ReasonOf(err), err)
	}
}

// child applies the stored patch under a key, or recovers if the key is empty.
// It is killed at the step that has the given name or number.
func child(dir, state, key, fatal string) error {
	ctx := context.Background()
	tree, err := snapshot.Open(ctx, dir, &snapshot.Options{Sweep: true})
	if err != nil {
		return err
	}
	w, steps := patchset.NewWorktree(tree, filepath.Join(state, "journals"), ledger(state)), 0
	w.OnStep(func(name string) {
		if steps++; name == fatal || strconv.Itoa(steps) == fatal {
			fmt.Print(name)
			_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
			select {}
		}
	})
	if key == "" {
		err := w.Recover(ctx)
		return err
	}
	var p patchset.Patch
	data, _ := os.ReadFile(filepath.Join(state, "patch"))
	if err := codec.Unmarshal(data, &p); err != nil {
		return err
	}
	return w.Apply(ctx, key, &p)
}

func (f *fixture) store(p *patchset.Patch) *patchset.Patch {
	data, err := codec.Marshal(p)
	require.NoError(f.t, err)
	require.NoError(f.t, os.WriteFile(filepath.Join(f.state, "patch"), data, 0o600))
	return p
}

func (f *fixture) child(key, fatal string) *exec.Cmd {
	cmd := exec.Command(os.Args[0], "child", f.Dir, f.state, key, fatal)
	cmd.Env = append(os.Environ(), "GORACE=atexit_sleep_ms=0")
	return cmd
}

// kill returns the step at which a child died, or "" if it had finished by then.
func (f *fixture) kill(key string, fatal any) string {
	out, err := f.child(key, fmt.Sprint(fatal)).Output()
	if err == nil {
		require.Empty(f.t, string(out))
	} else {
		require.EqualError(f.t, err, "signal: killed")
	}
	return string(out)
}

func TestKilledAtEachStepOfAnApplyAndOfItsRecovery(t *testing.T) {
	f := newFixture(t)
	p, before := f.store(f.patch()), image(t, f.Dir)
	died := map[string]bool{}
	for i := 1; ; i++ {
		step := f.kill("key", i)
		require.NotEmpty(t, step)
		if died[step] = true; step == "marked" {
			break
		}
		for j := 1; ; j++ {
			second := f.kill("", j)
			died[second] = true
			require.Equal(t, second != "", f.worktree().Open(), "%s, then %s", step, second)
			require.NoError(t, f.worktree().Recover(t.Context()), "%s, then %s", step, second)
			f.requireSettled()
			require.Equal(t, before, image(t, f.Dir), "%s, then %s", step, second)
			require.Empty(t, ledger(f.state).marks())
			if second == "" {
				break
			}
			f.kill("key", i)
		}
	}
	for _, step := range []string{"checked", "journaled", "made new/deep", "opened run.sh", "staged run.sh", "wrote run.sh",
		"decided", "staged lib/old.txt", "restored lib/old.txt", "removed new/deep", "rolled back"} {
		assert.Contains(t, died, step)
	}

	require.Equal(t, "decided", f.kill("", 1))
	require.NoError(t, f.worktree().Recover(t.Context()))
	f.requireSettled()
	refused(t, f.worktree().Apply(t.Context(), "key", p), patch.Replay)
	f.requireApplied(before)
	f.requireSettled()
}

func TestAnEditAfterACrashIsKept(t *testing.T) {
	f := newFixture(t)
	p, w, before := f.store(f.patch()), f.worktree(), image(t, f.Dir)
	for _, step := range []string{"wrote lib/old.txt", "wrote run.sh"} {
		f.kill("key", step)
		f.Write("run.sh", "mine")
		edited := image(t, f.Dir)
		err := w.Recover(t.Context())
		refused(t, err, patch.Ambiguous)
		require.ErrorContains(t, err, `"run.sh"`)
		refused(t, w.Apply(t.Context(), "key", p), patch.Ambiguous)
		assert.Equal(t, edited, image(t, f.Dir))

		f.Write("run.sh", "echo one\n")
		err = w.Recover(t.Context())
		require.NoError(t, err)
		require.Equal(t, before, image(t, f.Dir))
	}

	f.kill("key", "staged new/deep/file.go")
	f.Write("lib/old.txt", "mine")
	require.NoError(t, w.Dismiss(t.Context()))
	f.requireSettled()
	assert.Contains(t, image(t, f.Dir)["lib/old.txt"], "mine")
	assert.NoDirExists(t, f.Path("new"))
}

func TestADamagedJournalStopsRecovery(t *testing.T) {
	f := newFixture(t)
	f.store(f.patch())
	f.kill("key", "wrote run.sh")
	locks, _ := filepath.Glob(filepath.Join(f.state, "journals", "*.lock"))
	require.NoError(t, os.Truncate(strings.TrimSuffix(locks[0], ".lock"), 40))
	before := image(t, f.Dir)
	err := f.worktree().Recover(t.Context())
	refused(t, err, patch.Ambiguous)
	require.NoError(t, f.worktree().Dismiss(t.Context()))
	f.requireSettled()
	assert.Equal(t, before, image(t, f.Dir))
}

func TestOfManyAppliesAtOnceOneSucceeds(t *testing.T) {
	f := newFixture(t)
	f.store(f.patch())
	before, outputs := image(t, f.Dir), make(chan string)
	keys := []string{"a", "a", "b", "b", "c", "d"}
	for _, key := range keys {
		go func() {
			out, _ := f.child(key, "").CombinedOutput()
			outputs <- string(out)
		}()
	}
	var refusals []string
	for range keys {
		if out := <-outputs; out != "" {
			refusals = append(refusals, out)
			assert.Regexp(t, "^(replay|drift) ", out)
		}
	}
	assert.Len(t, refusals, len(keys)-1)
	f.requireApplied(before)
}
