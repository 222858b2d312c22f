package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/rank"
	"github.com/needle/needle/internal/snapshot"
	"github.com/needle/needle/internal/snapshot/facts"
	"github.com/needle/needle/snapshot/outline/treesitter"
)

// A tally counts the replies that show the line, that have a lead in its declaration, and that have one in its file.
type tally struct{ asked, line, declaration, file, bytes int }

// add returns the place of the first lead that shows a deciding line, from 1, or 0.
func (t *tally) add(q question, leads []claim.Lead) (place int) {
	first := func(test func(lead claim.Lead, line int) bool) int {
		return 1 + slices.IndexFunc(leads, func(lead claim.Lead) bool {
			return slices.ContainsFunc(q.Truth, func(at truth) bool { return at.Path == lead.Path && test(lead, at.Line) })
		})
	}
	place = first(func(lead claim.Lead, line int) bool {
		start := cmp.Or(lead.ExcerptLine, lead.Line)
		return start <= line && line < start+len(lead.Excerpt)
	})
	t.asked++
	t.line += min(place, 1)
	t.declaration += min(place+first(func(lead claim.Lead, line int) bool { return lead.StartLine <= line && line <= lead.EndLine }), 1)
	t.file += min(first(func(claim.Lead, int) bool { return true }), 1)
	for _, lead := range leads {
		t.bytes += rank.Size(lead)
	}
	return place
}

func (t *tally) print(out io.Writer, title string) {
	if t.asked > 0 {
		_, _ = fmt.Fprintf(out, "%-10s line %d of %d (%.0f%%), declaration %d, file %d, %d bytes on average\n",
			title, t.line, t.asked, 100*float64(t.line)/float64(t.asked), t.declaration, t.file, t.bytes/t.asked)
	}
}

func measure(ctx context.Context, out io.Writer, dir string, questions []question, s settings) (err error) {
	scratch, err := os.MkdirTemp("", "needle-questions-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()
	library := facts.NewLibrary(treesitter.All()...)

	var alone, helped tally
	var snap *snapshot.Snapshot
	var current string
	for _, q := range questions {
		if snap == nil || q.Commit != current {
			commit, err := git(ctx, dir, "rev-parse", "--verify", "--end-of-options", q.Commit+"^{commit}")
			if err != nil {
				continue
			}
			if snap, err = snapshotAt(ctx, dir, commit, scratch); err != nil {
				return err
			}
			current = q.Commit
		}
		ask := func(t *tally, words []string) error {
			leads, err := rank.Ask(ctx, library.Source(ctx, snap, claim.World{}), rank.Question{Text: q.Question, Words: words, Budget: s.budget})
			if err != nil && !errors.Is(err, rank.ErrNoWords) {
				return err
			}
			if place := t.add(q, leads); s.verbose {
				_, _ = fmt.Fprintf(out, "lead %2d of %2d  %q %q %v\n", place, len(leads), q.Question, words, q.Truth)
			}
			return nil
		}
		if err := ask(&alone, nil); err != nil {
			return err
		}
		if len(q.Keywords) > 0 {
			if err := ask(&helped, q.Keywords); err != nil {
				return err
			}
		}
	}
	if alone.asked == 0 {
		return fmt.Errorf("%s has none of the commits that the %d questions are about", dir, len(questions))
	}
	alone.print(out, "alone")
	helped.print(out, "with words")
	return nil
}

// snapshotAt returns dir itself if it is at a commit and unchanged, and otherwise a scratch clone at that commit.
func snapshotAt(ctx context.Context, dir, commit, scratch string) (*snapshot.Snapshot, error) {
	head, err := git(ctx, dir, "rev-parse", "HEAD")
	edits, bare := git(ctx, dir, "--no-optional-locks", "diff", "--name-only", "--diff-filter=d", "HEAD")
	if err != nil || bare != nil || head != commit || edits != "" {
		clone := filepath.Join(scratch, "clone")
		if err := os.RemoveAll(clone); err != nil {
			return nil, err
		}
		if _, err := git(ctx, dir, "clone", "--quiet", "--shared", "--no-checkout", ".", clone); err != nil {
			return nil, err
		}
		if _, err := git(ctx, clone, "checkout", "--quiet", "--detach", commit); err != nil {
			return nil, err
		}
		dir = clone
	}
	tree, err := snapshot.Open(ctx, dir, &snapshot.Options{CacheDir: filepath.Join(scratch, "cache"), Sweep: true})
	if err != nil {
		return nil, err
	}
	snap, err := tree.Snapshot(ctx)
	return snap, errors.Join(err, tree.Close())
}
