package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/needle/needle"
	"github.com/needle/needle/worker/change"
)

func (a *app) changePrepare() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "prepare [flags]",
		Short: "Have a model write a patch, in a temporary copy of the repository",
		Long: `Have a model write a patch, in a temporary copy of the repository.
--scope and --criterion may each be repeated, or be followed by several values.
The exit status is 1 if the patch is refused.`,
		Example: `  needle change prepare --worker codex --task 'Reject a negative --retries' \
    --scope flags.go internal/config/ --criterion 'The error names the option'`,
	}
	values := &flagValues{flags: cmd.Flags()}
	cmd.Flags().Var(values.flag("task"), "task", "what to change, as `TEXT` (required)")
	cmd.Flags().Var(values.flag("scope"), "scope", "allow edits to `PATH`, from the repository's root; a folder ends in a slash (up to 16)")
	cmd.Flags().Var(values.flag("criterion"), "criterion", "have the verifier require `TEXT` (up to 8)")
	completeFlags(cmd, completions{"scope": a.repositoryPaths})
	cmd.ValidArgsFunction = a.repositoryPaths
	return a.command(cmd, a.withNeedle(func(ctx context.Context, n *needle.Needle, args []string) (report, error) {
		given, err := values.group(args)
		switch {
		case !cmd.Flags().Changed("task"):
			err = errors.New("missing --task: say what to change, as in --task 'Reject a negative --retries' --scope flags.go")
		case err == nil && len(given["task"]) != 1:
			err = fmt.Errorf("--task takes one text, not %d: give it in quotes", len(given["task"]))
		}
		if err != nil {
			return report{}, usageErrorFor(cmd, err)
		}
		c, err := n.PrepareChange(ctx, change.Request{Task: given["task"][0], Scopes: given["scope"], Criteria: given["criterion"]})
		return a.changeReport(c, true, err)
	}))
}

// flagValues lets some flags take the arguments that follow them as further values.
type flagValues struct {
	flags *pflag.FlagSet
	uses  []flagUse
}

type flagUse struct {
	name, value string
	// after is how many arguments came before it.
	after int
}

func (v *flagValues) flag(name string) pflag.Value { return listFlag{v, name} }

// group returns the values of each flag, given the command's arguments.
func (v *flagValues) group(args []string) (map[string][]string, error) {
	if v.flags.ArgsLenAtDash() >= 0 {
		return nil, errors.New("-- has no use here: write a value that starts with a dash as --criterion=-VALUE")
	}
	if len(args) > 0 && (len(v.uses) == 0 || v.uses[0].after > 0) {
		return nil, fmt.Errorf("unexpected argument %q", args[0])
	}
	values := map[string][]string{}
	for i, use := range v.uses {
		end := len(args)
		if i+1 < len(v.uses) {
			end = v.uses[i+1].after
		}
		values[use.name] = append(append(values[use.name], use.value), args[use.after:end]...)
	}
	return values, nil
}

type listFlag struct {
	all  *flagValues
	name string
}

func (f listFlag) Set(value string) error {
	f.all.uses = append(f.all.uses, flagUse{f.name, value, f.all.flags.NArg()})
	return nil
}

func (listFlag) String() string { return "" }

// Type has the ending by which cobra knows that a flag may be repeated.
func (f listFlag) Type() string { return f.name + "Array" }
