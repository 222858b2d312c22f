package snapshot

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
)

// visit is the listing of one folder.
type visit struct {
	*folder
	paths  []string // sorted; those of folders end in a slash
	judged bool     // some of paths needed a decision
}

// walk brings the folders that have work up to date, and returns those whose
// files need a look. It goes level by level, so that git is asked about many
// names at once and an ignored folder is never entered.
func (t *Tree) walk(ctx context.Context) ([]*folder, error) {
	var due []*folder
	found := 0
	for level := []*folder{t.top}; len(level) > 0; {
		if err := t.relist(ctx, level); err != nil {
			return nil, err
		}
		var next []*folder
		for _, f := range level {
			if found += len(f.files) + len(f.folders); found > t.maxFiles {
				return nil, fmt.Errorf("%s has more than the limit of %d files and folders; name a project's folder, or have git ignore what is not source",
					t.root, t.maxFiles)
			}
			for _, child := range f.folders {
				if child.work |= f.work & rejudge; child.work != 0 {
					next = append(next, child)
				}
			}
			if f.work &= reread; f.work != 0 {
				due = append(due, f)
			}
		}
		level = next
	}
	return due, nil
}

// relist lists those of the folders whose names or rules may have changed.
func (t *Tree) relist(ctx context.Context, folders []*folder) error {
	var visits []*visit
	for _, f := range folders {
		if f.work&(relist|rejudge) == 0 {
			continue
		}
		if visits = append(visits, &visit{folder: f}); f.watch == 0 {
			t.watchFolder(f)
		}
	}
	if err := parallel(ctx, visits, 32, func(_ *struct{}, v *visit) error { return t.inspect(v) }); err != nil {
		return err
	}
	decisions, err := t.rules.decide(ctx, undecidedPaths(visits))
	if err != nil {
		return err
	}
	for _, v := range visits {
		t.adopt(v, decisions)
	}
	return nil
}

// inspect stamps a folder and its rules, and then lists it.
func (t *Tree) inspect(v *visit) error {
	dir := t.abs(v.path)
	now, err := lstat(dir)
	if err == nil && !now.mode.IsDir() {
		err = ErrChanged
	}
	now = now.withRacy()
	if t.ignoreChanged(v.folder) {
		v.work |= rejudge
	}
	if err == nil {
		v.paths, err = v.list(dir)
	}
	if err != nil {
		now, err = stamp{}, t.unlistable(v.folder, err)
	}
	if now != v.stamp {
		v.stamp = now
		t.unsaved.Store(true)
	}
	return err
}

// ignoreChanged stamps a folder's .gitignore, and reports whether it differs.
func (t *Tree) ignoreChanged(f *folder) bool {
	before := f.ignore
	changed := f.ignore.check(t.abs(f.path + ".gitignore"))
	if f.ignore != before {
		t.unsaved.Store(true)
	}
	return changed
}

// unlistable decides whether a folder that cannot be listed counts as empty.
// Like git, it skips one without permission, unless source is known to be there.
func (t *Tree) unlistable(f *folder, err error) error {
	switch {
	case f.parent == nil && gone(err):
		return fmt.Errorf("the folder %s is gone: %w", t.root, fs.ErrNotExist)
	case gone(err):
		return nil
	case f.parent != nil && !f.tracked && errors.Is(err, fs.ErrPermission):
		t.log.Warn("leaving out a folder that cannot be listed", "error", err)
		return nil
	default:
		return fmt.Errorf("list the source: %w", err)
	}
}

// list returns what in a folder may be source, which is nothing if it is a
// repository of its own. As with git, tracked files keep it from being one.
func (f *folder) list(dir string) ([]string, error) {
	names, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	paths := make([]string, 0, len(names))
	for _, name := range names {
		switch {
		case name.Name() == ".git":
			if f.parent != nil && !f.tracked {
				return nil, nil
			}
		case name.IsDir():
			paths = append(paths, f.path+name.Name()+"/")
		case name.Type().IsRegular(), name.Type() == fs.ModeSymlink:
			paths = append(paths, f.path+name.Name())
		}
	}
	slices.Sort(paths)
	return paths, nil
}

func undecidedPaths(visits []*visit) []string {
	var paths []string
	for _, v := range visits {
		for _, path := range v.paths {
			if v.work&rejudge != 0 || !v.knows(path) {
				paths, v.judged = append(paths, path), true
			}
		}
	}
	return paths
}

// adopt makes a listing the folder's content, keeping what is known of the
// files and folders that stay.
func (t *Tree) adopt(v *visit, decisions map[string]decision) {
	var next folder
	for _, path := range v.paths {
		d, file, child := decisions[path], v.file(path), v.child(path)
		switch {
		case d == leftOut, d == undecided && file == nil && child == nil:
			next.leftOut = append(next.leftOut, path)
		case strings.HasSuffix(path, "/"):
			if child == nil {
				child = &folder{path: path, parent: v.folder, work: relist}
			}
			if d != undecided {
				child.tracked = d == tracked
			}
			next.folders = append(next.folders, child)
		default:
			if file == nil {
				file = &record{path: path, stale: true, credential: credential(path)}
				v.work |= reread
			}
			next.files = append(next.files, file)
		}
	}
	for _, child := range v.folders {
		if next.child(child.path) == nil {
			child.each(t.watcher.forget)
		}
	}
	if !slices.Equal(v.files, next.files) || !slices.Equal(v.folders, next.folders) {
		t.altered.Store(true)
	}
	v.files, v.folders, v.leftOut = next.files, next.folders, next.leftOut
	if v.judged {
		t.unsaved.Store(true)
		// Git looks for itself whether a name is a folder, and for a .gitignore.
		// If it may have seen something else, the next visit must ask again.
		if now, _ := lstat(t.abs(v.path)); !v.stamp.same(now) {
			v.ignore = ruleFile{stamp: stamp{size: -1}}
		}
	}
}
