package cli

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/needle/needle"
	"github.com/needle/needle/snapshot/outline/treesitter/all"
	"github.com/needle/needle/worker"
)

// settings holds what every command accepts.
type settings struct {
	// lasting has the flags that are also a key of the settings file, and a NEEDLE_ variable.
	lasting *pflag.FlagSet
	state   string
	worker  workerName
	model   modelSettings
	timeout duration
	team    teamSetting
	history bool
	// finder is the worker that the other settings describe, once they are complete.
	finder worker.Worker

	dir  string
	json bool
	// repository does not last: it would give every repository the same name.
	repository string
	// trustTests is for one command. What lasts is trusted, the file's list of repositories.
	trustTests bool
	trusted    []string

	// err says what is wrong with the file or the environment. It is held back, so that help and doctor still work.
	err error
}

// bind declares the flags, and gives them the file's values to overwrite.
func (s *settings) bind(root *cobra.Command) {
	s.worker = staticWorker
	s.lasting = pflag.NewFlagSet("lasting", pflag.ContinueOnError)
	s.lasting.StringVar(&s.state, "state", "", "keep evidence and caches in `DIR` (default: needle in the user's state folder)")
	s.lasting.Var(&s.worker, "worker", "find missing evidence with the worker called `NAME`: static, codex or chat")
	s.lasting.StringVar(&s.model.name, "model", "", "have codex or chat ask the model called `NAME`")
	s.lasting.StringVar(&s.model.baseURL, "base-url", "", "reach the model at `URL`, with the key in OPENAI_API_KEY")
	s.lasting.StringVar(&s.model.reasoning, "reasoning", "", "have the model reason with this `EFFORT`, such as low or high")
	s.lasting.UintVar(&s.model.maxTokens, "max-tokens", 0, "stop a model that has used `N` tokens on one task (default 1000000)")
	s.lasting.Var(&s.team, "team", "share evidence through the PostgreSQL database at `URL`; needs --repository")
	s.lasting.BoolVar(&s.history, "history", false, "let a worker's commands read git's history, though never a credential file")
	s.lasting.Var(&s.timeout, "timeout", "give up after `DURATION`, such as 30s or 5m")

	flags := root.PersistentFlags()
	flags.AddFlagSet(s.lasting)
	flags.StringVarP(&s.dir, "directory", "C", ".", "use the repository that holds `DIR`")
	flags.BoolVar(&s.json, "json", false, "print the result as JSON")
	flags.StringVar(&s.repository, "repository", "", "call the repository `NAME`, so that its clones share evidence")
	flags.BoolVar(&s.trustTests, trustKey, false, "run this repository's certified tests in the sandbox without asking")
	completeFlags(root, completions{"directory": folders, "state": folders, "worker": oneOf(workerNames())})

	s.err = s.readFile(settingsFile())
}

// readEnvironment sets each lasting setting that has a variable and was not given as a flag.
// That completes them, so it also makes the worker.
func (s *settings) readEnvironment() {
	s.lasting.VisitAll(func(flag *pflag.Flag) {
		name := "NEEDLE_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
		if value := os.Getenv(name); value != "" && !flag.Changed {
			if err := flag.Value.Set(value); err != nil {
				s.err = cmp.Or(s.err, fmt.Errorf("%s: %w", name, err))
			}
		}
	})
	if finder, err := s.model.worker(s.worker); err != nil {
		s.err = cmp.Or(s.err, err)
	} else {
		s.finder = finder
	}
}

// bound applies the timeout, if there is one and the settings can be trusted.
func (s *settings) bound(ctx context.Context) (context.Context, context.CancelFunc) {
	if s.timeout.Duration == 0 || s.err != nil {
		return context.WithCancel(ctx)
	}
	return context.WithTimeoutCause(ctx, s.timeout.Duration, fmt.Errorf("timed out after %v; allow more with --timeout", &s.timeout))
}

func (s *settings) options(bar *progress) *needle.Options {
	return s.team.apply(&needle.Options{
		StateDir: s.state, Repository: s.repository, Timeout: s.timeout.Duration,
		Languages: all.Languages(), Worker: s.finder, Budget: worker.Budget{Tokens: int(min(s.model.maxTokens, math.MaxInt32))},
		Approver: terminalApprover(), TrustTests: s.trustTests, TrustedRoots: s.trusted,
		History: s.history, Verify: os.Getenv("NEEDLE_VERIFY") == "1",
		OneShot: true, Progress: bar.update, Activity: showActivity,
	})
}
