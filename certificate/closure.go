package certificate

import (
	"fmt"
	"slices"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/certificate/query"
	"github.com/needle/needle/internal/claim/evidence"
	"github.com/needle/needle/internal/claim/ids"
	"github.com/needle/needle/internal/digest"
	"github.com/needle/needle/internal/snapshot/facts"
	"github.com/needle/needle/internal/snapshot/parsed"
)

// A Question is a kind of thing that a closure asks of the source.
type Question string

// The questions.
const (
	// Content: what does this declaration or file say?
	Content Question = "content"
	// Primaries: which declarations define the subject?
	Primaries Question = "primaries"
	// Writers: what, outside tests, writes this field or variable, or calls this function?
	Writers Question = "writers"
	// Calls: who calls the flow's steps? New callers change nothing.
	Calls Question = "calls"
	// DataFlow: how does this declaration take an object from one step to another, or come to call a step?
	DataFlow Question = "way"
	// Implementations: who constructs the types that implement this method?
	Implementations Question = "implementations"
	// Replacements: what, outside tests, assigns to this function or class? It is asked only if something does.
	Replacements Question = "replacements"
	// Detached: is this file left out of its program? It is asked only if it is.
	Detached Question = "detached"
	// Unparsed: which spans that did not parse contain this word?
	Unparsed Question = "unparsed"
	// Absence: which files contain this word? None did.
	Absence Question = "absence"
	// Everything: what is the whole snapshot?
	Everything Question = "snapshot"
)

// A Dependency is a question and the answer that a certificate depends on.
type Dependency struct {
	Question Question `json:"question"`
	// About is the declaration, file or word that is asked about.
	About  string `json:"about,omitempty"`
	Answer []Fact `json:"answer,omitempty"`
}

// A Fact is one place in an answer, with a digest of what matters there.
type Fact struct {
	Ref    claim.Ref       `json:"ref"`
	Digest digest.ID[Fact] `json:"digest"`
}

func factOf(site parsed.Site) Fact { return Fact{Ref: site.Ref(), Digest: facts.Digest(site)} }

// sorted returns the dependency with each fact once, in order.
func (d Dependency) sorted() Dependency {
	slices.SortFunc(d.Answer, Fact.compare)
	d.Answer = slices.Compact(d.Answer)
	return d
}

func (f Fact) compare(other Fact) int { return evidence.CompareRefs(f.Ref, other.Ref) }

// String says what is depended on.
func (d Dependency) String() string {
	switch d.Question {
	case Content:
		return d.About
	case Primaries:
		return "the definitions of " + d.About
	case Writers:
		return "the writers and callers of " + d.About
	case Calls:
		return "the calls of the flow's steps"
	case DataFlow:
		return "the data flow through " + d.About
	case Implementations:
		return "the code that constructs implementations of " + d.About
	case Replacements:
		return "the assignments to " + d.About
	case Detached:
		return "whether the program loads " + d.About
	case Unparsed:
		return "any unparsed code that could declare the subject"
	case Absence:
		return "the absence of " + d.About
	default:
		return "the whole worktree"
	}
}

func (d Dependency) fields(f digest.Fields) digest.Fields {
	f = f.Text(string(d.Question), d.About).Int(len(d.Answer))
	for _, fact := range d.Answer {
		f = ids.Ref(f, fact.Ref).ID(fact.Digest)
	}
	return f
}

func (d Dependency) sameQuestion(other Dependency) bool {
	return d.Question == other.Question && d.About == other.About
}

// whyNew says what it means that a question is asked today and was not before, or "" if it does not show the cause.
func (d Dependency) whyNew() string {
	switch d.Question {
	case Replacements:
		return fmt.Sprintf("%s now replaces %s", d.Answer[0].Ref, d.About)
	case Detached:
		return "no module declaration loads " + d.About + " into its program"
	default:
		return ""
	}
}

// change says how today's answer differs from d's, or "" if d is still true. A fact that is equivalent to today's counts as unchanged.
func (d Dependency) change(today Dependency, equivalent func(Fact) bool) string {
	if slices.Equal(d.Answer, today.Answer) {
		return ""
	}
	if d.Question == Absence && len(today.Answer) > 0 {
		return fmt.Sprintf("%q now occurs in %s", d.About, today.Answer[0].Ref)
	}
	if d.Question == Content || d.Question == DataFlow || d.Question == Everything {
		if d.Question == Content && len(d.Answer) == 1 && equivalent(d.Answer[0]) {
			return ""
		}
		return d.String() + " changed"
	}
	unmatched := make(map[claim.Ref]Fact, len(today.Answer))
	for _, fact := range today.Answer {
		unmatched[fact.Ref] = fact
	}
	for _, fact := range d.Answer {
		switch now, ok := unmatched[fact.Ref]; {
		case d.Question == Unparsed || d.Question == Primaries:
			// Only a new definition matters.
		case ok && (now == fact || d.Question == Calls), d.Question == Writers && equivalent(fact):
		case !ok:
			return fmt.Sprintf("%s is no longer among %s", fact.Ref, d)
		default:
			return fmt.Sprintf("%s changed, among %s", fact.Ref, d)
		}
		delete(unmatched, fact.Ref)
	}
	for _, fact := range today.Answer {
		if _, added := unmatched[fact.Ref]; added && d.Question != Calls {
			return fmt.Sprintf("%s is new among %s", fact.Ref, d)
		}
	}
	return ""
}

// contentOf returns the dependency on the code at a place.
func contentOf(p query.Place) Dependency {
	return Dependency{Question: Content, About: p.Ref().String(), Answer: []Fact{{Ref: p.Ref(), Digest: p.ContentDigest()}}}
}

// primariesOf returns the dependency on the set of a subject's possible primaries.
func primariesOf(m *query.Meaning) Dependency {
	d := Dependency{Question: Primaries, About: m.Subject.Name}
	if m.Subject.Kind == claim.Module {
		return d // its files are all one primary, and it stays the same package as they come and go
	}
	for _, h := range m.Primaries {
		if !h.Container {
			d.Answer = append(d.Answer, Fact{Ref: h.Ref()})
		}
	}
	slices.SortFunc(d.Answer, Fact.compare)
	return d
}
