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
	// configurable has the flags that can also be set in the settings file, or by a NEEDLE_ variable.
	configurable *pflag.FlagSet
	state        string
	worker       workerName
	model        modelSettings
	timeout      duration
	team         teamSetting
	history      bool
	// modelWorker is the worker that the complete settings describe. It is nil for the static worker.
	modelWorker worker.Worker

	dir  string
	json bool
	// repository is only a flag: a stored one would give every repository the same name.
	repository string
	// trustTests is for one command. trusted is the settings file's list of repositories.
	trustTests bool
	trusted    []string

	// err says what is wrong with the file or the environment. It is reported late, so that help and doctor still work.
	err error
}

// bind declares the flags, and gives them the file's values to overwrite.
func (s *settings) bind(root *cobra.Command) {
	s.worker = staticWorker
	s.configurable = pflag.NewFlagSet("configurable", pflag.ContinueOnError)
	s.configurable.StringVar(&s.state, "state", "", "keep evidence and caches in `DIR` (default: needle in the user's state folder)")
	s.configurable.Var(&s.worker, "worker", "find missing evidence with the worker `NAME`: static (no model), codex or chat")
	s.configurable.StringVar(&s.model.name, "model", "", "the `NAME` of the model, for the codex and chat workers")
	s.configurable.StringVar(&s.model.baseURL, "base-url", "", "the `URL` of the model's API; the key is read from OPENAI_API_KEY")
	s.configurable.StringVar(&s.model.reasoning, "reasoning", "", "the model's reasoning `EFFORT`, such as low or high")
	s.configurable.UintVar(&s.model.maxTokens, "max-tokens", 0, "stop a model that has used `N` tokens on one task (default 1000000)")
	s.configurable.Var(&s.team, "team", "share evidence through the PostgreSQL database at `URL`; needs --repository")
	s.configurable.BoolVar(&s.history, "history", false, "let a model read git's history, except for credential files")
	s.configurable.Var(&s.timeout, "timeout", "give up after `DURATION`, such as 30s or 5m")

	flags := root.PersistentFlags()
	flags.AddFlagSet(s.configurable)
	flags.StringVarP(&s.dir, "directory", "C", ".", "use the repository that contains `DIR`")
	flags.BoolVar(&s.json, "json", false, "print the result as JSON")
	flags.StringVar(&s.repository, "repository", "", "call the repository `NAME`, so that its clones share evidence")
	flags.BoolVar(&s.trustTests, trustKey, false, "run this repository's tests in the sandbox without asking")
	completeFlags(root, completions{"directory": folders, "state": folders, "worker": oneOf(workerNames())})

	s.err = s.readFile(settingsFile())
}

// readEnvironment sets each configurable setting that has a variable and was not given as a flag.
// That completes the settings, so it also expands their paths and makes the worker.
func (s *settings) readEnvironment() {
	s.configurable.VisitAll(func(flag *pflag.Flag) {
		name := "NEEDLE_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
		if value := os.Getenv(name); value != "" && !flag.Changed {
			if err := flag.Value.Set(value); err != nil {
				s.err = cmp.Or(s.err, fmt.Errorf("%s: %w", name, valueError(flag, err)))
			}
		}
	})
	s.state, s.dir = expandHome(s.state), expandHome(s.dir)
	if w, err := s.model.worker(s.worker); err != nil {
		s.err = cmp.Or(s.err, err)
	} else {
		s.modelWorker = w
	}
}

// withTimeout applies the timeout, if there is one and the settings are valid.
func (s *settings) withTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
	if s.timeout.Duration == 0 || s.err != nil {
		return context.WithCancel(ctx)
	}
	return context.WithTimeoutCause(ctx, s.timeout.Duration, fmt.Errorf("timed out after %v; allow more with --timeout", &s.timeout))
}

func (s *settings) options(bar *progress) *needle.Options {
	return s.team.apply(&needle.Options{
		StateDir: s.state, Repository: s.repository, Timeout: s.timeout.Duration,
		Languages: all.Languages(), Worker: s.modelWorker, Budget: worker.Budget{Tokens: int(min(s.model.maxTokens, math.MaxInt32))},
		Approver: terminalApprover(), TrustTests: s.trustTests, TrustedRoots: s.trusted,
		History: s.history, Verify: os.Getenv("NEEDLE_VERIFY") == "1",
		OneShot: true, Progress: bar.update, Activity: showActivity,
	})
}
