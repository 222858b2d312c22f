package cli

import (
	"os"
	"path/filepath"
)

// paths rewrites paths from a repository's root so that they open from the working folder.
type paths struct {
	root string
	// here is the working folder, or empty if that is outside the root.
	here string
}

func pathsFrom(root string) paths {
	here, err := os.Getwd()
	if err == nil {
		here, err = filepath.EvalSymlinks(here)
	}
	if inside, relErr := filepath.Rel(root, here); err != nil || relErr != nil || !filepath.IsLocal(inside) {
		here = ""
	}
	return paths{root, here}
}

func (p paths) open(path string) string {
	whole := filepath.Join(p.root, filepath.FromSlash(path))
	if relative, err := filepath.Rel(p.here, whole); err == nil {
		return relative
	}
	return whole
}

// fromRoot rewrites a path that exists only relative to the working folder, so that it starts at the root.
// It returns any other path unchanged.
func (p paths) fromRoot(path string) string {
	_, notFromRoot := os.Lstat(filepath.Join(p.root, path))
	_, notFromHere := os.Lstat(filepath.Join(p.here, path))
	if rewritten, err := filepath.Rel(p.root, filepath.Join(p.here, path)); err == nil && notFromRoot != nil && notFromHere == nil {
		return filepath.ToSlash(rewritten)
	}
	return path
}
