package patch

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/needle/needle/internal/digest"
	"github.com/needle/needle/snapshot"
)

const lockPoll = 10 * time.Millisecond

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
	// step is told of each point that a crash can fall after. Only tests listen.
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
// It refuses with [Replay] if key is marked, [Drift] if the source is not
// identical to the base, [PathConflict] if something is in the way of a file,
// and [Ambiguous] if an earlier apply cannot be recovered. Paths are judged
// again, as the ignore rules may have changed.
func (w *Worktree) Apply(ctx context.Context, key string, p *Patch) error {
	if err := p.intact(); err != nil {
		return err
	}
	unlock, err := w.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	if _, err := w.recover(ctx); err != nil {
		return err
	}
	j, err := w.plan(ctx, key, p)
	if err != nil {
		return err
	}
	w.step("checked")
	if err := w.saveJournal(j); err != nil {
		return fmt.Errorf("write the journal: %w", err)
	}
	w.step("journaled")
	for i, f := range p.Files {
		if err := w.place(j, i).swap(f.before(), f.after(), f.Executable); ReasonOf(err) != "" {
			return errors.Join(w.rollBack(j, i), err) // this file is the user's, and was not written
		} else if err != nil {
			return errors.Join(w.rollBack(j, i+1), fmt.Errorf("write %q: %w", f.Path, err))
		}
		w.step("wrote " + f.Path)
	}
	if err := w.ledger.MarkApplied(ctx, key); err != nil {
		// The mark may have been made for all that.
		if outcome, settleErr := w.settle(context.WithoutCancel(ctx), j); outcome == nil || !outcome.Applied {
			return errors.Join(settleErr, err)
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
		return nil, refuse(Replay, "", "the patch has already been applied")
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
		return nil, refuse(Drift, "", "the source has changed since the patch was made")
	}
	return j, checkPaths(ctx, now, p.Paths())
}

// Outcome is how an interrupted apply ended.
type Outcome struct {
	Key   string
	Patch ID
	// Applied is whether all of the patch stays. Otherwise none of it does.
	Applied bool
}

// Recover settles an apply that was interrupted, and may itself be interrupted.
// If there is none it returns nil, at the cost of one stat.
//
// If a file that must be rolled back has been edited since, it changes nothing
// and refuses with [Ambiguous], naming the file. So will every later Recover
// and Apply, until the edit is undone or [Worktree.Dismiss] is called.
func (w *Worktree) Recover(ctx context.Context) (*Outcome, error) {
	if _, err := os.Lstat(w.journal); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	unlock, err := w.lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	return w.recover(ctx)
}

func (w *Worktree) recover(ctx context.Context) (*Outcome, error) {
	j, err := w.loadJournal()
	if j == nil {
		return nil, err
	}
	return w.settle(ctx, j)
}

func (w *Worktree) settle(ctx context.Context, j *journal) (*Outcome, error) {
	applied, err := w.ledger.Applied(ctx, j.Key)
	if err != nil {
		return nil, fmt.Errorf("find how an apply ended: %w", err)
	}
	w.step("decided")
	if applied {
		_ = w.closeJournal() // as after any apply
	} else if err := w.rollBack(j, len(j.Patch.Files)); err != nil {
		return nil, err
	}
	return &Outcome{Key: j.Key, Patch: j.Patch.ID, Applied: applied}, nil
}

// Dismiss gives up an interrupted apply, on a person's word. The files stay as
// they are, the ledger is not marked, and the journal's copies are lost.
func (w *Worktree) Dismiss(ctx context.Context) error {
	unlock, err := w.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	j, err := w.loadJournal()
	if j != nil {
		err = w.removeTemporaries(j)
		w.removeFolders(j)
	}
	if err != nil && ReasonOf(err) == "" {
		return err
	}
	return w.closeJournal()
}

// lock waits for the worktree's lock, which dies with its process. The file is
// never removed, so all who lock it lock the same one.
func (w *Worktree) lock(ctx context.Context) (unlock func(), err error) {
	lock := flock.New(w.journal + ".lock")
	if err = os.MkdirAll(filepath.Dir(w.journal), 0o700); err == nil {
		_, err = lock.TryLockContext(ctx, lockPoll)
	}
	if err != nil {
		return nil, fmt.Errorf("lock %s: %w", w.tree.Root(), err)
	}
	return func() { _ = lock.Unlock() }, nil
}
