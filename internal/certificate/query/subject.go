package query

import (
	"fmt"
	"slices"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/graph"
	"github.com/needle/needle/internal/lists"
	"github.com/needle/needle/internal/settings"
)

// maxCandidates bounds the names that an ambiguous subject lists.
const maxCandidates = 64

// A Meaning is what a subject means in one snapshot and world: one thing, several, or nothing.
// Its fields are those of a certificate.Identity, with the code that they point at.
type Meaning struct {
	Subject    claim.Subject
	Candidates []string
	Meanings   int
	Leads      []claim.Lead
	Reason     string
	Primaries  []Primary
	// Unparsed has the paths of the files in scope whose unparsed code could declare the subject.
	Unparsed []string
}

// A Primary is a place that could be the subject's primary.
type Primary struct {
	Place
	// Focus is the line that has the subject.
	Focus int
	Group int
	// Container marks a type that a definition is written in, and that may be cited in its place.
	Container bool
	// definitions has those of a setting that are at the place.
	definitions []settings.Definition
}

// Identify is the one function that finds a subject's possible primaries.
func Identify(g *graph.Graph, subject claim.Subject) *Meaning {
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
		return &Meaning{Subject: subject}
	}
}

func nothing(format string, arguments ...any) *Meaning {
	return &Meaning{Reason: fmt.Sprintf(format, arguments...)}
}

func ambiguous(subject claim.Subject, what string, names []string, leads []claim.Lead) *Meaning {
	m := nothing("%s has %d %s; ask again by one of their names", subject, len(names), what)
	m.Candidates, m.Meanings, m.Leads = names[:min(len(names), maxCandidates)], len(names), leads
	return m
}

// known returns the meaning of a subject that has just one.
func known(canonical claim.Subject, primaries ...Primary) *Meaning {
	return &Meaning{Subject: canonical, Primaries: primaries}
}

// Known reports whether the subject means exactly one thing.
func (m *Meaning) Known() bool { return m.Subject.Name != "" }

// Only returns the primary that needs no choosing, since all the possible ones count as one.
func (m *Meaning) Only() (Primary, bool) {
	if len(m.Primaries) == 0 {
		return Primary{}, false
	}
	first := m.Primaries[0]
	return first, !slices.ContainsFunc(m.Primaries, func(h Primary) bool { return h.Group != first.Group })
}

// Primary returns the possible primary at a ref.
func (m *Meaning) Primary(ref claim.Ref) (Primary, bool) {
	i := slices.IndexFunc(m.Primaries, func(h Primary) bool { return h.Ref() == ref })
	if i < 0 {
		return Primary{}, false
	}
	return m.Primaries[i], true
}

// IsPrimary reports whether a place is one of the possible primaries.
func (m *Meaning) IsPrimary(p Place) bool {
	_, ok := m.Primary(p.Ref())
	return ok
}

// PrimaryNames lists the subject's definitions, for a message.
func (m *Meaning) PrimaryNames() string {
	var names []string
	for _, h := range m.Primaries {
		if !h.Container {
			names = append(names, h.Ref().String())
		}
	}
	return lists.Abridge(names)
}

// IsSetting reports whether a subject is an option or a key.
func IsSetting(kind claim.Kind) bool {
	return kind == claim.CLIOption || kind == claim.ConfigurationKey
}

// Because adds a cause to a message, if there is one.
func Because(cause string) string {
	if cause == "" {
		return ""
	}
	return "; " + cause
}

func inScope(subject claim.Subject) string {
	if subject.Within == "" {
		return ""
	}
	return " in " + subject.Within
}
