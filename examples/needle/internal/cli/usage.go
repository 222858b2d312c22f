package cli

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// A usageError is a mistake on the command line, with lines that say how to mend it.
type usageError struct {
	error
	advice []string
}

func misuse(cmd *cobra.Command, err error, advice ...string) error {
	return usageError{err, append(advice, fmt.Sprintf("See '%s --help'.", cmd.CommandPath()))}
}

func complain(err error) {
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
// line, in which NAME is required and [NAME] is any number. Only the word right
// after "--" is shielded by it, so that flags may follow a subject that is an option.
func arguments(cmd *cobra.Command, args []string) ([]string, error) {
	flags := cmd.Flags()
	for dash := flags.ArgsLenAtDash(); dash >= 0 && dash+1 < len(args); {
		shielded, rest := args[:dash+1], args[dash+1:]
		if err := flags.Parse(rest); err != nil {
			return nil, flagError(cmd, err)
		}
		if args, dash = slices.Concat(shielded, flags.Args()), -1; slices.Contains(rest, "--") {
			dash = len(shielded) + flags.ArgsLenAtDash()
		}
	}
	if help, _ := flags.GetBool("help"); help {
		return nil, pflag.ErrHelp
	}
	names := strings.Fields(cmd.Use)[1:]
	switch {
	case len(names) > 0 && names[0][0] == '[':
	case len(args) < len(names):
		return nil, misuse(cmd, fmt.Errorf("missing %s: the form is %s", names[len(args)], cmd.Parent().CommandPath()+" "+cmd.Use), dashAdvice(cmd, "--option")...)
	case len(args) > len(names) && slices.Equal(names, []string{"QUESTION"}):
		return []string{strings.Join(args, " ")}, nil
	case len(args) > len(names) && takesSubject(cmd):
		return nil, misuse(cmd, fmt.Errorf("%s takes one subject, not %d", cmd.Name(), len(args)),
			"If they are a question, ask it:", "  "+commandLine("ask", nil, strings.Join(args, " ")))
	case len(args) > len(names):
		return nil, misuse(cmd, fmt.Errorf("unexpected argument %q", args[len(names)]))
	}
	return args, nil
}

func takesSubject(cmd *cobra.Command) bool { return strings.HasSuffix(cmd.Use, " SUBJECT") }

func flagError(cmd *cobra.Command, err error) error {
	var option string
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		option = typedFlag(unknown.GetSpecifiedName(), unknown.GetSpecifiedShortnames())
	} else if bare, ok := errors.AsType[*pflag.ValueRequiredError](err); ok {
		option = typedFlag(bare.GetSpecifiedName(), bare.GetSpecifiedShortnames())
	}
	if option == "" || cmd.Flags().NArg() > 0 || cmd.Flags().ArgsLenAtDash() >= 0 {
		return misuse(cmd, err)
	}
	return misuse(cmd, err, dashAdvice(cmd, option)...)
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

// knownCommand refuses the words that are left when no command matched.
func knownCommand(root *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	var advice []string
	if root.Flags().Lookup(args[0]) != nil {
		advice = []string{"Did you mean --" + args[0] + "?"}
	} else if near := root.SuggestionsFor(args[0]); len(near) > 0 {
		advice = []string{"Did you mean " + strings.Join(near, " or ") + "?"}
	}
	return misuse(root, fmt.Errorf("unknown command %q", args[0]), advice...)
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
