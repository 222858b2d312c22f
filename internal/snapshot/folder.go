package snapshot

import (
	"slices"
	"strings"
)

// work is what the next refresh must do in a folder.
type work uint8

const (
	descend work = 1 << iota // a folder below has work
	reread                   // some files are stale
	relist                   // names came or went
	sweep                    // no event can be relied on, here or below
	rejudge                  // the rules changed, here and below
)

// folder is what is known of one folder that may contain source.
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

	work  work
	watch int // the watch descriptor, or 0
}

// record is what is known of one file.
type record struct {
	path   string
	stamp  stamp
	entry  *entry // nil if the file was not there to be read
	stale  bool   // to be read again, whatever its stamp
	packed bool   // the filter is in the cache's words file
	// credential is set for a tracked credential file. An untracked one has no record.
	credential bool
}

func (f *folder) schedule(w work) {
	f.work |= w
	for p := f.parent; p != nil; p = p.parent {
		p.work |= descend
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

// appendTo appends the entries below f, sorted by path. It is the one way into
// a snapshot, and so the one place where credential files are kept out.
func (f *folder) appendTo(c *content) {
	folders := f.folders
	for _, r := range f.files {
		for ; len(folders) > 0 && folders[0].path < r.path; folders = folders[1:] {
			folders[0].appendTo(c)
		}
		switch {
		case r.entry == nil:
		case r.credential:
			c.credentials = append(c.credentials, r.entry)
		default:
			c.entries = append(c.entries, r.entry)
		}
	}
	for _, child := range folders {
		child.appendTo(c)
	}
}
