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

// Pytest makes a test [Unavailable] unless the python3 on PATH has pytest.
func Pytest(t testing.TB) {
	t.Helper()
	if exec.CommandContext(t.Context(), Program(t, "python3"), "-c", "import importlib.util as u; exit(not u.find_spec('pytest'))").Run() != nil {
		Unavailable(t, "pytest is not installed")
	}
}

// Unavailable skips a test for a reason, or fails it under CI=true, where .ci/run has installed everything.
func Unavailable(t testing.TB, reason string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatal(reason)
	}
	t.Skip(reason)
}

// Full reports whether the tests that are slow by nature run too. NEEDLE_TEST_FULL=1 asks for them and
// NEEDLE_TEST_FULL=0 leaves them out. Otherwise they run under CI=true.
func Full() bool {
	if setting := os.Getenv("NEEDLE_TEST_FULL"); setting != "" {
		return setting != "0"
	}
	return os.Getenv("CI") == "true"
}

// Slow skips a test unless the run is [Full]. The reason says what makes it slow.
func Slow(t testing.TB, reason string) {
	t.Helper()
	if !Full() {
		t.Skip(reason + ": set NEEDLE_TEST_FULL=1 to run it")
	}
}

// Size returns how large or long a test is: quick by default, and full in a [Full] run.
func Size(quick, full int) int {
	if Full() {
		return full
	}
	return quick
}
