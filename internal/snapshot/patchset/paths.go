package patchset

import (
	"context"
	"fmt"
	"io/fs"
	"iter"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/needle/needle/internal/snapshot"
	"github.com/needle/needle/snapshot/patch"
)

// The longest path and name, in bytes, that all of the common systems take.
const (
	maxPath = 1023
	maxName = 255
)

// checkName refuses what no repository allows.
func checkName(path string) error {
	if len(path) > maxPath {
		return refuse(patch.BadPath, "", "a path is longer than %d bytes", maxPath)
	}
	if path == "." || !fs.ValidPath(path) || !filepath.IsLocal(path) ||
		strings.ContainsFunc(path, func(r rune) bool { return r == '\\' || unicode.In(r, unicode.Cc, unicode.Cf) }) {
		return refuse(patch.BadPath, path, "is not a plain path relative to the repository's root")
	}
	for name := range strings.SplitSeq(path, "/") {
		if len(name) > maxName {
			return refuse(patch.BadPath, path, "has a name that is longer than %d bytes", maxName)
		}
		// Windows drops final dots and spaces, and knows .git by a short name too.
		switch strings.ToLower(strings.TrimRight(name, ". ")) {
		case ".git", "git~1", ".needle", ".codegraph":
			return refuse(patch.Protected, path, "is protected: nothing in %s can be changed", name)
		}
	}
	return nil
}

func buildFolder(name string) bool {
	switch strings.ToLower(name) {
	case "build", "_build", "dist", "out", "target", "node_modules", ".venv", "venv", ".tox", ".gradle", ".next",
		"cache", ".cache", "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", "data", ".data", "run", ".run":
		return true
	}
	return false
}

// checkPaths refuses the first path at which no patch to base may write.
func checkPaths(ctx context.Context, base *snapshot.Snapshot, paths []string) error {
	for _, path := range paths {
		if err := checkName(path); err != nil {
			return err
		}
		if err := checkKinds(base, path); err != nil {
			return err
		}
	}
	statuses, err := base.PathStatuses(ctx, paths)
	if err != nil {
		return err
	}
	for _, path := range paths {
		switch status := statuses[path]; {
		case status.Excluded:
			return refuse(patch.OwnFolder, path, "is in Needle's own folder")
		case status.Nested, strings.EqualFold(path, ".gitmodules"):
			return refuse(patch.Submodule, path, "belongs to a submodule or a nested repository")
		case status.Credential:
			return refuse(patch.Credential, path, "has the name of a credential file")
		case status.Ignored:
			return refuse(patch.Ignored, path, "is ignored by git")
		case slices.ContainsFunc(status.Untracked, buildFolder):
			return refuse(patch.BuildFolder, path, "is in a folder for build output, caches or data, in which git tracks no file")
		}
	}
	return checkCase(base, paths)
}

// prefixes yields each folder on the way to a path, and then the path.
func prefixes(path string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for i := range len(path) {
			if path[i] == '/' && !yield(path[:i]) {
				return
			}
		}
		yield(path)
	}
}

func checkKinds(base *snapshot.Snapshot, path string) error {
	for prefix := range prefixes(path) {
		switch f, isFile := base.File(prefix); {
		case isFile && f.Mode == snapshot.Symlink:
			return refuse(patch.Symlink, path, "is a symlink, or leads through one")
		case isFile && prefix != path:
			return refuse(patch.PathConflict, path, "needs a folder where the file %q is", prefix)
		case !isFile && prefix == path && len(base.FilesIn(path)) > 0:
			return refuse(patch.PathConflict, path, "is a folder")
		}
	}
	return nil
}

// checkCase refuses a new name that macOS or Windows would take for another.
func checkCase(base *snapshot.Snapshot, paths []string) error {
	fold := func(name string) string { return strings.ToLower(strings.ToUpper(name)) }
	added := slices.DeleteFunc(slices.Clone(paths), func(path string) bool { _, known := base.File(path); return known })
	if len(added) == 0 {
		return nil
	}
	exact, folded := map[string]bool{}, map[string]string{}
	for _, f := range base.FilesIn("") {
		for prefix := range prefixes(f.Path) {
			if !exact[prefix] {
				exact[prefix], folded[fold(prefix)] = true, prefix
			}
		}
	}
	for _, path := range added {
		for prefix := range prefixes(path) {
			if other, taken := folded[fold(prefix)]; taken && !exact[prefix] {
				return refuse(patch.CaseCollision, path, "differs only in letter case from %q", other)
			}
			exact[prefix], folded[fold(prefix)] = true, prefix
		}
	}
	return nil
}

// MaxScopes bounds the scopes of one change.
const MaxScopes = 16

// Scopes lists where a patch may write. Each is one file, or a whole subtree if
// it ends in a slash; "./" is the whole worktree. Letter case counts.
type Scopes []string

// ParseScopes checks 1 to [MaxScopes] paths, relative to the worktree's root,
// and returns them cleaned and sorted.
func ParseScopes(paths []string) (Scopes, error) {
	if len(paths) == 0 || len(paths) > MaxScopes {
		return nil, fmt.Errorf("a change needs 1 to %d scopes, not %d", MaxScopes, len(paths))
	}
	scopes := make(Scopes, len(paths))
	for i, given := range paths {
		scope := clean(given)
		if scope != "." {
			if err := checkName(scope); err != nil {
				return nil, fmt.Errorf("scope: %w", err)
			}
		}
		if scope == "." || strings.HasSuffix(filepath.ToSlash(given), "/") {
			scope += "/"
		}
		scopes[i] = scope
	}
	slices.Sort(scopes)
	return slices.Compact(scopes), nil
}

// Contain reports whether a clean path is in scope.
func (s Scopes) Contain(path string) bool {
	return slices.ContainsFunc(s, func(scope string) bool {
		return scope == path || scope == "./" || strings.HasSuffix(scope, "/") && strings.HasPrefix(path, scope)
	})
}

// clean drops "./" and extra slashes. It leaves a path with ".." to be refused,
// as what that means depends on symlinks.
func clean(name string) string {
	name = filepath.ToSlash(name)
	if name == "" || slices.Contains(strings.Split(name, "/"), "..") {
		return name
	}
	return path.Clean(name)
}
