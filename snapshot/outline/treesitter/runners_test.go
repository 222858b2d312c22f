//go:build cgo

package treesitter_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/testrepo"
)

// Every test in these archives calls mark, which appends a word to the file that MARKS names.
// A case is "runs PATH:TEST | WORDS", "refused PATH:TEST | REASON" or "withdrawn PATH:TEST | FILE | OLD | NEW".
func TestACommandRunsOneTestAndNoOther(t *testing.T) {
	for runner, program := range map[string]string{
		"go": "go", "cargo": "cargo", "pytest": "pytest", "vitest": "vitest", "jest": "jest", "maven": "mvn",
	} {
		t.Run(runner, func(t *testing.T) {
			t.Parallel()
			installed := testrepo.Program(t, program)
			j, cases := load(t, "runners/"+runner)
			if runner == "vitest" || runner == "jest" {
				require.NoError(t, os.Symlink(filepath.Dir(filepath.Dir(installed)), j.repo.Path("node_modules")))
			}
			for _, line := range cases {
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
						assert.Equal(t, runner, plan.Runner)
						assert.ElementsMatch(t, strings.Fields(fields[1]), marksOf(t, j.repo, plan), plan.Argv)
					}
				})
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
