package snapshot

import (
	"slices"
	"strings"
)

// chores is what the next refresh must do in a folder.
type chores uint8

const (
	descend chores = 1 << iota // a folder below has chores
	reread                     // some files are stale
	relist                     // names came or went
	sweep                      // no event can be relied on, here or below
	rejudge                    // the rules changed, here and below
)

// folder is what is known of one folder that may hold source.
type folder struct {
	path    string // "" for the root, and otherwise ending in a slash
	parent  *folder
	stamp   stamp
	ignore  ruleFile
	tracked bool

	// Each list is sorted by path.
	files   []*record
	folders []*folder
	leftOut []string

	chores chores
	watch  int // the watch descriptor, or 0
}

// record is what is known of one file.
type record struct {
	path   string
	stamp  stamp
	entry  *entry // nil if the file was not there to be read
	stale  bool   // to be read again, whatever its stamp
	packed bool   // the filter is in the cache's words file
}

func (f *folder) assign(c chores) {
	f.chores |= c
	for p := f.parent; p != nil; p = p.parent {
		p.chores |= descend
	}
}

func (f *folder) file(path string) *record {
	i, ok := slices.BinarySearchFunc(f.files, path, func(r *record, path string) int { return strings.Compare(r.path, path) })
	if !ok {
		return nil
	}
	return f.files[i]
}

func (f *folder) child(path string) *folder {
	i, ok := slices.BinarySearchFunc(f.folders, path, func(c *folder, path string) int { return strings.Compare(c.path, path) })
	if !ok {
		return nil
	}
	return f.folders[i]
}

// knows reports whether a path directly in f has been judged.
func (f *folder) knows(path string) bool {
	_, out := slices.BinarySearch(f.leftOut, path)
	return out || f.file(path) != nil || f.child(path) != nil
}

// find returns the record of a file anywhere below f and its folder, or nils.
func (f *folder) find(path string) (*folder, *record) {
	for f != nil {
		slash := strings.IndexByte(path[len(f.path):], '/')
		if slash < 0 {
			return f, f.file(path)
		}
		f = f.child(path[:len(f.path)+slash+1])
	}
	return nil, nil
}

// each visits f and every folder below it, parents first.
func (f *folder) each(visit func(*folder)) {
	visit(f)
	for _, child := range f.folders {
		child.each(visit)
	}
}

// appendEntries appends the entries below f, sorted by path.
func (f *folder) appendEntries(entries []*entry) []*entry {
	folders := f.folders
	for _, r := range f.files {
		for ; len(folders) > 0 && folders[0].path < r.path; folders = folders[1:] {
			entries = folders[0].appendEntries(entries)
		}
		if r.entry != nil {
			entries = append(entries, r.entry)
		}
	}
	for _, child := range folders {
		entries = child.appendEntries(entries)
	}
	return entries
}
