package snapshot

import (
	"context"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
)

// PathStatus says how a worktree's rules treat a path, whether or not a file is there.
type PathStatus struct {
	// Ignored is set if git does not track the path, and an ignore rule matches it.
	Ignored bool
	// Credential is set if secrets are commonly kept under its name, tracked or not.
	Credential bool
	// Excluded is set if it lies, in any letter case, in a folder that [Options] keeps from being scanned.
	Excluded bool
	// Nested is set if it is or lies in a submodule or another repository.
	Nested bool
	// Untracked lists the names of the folders on the way to it that contain no
	// tracked file. Without git, every file of the snapshot counts as tracked.
	Untracked []string
}

// PathStatuses judges clean, relative paths of files by the worktree's rules as they are now.
func (s *Snapshot) PathStatuses(ctx context.Context, paths []string) (map[string]PathStatus, error) {
	s.recorder.invalidate() // the rules are no part of the source
	ignored, err := s.tree.ignored(ctx, paths)
	if err != nil {
		return nil, err
	}
	g := gitAt(s.tree.root)
	var index []string
	if g.exists() {
		read, err := g.readIndex(ctx)
		if err != nil {
			return nil, err
		}
		index = read.paths
	}
	statuses := make(map[string]PathStatus, len(paths))
	for _, file := range paths {
		_, listed := slices.BinarySearch(index, file)
		_, submodule := slices.BinarySearch(index, file+"/")
		status := PathStatus{Ignored: ignored[file] && !listed, Credential: credential(file), Nested: submodule}
		status.Excluded = slices.ContainsFunc(s.tree.rules.excluded, func(dir string) bool {
			return strings.HasPrefix(strings.ToLower(file)+"/", strings.ToLower(dir))
		})
		for dir := path.Dir(file); dir != "."; dir = path.Dir(dir) {
			i, submodule := slices.BinarySearch(index, dir+"/")
			status.Nested = status.Nested || submodule
			if i < len(index) && strings.HasPrefix(index[i], dir+"/") || !g.exists() && len(s.within(dir)) > 0 {
				continue
			}
			status.Untracked = append(status.Untracked, path.Base(dir))
			if _, err := os.Lstat(s.tree.abs(dir + "/.git")); err == nil {
				status.Nested = true
			}
		}
		statuses[file] = status
	}
	return statuses, nil
}

// ignored returns which of some files the worktree's rules would ignore, if they were there.
func (t *Tree) ignored(ctx context.Context, files []string) (map[string]bool, error) {
	// Git refuses to judge a path that leads through a symlink.
	files = slices.DeleteFunc(slices.Clone(files), func(file string) bool {
		for dir := path.Dir(file); dir != "."; dir = path.Dir(dir) {
			if info, err := os.Lstat(t.abs(dir)); err == nil && info.Mode().Type() == fs.ModeSymlink {
				return true
			}
		}
		return false
	})
	matched, err := t.repositories().ignored(ctx, files)
	ignored := make(map[string]bool, len(matched))
	for _, file := range matched {
		ignored[file] = true
	}
	return ignored, err
}
