package outline

import (
	"slices"
	"unsafe"
	"weak"

	"github.com/cespare/xxhash/v2"

	"github.com/needle/needle/internal/lru"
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
	recent    *lru.Cache[shelfmark, *File]
	index     *lru.Cache[shelfmark, indexed] // each counts as one byte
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

// NewLibrary returns a library of languages. The first that reads a path parses it.
func NewLibrary(languages ...Language) *Library {
	return &Library{languages, lru.New[shelfmark, *File](libraryBytes), lru.New[shelfmark, indexed](maxIndexed)}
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
	return slices.IndexFunc(l.languages, func(language Language) bool { return file.Mode != snapshot.Symlink && language.Reads(file.Path) })
}

// Outline parses a file that need be in no snapshot, and keeps nothing. It returns nil for plain text.
func (l *Library) Outline(path string, source []byte) *File {
	if i := l.language(snapshot.File{Path: path}); i >= 0 && len(source) <= MaxParsed {
		return outlineOf(l.languages[i], source)
	}
	return nil
}

func (l *Library) cached(mark shelfmark) *File {
	if file, ok := l.recent.Get(mark); ok {
		return file
	}
	known, _ := l.index.Get(mark)
	return known.alive.Value()
}

// lacks reports whether a file is known not to declare a name.
func (l *Library) lacks(mark shelfmark, name string) bool {
	known, _ := l.index.Get(mark)
	_, found := slices.BinarySearch(known.declared, hashName(name))
	return known.declared != nil && !found
}

func hashName(name string) uint32 { return uint32(xxhash.Sum64String(name)) }

func (l *Library) parse(mark shelfmark, source []byte) *File {
	file := outlineOf(l.languages[mark.language], source)
	hashes := make([]uint32, len(file.Decls))
	for i := range file.Decls {
		hashes[i] = hashName(file.Decls[i].Name)
	}
	if slices.Sort(hashes); len(file.Unparsed) > 0 {
		hashes = nil
	}
	l.index.Add(mark, indexed{hashes, weak.Make(file)}, 1)
	// One that is larger than the shelf has it to itself, being the costliest to make again.
	l.recent.Add(mark, file, min(file.size(), libraryBytes))
	return file
}

// outlineOf leaves a file unparsed if its language panics, which on a goroutine of ours no host could survive.
func outlineOf(language Language, source []byte) (file *File) {
	defer func() {
		if recover() != nil || file == nil {
			file = &File{Unparsed: []Span{{End: len(source)}}}
		}
	}()
	if len(source) <= MaxParsed {
		file = language.Outline(source)
		file.complete()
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
