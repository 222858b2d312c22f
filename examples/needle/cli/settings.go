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

// settings holds what every command accepts.
type settings struct {
	// lasting has the flags that are also a key of the settings file, and a NEEDLE_ variable.
	lasting *pflag.FlagSet
	state   string
	worker  workerName
	timeout duration

	dir  string
	json bool
	// repository does not last: it would give every repository the same name.
	repository string

	// err says what is wrong with the file or the environment. It is held back, so that help and doctor still work.
	err error
}

// bind declares the flags, and gives them the file's values to overwrite.
func (s *settings) bind(root *cobra.Command) {
	s.worker = staticWorker
	s.lasting = pflag.NewFlagSet("lasting", pflag.ContinueOnError)
	s.lasting.StringVar(&s.state, "state", "", "keep evidence and caches in `DIR` (default: needle in the user's state folder)")
	s.lasting.Var(&s.worker, "worker", "find missing evidence with the worker called `NAME`")
	s.lasting.Var(&s.timeout, "timeout", "give up after `DURATION`, such as 30s or 5m")

	flags := root.PersistentFlags()
	flags.AddFlagSet(s.lasting)
	flags.StringVarP(&s.dir, "directory", "C", ".", "use the repository that holds `DIR`")
	flags.BoolVar(&s.json, "json", false, "print the result as JSON")
	flags.StringVar(&s.repository, "repository", "", "call the repository `NAME`, so that its clones share evidence")
	completeFlags(root, completions{
		"directory": folders, "state": folders, "worker": oneOf(workerNames()),
		"timeout": cobra.NoFileCompletions, "repository": cobra.NoFileCompletions,
	})

	s.err = s.readFile(settingsFile())
}

// readEnvironment sets each lasting setting that has a variable and was not given as a flag.
func (s *settings) readEnvironment() {
	s.lasting.VisitAll(func(flag *pflag.Flag) {
		name := "NEEDLE_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
		if value := os.Getenv(name); value != "" && !flag.Changed {
			if err := flag.Value.Set(value); err != nil {
				s.err = cmp.Or(s.err, fmt.Errorf("%s: %w", name, err))
			}
		}
	})
}

// bound applies the timeout, if there is one and the settings can be trusted.
func (s *settings) bound(ctx context.Context) (context.Context, context.CancelFunc) {
	if s.timeout.Duration == 0 || s.err != nil {
		return context.WithCancel(ctx)
	}
	return context.WithTimeoutCause(ctx, s.timeout.Duration, fmt.Errorf("timed out after %v; allow more with --timeout", &s.timeout))
}

func (s *settings) options(bar *progress) *needle.Options {
	return &needle.Options{
		StateDir: s.state, Repository: s.repository, Timeout: s.timeout.Duration,
		OneShot: true, Progress: bar.update,
	}
}
