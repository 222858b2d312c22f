package cli

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// A usageError is a mistake on the command line, with lines that say how to fix it.
type usageError struct {
	error
	advice []string
}

// usageErrorFor returns a usageError that ends by pointing to the help of cmd.
func usageErrorFor(cmd *cobra.Command, err error, advice ...string) error {
	return usageError{err, append(advice, fmt.Sprintf("See '%s --help'.", cmd.CommandPath()))}
}

// printError writes an error or a warning to standard error.
func printError(err error) {
	var p page
	p.line("needle: %v", err)
	if usage, ok := errors.AsType[usageError](err); ok {
		for _, line := range usage.advice {
			p.line("%s", line)
		}
	}
	_ = p.writeTo(os.Stderr) // there is nowhere left to report a failure
}

// arguments returns a command's arguments, having checked them against its Use
// line, in which NAME is required and [NAME] is any number. "--" escapes only the
// next word, so that flags may follow a subject that is an option.
func arguments(cmd *cobra.Command, args []string) ([]string, error) {
	flags := cmd.Flags()
	for dash := flags.ArgsLenAtDash(); dash >= 0 && dash+1 < len(args); {
		escaped, rest := args[:dash+1], args[dash+1:]
		if err := flags.Parse(rest); err != nil {
			return nil, flagError(cmd, err)
		}
		if args, dash = slices.Concat(escaped, flags.Args()), -1; slices.Contains(rest, "--") {
			dash = len(escaped) + flags.ArgsLenAtDash()
		}
	}
	if help, _ := flags.GetBool("help"); help {
		return nil, pflag.ErrHelp
	}
	names := strings.Fields(cmd.Use)[1:]
	switch {
	case len(names) > 0 && names[0][0] == '[':
	case len(args) < len(names):
		var advice []string
		if flags.NFlag() > 0 { // one of the flags may have been meant as the subject
			advice = dashAdvice(cmd, "--option")
		}
		return nil, usageErrorFor(cmd, fmt.Errorf("missing %s: the form is %s", names[len(args)], cmd.Parent().CommandPath()+" "+cmd.Use), advice...)
	case len(args) > len(names) && slices.Equal(names, []string{"QUESTION"}):
		return []string{strings.Join(args, " ")}, nil
	case len(args) > len(names) && takesSubject(cmd):
		return nil, usageErrorFor(cmd, fmt.Errorf("%s takes one subject, not %d", cmd.Name(), len(args)),
			"To ask a question:", "  "+commandLine("ask", nil, strings.Join(args, " ")))
	case len(args) > len(names) && flags.Lookup("base") != nil:
		return nil, usageErrorFor(cmd, fmt.Errorf("unexpected argument %q", args[0]), "To compare with a git revision, give it as --base REV.")
	case len(args) > len(names):
		return nil, usageErrorFor(cmd, fmt.Errorf("unexpected argument %q", args[len(names)]))
	}
	return args, nil
}

func takesSubject(cmd *cobra.Command) bool { return strings.HasSuffix(cmd.Use, " SUBJECT") }

// flagError rewords an error of the flag parser, and adds advice.
func flagError(cmd *cobra.Command, err error) error {
	if invalid, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		return usageErrorFor(cmd, fmt.Errorf("--%s: %w", invalid.GetFlag().Name, valueError(invalid.GetFlag(), invalid.Unwrap())))
	}
	var option string
	var advice []string
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		option = typedFlag(unknown.GetSpecifiedName(), unknown.GetSpecifiedShortnames())
		advice = didYouMean(similarFlags(cmd, option))
	} else if bare, ok := errors.AsType[*pflag.ValueRequiredError](err); ok {
		option = typedFlag(bare.GetSpecifiedName(), bare.GetSpecifiedShortnames())
	}
	switch flags := cmd.Flags(); {
	case option == "":
	case flags.NArg() == 0 && flags.ArgsLenAtDash() < 0:
		advice = append(advice, dashAdvice(cmd, option)...)
	case cmd.Name() == "ask":
		advice = append(advice, fmt.Sprintf("If %s is part of the question, put the whole question in quotes.", option))
	}
	return usageErrorFor(cmd, err, advice...)
}

// valueError replaces strconv's message about the value of a flag with one that says what the flag takes.
func valueError(flag *pflag.Flag, err error) error {
	number, ok := errors.AsType[*strconv.NumError](err)
	switch {
	case !ok:
		return err
	case flag.Value.Type() == "bool":
		return fmt.Errorf("give true or false, not %q", number.Num)
	case errors.Is(err, strconv.ErrRange):
		return fmt.Errorf("%s is out of range", number.Num)
	default:
		return fmt.Errorf("give a whole number, not %q", number.Num)
	}
}

// similarFlags returns the flags of cmd whose names are close to an unknown one.
// Cobra compares only the names of commands, so it is given a command for each flag.
func similarFlags(cmd *cobra.Command, typed string) []string {
	if len(typed) < len("--abc") { // anything is close to so short a name
		return nil
	}
	names := &cobra.Command{SuggestionsMinimumDistance: 2}
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		names.AddCommand(&cobra.Command{Use: "--" + flag.Name, Run: func(*cobra.Command, []string) {}})
	})
	return names.SuggestionsFor(typed)
}

func didYouMean(choices []string) []string {
	if len(choices) == 0 {
		return nil
	}
	return []string{"Did you mean " + strings.Join(choices, " or ") + "?"}
}

func typedFlag(name, shorthands string) string {
	if shorthands != "" {
		return "-" + shorthands
	}
	return "--" + name
}

func dashAdvice(cmd *cobra.Command, option string) []string {
	if !takesSubject(cmd) && cmd.Name() != "ask" {
		return nil
	}
	return []string{"To ask about an option, put -- before it:", "  " + commandLine(cmd.Name(), nil, option)}
}

// knownCommand rejects the arguments that remain when no subcommand matched.
func knownCommand(root *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	advice := didYouMean(root.SuggestionsFor(args[0]))
	if root.Flags().Lookup(args[0]) != nil {
		advice = didYouMean([]string{"--" + args[0]})
	} else if !root.HasParent() && slices.Contains([]string{"init", "index", "sync"}, args[0]) {
		advice = []string{"Needle needs no set-up or index. Start with: needle ask QUESTION"}
	}
	return usageErrorFor(root, fmt.Errorf("unknown command %q", args[0]), advice...)
}

// help differs from cobra's own in that an unknown topic is bad usage.
func help() *cobra.Command {
	return &cobra.Command{
		Use:     "help [COMMAND]",
		Short:   "Describe a command",
		Example: "  needle help locate",
		RunE: func(cmd *cobra.Command, args []string) error {
			topic, rest, err := cmd.Root().Find(args)
			if err = errors.Join(err, knownCommand(topic, rest)); err != nil {
				return err
			}
			topic.InitDefaultHelpFlag()
			return topic.Help()
		},
		ValidArgsFunction: firstArgument(func(cmd *cobra.Command, _ string) (names []string) {
			for _, topic := range cmd.Root().Commands() {
				if topic.IsAvailableCommand() {
					names = append(names, cobra.CompletionWithDesc(topic.Name(), topic.Short))
				}
			}
			return names
		}),
	}
}
