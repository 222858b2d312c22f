package claim

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Under returns the subject with any absolute path inside root written from root instead.
func (s Subject) Under(root string) Subject {
	s.Within = under(root, s.Within)
	if s.Kind != Behavior {
		s.Name = under(root, s.Name)
	}
	return s
}

// Under returns the proposal with every absolute path inside root written from root instead.
func (p Proposal) Under(root string) Proposal {
	p.Subject = p.Subject.Under(root)
	p.Locations, p.Flow, p.Tests = slices.Clone(p.Locations), slices.Clone(p.Flow), slices.Clone(p.Tests)
	for _, citations := range [][]Citation{p.Locations, p.Flow} {
		for i := range citations {
			citations[i].Path = filepath.ToSlash(under(root, citations[i].Path))
		}
	}
	for i := range p.Tests {
		p.Tests[i].Path = filepath.ToSlash(under(root, p.Tests[i].Path))
	}
	return p
}

func under(root, path string) string {
	rest, ok := strings.CutPrefix(path, root)
	if !ok || rest != "" && rest[0] != filepath.Separator && rest[0] != '/' {
		return path
	}
	return "." + filepath.ToSlash(rest)
}

// cleanPath returns a path from the repository's root in its shortest form,
// with "" for the root itself. It refuses one that leads outside.
func cleanPath(name string) (string, error) {
	if len(name) > MaxText {
		return "", fmt.Errorf("a path has %d bytes; the limit is %d", len(name), MaxText)
	}
	if name == "" {
		return "", nil
	}
	clean := path.Clean(name)
	if path.IsAbs(clean) || clean == ".." || strings.HasPrefix(clean, "../") {
		return "", fmt.Errorf("path %q is outside the repository: give it from the repository's root", name)
	}
	if clean == "." {
		return "", nil
	}
	return clean, nil
}
