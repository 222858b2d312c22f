package main

import (
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/stretchr/testify/require"

	"github.com/needle/needle/internal/needletest/scripted"
	"github.com/needle/needle/internal/needletest/testrepo"
)

// TestWorkers runs scripts in which $REPO is the fetcher program. The model at
// $URL reads a file and submits a flow, and the one at $SILENT never answers.
func TestWorkers(t *testing.T) {
	testrepo.Program(t, "codex")
	fetcher, err := os.ReadFile(filepath.Join("..", "..", "testdata", "fetcher.txtar"))
	require.NoError(t, err)
	testscript.Run(t, testscript.Params{
		Dir: filepath.Join("testdata", "workers"),
		Setup: func(env *testscript.Env) error {
			provider := scripted.New(t, scripted.Call("read", `{"path":"flags.go"}`), scripted.Call("submit", proposal))
			env.Values["provider"] = provider
			env.Vars = append(env.Vars, "HOME="+filepath.Join(env.WorkDir, "home"), "XDG_CONFIG_HOME="+filepath.Join(env.WorkDir, "config"),
				"NEEDLE_STATE="+filepath.Join(env.WorkDir, "state"), "REPO="+testrepo.New(t, string(fetcher)).Dir,
				"URL="+provider.URL, "SILENT="+scripted.New(t, scripted.Hang).URL)
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "write": write, "requests": requests, "crowd": crowd, "only": only},
	})
}

// requests COUNT requires the model at $URL to have been asked so many times in all.
func requests(ts *testscript.TestScript, _ bool, args []string) {
	if got := len(ts.Value("provider").(*scripted.Provider).Requests()); strconv.Itoa(got) != args[0] {
		ts.Fatalf("%d requests, want %s", got, args[0])
	}
}

// crowd COUNT ARGS... runs needle so many times at once. Each must succeed.
func crowd(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(ts.Exec("sh", append([]string{"-ec", `for _ in $(seq "$0"); do needle "$@" & all="$all $!"; done; for one in $all; do wait "$one"; done`}, args...)...))
}
