// Accuracy judges Needle's answers by those of a compiler, by recorded coverage,
// and by a program's own help. docs/accuracy.md has the method.
//
// The first step writes what an oracle says of a clone to a file. The second
// asks Needle the same, and fails if anything that it proved is false.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
)

const usage = `usage:
  accuracy truth uses    [-C DIR] -o FILE LANGUAGE
  accuracy truth declarations [-C DIR] -o FILE LANGUAGE
  accuracy truth tests   [-C DIR] -o FILE LANGUAGE [ARGUMENT...]
  accuracy truth options [-C DIR] -o FILE [-definition REGEXP] [-in PATHSPEC]... COMMAND...
  accuracy compare       [-C DIR] [-n COUNT] [-seed N] [-only REGEXP] [-v] FILE [FILE...]`

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, os.Stdout, os.Args[1:])
	stop()
	if err != nil && !errors.Is(err, flag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "accuracy:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, out io.Writer, arguments []string) error {
	switch {
	case len(arguments) > 1 && arguments[0] == "truth":
		return truthCommand(ctx, out, arguments[1], arguments[2:])
	case len(arguments) > 0 && arguments[0] == "compare":
		return compareCommand(ctx, out, arguments[1:])
	}
	return errors.New(usage)
}

func truthCommand(ctx context.Context, out io.Writer, what string, arguments []string) error {
	flags := flag.NewFlagSet("truth", flag.ContinueOnError)
	dir := flags.String("C", ".", "the clone")
	file := flags.String("o", "", "the file to write")
	pattern := flags.String("definition", "", "for options: what a definition looks like, with NAME for the option less its dashes")
	var pathspecs []string
	flags.Func("in", "for options: a pathspec of the files that have the definitions", func(pathspec string) error {
		pathspecs = append(pathspecs, pathspec)
		return nil
	})
	if err := flags.Parse(arguments); err != nil {
		return err
	}
	if *file == "" || flags.NArg() == 0 {
		return errors.New(usage)
	}
	c, err := openClone(ctx, *dir)
	if err != nil {
		return err
	}
	t := truth{Repo: filepath.Base(string(c))}
	if t.Commit, err = c.git(ctx, "rev-parse", "HEAD"); err != nil {
		return err
	}
	if _, err := c.git(ctx, "diff", "--quiet", "HEAD"); err != nil {
		return fmt.Errorf("%s has uncommitted changes; commit them, since the ground truth is recorded for a commit", c)
	}
	switch {
	case what == "uses" && flags.NArg() == 1:
		t.Uses, err = findUses(ctx, c, flags.Arg(0))
	case what == "declarations" && flags.NArg() == 1:
		t.Outline, err = findDeclarations(ctx, c, flags.Arg(0))
	case what == "tests":
		t.Coverage, err = findCoverage(ctx, c, flags.Arg(0), flags.Args()[1:])
	case what == "options":
		t.Settings, err = findOptions(ctx, c, flags.Args(), *pattern, pathspecs)
	default:
		err = errors.New(usage)
	}
	if err != nil {
		return err
	}
	content, err := json.Marshal([]truth{t})
	if err != nil {
		return err
	}
	t.summarize(out)
	return os.WriteFile(*file, append(content, '\n'), 0o666)
}

func (t truth) summarize(out io.Writer) {
	if t.Uses != nil {
		uses, unresolved := 0, 0
		for _, d := range t.Uses.Declarations {
			uses += len(d.Uses)
		}
		for _, places := range t.Uses.Unresolved {
			unresolved += len(places)
		}
		fmt.Fprintf(out, "%s: %d files, %d declarations, %d uses, %d unresolved names\n", t.Repo, len(t.Uses.Files), len(t.Uses.Declarations), uses, unresolved)
	}
	if t.Outline != nil {
		fmt.Fprintf(out, "%s: %d files, %d functions and types\n", t.Repo, len(t.Outline.Files), len(t.Outline.Declarations))
	}
	if t.Coverage != nil {
		fmt.Fprintf(out, "%s: %d tests run %d of %d functions\n", t.Repo, len(t.Coverage.Tests), count(t.Coverage.Functions, function.covered), len(t.Coverage.Functions))
	}
	if t.Settings != nil {
		fmt.Fprintf(out, "%s: %d options, %d with a definition\n", t.Repo, len(t.Settings), count(t.Settings, setting.defined))
	}
}

func compareCommand(ctx context.Context, out io.Writer, arguments []string) error {
	flags := flag.NewFlagSet("compare", flag.ContinueOnError)
	dir := flags.String("C", ".", "the clone")
	var s sampling
	flags.IntVar(&s.size, "n", 200, "how many subjects to draw; 0 takes them all")
	flags.Uint64Var(&s.seed, "seed", 1, "the seed of the draw")
	flags.Func("only", "draw only from subjects whose PATH:NAME matches this", func(pattern string) (err error) {
		s.only, err = regexp.Compile(pattern)
		return err
	})
	verbose := flags.Bool("v", false, "also print each miss, with its source line")
	if err := flags.Parse(arguments); err != nil {
		return err
	}
	if flags.NArg() == 0 || s.size < 0 {
		return errors.New(usage)
	}
	c, err := openClone(ctx, *dir)
	if err != nil {
		return err
	}
	wrong := 0
	for _, file := range flags.Args() {
		t, err := truthOf(ctx, c, file)
		if err != nil {
			return err
		}
		n, err := compare(ctx, out, c, t, s, *verbose)
		if err != nil {
			return err
		}
		wrong += n
	}
	if wrong > 0 {
		return fmt.Errorf("%d proved uses, declarations or settings are false", wrong)
	}
	return nil
}

// truthOf returns the first truth in a file whose commit the clone has.
func truthOf(ctx context.Context, c clone, file string) (truth, error) {
	var truths []truth
	if err := readJSON(file, &truths); err != nil {
		return truth{}, err
	}
	for _, t := range truths {
		if commit, err := c.git(ctx, "rev-parse", "--quiet", "--verify", "--end-of-options", t.Commit+"^{commit}"); err == nil {
			t.Commit = commit
			return t, nil
		}
	}
	return truth{}, fmt.Errorf("%s was recorded for a commit that %s does not have", file, c)
}
