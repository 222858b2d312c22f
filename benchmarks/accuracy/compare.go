package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/needle/needle"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/certificate/checker"
	"github.com/needle/needle/internal/limits"
	"github.com/needle/needle/internal/snapshot"
	"github.com/needle/needle/resolver"
	"github.com/needle/needle/snapshot/outline"
	"github.com/needle/needle/snapshot/outline/treesitter/all"
)

// compare asks a Needle with an empty store, on a scratch checkout of the truth's
// commit. It prints the figures, and returns how many proved uses and settings are false.
func compare(ctx context.Context, out io.Writer, c clone, t truth, s sampling, verbose bool) (wrong int, err error) {
	scratch, err := os.MkdirTemp("", "needle-accuracy-")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(scratch)
	checkout := clone(filepath.Join(scratch, "checkout"))
	if _, err := c.git(ctx, "clone", "--quiet", "--shared", "--no-checkout", ".", string(checkout)); err != nil {
		return 0, err
	}
	if _, err := checkout.git(ctx, "checkout", "--quiet", "--detach", t.Commit); err != nil {
		return 0, err
	}
	n, err := needle.Open(ctx, string(checkout), &needle.Options{StateDir: filepath.Join(scratch, "state"), Languages: all.Languages()})
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, n.Close()) }()

	misses := io.Discard
	if verbose {
		misses = out
	}
	tree, err := snapshot.Open(ctx, string(checkout), nil)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, tree.Close()) }()
	j := newJudge(library{n, tree, checker.New(nil, "", all.Languages()...)}, checkout, s, misses)
	if t.Uses != nil {
		score, err := j.uses(ctx, t.Uses)
		if err != nil {
			return 0, err
		}
		score.print(out, t.Repo)
		wrong += score.total().falseProved
	}
	if t.Outline != nil {
		score := j.declarations(t.Outline)
		score.print(out, t.Repo)
		wrong += score.invented
	}
	if t.Coverage != nil {
		score, err := j.tests(ctx, t.Coverage)
		if err != nil {
			return 0, err
		}
		score.print(out, t.Repo)
	}
	if t.Settings != nil {
		scores, err := j.settings(ctx, t.Settings)
		if err != nil {
			return 0, err
		}
		for _, score := range scores {
			score.print(out, t.Repo)
			wrong += score.wrong
		}
	}
	return wrong, nil
}

// An answerer is the system under test: Needle, or in tests a deliberately wrong one.
type answerer interface {
	Resolve(ctx context.Context, need claim.Need) (*resolver.Result, error)
	// affected lists the tests that an edit to a file reaches.
	affected(ctx context.Context, path string, before []byte) ([]claim.Lead, error)
}

type library struct {
	*needle.Needle
	tree  *snapshot.Tree
	rules *checker.Checker
}

func (l library) affected(ctx context.Context, path string, before []byte) ([]claim.Lead, error) {
	snap, err := l.tree.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	world, err := claim.World{}.Normalize()
	if err != nil {
		return nil, err
	}
	affected, err := l.rules.Affected(ctx, snap, world, map[string][]byte{path: before})
	if err != nil {
		return nil, err
	}
	return affected.Tests, nil
}

// A judge asks questions about one checkout, and scores the answers.
type judge struct {
	needle   answerer
	checkout clone
	sampling sampling
	misses   io.Writer
	// rules only names subjects as Needle does. It does not affect what counts as true.
	rules   *checker.Checker
	sources map[string]*source
}

type source struct {
	lines []string
	decls []outline.Decl
}

func newJudge(n answerer, checkout clone, s sampling, misses io.Writer) *judge {
	return &judge{n, checkout, s, misses, checker.New(nil, "", all.Languages()...), map[string]*source{}}
}

// source returns a file of the checkout. One that cannot be read is empty, so all that is in it is missed.
func (j *judge) source(path string) *source {
	if j.sources[path] == nil {
		content, _ := os.ReadFile(j.checkout.path(path))
		j.sources[path] = &source{lines: strings.Split(string(content), "\n")}
		if file := j.rules.Index.Outline(path, content); file != nil {
			j.sources[path].decls = file.Decls
		}
	}
	return j.sources[path]
}

// subjects returns PATH:SYMBOL for each of Needle's declarations that has a name at one of some lines.
func (j *judge) subjects(path, name string, lines ...int) []string {
	var subjects []string
	for _, line := range lines {
		for _, d := range slices.Backward(j.source(path).decls) { // the innermost first
			if d.Covers(line) && strings.TrimPrefix(d.Name, "#") == strings.TrimPrefix(name, "#") {
				subjects = append(subjects, path+":"+d.Symbol())
				break
			}
		}
	}
	slices.Sort(subjects)
	return slices.Compact(subjects)
}

// ask resolves a need with room for every lead. A need that Needle rejects as malformed counts as a miss.
func (j *judge) ask(ctx context.Context, need claim.Need) (*resolver.Result, error) {
	need.Budget = limits.MaxBudget
	if _, malformed := need.Normalize(); malformed != nil {
		return &resolver.Result{Resolution: resolver.Miss, Reason: malformed.Error()}, nil //nolint:nilerr // it counts as a miss
	}
	result, err := j.needle.Resolve(ctx, need)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", need.Subject, err)
	}
	return result, nil
}

// miss prints one line, with tabs between its label, its subject, a place, the source there, and any remark.
func (j *judge) miss(label, subject string, at place, remark string) {
	text := ""
	if lines := j.source(at.path).lines; at.line >= 1 && at.line <= len(lines) {
		text = strings.Join(strings.Fields(lines[at.line-1]), " ")
	}
	line := fmt.Sprintf("%s\t%s\t%s\t%.160s\t%s", label, subject, at, text, remark)
	fmt.Fprintln(j.misses, strings.Map(func(r rune) rune {
		if r != '\t' && unicode.IsControl(r) {
			return ' '
		}
		return r
	}, strings.TrimRight(line, "\t")))
}

func outcome(result *resolver.Result) string {
	return strings.TrimSpace(fmt.Sprint(result.Resolution, " ", result.Reason))
}

// firstFew is how many of a list a reader is taken to look at.
const firstFew = 3

type sampling struct {
	// size is 0 for all.
	size int
	seed uint64
	only *regexp.Regexp
}

// draw returns a sample in the order of the whole. It depends on nothing that Needle says.
func draw[T any](s sampling, items []T, label func(T) string) []T {
	var chosen []int
	for _, i := range rand.New(rand.NewPCG(s.seed, 0)).Perm(len(items)) {
		if (s.size == 0 || len(chosen) < s.size) && (s.only == nil || s.only.MatchString(label(items[i]))) {
			chosen = append(chosen, i)
		}
	}
	slices.Sort(chosen)
	sample := make([]T, len(chosen))
	for i, index := range chosen {
		sample[i] = items[index]
	}
	return sample
}

func count[T any](items []T, counts func(T) bool) int {
	n := 0
	for _, each := range items {
		if counts(each) {
			n++
		}
	}
	return n
}

func share(part, whole int) string {
	if whole == 0 {
		return "0 of 0"
	}
	return fmt.Sprintf("%d of %d (%.1f%%)", part, whole, 100*float64(part)/float64(whole))
}
