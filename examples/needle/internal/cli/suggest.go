package cli

import (
	"slices"
	"strings"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/examples/needle/internal/shell"
)

// commandLine writes a needle command that can be pasted into a shell.
func commandLine(name string, flags []string, argument string) string {
	words := append([]string{"needle", name}, flags...)
	if len(argument) > 1 && argument[0] == '-' {
		words = append(words, "--")
	}
	if argument != "" {
		words = append(words, argument)
	}
	return shell.Line(words...)
}

// suggest writes a command for the same repository and store as the one that is running.
func (a *app) suggest(name, argument string, flags ...string) string {
	return commandLine(name, slices.Concat(a.given("directory", "state", "repository", "team"), flags), argument)
}

// suggestAbout writes a command about a subject, for the same platform and tags as the one that is running.
func (a *app) suggestAbout(name string, subject claim.Subject, flags ...string) string {
	flags = slices.Concat(a.given("platform", "tags"), flags)
	for _, spelling := range []claim.Subject{{Name: subject.String()}, {Kind: subject.Kind, Name: subject.String()}} {
		if read, err := spelling.Normalize(); err == nil && read.Kind == subject.Kind && read.Name == subject.Name {
			subject = spelling
			break
		}
	}
	if subject.Kind != "" {
		flags = append(flags, "--kind", string(subject.Kind))
	}
	if subject.Within != "" {
		flags = append(flags, "--within", subject.Within)
	}
	return a.suggest(name, subject.Name, flags...)
}

// given returns those of the named flags that the user gave, as arguments for a suggested command.
func (a *app) given(names ...string) (words []string) {
	for _, name := range names {
		flag := a.cmd.Flags().Lookup(name)
		if flag == nil || !flag.Changed {
			continue
		}
		value := flag.Value.String()
		if list, err := a.cmd.Flags().GetStringSlice(name); err == nil {
			value = strings.Join(list, ",")
		}
		switch {
		case flag.Value.Type() != "bool":
			words = append(words, typedFlag(name, flag.Shorthand), value)
		case value == "true":
			words = append(words, "--"+name)
		}
	}
	return words
}

// givenWorker repeats the flags that chose the worker.
func (a *app) givenWorker() []string {
	return a.given("worker", "model", "base-url", "reasoning", "max-tokens", "history")
}

// givenNeedFlags repeats the flags that refine the need and choose the worker, and any that more names.
func (a *app) givenNeedFlags(more ...string) []string {
	return slices.Concat(a.given("with", "constraint", "run", "all", trustKey), a.given(more...), a.givenWorker())
}
