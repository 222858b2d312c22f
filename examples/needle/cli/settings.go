package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/needle/needle"
)

// lasting holds the settings that may outlast one command. Each is a flag, a
// key of the same name in the settings file, and a NEEDLE_ variable.
type lasting struct {
	State   string     `toml:"state"`
	Worker  workerName `toml:"worker"`
	Timeout duration   `toml:"timeout"`
}

// settings holds what every command accepts.
type settings struct {
	lasting
	dir  string
	json bool
	// repository does not last: it would give every repository the same name.
	repository string

	variables *pflag.FlagSet
	// err says what is wrong with the file or the environment. It is held back, so that help and doctor still work.
	err error
}

// bind declares the flags, and gives them the file's values to overwrite.
func (s *settings) bind(root *cobra.Command) {
	s.Worker = workerName{staticWorker}
	s.variables = pflag.NewFlagSet("lasting", pflag.ContinueOnError)
	s.variables.StringVar(&s.State, "state", "", "keep evidence and caches in `DIR` (default: needle in the user's state folder)")
	s.variables.TextVar(&s.Worker, "worker", s.Worker, "`NAME` of the worker that finds missing evidence")
	s.variables.Var(&s.Timeout, "timeout", "give up after `DURATION`, such as 30s or 5m")

	flags := root.PersistentFlags()
	flags.AddFlagSet(s.variables)
	flags.StringVarP(&s.dir, "directory", "C", ".", "use the repository that holds `DIR`")
	flags.BoolVar(&s.json, "json", false, "print the result as JSON")
	flags.StringVar(&s.repository, "repository", "", "call the repository `NAME`, so that its clones share evidence")
	completeFlags(root, completions{
		"directory": folders, "state": folders, "worker": oneOf(workerNames()),
		"timeout": cobra.NoFileCompletions, "repository": cobra.NoFileCompletions,
	})

	s.err = s.read(settingsFile())
}

// readEnvironment sets each lasting setting that has a variable and was not given as a flag.
func (s *settings) readEnvironment() {
	s.variables.VisitAll(func(flag *pflag.Flag) {
		name := "NEEDLE_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
		if value := os.Getenv(name); value != "" && !flag.Changed {
			if err := flag.Value.Set(value); err != nil {
				s.err = cmp.Or(s.err, fmt.Errorf("%s: %w", name, err))
			}
		}
	})
}

// bound applies the timeout, if there is one.
func (s *settings) bound(ctx context.Context) (context.Context, context.CancelFunc) {
	if s.Timeout.Duration == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeoutCause(ctx, s.Timeout.Duration, fmt.Errorf("timed out after %v; allow more with --timeout", &s.Timeout))
}

func (s *settings) options(bar *progress) *needle.Options {
	return &needle.Options{
		StateDir: s.State, Repository: s.repository, Timeout: s.Timeout.Duration,
		OneShot: true, Progress: bar.update,
	}
}
