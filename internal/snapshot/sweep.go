package snapshot

import (
	"cmp"
	"context"
	"strings"
)

// manyFiles is where it becomes cheaper to open a folder than to name it again for each of its files.
const manyFiles = 8

// sweep compares stamps wherever no event can be relied on, and turns each
// difference into the work that an event would have given.
func (t *Tree) sweep(ctx context.Context) error {
	due := t.top.appendToSweep(nil)
	if len(due) == 0 {
		return nil
	}
	for _, f := range due {
		t.watchFolder(f)
	}
	root := openStamper(t.root)
	defer root.close()
	return parallel(ctx, due, 8, func(_ *struct{}, f *folder) error {
		f.work = f.work&^sweep | descend | t.compareStamps(root, f)
		return nil
	})
}

// appendToSweep appends the folders that are to be swept.
func (f *folder) appendToSweep(due []*folder) []*folder {
	switch {
	case f.work&sweep != 0:
		f.each(func(below *folder) { due = append(due, below) })
	case f.work&descend != 0:
		for _, child := range f.folders {
			due = child.appendToSweep(due)
		}
	}
	return due
}

// compareStamps takes whatever cannot be stamped to differ.
func (t *Tree) compareStamps(root stamper, f *folder) (due work) {
	dir, prefix, self := root, "", cmp.Or(strings.TrimSuffix(f.path, "/"), ".")
	if len(f.files) >= manyFiles {
		dir, prefix, self = root.open(self), f.path, "."
		defer dir.close()
	}
	if now, _ := dir.lstat(self); !f.stamp.stillValid(now) {
		due |= relist
	} else if f.ignore != (ruleFile{}) && t.ignoreChanged(f) {
		due |= rejudge
	}
	for _, r := range f.files {
		now, _ := dir.lstat(r.path[len(prefix):])
		if r.stale = r.stale || !r.stamp.stillValid(now); r.stale {
			due |= reread
		}
	}
	return due
}
