package snapshot

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/needle/needle/internal/snapshot/nofollow"
)

// Change is a path at which a checkout differs from its snapshot.
type Change struct {
	Path string
	// Before is nil for a new file, and After for one that is gone. A device,
	// socket or FIFO counts as no file.
	Before, After *File
}

// Changes reads every file of the checkout, and returns those that differ from
// the snapshot, sorted by path. It skips the checkout's own .git, and new
// files that the user's repository ignores.
func (c *Checkout) Changes(ctx context.Context) ([]Change, error) {
	found, err := c.list(ctx)
	if err == nil {
		err = parallel(ctx, byFolder(found), 1, c.hashBatch)
	}
	if err != nil {
		return nil, fmt.Errorf("compare the checkout: %w", err)
	}
	var changes []Change
	for _, e := range difference(c.snapshot.entries, found) {
		changes = append(changes, Change{Path: e.Path})
	}
	slices.SortFunc(changes, func(a, b Change) int { return strings.Compare(a.Path, b.Path) })
	changes = slices.Compact(changes)
	now := Snapshot{version: &version{content: content{entries: found}}}
	for i, change := range changes {
		if f, ok := c.snapshot.File(change.Path); ok {
			changes[i].Before = &f
		}
		if f, ok := now.File(change.Path); ok {
			changes[i].After = &f
		}
	}
	return changes, nil
}

// list returns the checkout's files, sorted, with nothing but their paths.
func (c *Checkout) list(ctx context.Context) ([]*entry, error) {
	var found []*entry
	var added []string
	err := filepath.WalkDir(c.Dir, func(file string, d fs.DirEntry, err error) error {
		if err != nil || file == c.Dir {
			return err
		}
		name := filepath.ToSlash(file[len(c.Dir)+1:])
		if d.IsDir() && name == ".git" {
			return fs.SkipDir
		}
		if d.Type().IsRegular() || d.Type() == fs.ModeSymlink {
			if found = append(found, &entry{File: File{Path: name}}); c.snapshot.at(name) == nil {
				added = append(added, name)
			}
		}
		return ctx.Err()
	})
	if err != nil {
		return nil, err
	}
	ignored, err := c.snapshot.tree.ignored(ctx, added)
	slices.SortFunc(found, byPath)
	return slices.DeleteFunc(found, func(e *entry) bool { return ignored[e.Path] }), err
}

func (c *Checkout) hashBatch(h *hasher, batch []*entry) error {
	folder, _ := path.Split(batch[0].Path)
	dir, err := nofollow.Folder(c.Dir, folder)
	if err != nil {
		return err
	}
	defer func() { _ = dir.Close() }()
	h.digestsOnly = true
	for _, e := range batch {
		hashed, err := h.hash(dir, e.Path)
		if err != nil {
			return err
		}
		*e = *hashed
	}
	return nil
}

// Edited returns a snapshot of the checkout's current content, by the rules of
// [Checkout.Changes]. It reads from the checkout, and so lasts until Close.
func (c *Checkout) Edited(ctx context.Context) (*Snapshot, error) {
	changes, err := c.Changes(ctx)
	if err != nil {
		return nil, err
	}
	changed := map[string]bool{}
	var entries []*entry
	for _, change := range changes {
		if changed[change.Path] = true; change.After != nil && !credential(change.Path) {
			entries = append(entries, &entry{File: *change.After, words: everyWord()})
		}
	}
	entries = append(entries, keep(c.snapshot.entries, func(e *entry) bool { return !changed[e.Path] })...)
	slices.SortFunc(entries, byPath)

	// It is not a generation of the worktree, so it must not share the worktree's memos.
	t := c.snapshot.tree
	separate := &Tree{root: t.root, editOf: t, gitHistory: t.gitHistory, memos: newMemos(), log: t.log, loadWords: t.loadWords, rules: rules{excluded: t.rules.excluded}}
	edited := newSnapshot(separate, content{entries: entries, credentials: c.snapshot.credentials, absent: c.snapshot.absent}, history{})
	edited.copied = c.Dir
	return edited, nil
}

// worktree returns the tree that follows the user's folder: t, unless that is the tree of an edited checkout.
func (t *Tree) worktree() *Tree {
	for t.editOf != nil {
		t = t.editOf
	}
	return t
}
