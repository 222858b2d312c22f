package testrepo

import (
	"os"
	"os/exec"
	"testing"
)

// Program returns the path of a program that a test needs. Without it the test is [Unavailable].
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Unavailable(t, name+" is not installed")
	}
	return path
}

// Unavailable skips a test for a reason, or fails it under CI=true, where .ci/run has installed everything.
func Unavailable(t testing.TB, reason string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatal(reason)
	}
	t.Skip(reason)
}
