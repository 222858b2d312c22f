package main

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/needle/needle/needletest"
)

func TestTheSecondRunIsAHit(t *testing.T) {
	program, state := filepath.Join(t.TempDir(), "embed.exe"), t.TempDir()
	output, err := exec.CommandContext(t.Context(), "go", "build", "-o", program, ".").CombinedOutput()
	require.NoError(t, err, string(output))
	run := func(dir string, args ...string) string {
		cmd := exec.CommandContext(t.Context(), program, args...)
		cmd.Dir = dir
		cmd.Env = append(cmd.Environ(), "XDG_STATE_HOME="+state)
		output, err := cmd.CombinedOutput()
		require.NoError(t, err, string(output))
		return string(output)
	}

	repo := needletest.FromMap(t, map[string]string{"a.go": "package a\n\nfunc Greet() {}\n"})
	require.Regexp(t, `(?s)^Found: Greet.*a\.go:3 Greet`, run(repo.Dir, "Greet"))
	require.Regexp(t, `(?s)^ExactHit: Greet.*a\.go:3 Greet`, run(repo.Dir, "Greet"))
	require.Regexp(t, `primary needle\.go:\S+ Needle\.Resolve`, run(filepath.Join("..", "..")))
}
