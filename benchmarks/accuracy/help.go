package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"

	"github.com/needle/needle/claim"
)

// findOptions lists the long options in a command's help. Their definitions are the
// lines of some files that match a pattern, with an option's name in place of NAME.
func findOptions(ctx context.Context, c clone, argv []string, pattern string, pathspecs []string) ([]setting, error) {
	if len(argv) == 0 {
		return nil, errors.New("give the command that prints the program's help")
	}
	if pattern != "" && !strings.Contains(pattern, "NAME") {
		return nil, errors.New("the pattern of a definition must contain NAME")
	}
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir = string(c)
	help, err := cmd.CombinedOutput() // many programs print their help as an error
	names := optionNames(string(help))
	if len(names) == 0 {
		return nil, errors.Join(fmt.Errorf("%s printed no long options", argv[0]), err)
	}
	var settings []setting
	for _, name := range names {
		settings = append(settings, setting{claim.CLIOption, "--" + name, []place{}})
	}
	if pattern == "" {
		return settings, nil
	}
	files, err := c.files(ctx, pathspecs...)
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		source, err := os.ReadFile(c.path(file))
		if err != nil {
			return nil, err
		}
		for i, name := range names {
			definition, err := regexp.Compile("(?m)" + strings.ReplaceAll(pattern, "NAME", regexp.QuoteMeta(name)))
			if err != nil {
				return nil, err
			}
			for _, match := range definition.FindAllIndex(source, -1) {
				settings[i].Definitions = append(settings[i].Definitions, place{file, 1 + strings.Count(string(source[:match[1]-1]), "\n")})
			}
		}
	}
	return settings, nil
}

// optionNames returns, without their dashes, the long options that head the entries of a help text.
// A line of description that happens to begin with an option is indented further than the entries around it.
func optionNames(help string) []string {
	const deepest = 8
	// A heading is options and their values, and ends where the description begins.
	heading := regexp.MustCompile(fmt.Sprintf(`(?m)^[ \t]{0,%d}(-\w +)?-\S+( (\||-\S+|[<\[{]\S*|[A-Z_]+\b,?))*`, deepest))
	long := regexp.MustCompile(`--(?:\[no-\])?(\w[\w.-]*\w|\w)`)
	var names []string
	for _, entry := range heading.FindAllString(help, -1) {
		for _, match := range long.FindAllStringSubmatch(entry, -1) {
			names = append(names, match[1])
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
