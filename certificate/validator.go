package certificate

import (
	"context"
	"embed"
	"sync"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/certificate/query"
	"github.com/needle/needle/internal/digest"
	"github.com/needle/needle/internal/snapshot/facts"
	"github.com/needle/needle/internal/snapshot/public"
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

// definition must change only if stored certificates can no longer be checked. Replay
// derives each again, so what is rejected today is stale without a new name.
const definition claim.Definition = "structural/1"

//go:embed *.go
var code embed.FS

// Definition names the rules. Each parser is bound in the closures that it contributed to.
func (*structural) Definition() claim.Definition { return definition }

// structural is the built-in [Validator]. It goes by syntax alone, so it
// needs no compiler and works on code that does not build.
type structural struct {
	index *query.Index
	// revision stands for all the code that a remembered result depends on.
	revision func() [32]byte
}

// New returns the built-in validator, which reads Go and any other languages given.
// It goes by syntax alone, so it needs no compiler and works on code that does not build.
func New(languages ...outline.Language) Validator {
	index := query.New(languages...)
	return &structural{index: index, revision: sync.OnceValue(func() [32]byte {
		return digest.New("needle rules").Text(digest.Code(code)).ID(index.Revision()).Sum()
	})}
}

// Edition differs whenever what is accepted may: with the code of the rules, and with the languages.
func (v *structural) Edition() string { return digest.ID[Validator](v.revision()).String() }

// Index lets the rest of the module share the validator's languages and parsed files.
func (v *structural) Index() *query.Index { return v.index }

// remember runs a piece of work on the source, unless its result is known.
func remember[T any](ctx context.Context, v *structural, snap *snapshot.Snapshot, world claim.World, key digest.Fields, work func(*facts.Source) T) (T, error) {
	return query.Remember(ctx, v.index, public.Unwrap(snap), world, key.ID(v.revision()).Sum(), work)
}
