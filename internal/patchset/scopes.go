package patchset

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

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

// clean drops "./" and spare slashes. It leaves a path with ".." to be refused,
// as what that means depends on symlinks.
func clean(name string) string {
	name = filepath.ToSlash(name)
	if name == "" || slices.Contains(strings.Split(name, "/"), "..") {
		return name
	}
	return path.Clean(name)
}
