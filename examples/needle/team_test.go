package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/stretchr/testify/require"

	"github.com/needle/needle/internal/needletest/testpg"
	"github.com/needle/needle/internal/needletest/testrepo"
)

// TestTeam runs a script in which $ANN and $BOB are clones of the fetcher program.
// $TEAM and $SECRET reach one database, the second with its password, and 'silence on' hangs it.
func TestTeam(t *testing.T) {
	fetcher, err := os.ReadFile(filepath.Join("..", "..", "testdata", "fetcher.txtar"))
	require.NoError(t, err)
	db := testpg.Start(t).Database(t)
	db.Exec(t, "CREATE USER dev PASSWORD 's3cret'; CREATE SCHEMA needle AUTHORIZATION dev")
	proxy := db.Proxy(t)
	testscript.Run(t, testscript.Params{
		Dir: filepath.Join("testdata", "team"),
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, "HOME="+filepath.Join(env.WorkDir, "home"), "XDG_CONFIG_HOME="+filepath.Join(env.WorkDir, "config"),
				"ANN="+testrepo.New(t, string(fetcher)).Dir, "BOB="+testrepo.New(t, string(fetcher)).Dir, "PROPOSAL="+proposal,
				"TEAM="+proxy.URL("dev"), "SECRET="+proxy.URL("dev:s3cret"), "WRONG="+proxy.URL("dev:s3cret-not"))
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exits, "write": write, "only": only,
			"silence": func(_ *testscript.TestScript, _ bool, args []string) { proxy.Silent.Store(args[0] == "on") },
		},
	})
}
