package certificate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/certificate/query"
	"github.com/needle/needle/internal/digest"
	"github.com/needle/needle/internal/graph"
	"github.com/needle/needle/internal/lists"
	"github.com/needle/needle/internal/snapshot/facts"
	"github.com/needle/needle/internal/words"
	"github.com/needle/needle/snapshot"
)

// A derivation is what the source says of an artifact. It goes on past a part
// that fails, since the others may still be served as claims.
type derivation struct {
	// Failure is set when something that belongs to no one part is untrue.
	Failure string
	Closure []Dependency
	Parts   []derivedPart
	// OtherWriters write what a flow carries, and are not among its steps.
	// OtherReaders read it, and are not either.
	OtherWriters, OtherReaders []Anchor
}

type derivedPart struct {
	Failure string
	// Unproved is set if the failure shows nothing to be false.
	Unproved bool
	// Via is what a step is found to share with an earlier one, and Between the declarations that pass the value from there.
	Via     string
	Between []claim.Ref
	Closure []int
	After   []int
	Facets  claim.Facets
	Anchor  Anchor
}

// A deriver works out one derivation.
type deriver struct {
	derivation
	source   *graph.Graph
	artifact claim.Artifact
	*query.Meaning
	// chosen is the artifact's primary, or every possible one if it names none.
	chosen []query.Primary
}

func (v *structural) derive(ctx context.Context, snap *snapshot.Snapshot, a claim.Artifact) (*derivation, error) {
	return remember(ctx, v, snap, a.World, digest.New("derive").ID(a.ID()), func(source *facts.Source) *derivation {
		g := graph.New(source)
		d := &deriver{source: g, artifact: a, Meaning: query.Identify(g, a.Subject)}
		d.Parts = make([]derivedPart, len(a.Parts))
		d.run()
		return new(d.derivation) // a copy, which does not keep the source alive
	})
}

func (d *deriver) run() {
	if err := d.primary(); err != nil {
		for i := range d.Parts {
			d.fail(i, err)
		}
		return
	}
	if r := ruleFor(d.artifact.Type); r != nil {
		r.derive(d)
	} else {
		d.Failure = fmt.Sprintf("%q is not a type of evidence", d.artifact.Type)
	}
	d.detachments()
	d.absences()
}

// primary checks what every artifact depends on.
func (d *deriver) primary() error {
	a := d.artifact
	if !d.Known() || a.Subject.Kind == claim.Behavior {
		return errors.New(cmp.Or(d.Reason, "free text cannot be proved; submit it with an answer, to keep it as a finding"))
	}
	d.dependAll(primariesOf(d.Meaning))
	h, ok := d.Primary(a.Primary)
	switch {
	case !sameSubject(a.Subject, d.Subject):
		return fmt.Errorf("%s now means %s", a.Subject, d.Subject)
	case a.Primary == claim.Ref{}:
		d.chosen = slices.DeleteFunc(slices.Clone(d.Primaries), func(h query.Primary) bool { return h.Container })
	case !ok:
		return fmt.Errorf("%s is not the definition of %s, which is at %s", a.Primary, a.Subject.Name, d.PrimaryNames())
	default:
		d.chosen = []query.Primary{h}
	}
	for _, h := range d.chosen {
		d.dependAll(contentOf(h.Place))
	}
	return nil
}

// place finds a part's citation, and depends on it.
func (d *deriver) place(part int) (query.Place, bool) {
	at, err := query.Find(d.source.Source, d.artifact.Parts[part].Ref)
	if err != nil {
		d.fail(part, err)
		return at, false
	}
	d.depend(part, contentOf(at))
	return at, true
}

// detachments notes each file of the closure that its program does not load. Such
// a file can still be cited, since a build script or a macro may load it unseen.
func (d *deriver) detachments() {
	for part := range d.Parts {
		for _, i := range d.Parts[part].Closure {
			for _, fact := range d.Closure[i].Answer {
				if file, ok := d.source.File(fact.Ref.Path); ok && d.Closure[i].Question != Primaries && facts.IsDetached(d.source.Describe(file)) {
					d.depend(part, Dependency{Question: Detached, About: file.Path})
				}
			}
		}
	}
}

// absences belong to the artifact, and to none of its claims.
func (d *deriver) absences() {
	for _, word := range d.artifact.Absent {
		search := Dependency{Question: Absence, About: word}
		for _, file := range d.source.FilesIn(d.artifact.AbsentWithin, word) {
			if words.Occurs(d.source.Text(file), word) {
				search.Answer = []Fact{{Ref: claim.Ref{Path: file.Path}}}
				d.Failure = fmt.Sprintf("absent: %q occurs in %s", word, file.Path)
				break
			}
		}
		if unread := d.source.Unchecked(d.artifact.AbsentWithin, word); len(unread) > 0 && search.Answer == nil {
			search.Answer = []Fact{{Ref: claim.Ref{Path: unread[0].Path}}}
			d.Failure = fmt.Sprintf("absent: %q may occur in %s, which is outside the sparse checkout", word, unread[0].Path)
		}
		d.add(search)
	}
}

func (d *deriver) fail(part int, err error) {
	d.Parts[part].Failure = cmp.Or(d.Parts[part].Failure, err.Error())
}

// doubt notes that a part is neither proved nor disproved.
func (d *deriver) doubt(part int, err error) {
	d.Parts[part].Unproved = d.Parts[part].Failure == ""
	d.fail(part, err)
}

// sameSubject reports whether a stored subject is today's, whose smallest scope may have narrowed since.
func sameSubject(stored, today claim.Subject) bool {
	return stored == today || query.IsSetting(stored.Kind) && stored.Kind == today.Kind && stored.Name == today.Name && stored.Covers(today.Within)
}

func (d *deriver) add(dependency Dependency) int {
	i := slices.IndexFunc(d.Closure, dependency.sameQuestion)
	if i < 0 {
		i, d.Closure = len(d.Closure), append(d.Closure, dependency)
	}
	return i
}

func (d *deriver) depend(part int, dependency Dependency) {
	d.Parts[part].Closure = lists.AppendNew(d.Parts[part].Closure, d.add(dependency))
}

func (d *deriver) dependAll(dependency Dependency) {
	for part := range d.Parts {
		d.depend(part, dependency)
	}
}

// appendClosure appends the derivation's closure, and then what depends on how
// the subject was asked for. Every claim shares those last dependencies.
func (d *derivation) appendClosure(closure []Dependency, snap *snapshot.Snapshot, subject *Identity, freshness Freshness) []Dependency {
	closure = append(append(closure, d.Closure...), Dependency{Question: Unparsed, About: "its name", Answer: subject.Unparsed})
	if freshness != WorktreeSemantic {
		whole := Fact{Digest: digest.ID[Fact](snap.ID())}
		closure = append(closure, Dependency{Question: Everything, Answer: []Fact{whole}})
	}
	return closure
}
