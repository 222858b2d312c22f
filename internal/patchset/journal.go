package patchset

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/needle/needle/snapshot/patch"

	"github.com/needle/needle/internal/codec"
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
	if codec.Unmarshal(data, &j) != nil || j.Patch.intact() != nil || len(j.Perms) != len(j.Patch.Files) {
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
