package outline

import (
	"math"
	"slices"
	"sync"
	"unsafe"
	"weak"

	"github.com/cespare/xxhash/v2"
	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/needle/needle/snapshot"
)

const (
	// MaxParsed is the size of the largest file that is parsed. A larger one is one unparsed span.
	MaxParsed = 8 << 20
	// libraryBytes bounds the outlines that are kept between calls.
	libraryBytes = 4 << 20
	// maxIndexed bounds the files whose declared names are kept, which take far less room.
	maxIndexed = 8192
)

// A Library parses files in a set of languages, and keeps recent outlines by
// content. It is safe for concurrent use.
type Library struct {
	languages []Language

	mu     sync.Mutex
	recent *simplelru.LRU[shelfmark, shelved]
	bytes  int
	index  *simplelru.LRU[shelfmark, indexed]
}

// indexed is what is remembered of an outline after it has left the shelf.
type indexed struct {
	// declared has the sorted hashes of its names. It is nil if part of the file did not parse.
	declared []uint32
	// alive finds it for as long as some piece of work holds it, so that it is not parsed twice.
	alive weak.Pointer[File]
}

type shelfmark struct {
	language int
	content  snapshot.Digest
}

type shelved struct {
	file  *File
	bytes int
}

// NewLibrary returns a library of languages. The first that reads a path parses it.
func NewLibrary(languages ...Language) *Library {
	l := &Library{languages: languages}
	// NewLRU fails only for a size below one. The bound that counts is in bytes.
	l.recent, _ = simplelru.NewLRU(math.MaxInt32, func(_ shelfmark, s shelved) { l.bytes -= s.bytes })
	l.index, _ = simplelru.NewLRU[shelfmark, indexed](maxIndexed, nil)
	return l
}

// Parsers returns the ID of each language.
func (l *Library) Parsers() []string {
	ids := make([]string, len(l.languages))
	for i, language := range l.languages {
		ids[i] = language.ID()
	}
	return ids
}

// language returns the index of the language that reads a file, or -1 for plain text.
func (l *Library) language(file snapshot.File) int {
	for i, language := range l.languages {
		if file.Mode != snapshot.Symlink && language.Reads(file.Path) {
			return i
		}
	}
	return -1
}

func (l *Library) cached(mark shelfmark) *File {
	l.mu.Lock()
	defer l.mu.Unlock()
	if s, ok := l.recent.Get(mark); ok {
		return s.file
	}
	known, _ := l.index.Get(mark)
	return known.alive.Value()
}

// lacks reports whether a file is known not to declare a name.
func (l *Library) lacks(mark shelfmark, name string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	known, _ := l.index.Get(mark)
	_, found := slices.BinarySearch(known.declared, hashName(name))
	return known.declared != nil && !found
}

func hashName(name string) uint32 { return uint32(xxhash.Sum64String(name)) }

func (l *Library) parse(mark shelfmark, source []byte) *File {
	file := &File{Unparsed: []Span{{0, len(source)}}}
	if len(source) <= MaxParsed {
		file = l.languages[mark.language].Outline(source)
		file.complete()
	}
	size, hashes := file.size(), make([]uint32, len(file.Decls))
	for i := range file.Decls {
		hashes[i] = hashName(file.Decls[i].Name)
	}
	if slices.Sort(hashes); len(file.Unparsed) > 0 {
		hashes = nil
	}

	l.mu.Lock()
	defer l.mu.Unlock()
	l.index.Add(mark, indexed{hashes, weak.Make(file)})
	l.recent.Remove(mark)
	l.recent.Add(mark, shelved{file, size})
	for l.bytes += size; l.bytes > libraryBytes && l.recent.Len() > 1; {
		l.recent.RemoveOldest()
	}
	return file
}

// size estimates the memory that an outline holds.
func (f *File) size() int {
	size := int(unsafe.Sizeof(*f)) + cap(f.Decls)*int(unsafe.Sizeof(Decl{}))
	for i := range f.Decls {
		d := &f.Decls[i]
		size += len(d.Parameters)*int(unsafe.Sizeof(Parameter{})) + len(d.Groups)*int(unsafe.Sizeof(Group{})) + len(d.Uses)*int(unsafe.Sizeof(Use{})+unsafe.Sizeof(Expr{})*2/3)
		for j := range d.Uses {
			size += len(d.Uses[j].Name)
		}
	}
	return size
}
