// History replays a repository's commits against Needle, and counts how often
// evidence has to be found again.
//
// It gathers evidence at an old commit of a scratch clone, then checks out each
// later commit and asks again. Every hit is judged by a validator that has no
// cache. The reruns are counted beside those of two simpler caches: one that is
// emptied by every commit, and one that drops evidence when a file that it cites
// changes. A third count is the floor: the reruns that follow an edit to a cited
// declaration or to the subject's own, which Needle must never serve past.
//
//	go run ./benchmarks/history [-commits 50] [-subjects 150] DIR...
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

type settings struct {
	commits, subjects int
	reasons           bool
}

func main() {
	var s settings
	flag.IntVar(&s.commits, "commits", 50, "how many commits to replay, along first parents and up to HEAD")
	flag.IntVar(&s.subjects, "subjects", 150, "how many needs of each type to follow, at most")
	flag.BoolVar(&s.reasons, "reasons", false, "also print why each rerun was needed")
	flag.Parse()
	if err := run(context.Background(), os.Stdout, s, flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "history:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, out io.Writer, s settings, repositories []string) error {
	if len(repositories) == 0 {
		return errors.New("name at least one git repository")
	}
	printHeader(out)
	wrong := 0
	for _, dir := range repositories {
		tallies, err := replay(ctx, dir, s)
		if err != nil {
			return fmt.Errorf("%s: %w", dir, err)
		}
		for _, t := range tallies {
			t.print(out, filepath.Base(dir), s.reasons)
			wrong += t.wrong
		}
	}
	if wrong > 0 {
		return fmt.Errorf("%d hits were wrong", wrong)
	}
	return nil
}
