package claim

import (
	"fmt"
	"os"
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

// under takes the real path of the root. Another path may reach it through symlinks.
func under(root, name string) string {
	if rest, ok := below(root, name); ok {
		return "." + filepath.ToSlash(rest)
	}
	if !filepath.IsAbs(name) || len(name) > MaxText || filepath.VolumeName(name) != filepath.VolumeName(root) {
		return name
	}
	// The shortest start that leads inside is taken, so that no link of the repository's own is followed.
	for end := len(filepath.VolumeName(name)) + 2; end <= len(name); end++ {
		if end < len(name) && !os.IsPathSeparator(name[end]) {
			continue
		}
		resolved, err := filepath.EvalSymlinks(name[:end])
		if err != nil {
			break
		}
		if rest, ok := below(root, resolved); ok {
			return "." + filepath.ToSlash(rest+name[end:])
		}
	}
	return name
}

// below returns what follows root in a path that is root or inside it.
func below(root, name string) (rest string, ok bool) {
	rest, ok = strings.CutPrefix(name, root)
	return rest, ok && (rest == "" || os.IsPathSeparator(rest[0]))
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
