package main

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/stretchr/testify/require"

	"github.com/needle/needle/internal/needletest/scripted"
	"github.com/needle/needle/internal/needletest/testrepo"
)

// TestChanges runs scripts in which $REPO is the fetcher program, and the worker is a model that plays what it is told.
func TestChanges(t *testing.T) {
	fetcher, err := os.ReadFile(filepath.Join("..", "..", "testdata", "fetcher.txtar"))
	require.NoError(t, err)
	testscript.Run(t, testscript.Params{
		Dir: filepath.Join("testdata", "changes"),
		Setup: func(env *testscript.Env) error {
			provider := scripted.New(t)
			env.Values["provider"] = provider
			env.Vars = append(env.Vars, "HOME="+filepath.Join(env.WorkDir, "home"), "XDG_CONFIG_HOME="+filepath.Join(env.WorkDir, "config"),
				"NEEDLE_STATE="+filepath.Join(env.WorkDir, "state"), "REPO="+testrepo.New(t, string(fetcher)).Dir,
				"NEEDLE_WORKER=chat", "NEEDLE_MODEL=small", "NEEDLE_BASE_URL="+provider.URL)
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "write": write, "capture": capture, "play": play},
	})
}

// play [TOOL ARGUMENTS]... sets the calls that the model makes in each conversation.
func play(ts *testscript.TestScript, _ bool, args []string) {
	var steps []scripted.Step
	for call := range slices.Chunk(args, 2) {
		steps = append(steps, scripted.Call(call[0], call[1]))
	}
	ts.Value("provider").(*scripted.Provider).Play(steps...)
}
