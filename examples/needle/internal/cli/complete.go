package cli

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/needle/needle"
	"github.com/needle/needle/internal/claim/evidence"
	"github.com/needle/needle/internal/display"
	"github.com/needle/needle/resolver"
)

// A shell waits while completions are found, so they are bounded.
const (
	maxCompletions    = 50
	completionTimeout = 2 * time.Second
)

// completions says how to complete the value of each of some flags.
type completions map[string]cobra.CompletionFunc

func completeFlags(cmd *cobra.Command, all completions) {
	for name, complete := range all {
		if err := cmd.RegisterFlagCompletionFunc(name, complete); err != nil {
			panic(err) // the name is not that of a flag
		}
	}
}

func folders(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	return nil, cobra.ShellCompDirectiveFilterDirs
}

func files(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return nil, cobra.ShellCompDirectiveDefault
}

func plainWords[T ~string](words []T) []string {
	return each(words, func(word T) string { return string(word) })
}

func oneOf[T ~string](words []T) cobra.CompletionFunc {
	return cobra.FixedCompletions(plainWords(words), cobra.ShellCompDirectiveNoFileComp)
}

// severalOf completes the last word of a list with commas.
func severalOf[T ~string](words []T) cobra.CompletionFunc {
	return func(_ *cobra.Command, _ []string, typed string) (lists []string, _ cobra.ShellCompDirective) {
		chosen := typed[:strings.LastIndexByte(typed, ',')+1]
		for _, word := range plainWords(words) {
			if !slices.Contains(strings.Split(chosen, ","), word) {
				lists = append(lists, chosen+word)
			}
		}
		return lists, cobra.ShellCompDirectiveNoFileComp
	}
}

// firstArgument completes a command's only argument.
func firstArgument(choices func(cmd *cobra.Command, typed string) []string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return withPrefix(typed, choices(cmd, typed)), cobra.ShellCompDirectiveNoFileComp
	}
}

func withPrefix(typed string, choices []string) []string {
	return slices.DeleteFunc(slices.Clone(choices), func(choice string) bool { return !strings.HasPrefix(choice, typed) })
}

func evidenceType() cobra.CompletionFunc {
	return firstArgument(func(*cobra.Command, string) []string { return plainWords(evidence.Predicates()) })
}

// openForCompletion calls look with the worktree open. If it cannot be opened, nothing is offered.
func (a *app) openForCompletion(cmd *cobra.Command, look func(context.Context, *needle.Needle)) {
	ctx, cancel := context.WithTimeout(cmd.Context(), completionTimeout)
	defer cancel()
	a.settings.readEnvironment()
	if n, err := needle.Open(ctx, a.settings.dir, a.settings.options(&progress{})); err == nil {
		look(ctx, n)
		_ = n.Close()
	}
}

func (a *app) stored(cmd *cobra.Command, words []string) (stored []resolver.Candidate) {
	a.openForCompletion(cmd, func(ctx context.Context, n *needle.Needle) { stored, _ = n.List(ctx, words, maxCompletions) })
	return stored
}

func (a *app) storedSubjects(cmd *cobra.Command, typed string) []string {
	names := each(a.stored(cmd, strings.Fields(typed)), func(c resolver.Candidate) string {
		return cobra.CompletionWithDesc(display.Text(c.Subject.Name), string(c.Subject.Kind))
	})
	slices.Sort(names)
	return slices.Compact(names)
}

func (a *app) storedIDs(cmd *cobra.Command, _ string) []string {
	return each(a.stored(cmd, nil), func(c resolver.Candidate) string {
		return cobra.CompletionWithDesc(c.ID, display.Text(string(c.Type)+" of "+c.Subject.String()))
	})
}

// repositoryPaths completes a path from the repository's root. The shell's own completion would start at the working folder.
func (a *app) repositoryPaths(cmd *cobra.Command, _ []string, typed string) (names []string, _ cobra.ShellCompDirective) {
	folder, _ := path.Split(typed)
	a.openForCompletion(cmd, func(_ context.Context, n *needle.Needle) {
		entries, _ := os.ReadDir(filepath.Join(n.Root(), folder))
		for _, entry := range entries {
			name := folder + display.Text(entry.Name())
			if entry.IsDir() {
				name += "/"
			}
			if entry.Name() != ".git" {
				names = append(names, name)
			}
		}
	})
	if names = withPrefix(typed, names); len(names) == 1 && !strings.HasSuffix(names[0], "/") {
		return names, cobra.ShellCompDirectiveNoFileComp
	}
	return names, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
}
