package snapshot

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// maxNear bounds the paths that a [PathError] suggests.
const maxNear = 5

// A Location is a file or a folder of a snapshot.
type Location struct {
	// Path is "" for the root, and has no final slash.
	Path   string
	Folder bool
	// Line is the one that was typed after a file's path, or 0.
	Line int
}

// A PathError says that a typed path means no file or folder, or several.
type PathError struct {
	Typed string
	// Near has up to five paths that may have been meant.
	Near []string
	// why replaces the usual explanation.
	why string
}

func (e *PathError) Error() string {
	switch {
	case e.why != "":
		return fmt.Sprintf("%.200q %s", e.Typed, e.why)
	case len(e.Near) > 0:
		return fmt.Sprintf("the repository has no file or folder %.200q; did you mean %s?", e.Typed, strings.Join(e.Near, " or "))
	default:
		return fmt.Sprintf("the repository has no file or folder %.200q, or it is ignored", e.Typed)
	}
}

// FindPath returns the file or folder that someone meant by a path from the
// root. A path that exists is taken as it is. Otherwise it may have spaces or
// quotes around it, backslashes, a line after it (:5, :5:12, :5-9, #L5) or another
// letter case, if that leaves one meaning. The error is a [*PathError].
func (s *Snapshot) FindPath(typed string) (Location, error) {
	readings := readingsOf(typed)
	for _, spelling := range readings {
		if found, ok := s.locate(spelling); ok {
			return found, nil
		}
	}
	meant := readings[len(readings)-1]
	if credential(meant.Path) {
		return Location{}, &PathError{Typed: typed, why: "has the name of a credential file, and those are never read"}
	}
	if slices.ContainsFunc(s.ask(question{Kind: askAbsent}), func(f File) bool { return strings.HasPrefix(f.Path+"/", meant.Path+"/") }) {
		return Location{}, &PathError{Typed: typed, why: "is outside the sparse checkout; git sparse-checkout add brings it in"}
	}
	all := s.everyPath()
	like := func(test func(candidate string) bool) []string {
		return slices.DeleteFunc(slices.Clone(all), func(candidate string) bool { return !test(strings.ToLower(candidate)) })
	}
	lower := strings.ToLower(meant.Path)
	near := like(func(candidate string) bool { return candidate == lower })
	if len(near) == 1 {
		if found, ok := s.locate(Location{Path: near[0], Line: meant.Line}); ok {
			return found, nil
		}
	}
	stem := func(name string) string { return strings.TrimSuffix(name, path.Ext(name)) }
	for _, test := range []func(string) bool{
		func(c string) bool { return strings.HasSuffix(c, "/"+lower) || strings.HasSuffix(lower, "/"+c) },
		func(c string) bool { return path.Base(c) == path.Base(lower) },
		func(c string) bool {
			return stem(c) == stem(lower) && stem(path.Base(c)) != "" || oneTypoApart(c, lower)
		},
	} {
		if len(near) == 0 {
			near = like(test)
		}
	}
	return Location{}, &PathError{Typed: typed, Near: near[:min(len(near), maxNear)]}
}

// locate takes a path exactly.
func (s *Snapshot) locate(l Location) (Location, bool) {
	if _, ok := s.File(l.Path); ok {
		return l, true
	}
	l.Folder = true
	if l.Path == "" {
		return l, l.Line == 0
	}
	// Record a dependency on just one file, so that edits of the others invalidate no memo.
	if below := s.within(l.Path); len(below) > 0 {
		s.File(below[0].Path)
		return l, l.Line == 0
	}
	s.recorder.note(question{Kind: askWithin, Path: l.Path})
	return l, false
}

// everyPath returns the paths of the files and of their folders, sorted.
func (s *Snapshot) everyPath() []string {
	var paths []string
	previous := ""
	for _, f := range s.FilesIn("") {
		for _, folder := range foldersAbove(f.Path) {
			if !strings.HasPrefix(previous, folder) {
				paths = append(paths, strings.TrimSuffix(folder, "/"))
			}
		}
		paths, previous = append(paths, f.Path), f.Path
	}
	slices.Sort(paths)
	return paths
}

// readingsOf returns the readings of a typed path, from the most literal on.
func readingsOf(typed string) []Location {
	read := func(text string, line int) Location {
		if text = path.Clean(text); text == "." {
			text = ""
		}
		return Location{Path: text, Line: line}
	}
	tidy := strings.ReplaceAll(strings.Trim(typed, " \t\r\n\u00a0\"'`"), `\`, "/")
	if tidy == "" {
		return []Location{read(typed, 0)}
	}
	readings := []Location{read(typed, 0), read(tidy, 0)}
	if strings.ContainsAny(tidy, ":#") {
		if parts := regexp.MustCompile(`^(.+?)(?::|#L)(\d{1,9})(?:[:-]L?\d+)*:?$`).FindStringSubmatch(tidy); parts != nil {
			line, _ := strconv.Atoi(parts[2])
			readings = append(readings, read(parts[1], line))
		}
	}
	return slices.Compact(readings)
}

// oneTypoApart reports whether one byte added, dropped, changed or swapped with the next makes a into b.
func oneTypoApart(a, b string) bool {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return len(a) <= 1 && len(b) <= 1 || len(a) == 2 && len(b) == 2 && a[0] == b[1] && a[1] == b[0]
}
