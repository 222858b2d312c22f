// Package snapshot implements the public package of that name, which states what a snapshot is. It adds
// what only Needle uses: checkouts, git's history, and results that are kept while the files behind them last.
//
// Credential files are in no checkout. Caches are disposable: any number of
// processes may share them, and one that is lost, damaged or unwritable costs only time.
package snapshot

import (
	"crypto/sha256"
	"slices"
	"sort"
	"strings"
	"sync"

	"github.com/needle/needle/internal/digest"
	"github.com/needle/needle/internal/lru"
)

type (
	snapshotKind struct{}
	contentKind  struct{}
)

// ID names the content of a whole snapshot.
type ID = digest.ID[snapshotKind]

// Digest is the SHA-256 sum of a file's bytes, or of a symlink's target path.
type Digest = digest.ID[contentKind]

// Mode is the kind of a file.
type Mode uint8

// The kinds of file. Devices, sockets and FIFOs are not source.
const (
	Regular Mode = iota
	Executable
	Symlink
)

// File is one file of a snapshot.
type File struct {
	// Path is relative to the root, with slashes. It may contain any bytes.
	Path   string
	Mode   Mode
	Size   int64
	Digest Digest
}

// entry is one version of a file, shared by the snapshots that have it.
type entry struct {
	File
	words filter // valid once Tree.loadWords has returned
}

// Snapshot is the source at one moment. It is immutable, and safe for
// concurrent use.
type Snapshot struct {
	*version
	recorder *recorder // set on the views that Remember hands out
	retained *retained // set on those that Retaining does
	copied   string    // the checkout that holds the bytes, or "" for the worktree
}

// version is what a snapshot shares with its recording views.
type version struct {
	tree *Tree
	content
	id func() ID
	history
	selections *lru.Cache[question, *selection] // nil for a version that is only asked once
}

// content is the files of a version. Each list is sorted by path.
type content struct {
	entries []*entry
	// credentials are the tracked credential files. They count towards the ID,
	// and nothing but [Checkout.CopyCredentials] reads them.
	credentials []*entry
	absent      *absentSet
}

func newSnapshot(t *Tree, c content, h history) *Snapshot {
	return &Snapshot{version: &version{tree: t, content: c, id: sync.OnceValue(c.identify), history: h,
		selections: lru.New[question, *selection](maxSelectionBytes)}}
}

func (c content) identify() ID {
	all := c.entries
	if len(c.credentials) > 0 {
		all = merge(all, c.credentials)
	}
	id := fingerprint("needle/snapshot/1", all)
	if c.absent != nil {
		return digest.New("needle/sparse/1").ID(id).ID(fingerprint("needle/absent/1", c.absent.list())).Sum()
	}
	return id
}

func byPath(a, b *entry) int { return strings.Compare(a.Path, b.Path) }

// merge joins two lists that are sorted by path.
func merge(many, few []*entry) []*entry {
	all := make([]*entry, 0, len(many)+len(few))
	for _, e := range few {
		i, _ := slices.BinarySearchFunc(many, e, byPath)
		all, many = append(append(all, many[:i]...), e), many[i:]
	}
	return append(all, many...)
}

func fingerprint(domain string, entries []*entry) [sha256.Size]byte {
	sum := sha256.New()
	fields := digest.New(domain)
	sum.Write(fields)
	for _, e := range entries {
		fields = fields[:0].Text(e.Path).Int(int(e.Mode)).ID(e.Digest)
		sum.Write(fields)
	}
	return [sha256.Size]byte(sum.Sum(nil))
}

// ID returns the identity of the content. It does not depend on where the
// worktree is.
func (s *Snapshot) ID() ID {
	s.recorder.note(question{Kind: askID})
	return s.id()
}

// Len returns the number of files.
func (s *Snapshot) Len() int {
	s.recorder.note(question{Kind: askLen})
	return len(s.entries)
}

// File returns the file at path, if there is one.
func (s *Snapshot) File(path string) (File, bool) {
	s.recorder.note(question{Kind: askFile, Path: path})
	if found := s.at(path); len(found) > 0 {
		return found[0].File, true
	}
	return File{}, false
}

// Named returns the files with this base name, sorted by path.
func (s *Snapshot) Named(base string) []File {
	return s.ask(question{Kind: askNamed, Path: base})
}

// FilesIn returns, sorted by path, the files that may contain all of the words.
// It looks within one file or folder, or everywhere if within is "". With no
// words it returns every file there.
//
// No file is read. One that contains the words is never missed, and about one in
// five hundred that does not is returned too, as is any that could not be read.
// Binary files and symlinks contain no words.
//
// Words and text are compared as tokens: runs of ASCII letters, digits and
// underscores, ignoring case and the underscores. So DryRun finds dry_run,
// "dry-run" asks for both dry and run, and a word with no token matches every
// text file.
func (s *Snapshot) FilesIn(within string, words ...string) []File {
	q := question{Kind: askWithin, Path: strings.TrimSuffix(within, "/")}
	if q.Path == "." {
		q.Path = ""
	}
	if len(words) > 0 {
		q.Kind, q.Words = askWords, strings.Join(words, " ")
	}
	return s.ask(q)
}

func (s *Snapshot) ask(q question) []File {
	s.recorder.note(q)
	found := s.answer(q)
	files := slices.Grow([]File(nil), len(found))
	for _, e := range found {
		files = append(files, e.File)
	}
	return files
}

// from returns the position of the first entry that is not before path.
func (v *version) from(path string) int {
	return sort.Search(len(v.entries), func(i int) bool { return v.entries[i].Path >= path })
}

// at returns the entry at path, as a list of one or none.
func (v *version) at(path string) []*entry {
	if i := v.from(path); i < len(v.entries) && v.entries[i].Path == path {
		return v.entries[i : i+1]
	}
	return nil
}

// within returns the entries of a file or a folder.
func (v *version) within(path string) []*entry {
	if path == "" {
		return v.entries
	}
	if file := v.at(path); file != nil {
		return file
	}
	return v.entries[v.from(path+"/"):v.from(path+string('/'+1))]
}
