package outline

import (
	"embed"
	"slices"
	"sync"
	"unsafe"

	"github.com/needle/needle/internal/digest"
	"github.com/needle/needle/internal/lru"
	"github.com/needle/needle/snapshot"
)

const (
	// MaxParsed is the size of the largest file that is parsed. A larger one is one unparsed span.
	MaxParsed = 8 << 20
	// libraryBytes bounds the outlines that are kept in memory between calls.
	libraryBytes = 8 << 20
)

//go:embed *.go
var code embed.FS

// A Library parses files in a set of languages, and keeps their outlines by content: recent ones
// in memory, and all in the snapshot's cache. It is safe for concurrent use.
type Library struct {
	languages []Language
	// revisions stands, for each language, for all the code that makes its outlines.
	revisions []func() [32]byte
	recent    *lru.Cache[[32]byte, *File]
	// scripts has, by the digest of a file with no ending, the one that its first line stands for.
	scripts sync.Map
}

// NewLibrary returns a library of languages. The first that reads a path parses it.
func NewLibrary(languages ...Language) *Library {
	l := &Library{languages: languages, recent: lru.New[[32]byte, *File](libraryBytes)}
	own := sync.OnceValue(func() string { return digest.Code(code) })
	for _, language := range languages {
		l.revisions = append(l.revisions, sync.OnceValue(func() [32]byte {
			return digest.New("needle outline").Text(own(), language.ID(), language.Revision()).Sum()
		}))
	}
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

// Revision differs whenever any outline may.
func (l *Library) Revision() [32]byte {
	f := digest.New("needle library")
	for _, revision := range l.revisions {
		f = f.ID(revision())
	}
	return f.Sum()
}

// language returns the index of the language that reads a file, or -1 for plain text.
func (l *Library) language(file snapshot.File) int {
	return slices.IndexFunc(l.languages, func(language Language) bool { return file.Mode != snapshot.Symlink && language.Reads(file.Path) })
}

// Outline parses a file that need be in no snapshot, and keeps nothing. It returns nil for plain text.
func (l *Library) Outline(path string, source []byte) *File {
	if i := l.language(snapshot.File{Path: path}); i >= 0 && len(source) <= MaxParsed {
		return parse(l.languages[i], source)
	}
	return nil
}

// outline returns the outline of some content, which it reads only if none is kept.
func (l *Library) outline(snap *snapshot.Snapshot, language int, content snapshot.Digest, read func() ([]byte, error)) (*File, error) {
	key := digest.New("outline").ID(l.revisions[language]()).ID(content).Sum()
	if file, ok := l.recent.Get(key); ok {
		return file, nil
	}
	data := snap.Kept(key)
	if data == nil {
		source, err := read()
		if err != nil {
			return nil, err
		}
		// What was parsed may hold on to all of the source, and what is decoded does not.
		data = encode(parse(l.languages[language], source))
		snap.Keep(key, data)
	}
	file := decode(data)
	// One that is larger than the cache has it to itself, being the costliest to load again.
	l.recent.Add(key, file, min(file.size(), libraryBytes))
	return file, nil
}

// parse leaves a file unparsed if its language panics, which on a goroutine of ours no host could survive.
func parse(language Language, source []byte) (file *File) {
	defer func() {
		if recover() != nil || file == nil {
			file = PlainText(source)
			file.complete()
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
	size := int(unsafe.Sizeof(*f)) + len(f.tree) + len(f.Decls)*(int(unsafe.Sizeof(Decl{}))+64)
	for _, text := range f.strings {
		size += int(unsafe.Sizeof(text)) + len(text)
	}
	return size
}
