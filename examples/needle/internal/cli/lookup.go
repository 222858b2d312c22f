package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/needle/needle"
	"github.com/needle/needle/claim"
)

func (a *app) ask() *cobra.Command {
	cmd := &cobra.Command{
		Use:        "ask QUESTION",
		SuggestFor: []string{"search", "find", "query", "grep"},
		Short:      "Show the code that most likely answers a question",
		Long: `Show stored answers (findings) that match a question, then the code that most
likely answers it (leads). Neither is proved. QUESTION can be plain words, a
symptom or an error message. No model is needed.

Guessing at identifiers with --words improves the ranking most. Paths start at the
repository's root. To store an answer, use 'needle submit'.`,
		Example: `  needle ask 'when does a fetch give up'
  needle ask 'the last attempt is skipped' --words retries,backoff --budget 3000`,
	}
	words := cmd.Flags().StringSlice("words", nil, "your guesses at identifiers in the code, as comma-separated `NAMES`")
	var limit budget
	limit.bind(cmd)
	within := cmd.Flags().String("within", "", "look only in the file or folder `PATH`")
	completeFlags(cmd, completions{"within": a.repositoryPaths})
	return a.command(cmd, a.withNeedle(func(ctx context.Context, n *needle.Needle, args []string) (report, error) {
		need := needle.Ask(args[0]).Guessing(*words...).Within(*within)
		need.Budget = int(limit)
		result, err := n.Resolve(ctx, need)
		if err != nil {
			return report{}, err
		}
		return report{value: result, incomplete: !result.Succeeded(), plain: func(p *page) { p.lines(result.View) }}, nil
	}))
}

func (a *app) uses() *cobra.Command {
	return a.resolve(needle.Uses, &cobra.Command{
		Use:        "uses SUBJECT",
		SuggestFor: []string{"callers", "references", "refs", "usages"},
		Short:      "List the callers, readers and writers of a subject",
		Long: `A use is proved if the name can only refer to the subject. Other possible uses,
such as a call on a value of unknown type, are listed as leads. Imports are not
listed. --within selects the subject; uses come from the whole repository.`,
		Example: `  needle uses Client.Do
  needle uses config.go:Config.Retries --json`,
	})
}

func (a *app) locate() *cobra.Command {
	return a.resolve(needle.Locate, &cobra.Command{
		Use:        "locate SUBJECT",
		SuggestFor: []string{"find", "definition", "where"},
		Short:      "Find where a subject is implemented",
		Example: `  needle locate Server.Serve
  needle locate net/http:Get --with tests
  needle locate --kind configuration_key max_retries
  needle locate -- --retries`,
	})
}

func (a *app) trace() *cobra.Command {
	return a.resolve(needle.Trace, &cobra.Command{
		Use:   "trace SUBJECT",
		Short: "Show where a subject is implemented, and how its value flows",
		Long: `If Needle cannot prove the flow by itself, have a model trace it with --worker codex
or --worker chat, or trace it yourself and give it to 'needle submit'.`,
		Example: `  needle trace -- --retries
  needle trace --worker codex -- --retries
  needle trace -- --retries --within cmd/fetch --with tests`,
	})
}

func (a *app) tests() *cobra.Command {
	var run, all bool
	route := func(subject string) claim.Need {
		need := needle.Tests(subject)
		if need.All = all; run {
			return need.Run()
		}
		return need
	}
	cmd := a.resolve(route, &cobra.Command{
		Use:   "tests SUBJECT",
		Short: "Find tests that use a subject, and the command that runs each",
		Example: `  needle tests Client.Do --all
  needle tests Client.Do --run --trust-tests
  needle tests Client.Do --with location --tags integration`,
	})
	cmd.Flags().BoolVar(&run, "run", false, "run them too, in a sandbox; this needs --trust-tests, or your approval of each")
	cmd.Flags().BoolVar(&all, "all", false, "list all the tests, not only the first few")
	return cmd
}

// resolve makes cmd resolve the need that route makes of its subject, and print the result.
func (a *app) resolve(route func(string) claim.Need, cmd *cobra.Command) *cobra.Command {
	return a.subjectCommand(route, cmd, func(ctx context.Context, n *needle.Needle, need claim.Need) (report, error) {
		result, err := n.Resolve(ctx, need)
		if err != nil {
			return report{}, err
		}
		return resultView{app: a, Result: result, need: need, paths: pathsFrom(n.Root())}.report(), nil
	})
}
