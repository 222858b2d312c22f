package snapshot

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/needle/needle/internal/nofollow"
)

// Change is a path at which a checkout differs from its snapshot.
type Change struct {
	Path string
	// Before is nil for a new file, and After for one that is gone. A device,
	// socket or FIFO counts as no file.
	Before, After *File
}

// Changes reads every file of the checkout, and returns those that differ from
// the snapshot, sorted by path. It passes over the checkout's own .git, and new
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
