// Package query answers questions about the source from the reference graph: what a subject
// means, where a citation points, and which code uses a subject, tests it or is reached by an edit.
// It certifies nothing. The built-in validator checks proposals by the same functions.
package query

import (
	"context"
	"embed"
	"sync"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/digest"
	"github.com/needle/needle/internal/flow"
	"github.com/needle/needle/internal/graph"
	"github.com/needle/needle/internal/settings"
	"github.com/needle/needle/internal/snapshot"
	"github.com/needle/needle/internal/snapshot/facts"
	"github.com/needle/needle/snapshot/outline"
)

//go:embed *.go
var code embed.FS

// An Index reads snapshots in a set of languages. It is safe for concurrent use.
type Index struct {
	*facts.Library
	languages []outline.Language
	revision  func() [32]byte
}

// New returns an index of Go and any other languages given.
func New(languages ...outline.Language) *Index {
	library := facts.NewLibrary(languages...)
	return &Index{Library: library, languages: languages, revision: sync.OnceValue(func() [32]byte {
		return digest.New("needle index").Text(digest.Code(code, graph.Code, settings.Code, flow.Code)).ID(library.Revision()).Sum()
	})}
}

// Languages returns those that are read besides Go.
func (x *Index) Languages() []outline.Language { return x.languages }

// Revision differs whenever any answer may: with this code, and with the languages.
func (x *Index) Revision() [32]byte { return x.revision() }

// Remember runs a piece of work on the source, unless its result is known. The key must cover [Index.Revision].
func Remember[T any](ctx context.Context, x *Index, snap *snapshot.Snapshot, world claim.World, key [32]byte, work func(*facts.Source) T) (T, error) {
	return snapshot.Remember(snap, key, func(recorded *snapshot.Snapshot) (T, error) {
		source := x.Source(ctx, recorded, world)
		result := work(source)
		return result, source.Err()
	})
}
