package snapshot

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"golang.org/x/sync/errgroup"
)

// Checkout is a disposable copy of a snapshot: a private git repository,
// detached at the user's HEAD, whose files are the snapshot's bytes. It holds
// none of the user's settings, remotes, branches or hooks.
type Checkout struct {
	// RunDir is the real path of a folder that only the user can enter. It is
	// the place for caches, temporary files and output.
	RunDir string
	// Dir is RunDir/tree, which holds the files.
	Dir string
	// Borrowed lists the user's object folders, which git reads history from.
	// A sandbox must show them at the same paths, read-only.
	Borrowed []string

	origin   *Snapshot
	snapshot *Snapshot
	close    func() error
}

// Checkout copies s into a new run folder under runsDir, and checks each file
// against its digest on the way. The error is [ErrChanged] if s cannot be
// reproduced exactly. It also removes the run folders that were abandoned.
func (s *Snapshot) Checkout(ctx context.Context, runsDir string) (*Checkout, error) {
	_, _ = RemoveAbandoned(runsDir) // one that resists must not stop all later work
	run, err := newRunFolder(runsDir)
	if err != nil {
		return nil, fmt.Errorf("make a run folder: %w", err)
	}
	s.recorder.note(question{Kind: askID})
	c := &Checkout{RunDir: run.dir, Dir: filepath.Join(run.dir, "tree"), origin: s, close: sync.OnceValue(run.remove)}
	c.snapshot = &Snapshot{version: s.version, copied: c.Dir}
	if err = os.MkdirAll(filepath.Join(c.Dir, ".git"), 0o755); err == nil {
		err = c.fill(ctx)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("check out %s: %w", s.tree.root, err), c.Close())
	}
	return c, nil
}

func (c *Checkout) fill(ctx context.Context) error {
	var submodules []string
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return c.origin.copyTo(ctx, c.Dir) })
	group.Go(func() (err error) {
		submodules, err = c.makeRepository(ctx, gitAt(c.origin.tree.root))
		return err
	})
	if err := group.Wait(); err != nil || len(submodules) == 0 {
		return err
	}
	root, err := os.OpenRoot(c.Dir)
	if err != nil {
		return err
	}
	for _, path := range submodules {
		_ = root.MkdirAll(path, 0o755) // as git leaves one that is not cloned, unless a file has taken its place
	}
	return root.Close()
}

// Snapshot returns the snapshot that was checked out, reading from the
// checkout. Edits to the worktree do not affect it. A file that has been
// edited in the checkout, or any after Close, reads as [ErrChanged].
func (c *Checkout) Snapshot() *Snapshot { return c.snapshot }

// Origin returns the snapshot as it was given, which reads from where the
// checkout was copied. It may still have a file that the checkout has lost.
func (c *Checkout) Origin() *Snapshot { return c.origin }

// Verify reads every file, and returns [ErrChanged] if one was edited, removed
// or added. New files that the user's repository ignores do not count.
func (c *Checkout) Verify(ctx context.Context) error {
	changes, err := c.Changes(ctx)
	if err == nil && len(changes) > 0 {
		err = fmt.Errorf("%q in the checkout has %w", changes[0].Path, ErrChanged)
	}
	return err
}

// Close removes the run folder, and fails unless it is gone. Later calls
// return the same result.
func (c *Checkout) Close() error { return c.close() }
