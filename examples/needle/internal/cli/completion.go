package cli

import (
	_ "embed"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/needle/needle/internal/lists"
)

// plainBash lets the script work in a bash without the bash-completion package.
//
//go:embed plain.bash
var plainBash string

func completion() *cobra.Command {
	shells := []string{"bash", "zsh", "fish", "powershell"}
	return &cobra.Command{
		Use:   "completion SHELL",
		Short: "Print a completion script for " + lists.Join(shells),
		Example: `  source <(needle completion bash)
  source <(needle completion zsh)   # after compinit
  needle completion fish | source`,
		ValidArgsFunction: firstArgument(func(*cobra.Command, string) []string { return shells }),
		RunE: func(cmd *cobra.Command, args []string) error {
			args, err := arguments(cmd, args)
			if err != nil {
				return err
			}
			switch root := cmd.Root(); args[0] {
			case "bash":
				if err := root.GenBashCompletionV2(os.Stdout, true); err != nil {
					return err
				}
				_, err := os.Stdout.WriteString(plainBash)
				return err
			case "zsh":
				return root.GenZshCompletion(os.Stdout)
			case "fish":
				return root.GenFishCompletion(os.Stdout, true)
			case "powershell":
				return root.GenPowerShellCompletionWithDesc(os.Stdout)
			default:
				return usageErrorFor(cmd, fmt.Errorf("unknown shell %q: use one of %s", args[0], lists.Join(shells)))
			}
		},
	}
}
