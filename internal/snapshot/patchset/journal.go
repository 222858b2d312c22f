package patchset

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/needle/needle/internal/codec"
	"github.com/needle/needle/snapshot/patch"
)

const journalPrefix = "apply-"

// journal is all that it takes to undo an apply. Its file is whole and on disk
// before the worktree is touched, and is never rewritten.
type journal struct {
	Key   string
	Patch Patch
	// Perms has the permissions that each file had before.
	Perms []fs.FileMode
	// Folders lists those that the apply makes, each after its parent.
	Folders []string
	// Temporary is the name of any file that a write may have left half done.
	Temporary string
}

func (w *Worktree) saveJournal(j *journal) error {
	data, err := codec.Marshal(j)
	if err != nil {
		return err
	}
	at := w.journalPlace()
	if err := at.remove(at.temporary); err != nil {
		return err
	}
	// The journal's folder may be new as well.
	parent := place{root: filepath.Dir(filepath.Dir(w.journal)), durable: true}
	if err := parent.inFolder("", func(dir *os.Root, _ string) error { return parent.syncFolder(dir) }); err != nil {
		return err
	}
	return at.swap(content{}, content{exists: true, text: string(data)}, false)
}

// loadJournal returns nil if no apply is open.
func (w *Worktree) loadJournal() (*journal, error) {
	data, err := os.ReadFile(w.journal)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var j journal
	if codec.Unmarshal(data, &j) != nil || j.Patch.checkIntegrity() != nil || len(j.Perms) != len(j.Patch.Files) {
		return nil, refuse(patch.Ambiguous, "", "an apply was interrupted, and its journal %s is damaged: check the worktree, then dismiss the apply", w.journal)
	}
	return &j, nil
}

// OpenKeys returns the key of each apply that has an open journal in a folder,
// in any worktree. Their recovery will ask the ledger about them.
func OpenKeys(journalDir string) (keys []string, err error) {
	files, err := os.ReadDir(journalDir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, file := range files {
		if !strings.HasPrefix(file.Name(), journalPrefix) || filepath.Ext(file.Name()) != "" {
			continue
		}
		w := Worktree{journal: filepath.Join(journalDir, file.Name())}
		if j, err := w.loadJournal(); j != nil {
			keys = append(keys, j.Key)
		} else if err != nil && patch.ReasonOf(err) == "" { // a damaged one can only be dismissed
			return nil, err
		}
	}
	return keys, err
}

func (w *Worktree) closeJournal() error {
	at := w.journalPlace()
	return at.remove(at.path)
}

func (w *Worktree) journalPlace() place {
	dir, name := filepath.Split(w.journal)
	private := fs.FileMode(0o600)
	return place{root: dir, path: name, temporary: name + ".new", perm: &private, durable: true, step: w.step}
}

// place returns where a file of a journal is in the worktree.
func (w *Worktree) place(j *journal, i int) place {
	f := j.Patch.Files[i]
	at := place{root: w.tree.Root(), path: f.Path, temporary: j.Temporary, durable: true, step: w.step}
	if f.Operation == Delete {
		at.perm = &j.Perms[i]
	}
	return at
}

// Recover completes or rolls back an apply that was interrupted, and may itself be interrupted.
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
		_, err = w.resolve(ctx, j)
	}
	return err
}

// resolve keeps all of a journal's patch if the ledger has it marked, and else none.
func (w *Worktree) resolve(ctx context.Context, j *journal) (applied bool, err error) {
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

// Dismiss abandons an interrupted apply, at the user's request. The files stay as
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
			return editedDuringRecovery(f.Path)
		}
	}
	if err := w.removeTemporaries(j); err != nil {
		return err
	}
	for _, i := range slices.Backward(written) {
		f := j.Patch.Files[i]
		if err := w.place(j, i).swap(f.after(), f.before(), f.Executable); patch.ReasonOf(err) != "" {
			return editedDuringRecovery(f.Path)
		} else if err != nil {
			return err
		}
		w.step("restored " + f.Path)
	}
	w.removeFolders(j)
	w.step("rolled back")
	return w.closeJournal()
}

func editedDuringRecovery(path string) error {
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
