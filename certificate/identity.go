package certificate

import (
	"context"
	"fmt"
	"slices"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/digest"
	"github.com/needle/needle/snapshot"
	"github.com/needle/needle/snapshot/outline"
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
	// Meanings counts the candidates, of which only the first are listed.
	Meanings int
	// Leads has the line and signature of each candidate or, of a subject that is not known, what may be meant.
	Leads []claim.Lead
	// Reason says why Subject is zero.
	Reason string
	// Holders are the subject's possible primaries, the likeliest first.
	Holders []Holder
	// Unparsed has the spans in scope that did not parse, and could declare the subject.
	Unparsed []Fact
}

// A Holder is a possible primary.
type Holder struct {
	Ref  claim.Ref
	Line int
	// Group is the same for holders that count as one, such as members of one type.
	Group int
	// Uses lists the other groups that this holder refers to.
	Uses []int
	// Likely marks the holders that look most like a definition.
	Likely bool
}

// Known reports whether the subject means exactly one thing.
func (id *Identity) Known() bool { return id.Subject.Name != "" }

// Conflict reports whether two primaries are choices of which neither contains, owns or uses the other.
func (id *Identity) Conflict(a, b claim.Ref) bool {
	i := slices.IndexFunc(id.Holders, func(h Holder) bool { return h.Ref == a })
	j := slices.IndexFunc(id.Holders, func(h Holder) bool { return h.Ref == b })
	if i < 0 || j < 0 {
		return false
	}
	first, second := id.Holders[i].Group, id.Holders[j].Group
	return first != second && !slices.ContainsFunc(id.Holders, func(h Holder) bool {
		return h.Group == first && slices.Contains(h.Uses, second) || h.Group == second && slices.Contains(h.Uses, first)
	})
}

// Identify finds what a subject means.
func (v *Structural) Identify(ctx context.Context, snap *snapshot.Snapshot, subject claim.Subject, world claim.World) (*Identity, error) {
	key := world.Fields(subject.Fields(digest.New("identify")))
	return remember(ctx, v, snap, world, key, func(source *outline.Source) *Identity {
		return &identify(source, subject).Identity
	})
}

// A finding is an identity together with the code that it points at.
type finding struct {
	Identity
	holders []holder // in the order of Identity.Holders
}

// A holder is a place that could be the subject's primary.
type holder struct {
	place
	standing standing
	// focus is the line that holds the subject.
	focus int
	// owner is the same for the holders that count as one.
	owner string
}

// identify is the one function that finds a subject's possible primaries.
func identify(source *outline.Source, subject claim.Subject) *finding {
	if subject.Within != "" && len(source.Holding(subject.Within)) == 0 {
		return nothing("the repository has no file or folder %s, or it is ignored", subject.Within)
	}
	switch subject.Kind {
	case claim.Symbol, claim.Test:
		return identifySymbol(source, subject)
	case claim.CLIOption, claim.ConfigurationKey:
		return identifySetting(source, subject)
	case claim.File:
		return identifyFile(source, subject)
	case claim.Module:
		return identifyModule(source, subject)
	default:
		return &finding{Identity: Identity{Subject: subject}}
	}
}

func nothing(format string, arguments ...any) *finding {
	return &finding{Identity: Identity{Reason: fmt.Sprintf(format, arguments...)}}
}

func ambiguous(subject claim.Subject, what string, names []string) *finding {
	f := nothing("%s has %d %s; ask again by one of their names", subject, len(names), what)
	f.Candidates, f.Meanings = names[:min(len(names), maxCandidates)], len(names)
	return f
}

// known returns the finding of a subject that means one thing.
func known(source *outline.Source, canonical claim.Subject, holders []holder) *finding {
	f := &finding{Identity: Identity{Subject: canonical}, holders: holders}
	groups := map[string]int{}
	byName := map[string][]int{}
	for i, h := range holders {
		if _, ok := groups[h.owner]; !ok {
			groups[h.owner] = len(groups)
		}
		likely := h.standing == holders[0].standing && h.standing.likely(canonical.Kind, h.Unit)
		f.Holders = append(f.Holders, Holder{Ref: h.ref(), Line: h.focus, Group: groups[h.owner], Likely: likely})
		if h.Decl != nil {
			byName[h.Name] = append(byName[h.Name], i)
		}
	}
	for i, h := range holders {
		for use := range usesIn(h.Site) {
			for _, j := range byName[use.Name] {
				used := f.Holders[j].Group
				if used != f.Holders[i].Group && !slices.Contains(f.Holders[i].Uses, used) &&
					source.Refers(h.Unit, use, holders[j].Site) == outline.Yes {
					f.Holders[i].Uses = append(f.Holders[i].Uses, used)
				}
			}
		}
	}
	return f
}

// holder returns the possible primary at a ref.
func (f *finding) holder(ref claim.Ref) (holder, bool) {
	i := slices.IndexFunc(f.holders, func(h holder) bool { return h.ref() == ref })
	if i < 0 {
		return holder{}, false
	}
	return f.holders[i], true
}

func (f *finding) isHolder(p place) bool {
	_, ok := f.holder(p.ref())
	return ok
}

// needsChoice reports whether evidence that cites no primary cannot be taken to rest on the first.
func (f *finding) needsChoice() bool {
	_, sure := f.Only()
	return !sure && (len(f.Holders) == 0 || slices.ContainsFunc(f.Holders, func(h Holder) bool { return h.Group != 0 }))
}

// primaries returns the set of possible primaries, as a closure holds it.
func (f *finding) primaries() Dependency {
	d := Dependency{Question: Primaries, About: f.Subject.Name}
	if f.Subject.Kind == claim.Module {
		return d // its files are all one primary, and it stays the same package as they come and go
	}
	for _, h := range f.holders {
		d.Answer = append(d.Answer, Fact{Ref: h.ref()})
	}
	slices.SortFunc(d.Answer, Fact.compare)
	return d
}

// Only returns the primary that needs no choosing: the likely holders are all one.
func (id *Identity) Only() (Holder, bool) {
	if len(id.Holders) == 0 || !id.Holders[0].Likely {
		return Holder{}, false
	}
	first := id.Holders[0]
	return first, !slices.ContainsFunc(id.Holders, func(h Holder) bool { return h.Likely && h.Group != first.Group })
}

func (f *finding) holderNames() string {
	var names []string
	for _, h := range f.Holders {
		names = append(names, h.Ref.String())
	}
	return some(names)
}

func otherWorld(subject claim.Subject, unit *outline.Unit) *finding {
	return nothing("%s is declared in %s, which is not built for this platform and these tags; ask for one that builds it",
		subject.Name, unit.Path)
}
