package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/needle/needle/internal/needletest/testrepo"
)

func TestMain(m *testing.M) {
	var suite testrepo.Suite = m
	if !testrepo.Full() { // a full run also tries the empty build cache that a user starts with
		suite = testrepo.WithGoCache(m)
	}
	testscript.Main(suite, map[string]func(){"needle": main})
}

// TestScripts runs each script in $WORK, where repo/ holds the fetcher program and the script's own files.
func TestScripts(t *testing.T) {
	fetcher, err := txtar.ParseFile(filepath.Join("..", "..", "testdata", "fetcher.txtar"))
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			env.Setenv("HOME", filepath.Join(env.WorkDir, "home"))
			env.Setenv("XDG_CONFIG_HOME", filepath.Join(env.WorkDir, "config"))
			env.Setenv("XDG_STATE_HOME", filepath.Join(env.WorkDir, "state"))
			env.Setenv("GIT_CONFIG_NOSYSTEM", "1")
			env.Setenv("PROPOSAL", proposal)
			repo := filepath.Join(env.WorkDir, "repo")
			if err := txtar.Write(fetcher, repo); err != nil {
				return err
			}
			git := exec.CommandContext(t.Context(), "git", "init", "--quiet", repo)
			git.Env = env.Vars
			return git.Run()
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exits, "capture": capture, "replace": replace, "write": write, "only": only,
		},
	})
}

const proposal = `{"subject": {"kind": "cli_option", "name": "--retries"},
 "locations": [{"role": "primary", "path": "flags.go", "symbol": "parseFlags"}],
 "flow": [{"role": "producer", "path": "flags.go", "symbol": "parseFlags"},
  {"role": "carrier", "path": "config.go", "symbol": "Config", "via": "Retries"},
  {"role": "consumer", "path": "client.go", "symbol": "Client.Do", "via": "Retries", "note": "bounds the loop"}],
 "tests": [{"path": "client_test.go", "name": "TestRetries"}]}`

// exits STATUS PROGRAM ARGS... runs a program, which must exit with that very status.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	status, err := 0, ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		status, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if strconv.Itoa(status) != args[0] {
		ts.Fatalf("exit status %d, want %s", status, args[0])
	}
}

// capture NAME PATTERN sets a variable to the pattern's group in the last standard output.
func capture(ts *testscript.TestScript, _ bool, args []string) {
	match := regexp.MustCompile("(?m)" + args[1]).FindStringSubmatch(ts.ReadFile("stdout"))
	if match == nil {
		ts.Fatalf("no match for %q", args[1])
	}
	ts.Setenv(args[0], match[1])
}

// only PROGRAM... takes the other programs off PATH, so that doctor does not start every test runner again.
func only(ts *testscript.TestScript, _ bool, names []string) {
	if runtime.GOOS == "windows" { // which has no sandbox to start them in
		return
	}
	bin := filepath.Join(ts.Getenv("WORK"), "only")
	ts.Check(os.Mkdir(bin, 0o755))
	for _, name := range names {
		program, err := exec.LookPath(name)
		ts.Check(err)
		ts.Check(os.Symlink(program, filepath.Join(bin, name)))
	}
	ts.Setenv("PATH", bin)
}

// replace FILE OLD NEW edits a file, which must hold OLD.
func replace(ts *testscript.TestScript, _ bool, args []string) {
	content := ts.ReadFile(args[0])
	if !strings.Contains(content, args[1]) {
		ts.Fatalf("%s does not hold %q", args[0], args[1])
	}
	save(ts, args[0], strings.Replace(content, args[1], unescape(args[2]), 1))
}

// write FILE TEXT creates a file.
func write(ts *testscript.TestScript, _ bool, args []string) { save(ts, args[0], unescape(args[1])) }

func save(ts *testscript.TestScript, file, content string) {
	file = ts.MkAbs(file)
	ts.Check(os.MkdirAll(filepath.Dir(file), 0o755))
	ts.Check(os.WriteFile(file, []byte(content), 0o644))
}

// unescape lets a script spell bytes that it cannot hold.
func unescape(text string) string {
	return strings.NewReplacer(`\n`, "\n", `\r`, "\r", "<ESC>", "\x1b", "<BOM>", "\uFEFF", "<RLO>", "\u202E").Replace(text)
}
