package certificate

import (
	"context"
	"embed"
	"encoding/hex"
	"sync"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/digest"
	"github.com/needle/needle/internal/facts"
	"github.com/needle/needle/internal/flow"
	"github.com/needle/needle/internal/graph"
	"github.com/needle/needle/internal/settings"
	"github.com/needle/needle/snapshot"
	"github.com/needle/needle/snapshot/outline"
)

// A Validator certifies proposals, and checks certificates again. It must be
// safe for concurrent use. Values that it returns may be shared, and must not be changed.
//
// Any method may fail with [snapshot.ErrChanged], if a file was edited as it was read.
type Validator interface {
	// Definition names the rules. Evidence certified under another is not
	// served, so a wrapper that changes the rules should change this too.
	Definition() claim.Definition
	// Identify finds what a normalised subject means.
	Identify(ctx context.Context, snap *snapshot.Snapshot, subject claim.Subject, world claim.World) (*Identity, error)
	// Validate returns a certificate for each type of evidence in a proposal. It fails with
	// a [*Rejection] if any part is false, and else with an [*Unproved] if any cannot be proved.
	Validate(ctx context.Context, snap *snapshot.Snapshot, repository string, p claim.Proposal) ([]*Certificate, error)
	// Replay checks a certificate, for a subject that was identified in the same snapshot.
	Replay(ctx context.Context, snap *snapshot.Snapshot, subject *Identity, c *Certificate) (Verdict, error)
}

// definition must change only if stored certificates can no longer be judged. Replay
// derives each again, so what is rejected today is stale without a new name.
const definition claim.Definition = "structural/1"

//go:embed *.go
var code embed.FS

// Structural is the built-in [Validator]. It judges by syntax alone, so it
// needs no compiler and works on code that does not build.
type Structural struct {
	library *facts.Library
	// build stands for all the code that a remembered result depends on.
	build func() [32]byte
}

// New returns a validator that reads the built-in language and any others given.
func New(languages ...outline.Language) *Structural {
	library := facts.NewLibrary(languages...)
	return &Structural{library: library, build: sync.OnceValue(func() [32]byte {
		return digest.New("needle rules").Text(digest.Code(code, graph.Code, settings.Code, flow.Code)).ID(library.Revision()).Sum()
	})}
}

// Definition names the rules. Each parser is bound in the closures that it contributed to.
func (*Structural) Definition() claim.Definition { return definition }

// Edition differs whenever what is accepted may: with the code of the rules, and with the
// languages. A resolver remembers a failure only for the edition of its validator, if that has one.
func (v *Structural) Edition() string { build := v.build(); return hex.EncodeToString(build[:]) }

// remember runs a piece of work on the source, unless its result is known.
func remember[T any](ctx context.Context, v *Structural, snap *snapshot.Snapshot, world claim.World,
	key digest.Fields, work func(*facts.Source) T,
) (T, error) {
	return snapshot.Remember(snap, key.ID(v.build()).Sum(), func(recorded *snapshot.Snapshot) (T, error) {
		source := v.Source(ctx, recorded, world)
		result := work(source)
		return result, source.Err()
	})
}

// Parsers names the languages that are read.
func (v *Structural) Parsers() []string { return v.library.Parsers() }

// Source returns a snapshot as the validator reads it, and shares its outlines.
func (v *Structural) Source(ctx context.Context, snap *snapshot.Snapshot, world claim.World) *facts.Source {
	return v.library.Source(ctx, snap, world)
}

// Outline returns a file as the validator would read it, or nil for plain text.
func (v *Structural) Outline(path string, source []byte) *outline.File {
	return v.library.Outline(path, source)
}
