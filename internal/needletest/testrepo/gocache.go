package testrepo

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// A Suite is a [testing.M], or something that wraps one.
type Suite interface{ Run() int }

// WithGoCache runs a suite in which "go test" in the sandbox uses this machine's build cache. Otherwise each
// state folder starts with an empty one, and compiles the standard library again.
//
// It puts a script on PATH that calls the real bubblewrap, and so it serves child processes too.
// The script changes nothing for any other command.
func WithGoCache(suite Suite) Suite { return goCacheSuite{suite} }

type goCacheSuite struct{ Suite }

const bwrapScript = `#!/bin/sh
for argument; do
	shift
	if [ "$previous" = GOCACHE ]; then
		argument=/go-build cache=%s
	fi
	set -- "$@" "$argument"
	previous=$argument
done
exec %s ${cache:+--bind "$cache" /go-build} "$@"
`

func (s goCacheSuite) Run() int {
	bwrap, err := exec.LookPath("bwrap")
	if err != nil {
		return s.Suite.Run() // the tests that need it say so
	}
	bin, err := os.MkdirTemp("", "needle-bwrap")
	if err == nil {
		defer os.RemoveAll(bin)
		err = wrapBwrap(bwrap, bin)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "sharing Go's build cache with the sandbox:", err)
		return 1
	}
	return s.Suite.Run()
}

func wrapBwrap(bwrap, bin string) error {
	cache, err := exec.Command("go", "env", "GOCACHE").Output()
	if err != nil {
		return err
	}
	quote := func(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
	script := fmt.Appendf(nil, bwrapScript, quote(strings.TrimSpace(string(cache))), quote(bwrap))
	if err := os.WriteFile(filepath.Join(bin, "bwrap"), script, 0o755); err != nil {
		return err
	}
	return os.Setenv("PATH", bin+string(os.PathListSeparator)+os.Getenv("PATH"))
}
