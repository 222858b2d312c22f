// Package facts reads the files of a snapshot as outlines, which it keeps on disk by content,
// and chooses which of them a search has to parse.
package facts

import (
	"embed"
	"slices"
	"sync"
	"unsafe"

	"github.com/needle/needle/internal/digest"
	"github.com/needle/needle/internal/lru"
	"github.com/needle/needle/internal/snapshot"
	"github.com/needle/needle/internal/snapshot/golang"
	"github.com/needle/needle/internal/snapshot/parsed"
	"github.com/needle/needle/snapshot/outline"
)

// libraryBytes bounds the outlines that are kept in memory between calls. The others are quick to load from the cache.
const libraryBytes = 1 << 20

//go:embed *.go
var code embed.FS

// A Library parses files in a set of languages, and keeps their outlines by content: recent ones
// in memory, and all in the snapshot's cache. It is safe for concurrent use.
type Library struct {
	languages []outline.Language
	// revisions has, for each language, a digest of all the code that makes its outlines.
	revisions []func() [32]byte
	recent    *lru.Cache[[32]byte, *parsed.Outline]
	// scripts maps the digest of a file with no extension to the extension that its #! line implies.
	scripts sync.Map
}

// NewLibrary returns a library of Go and some other languages. The first that reads a path parses it.
func NewLibrary(others ...outline.Language) *Library {
	languages := append([]outline.Language{golang.Language{}}, others...)
	l := &Library{languages: languages, recent: lru.New[[32]byte, *parsed.Outline](libraryBytes)}
	own := sync.OnceValue(func() string { return digest.Code(code) + parsed.Revision() })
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
	return slices.IndexFunc(l.languages, func(language outline.Language) bool {
		return file.Mode != snapshot.Symlink && language.Reads(file.Path)
	})
}

// Outline parses a file that need be in no snapshot, and keeps nothing. It returns nil for plain text.
func (l *Library) Outline(path string, source []byte) *outline.File {
	if i := l.language(snapshot.File{Path: path}); i >= 0 && len(source) <= outline.MaxParsed {
		return &parsed.Decode(parsed.Encode(l.languages[i], source)).File
	}
	return nil
}

// outline returns the outline of some content, which it reads only if none is kept.
func (l *Library) outline(snap *snapshot.Snapshot, language int, content snapshot.Digest, read func() ([]byte, error)) (*parsed.Outline, error) {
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
		data = parsed.Encode(l.languages[language], source)
		snap.Keep(key, data)
	}
	file := parsed.Decode(data)
	// One that is larger than the cache has it to itself, being the costliest to load again.
	l.recent.Add(key, file, min(len(data)+len(file.Decls)*int(unsafe.Sizeof(outline.Decl{})), libraryBytes))
	return file, nil
}
