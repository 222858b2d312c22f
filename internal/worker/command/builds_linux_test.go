package command_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/needle/needle/approval"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/needletest/testrepo"
	"github.com/needle/needle/internal/worker/command"
	"github.com/needle/needle/internal/worker/sandbox"
)

// A recorder is bubblewrap, and keeps the standard error of each test command.
type recorder struct{ said []string }

func (r *recorder) Run(ctx context.Context, spec sandbox.Spec) (int, error) {
	if spec.Argv[0] == "true" {
		return sandbox.Bubblewrap{}.Run(ctx, spec)
	}
	var said strings.Builder
	spec.Stderr = &said
	defer func() { r.said = append(r.said, said.String()) }()
	return sandbox.Bubblewrap{}.Run(ctx, spec)
}

const crate = `-- Cargo.toml --
[package]
name = "a"
version = "0.1.0"
-- Cargo.lock --
version = 3

[[package]]
name = "a"
version = "0.1.0"
-- src/lib.rs --
pub const N: u8 = 1;

#[test]
fn is_one() { assert_eq!(N, 1) }

#[test]
fn finds_no_note() { assert!(!note().exists()) }

#[test]
fn leaves_a_note() { std::fs::write(note(), "").unwrap() }

#[cfg(test)]
fn note() -> std::path::PathBuf { std::path::Path::new(&std::env::var("CARGO_TARGET_DIR").unwrap()).join("note") }
`

func cargoTest(name string) []string { return strings.Fields("cargo test --lib -- --exact " + name) }

func TestBuildsAreKeptAndNeverStale(t *testing.T) {
	t.Parallel()
	testrepo.Program(t, "cargo")
	p, commands := newProject(t, crate), &recorder{}
	p.opts.Sandbox = commands
	compiles := func(status claim.TestStatus) bool {
		commands.said = nil
		p.expect("cargo", expectation{cargoTest("is_one"), status, ""}, expectation{cargoTest("finds_no_note"), claim.Passed, ""})
		require.Len(t, commands.said, 1, "the tests of one target run together")
		return strings.Contains(commands.said[0], "Compiling")
	}
	assert.True(t, compiles(claim.Passed))
	assert.False(t, compiles(claim.Passed))
	p.Replace("src/lib.rs", "u8 = 1", "u8 = 2")
	require.NoError(t, os.Chtimes(p.Path("src/lib.rs"), time.Time{}, time.Unix(1, 0)))
	assert.True(t, compiles(claim.Failed))
	p.Replace("src/lib.rs", "u8 = 2", "u8 = 1")
	assert.True(t, compiles(claim.Passed))

	// A patch's test and a model's start warm, and leave nothing.
	scope := command.Scope{Repository: "repo", Tests: []claim.TestPlan{{Runner: "cargo", Argv: cargoTest("leaves_a_note"), Cwd: "."}}}
	runs, err := command.New(p.opts).RunPatched(t.Context(), p.snapshot(), scope)
	require.NoError(t, err)
	assert.Equal(t, claim.Passed, runs[0].Status)
	s, checkout := p.begin(scope.Tests...)
	assert.Equal(t, claim.Passed, p.run(s, strings.Join(scope.Tests[0].Argv, " ")).Test.Status)
	require.NoError(t, checkout.Close())
	assert.NotContains(t, commands.said[1]+commands.said[2], "Compiling")
	assert.False(t, compiles(claim.Passed))

	p.opts.CacheLimit = 1
	assert.False(t, compiles(claim.Passed))
	left, _ := filepath.Glob(filepath.Join(p.opts.RunsDir, "..", "builds", "*"))
	assert.Empty(t, left, "a cache that is past the limit goes")
}

func TestACommandIsBoundedInMemoryAndDisk(t *testing.T) {
	p := newProject(t, "")
	p.opts.Approver, p.opts.Memory, p.opts.Disk = always(approval.Accept), 64<<20, 64<<20
	for script, want := range map[string]string{
		`head -c 8M /dev/zero >small`: "exit status 0",
		`for _ in 1 2 3; do (head -c 40M /dev/zero; sleep 60) | tail & done; wait`: "more than 64 MB of memory",
		`head -c 100M /dev/zero >/dev/shm/held; sleep 60`:                          "more than 64 MB of memory",
		`head -c 40M /dev/zero | tee one >/tmp/two; sleep 60`:                      "more than 64 MB to disk",
		`exec 3>gone; rm gone; head -c 100M /dev/zero >&3; sleep 60`:               "more than 64 MB to disk",
	} {
		p.script(script)
		s, _ := p.begin()
		assert.Contains(t, p.run(s, "./script").Text, want, script)
	}
}
