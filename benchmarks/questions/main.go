// Questions measures how often the reply to a question in plain words shows
// the line that decides it.
//
//	go run ./benchmarks/questions [-budget 8000] [-v] DIR QUESTIONS.json
//	go run ./benchmarks/questions -draw 30 [-since 500] [-seed 1] DIR >QUESTIONS.json
//
// The first form asks each question about DIR, or a scratch clone of it, at the
// question's commit: alone, and again with its keywords if it has any. Questions
// whose commit DIR lacks are left out, so one file can serve many repositories.
//
// The second draws questions from the repository's own bug fixes. A fix's subject
// is the question, and the lines that it changed are the answer.
package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"

	"github.com/needle/needle/internal/rank"
)

// A question is answered if a reply shows the line of any of its truths.
type question struct {
	Commit    string   `json:"commit"`
	Question  string   `json:"question"`
	Keywords  []string `json:"keywords,omitempty"`
	Truth     []truth  `json:"truth"`
	FixCommit string   `json:"fix_commit,omitempty"`
}

type truth struct {
	Path string `json:"path"`
	Line int    `json:"line"`
}

type settings struct {
	budget, draw, since int
	seed                uint64
	verbose             bool
}

func main() {
	var s settings
	flag.IntVar(&s.budget, "budget", rank.DefaultBudget, "the most bytes of leads in a reply")
	flag.BoolVar(&s.verbose, "v", false, "also print each question's outcome")
	flag.IntVar(&s.draw, "draw", 0, "print this many questions from the repository's bug fixes")
	flag.IntVar(&s.since, "since", 500, "draw from this many commits before HEAD, along first parents")
	flag.Uint64Var(&s.seed, "seed", 1, "the seed of the draw")
	flag.Parse()
	if err := run(context.Background(), os.Stdout, s, flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "questions:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, out io.Writer, s settings, args []string) error {
	switch {
	case s.draw > 0 && len(args) == 1:
		questions, err := draw(ctx, args[0], s)
		if err != nil {
			return err
		}
		encoder := json.NewEncoder(out)
		encoder.SetIndent("", " ")
		return encoder.Encode(questions)
	case s.draw == 0 && len(args) == 2:
		data, err := os.ReadFile(args[1])
		if err != nil {
			return err
		}
		var questions []question
		if err := json.Unmarshal(data, &questions); err != nil {
			return fmt.Errorf("%s: %w", args[1], err)
		}
		return measure(ctx, out, args[0], questions, s)
	default:
		return errors.New("name a git repository and a file of questions, or use -draw with only the repository")
	}
}

func git(ctx context.Context, dir string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "git", append([]string{"-C", dir, "-c", "core.quotePath=false"}, args...)...)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("git %s: %w: %s", args[0], err, bytes.TrimSpace(stderr.Bytes()))
	}
	return strings.TrimSuffix(string(out), "\n"), nil
}
