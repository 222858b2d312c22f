package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/needle/needle"
	"github.com/needle/needle/claim"
)

type testsScore struct {
	// Of the covered functions, found have a true test among the first few.
	covered, found int
	// Of the proved tests that were recorded, some run the function. The unconfirmed were not recorded.
	proved, running, unconfirmed int
	// Summed over an edit to each covered function: the tests that run it, those of them that are
	// picked, all that are picked, and the whole suite.
	needed, caught, picked, suite int
}

func (s testsScore) print(out io.Writer, repo string) {
	fmt.Fprintf(out, "%s: tests\n", repo)
	fmt.Fprintf(out, "  proved tests that run the function       %s, and %d unconfirmed\n", share(s.running, s.proved), s.unconfirmed)
	fmt.Fprintf(out, "  a true test among the first three        %s\n", share(s.found, s.covered))
	fmt.Fprintf(out, "  affected: tests that run the edit        %s\n", share(s.caught, s.needed))
	fmt.Fprintf(out, "  affected: share of the suite             %s; the least possible is %s\n", share(s.picked, s.suite), share(s.needed, s.suite))
}

func (f function) label() string { return f.Path + ":" + f.Name }

// named returns the recorded tests that a symbol stands for: one test, the test
// that a subtest is in, or all those of a class or, with no symbol, of a file.
func (c *coverage) named(path, symbol string) []int {
	symbol = strings.ReplaceAll(symbol, "::", ".")
	if end := strings.IndexAny(symbol, "/#[ "); end >= 0 {
		symbol = symbol[:end]
	}
	var indexes []int
	for i, t := range c.Tests {
		if t.Path == path && (symbol == "" || strings.HasPrefix(t.Name+".", symbol+".") || strings.HasPrefix(symbol, t.Name+".")) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

func (f function) runBy(test int) bool { return slices.Contains(f.Tests, test) }

func (j *judge) tests(ctx context.Context, c *coverage) (testsScore, error) {
	var score testsScore
	for _, f := range draw(j.sampling, c.Functions, function.label) {
		if err := j.testsOf(ctx, c, f, &score); err != nil {
			return score, err
		}
		if f.covered() {
			if err := j.affectedBy(ctx, c, f, &score); err != nil {
				return score, fmt.Errorf("affected, after an edit to %s: %w", f.label(), err)
			}
		}
	}
	return score, nil
}

func (j *judge) testsOf(ctx context.Context, c *coverage, f function, score *testsScore) error {
	subject, offered := f.label(), []claim.Lead{}
	for _, subject = range j.subjects(f.Path, f.Name, f.Line) {
		need := needle.Tests(subject)
		need.All = true
		result, err := j.ask(ctx, need)
		if err != nil {
			return err
		}
		for _, e := range result.Evidence {
			if e.Type != claim.FocusedTests {
				continue
			}
			offered = append(offered, claim.Lead{Path: e.Path, Symbol: e.Symbol})
			switch tests := c.named(e.Path, e.Symbol); {
			case len(tests) == 0:
				score.unconfirmed++
			case slices.ContainsFunc(tests, f.runBy):
				score.proved++
				score.running++
			default:
				score.proved++
				j.miss("not-run", subject, place{e.Path, e.Line}, e.Symbol)
			}
		}
		offered = append(offered, result.Leads...)
	}
	if !f.covered() {
		return nil
	}
	score.covered++
	var names []string
	for _, lead := range offered[:min(firstFew, len(offered))] {
		if lead.Symbol != "" && slices.ContainsFunc(c.named(lead.Path, lead.Symbol), f.runBy) {
			score.found++
			return nil
		}
		names = append(names, lead.Symbol)
	}
	j.miss("no-test", subject, place{f.Path, f.Line}, fmt.Sprintf("offered %v; run by %s", names, c.describe(f.Tests)))
	return nil
}

func (c *coverage) describe(tests []int) string {
	first := c.Tests[tests[0]]
	return fmt.Sprintf("%d, such as %s:%s", len(tests), first.Path, first.Name)
}

// affectedBy edits a function, asks which tests that affects, and undoes the edit.
func (j *judge) affectedBy(ctx context.Context, c *coverage, f function, score *testsScore) error {
	file := j.checkout.path(f.Path)
	before, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	if _, inside := j.checkout.relative(file); !inside || f.Edit.Offset < 0 || f.Edit.Offset > len(before) {
		return errors.New("the edit is outside the checkout's files")
	}
	if err := os.WriteFile(file, slices.Concat(before[:f.Edit.Offset], []byte(f.Edit.Text), before[f.Edit.Offset:]), 0o666); err != nil {
		return err
	}
	affected, err := j.needle.affected(ctx, f.Path, before)
	if err = errors.Join(err, os.WriteFile(file, before, 0o666)); err != nil {
		return err
	}
	picked := map[int]bool{}
	for _, t := range affected {
		for _, i := range c.named(t.Path, t.Symbol) {
			picked[i] = true
		}
	}
	left := slices.DeleteFunc(slices.Clone(f.Tests), func(i int) bool { return picked[i] })
	score.needed += len(f.Tests)
	score.caught += len(f.Tests) - len(left)
	score.picked += len(picked)
	score.suite += len(c.Tests)
	if len(left) > 0 {
		j.miss("not-affected", f.label(), place{f.Path, f.Line}, "left out "+c.describe(left))
	}
	return nil
}
