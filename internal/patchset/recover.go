package patchset

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"

	"github.com/needle/needle/snapshot/patch"
)

// Recover settles an apply that was interrupted, and may itself be interrupted.
// If there is none, it costs one stat.
//
// If a file that must be rolled back has been edited since, it changes nothing
// and refuses with [patch.Ambiguous], naming the file. So will every later Recover
// and Apply, until the edit is undone or [Worktree.Dismiss] is called.
func (w *Worktree) Recover(ctx context.Context) error {
	if _, err := os.Lstat(w.journal); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return w.locked(ctx, func() error { return w.recover(ctx) })
}

func (w *Worktree) recover(ctx context.Context) error {
	j, err := w.loadJournal()
	if j != nil {
		_, err = w.settle(ctx, j)
	}
	return err
}

// settle keeps all of a journal's patch if the ledger has it marked, and else none.
func (w *Worktree) settle(ctx context.Context, j *journal) (applied bool, err error) {
	if applied, err = w.ledger.Applied(ctx, j.Key); err != nil {
		return false, fmt.Errorf("find how an apply ended: %w", err)
	}
	w.step("decided")
	if !applied {
		return false, w.rollBack(j, len(j.Patch.Files))
	}
	_ = w.closeJournal() // as after any apply
	return true, nil
}

// Dismiss gives up an interrupted apply, on a person's word. The files stay as
// they are, the ledger is not marked, and the journal's copies are lost.
func (w *Worktree) Dismiss(ctx context.Context) error {
	return w.locked(ctx, func() error {
		j, err := w.loadJournal()
		if j != nil {
			err = w.removeTemporaries(j)
			w.removeFolders(j)
		}
		if err != nil && patch.ReasonOf(err) == "" {
			return err
		}
		return w.closeJournal()
	})
}

// rollBack undoes the first n files of a journal, and closes it. It looks at
// all of them first, and touches none if one is neither as before nor as after.
func (w *Worktree) rollBack(j *journal, n int) error {
	var written []int
	for i, f := range j.Patch.Files[:n] {
		switch found, _, err := w.place(j, i).read(); {
		case err != nil && patch.ReasonOf(err) == "":
			return err
		case err == nil && found == f.after():
			written = append(written, i)
		case err != nil || found != f.before():
			return edited(f.Path)
		}
	}
	if err := w.removeTemporaries(j); err != nil {
		return err
	}
	for _, i := range slices.Backward(written) {
		f := j.Patch.Files[i]
		if err := w.place(j, i).swap(f.after(), f.before(), f.Executable); patch.ReasonOf(err) != "" {
			return edited(f.Path)
		} else if err != nil {
			return err
		}
		w.step("restored " + f.Path)
	}
	w.removeFolders(j)
	w.step("rolled back")
	return w.closeJournal()
}

func edited(path string) error {
	return refuse(patch.Ambiguous, path, "was edited after an apply was interrupted. The edit is kept, and the patch may be partly applied: "+
		"undo the edit to have the patch rolled back, or dismiss the apply to keep the files as they are")
}

func (w *Worktree) removeTemporaries(j *journal) error {
	for i, f := range j.Patch.Files {
		// A refusal means that the folder is no longer one, so nothing is in it.
		if err := w.place(j, i).remove(path.Join(path.Dir(f.Path), j.Temporary)); err != nil && patch.ReasonOf(err) == "" {
			return err
		}
	}
	return nil
}

func (w *Worktree) removeFolders(j *journal) {
	for _, folder := range slices.Backward(j.Folders) {
		w.place(j, 0).removeIfEmpty(folder)
		w.step("removed " + folder)
	}
}
