package patchset

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/needle/needle/internal/digest"
	"github.com/needle/needle/internal/lockfile"
	"github.com/needle/needle/internal/snapshot"
	"github.com/needle/needle/snapshot/patch"
)

// Ledger is the caller's durable record of what has been applied. It alone
// decides how an apply ends: one that it has marked stays, and any other is
// rolled back. Its methods are called under the worktree's lock.
type Ledger interface {
	// Applied reports whether key has been marked.
	Applied(ctx context.Context, key string) (bool, error)
	// MarkApplied is called once every file is on disk, and must not return
	// before the mark is. An error, such as for a verification that has gone
	// stale meanwhile, has the files rolled back.
	MarkApplied(ctx context.Context, key string) error
}

// Worktree applies patches to the user's files, one at a time across all the
// processes that share its journal folder. It never writes to .git.
type Worktree struct {
	tree    *snapshot.Tree
	ledger  Ledger
	journal string
	// step is called at each point where a crash matters. Only tests set it.
	step func(name string)
}

// NewWorktree does no I/O. The journal and the lock are kept in journalDir,
// which belongs in the state folder, and must not be cleaned like a cache.
func NewWorktree(tree *snapshot.Tree, journalDir string, ledger Ledger) *Worktree {
	name := digest.New("needle/journal/1").Text(tree.Root()).Sum()
	journal := filepath.Join(journalDir, fmt.Sprintf("%s%x", journalPrefix, name[:16]))
	return &Worktree{tree: tree, ledger: ledger, journal: journal, step: func(string) {}}
}

// Apply writes p, and marks key in the ledger: both, or neither. The key names
// what is applied, such as one revision of a change.
//
// It refuses with [patch.Replay] if key is marked, [patch.Drift] if the source is not
// identical to the base, [patch.PathConflict] if something is in the way of a file,
// and [patch.Ambiguous] if an earlier apply cannot be recovered. Paths are judged
// again, as the ignore rules may have changed.
func (w *Worktree) Apply(ctx context.Context, key string, p *Patch) error {
	if err := p.checkIntegrity(); err != nil {
		return err
	}
	return w.locked(ctx, func() error {
		if err := w.recover(ctx); err != nil {
			return err
		}
		j, err := w.plan(ctx, key, p)
		if err != nil {
			return err
		}
		w.step("checked")
		if err := w.write(j); err != nil {
			return err
		}
		return w.mark(ctx, j)
	})
}

// write puts the journal on disk, and then every file or none.
func (w *Worktree) write(j *journal) error {
	if err := w.saveJournal(j); err != nil {
		return fmt.Errorf("write the journal: %w", err)
	}
	w.step("journaled")
	for i, f := range j.Patch.Files {
		if err := w.place(j, i).swap(f.before(), f.after(), f.Executable); patch.ReasonOf(err) != "" {
			return errors.Join(w.rollBack(j, i), err) // this file is the user's, and was not written
		} else if err != nil {
			return errors.Join(w.rollBack(j, i+1), fmt.Errorf("write %q: %w", f.Path, err))
		}
		w.step("wrote " + f.Path)
	}
	return nil
}

// mark has the ledger make an apply final, or else rolls it back.
func (w *Worktree) mark(ctx context.Context, j *journal) error {
	if err := w.ledger.MarkApplied(ctx, j.Key); err != nil {
		// The mark may have been made for all that.
		if applied, resolveErr := w.resolve(context.WithoutCancel(ctx), j); !applied {
			return errors.Join(resolveErr, err)
		}
		return nil
	}
	w.step("marked")
	_ = w.closeJournal() // the patch is applied; a journal that stays is closed by the next recovery
	return nil
}

// plan returns the journal for a patch, if it can be applied.
func (w *Worktree) plan(ctx context.Context, key string, p *Patch) (*journal, error) {
	if applied, err := w.ledger.Applied(ctx, key); err != nil {
		return nil, err
	} else if applied {
		return nil, refuse(patch.Replay, "", "the patch has already been applied")
	}
	j := &journal{Key: key, Patch: *p, Perms: make([]fs.FileMode, len(p.Files)), Temporary: temporaryName()}
	for i, f := range p.Files {
		at := w.place(j, i)
		perm, err := at.expect(f.before())
		if err != nil {
			return nil, err
		}
		j.Perms[i], j.Folders = perm, append(j.Folders, at.missingFolders()...)
	}
	now, err := w.tree.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	if now.ID() != p.Base {
		return nil, refuse(patch.Drift, "", "the source has changed since the patch was made")
	}
	return j, checkPaths(ctx, now, p.Paths())
}

func (w *Worktree) locked(ctx context.Context, do func() error) error {
	lock, err := lockfile.Wait(ctx, w.journal+".lock")
	if err != nil {
		return fmt.Errorf("lock %s: %w", w.tree.Root(), err)
	}
	defer func() { _ = lock.Unlock() }()
	return do()
}
