package snapshot

import (
	"context"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
)

// Standing is what a worktree's rules make of a path, with or without a file there.
type Standing struct {
	// Ignored is set if git does not track the path, and an ignore rule matches it.
	Ignored bool
	// Credential is set if secrets are commonly kept under its name, tracked or not.
	Credential bool
	// Excluded is set if it lies, in any letter case, in a folder that [Options] keeps from being scanned.
	Excluded bool
	// Nested is set if it is or lies in a submodule or another repository.
	Nested bool
	// Untracked lists the names of the folders on the way to it that hold no
	// tracked file. Without git, every file of the snapshot counts as tracked.
	Untracked []string
}

// Standings judges clean, relative paths of files by the worktree's rules as they are now.
func (s *Snapshot) Standings(ctx context.Context, paths []string) (map[string]Standing, error) {
	s.recorder.spoil() // the rules are no part of the source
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
	standings := make(map[string]Standing, len(paths))
	for _, file := range paths {
		_, listed := slices.BinarySearch(index, file)
		_, submodule := slices.BinarySearch(index, file+"/")
		standing := Standing{Ignored: ignored[file] && !listed, Credential: credential(file), Nested: submodule}
		standing.Excluded = slices.ContainsFunc(s.tree.rules.excluded, func(dir string) bool {
			return strings.HasPrefix(strings.ToLower(file)+"/", strings.ToLower(dir))
		})
		for dir := path.Dir(file); dir != "."; dir = path.Dir(dir) {
			i, submodule := slices.BinarySearch(index, dir+"/")
			standing.Nested = standing.Nested || submodule
			if i < len(index) && strings.HasPrefix(index[i], dir+"/") || !g.exists() && len(s.within(dir)) > 0 {
				continue
			}
			standing.Untracked = append(standing.Untracked, path.Base(dir))
			if _, err := os.Lstat(s.tree.abs(dir + "/.git")); err == nil {
				standing.Nested = true
			}
		}
		standings[file] = standing
	}
	return standings, nil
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
