package certificate

import (
	"context"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/certificate/query"
	"github.com/needle/needle/internal/claim/ids"
	"github.com/needle/needle/internal/digest"
	"github.com/needle/needle/internal/graph"
	"github.com/needle/needle/internal/snapshot/facts"
	"github.com/needle/needle/snapshot"
)

// An Identity is what a subject means in one snapshot and world: one thing,
// several, or nothing.
type Identity struct {
	// Subject is canonical. It is zero unless the subject means one thing.
	Subject claim.Subject
	// Candidates has, for an ambiguous subject, a name that resolves for each meaning.
	Candidates []string
	// Meanings counts the candidates, of which only the first are listed. Of a subject that
	// is known, it counts itself and its namesakes, if it has any.
	Meanings int
	// Leads has the line and signature of each candidate or namesake, or else what may be meant.
	Leads []claim.Lead
	// Reason says why Subject is zero.
	Reason string
	// Holders are the subject's possible primaries, the likeliest first.
	Holders []Holder
	// Unparsed has the files in scope whose unparsed code could declare the subject.
	Unparsed []Fact
}

// A Holder is a declaration that defines the subject, and so may be its primary location.
type Holder struct {
	Ref  claim.Ref
	Line int
	// Group is the same for holders that count as one, such as members of one type.
	Group int
	// Likely marks a definition itself, and not the type that it is written in.
	Likely bool
}

// Known reports whether the subject means exactly one thing.
func (id *Identity) Known() bool { return id.Subject.Name != "" }

// Identify finds what a subject means.
func (v *structural) Identify(ctx context.Context, snap *snapshot.Snapshot, subject claim.Subject, world claim.World) (*Identity, error) {
	key := ids.World(ids.Subject(digest.New("identify"), subject), world)
	return remember(ctx, v, snap, world, key, func(source *facts.Source) *Identity {
		m := query.Identify(graph.New(source), subject)
		id := &Identity{Subject: m.Subject, Candidates: m.Candidates, Meanings: m.Meanings, Leads: m.Leads, Reason: m.Reason}
		for _, h := range m.Primaries {
			id.Holders = append(id.Holders, Holder{Ref: h.Ref(), Line: h.Focus, Group: h.Group, Likely: !h.Container})
		}
		for _, path := range m.Unparsed {
			id.Unparsed = append(id.Unparsed, Fact{Ref: claim.Ref{Path: path}})
		}
		return id
	})
}
