package cli

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/needle/needle/internal/needletest/testrepo"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"needle": func() { os.Exit(Main(os.Args[1:])) }})
}

// TestManualCommandsWork follows each page from top to bottom, with a home of its
// own. The README is followed in this repository, and the others in the fetcher program.
func TestManualCommandsWork(t *testing.T) {
	fetcher, err := os.ReadFile(filepath.Join(clone, "testdata", "fetcher.txtar"))
	require.NoError(t, err)
	for _, p := range readManual(t) {
		t.Run(p.name, func(t *testing.T) {
			r := reader{T: t, dir: clone, home: t.TempDir()}
			if p.name != "README.md" {
				r.dir = testrepo.New(t, string(fetcher)).Dir
			}
			for _, block := range p.blocks {
				r.follow(block)
			}
			// A sentence may name a command without its arguments.
			for _, mention := range captures("`(needle [^`]*)`", p.prose) {
				for _, args := range r.calls(mention) {
					r.parse(args)
				}
			}
		})
	}
}

// A reader does what a page says.
type reader struct {
	*testing.T
	dir, home string
}

func (r reader) follow(block fencedBlock) {
	switch block.language {
	case "sh":
		r.enter(block.text, "")
	case "console":
		for _, exchange := range strings.Split("\n"+block.text, "\n$ ")[1:] {
			line, output, _ := strings.Cut(exchange, "\n")
			r.enter(line, output)
		}
	case "json":
		var fields map[string]any
		require.NoError(r, json.Unmarshal([]byte(block.text), &fields), block.text)
		if fields["subject"] != nil && fields["resolution"] == nil {
			r.run([]string{"submit", "-"}, block.text)
		}
	case "toml":
		file := filepath.Join(r.TempDir(), "config.toml")
		require.NoError(r, os.WriteFile(file, []byte(block.text), 0o600))
		a := &app{}
		a.root()
		assert.NoError(r, a.settings.readFile(file))
	}
}

// enter parses each of a script's calls of needle, and runs those that need nothing else.
func (r reader) enter(script, output string) {
	for _, args := range r.calls(script) {
		cmd := r.parse(args)
		if cmd.Name() != "help" && cmd.Name() != "prepare" { // which take any number
			_, err := arguments(cmd, cmd.Flags().Args())
			require.NoError(r, err, args)
		}
		needsMore := slices.ContainsFunc([]string{"worker", "team", "run"}, cmd.Flags().Changed)
		if needsMore || slices.Contains([]string{"change", "mcp", "serve"}, strings.Fields(cmd.CommandPath() + " .")[1]) {
			continue
		}
		if printed := r.run(args, ""); output != "" {
			assert.Regexp(r, likeness(output), printed, args)
		}
	}
}

// calls returns the arguments that a script gives to needle.
func (r reader) calls(script string) (calls [][]string) {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	require.NoError(r, err, script)
	for node := range syntax.Preorder(file) {
		if call, ok := node.(*syntax.CallExpr); ok {
			words, err := expand.Fields(nil, call.Args...)
			require.NoError(r, err, script)
			for _, program := range [][]string{{"needle"}, {"go", "run", "./examples/needle"}} {
				if len(words) >= len(program) && slices.Equal(words[:len(program)], program) {
					calls = append(calls, words[len(program):])
				}
			}
		}
	}
	return calls
}

// parse requires that the command and its flags exist. It runs nothing.
func (r reader) parse(args []string) *cobra.Command {
	root := (&app{}).root()
	root.InitDefaultHelpCmd()
	cmd, rest, err := root.Find(args)
	require.NoError(r, err, args)
	cmd.InitDefaultHelpFlag()
	require.NoError(r, cmd.ParseFlags(rest), args)
	require.NoError(r, cmd.ValidateArgs(cmd.Flags().Args()), args)
	return cmd
}

// run requires that a command exits with status 0, and returns all that it printed.
func (r reader) run(args []string, input string) string {
	cmd := exec.CommandContext(r.Context(), "needle", args...)
	cmd.Dir, cmd.Stdin = r.dir, strings.NewReader(input)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + r.home, "XDG_CONFIG_HOME=" + r.home, "XDG_STATE_HOME=" + r.home}
	output, err := cmd.CombinedOutput()
	require.NoError(r, err, "%q printed:\n%s", args, output)
	return string(output)
}

// likeness returns a pattern for some sample output, in which IDs and line numbers may differ, and … is anything.
func likeness(sample string) string {
	pattern := regexp.QuoteMeta(strings.TrimSpace(sample))
	pattern = regexp.MustCompile(`\b([0-9a-f]{12}|\d+)\b`).ReplaceAllLiteralString(pattern, `[0-9a-f]+`)
	return `(?s)^` + strings.ReplaceAll(pattern, "…", ".*") + `\n$`
}
