package claim

import (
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
