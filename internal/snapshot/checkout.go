package snapshot

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
)

// Checkout is a disposable copy of a snapshot: its files, in a private git
// repository that has none of the user's settings, remotes, branches or hooks.
type Checkout struct {
	// RunDir is the real path of a folder that only the user can enter. It is
	// the place for caches, temporary files and output.
	RunDir string
	// Dir is RunDir/tree, which holds the files.
	Dir string
	// Borrowed lists the folders outside Dir that git reads objects from. A
	// sandbox must show them at the same paths, read-only. They are private too.
	Borrowed []string

	origin   *Snapshot
	snapshot *Snapshot
	close    func() error

	committing sync.Mutex
	committed  bool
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
	if err = c.initRepository(); err == nil {
		err = c.fill(ctx)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("check out %s: %w", s.tree.root, err), c.Close())
	}
	return c, nil
}

func (c *Checkout) fill(ctx context.Context) error {
	if err := c.origin.copyTo(ctx, c.Dir); err != nil {
		return err
	}
	root, err := os.OpenRoot(c.Dir)
	if err != nil {
		return err
	}
	c.origin.tree.repositories().each(func(r *repository) {
		_ = root.MkdirAll("./"+r.prefix, 0o755) // as git leaves a submodule that is not cloned, unless a file has taken its place
	})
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
