package certificate

import (
	"context"
	"fmt"
	"slices"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/digest"
	"github.com/needle/needle/internal/facts"
	"github.com/needle/needle/internal/graph"
	"github.com/needle/needle/internal/settings"
	"github.com/needle/needle/snapshot"
)

// maxCandidates bounds the names that an ambiguous subject lists.
const maxCandidates = 64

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

// A Holder is a possible primary.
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

// Conflict reports whether two primaries are different definitions of the subject.
func (id *Identity) Conflict(a, b claim.Ref) bool {
	i := slices.IndexFunc(id.Holders, func(h Holder) bool { return h.Ref == a })
	j := slices.IndexFunc(id.Holders, func(h Holder) bool { return h.Ref == b })
	return i >= 0 && j >= 0 && id.Holders[i].Group != id.Holders[j].Group
}

// Identify finds what a subject means.
func (v *Structural) Identify(ctx context.Context, snap *snapshot.Snapshot, subject claim.Subject, world claim.World) (*Identity, error) {
	key := world.Fields(subject.Fields(digest.New("identify")))
	return remember(ctx, v, snap, world, key, func(source *facts.Source) *Identity {
		return new(identify(graph.New(source), subject).Identity) // a copy, which does not keep the source alive
	})
}

// A meaning is an identity together with the code that it points at.
type meaning struct {
	Identity
	holders []holder // in the order of Identity.Holders
}

// A holder is a place that could be the subject's primary.
type holder struct {
	place
	// focus is the line that has the subject.
	focus int
	group int
	// container marks a type that a definition is written in, and that may be cited in its place.
	container bool
	// definitions has those of a setting that are at the place.
	definitions []settings.Definition
}

// identify is the one function that finds a subject's possible primaries.
func identify(g *graph.Graph, subject claim.Subject) *meaning {
	if subject.Within != "" && subject.Within != "." {
		scope, err := g.FindPath(subject.Within)
		if err != nil {
			return nothing("%v", err)
		}
		subject.Within = scope.Path
	}
	switch subject.Kind {
	case claim.Symbol, claim.Test:
		return identifySymbol(g, subject)
	case claim.CLIOption, claim.ConfigurationKey:
		return identifySetting(g, subject)
	case claim.File:
		return identifyFile(g, subject)
	case claim.Module:
		return identifyModule(g, subject)
	default:
		return &meaning{Identity: Identity{Subject: subject}}
	}
}

func nothing(format string, arguments ...any) *meaning {
	return &meaning{Identity: Identity{Reason: fmt.Sprintf(format, arguments...)}}
}

func ambiguous(subject claim.Subject, what string, names []string, leads []claim.Lead) *meaning {
	m := nothing("%s has %d %s; ask again by one of their names", subject, len(names), what)
	m.Candidates, m.Meanings, m.Leads = names[:min(len(names), maxCandidates)], len(names), leads
	return m
}

// known returns the meaning of a subject that has just one.
func known(canonical claim.Subject, holders ...holder) *meaning {
	m := &meaning{Identity: Identity{Subject: canonical}, holders: holders}
	for _, h := range holders {
		m.Holders = append(m.Holders, Holder{Ref: h.ref(), Line: h.focus, Group: h.group, Likely: !h.container})
	}
	return m
}

// holder returns the possible primary at a ref.
func (m *meaning) holder(ref claim.Ref) (holder, bool) {
	i := slices.IndexFunc(m.holders, func(h holder) bool { return h.ref() == ref })
	if i < 0 {
		return holder{}, false
	}
	return m.holders[i], true
}

func (m *meaning) isHolder(p place) bool {
	_, ok := m.holder(p.ref())
	return ok
}

// primaries returns the set of possible primaries, as a closure has it.
func (m *meaning) primaries() Dependency {
	d := Dependency{Question: Primaries, About: m.Subject.Name}
	if m.Subject.Kind == claim.Module {
		return d // its files are all one primary, and it stays the same package as they come and go
	}
	for _, h := range m.holders {
		if !h.container {
			d.Answer = append(d.Answer, Fact{Ref: h.ref()})
		}
	}
	slices.SortFunc(d.Answer, Fact.compare)
	return d
}

// Only returns the primary that needs no choosing: the holders are all one.
func (id *Identity) Only() (Holder, bool) {
	if len(id.Holders) == 0 {
		return Holder{}, false
	}
	first := id.Holders[0]
	return first, !slices.ContainsFunc(id.Holders, func(h Holder) bool { return h.Group != first.Group })
}

func (m *meaning) holderNames() string {
	var names []string
	for _, h := range m.holders {
		if !h.container {
			names = append(names, h.ref().String())
		}
	}
	return some(names)
}

func isSetting(kind claim.Kind) bool {
	return kind == claim.CLIOption || kind == claim.ConfigurationKey
}
