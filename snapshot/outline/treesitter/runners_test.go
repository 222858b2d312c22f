//go:build cgo

package treesitter_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/needletest/testrepo"
)

// Every test in these archives calls mark, which appends a word to the file that MARKS names.
// A case is "runs PATH:TEST | WORDS", "refused PATH:TEST | REASON" or "withdrawn PATH:TEST | FILE | OLD | NEW".
func TestACommandRunsOneTestAndNoOther(t *testing.T) {
	for _, runner := range []string{"go", "cargo"} {
		t.Run(runner, func(t *testing.T) {
			testrepo.Program(t, runner)
			checkCommands(t, runner, testrepo.Release{})
		})
	}
	testrepo.EachRelease(t, func(t *testing.T, release testrepo.Release) {
		for _, runner := range []string{"pytest", "vitest", "jest", "mocha", "node", "bun", "maven", "gradle"} {
			t.Run(runner, func(t *testing.T) {
				testrepo.SlowIfHeavy(t, runner)
				checkCommands(t, runner, release)
			})
		}
	})
}

func checkCommands(t *testing.T, runner string, release testrepo.Release) {
	archive, err := os.ReadFile("testdata/runners/" + runner + ".txtar")
	require.NoError(t, err)
	j := newJudge(t, release.Fill(string(archive)))
	if bytes.Contains(archive, []byte("node_modules")) {
		release.Link(j.repo)
	}
	cases, _, _ := strings.Cut(string(archive), "\n-- ")
	for line := range strings.SplitSeq(cases, "\n") {
		fields := strings.Split(line, " | ")
		verb, cited, _ := strings.Cut(fields[0], " ")
		path, name, _ := strings.Cut(cited, ":")
		p := claim.Proposal{Subject: claim.Subject{Name: "mark"}, Tests: []claim.TestCitation{{Path: path, Name: name}}}
		p.World.Tags = []string{"more"}
		t.Run(line, func(t *testing.T) {
			switch c, err := j.validate(t, p); verb {
			case "refused":
				assert.ErrorContains(t, err, fields[1])
			case "withdrawn":
				assert.False(t, j.replayEdited(t, p, fields[1], fields[2], fields[3]).Fresh)
			default:
				require.NoError(t, err)
				plan := c.Artifact.Parts[0].Plan
				if assert.Equal(t, runner, plan.Runner); runner == "cargo" {
					testrepo.Slow(t, "Cargo fetches and compiles the crates of two test macros")
				}
				assert.ElementsMatch(t, strings.Fields(fields[1]), marksOf(t, j.repo, plan), plan.Argv)
			}
		})
	}
}

func marksOf(t *testing.T, repo *testrepo.Repo, plan claim.TestPlan) []string {
	t.Helper()
	marks := filepath.Join(t.TempDir(), "marks")
	command := exec.CommandContext(t.Context(), plan.Argv[0], plan.Argv[1:]...)
	command.Dir = repo.Path(plan.Cwd)
	command.Env = append(command.Environ(), "MARKS="+marks)
	output, err := command.CombinedOutput()
	require.NoError(t, err, "%q\n%s", plan.Argv, output)
	text, err := os.ReadFile(marks)
	require.NoError(t, err, "%q ran nothing\n%s", plan.Argv, output)
	return strings.Fields(string(text))
}
