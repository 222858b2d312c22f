package certificate

import (
	"cmp"
	"context"
	"slices"

	"github.com/needle/needle/snapshot"
)

// A Verdict says whether a certificate still holds. Its zero value says that nothing does.
type Verdict struct {
	Fresh bool
	// Reason says why the certificate is not fresh.
	Reason string
	// Changes says, for each dependency of a certificate that is not fresh, how
	// it changed. It is "" for one that still holds.
	Changes []string
	// Claims says whether each of the certificate's claims is fresh by its own closure.
	Claims []bool
	// Anchors has today's position of each part whose claim is fresh.
	Anchors []Anchor
	// OtherWriters write what a flow carries, and are not among its steps.
	OtherWriters []Anchor
}

// Replay derives the certificate's artifact from the snapshot, and compares the closures.
func (v *Structural) Replay(ctx context.Context, snap *snapshot.Snapshot, subject *Identity, c *Certificate) (Verdict, error) {
	if len(c.Claims) != len(c.Artifact.Parts) || len(c.Claims) == 0 {
		return Verdict{Reason: "the certificate does not match its artifact"}, nil
	}
	derived, err := v.derive(ctx, snap, c.Artifact)
	if err != nil {
		return Verdict{}, err
	}
	// Lists of the usual length stay on the stack, since every hit comes here.
	const usual = 24
	today := derived.appendClosure(make([]Dependency, 0, usual), snap, subject, c.Freshness)
	changes := append(make([]string, 0, usual), make([]string, len(c.Closure))...)
	shared := len(today) - len(derived.Closure)
	verdict := Verdict{OtherWriters: derived.OtherWriters, Claims: make([]bool, len(c.Claims)), Anchors: make([]Anchor, len(c.Claims))}
	var unasked string
	for i, dependency := range c.Closure {
		if j := slices.IndexFunc(today, dependency.sameQuestion); j >= 0 {
			changes[i] = dependency.change(today[j])
			verdict.Reason = cmp.Or(verdict.Reason, changes[i])
		} else {
			changes[i] = "it can no longer be shown to rest on " + dependency.String()
			unasked = cmp.Or(unasked, changes[i])
		}
	}
	for _, dependency := range today {
		if !slices.ContainsFunc(c.Closure, dependency.sameQuestion) {
			verdict.Reason = cmp.Or(verdict.Reason, dependency.arrival())
		}
	}
	meaning := ""
	if subject.Subject != c.Artifact.Subject {
		meaning = cmp.Or(subject.Reason, c.Artifact.Subject.String()+" is now "+subject.Subject.String())
	}
	var outgrown string
	for i, part := range derived.Parts {
		stored := c.Claims[i]
		// With as many questions as before, and each of those answered alike, none is new.
		same := len(stored.Closure) == len(part.Closure)+shared && stored.Facets == part.Facets &&
			slices.Equal(stored.After, part.After) &&
			!slices.ContainsFunc(stored.Closure, func(j int) bool { return j < 0 || j >= len(changes) || changes[j] != "" })
		if verdict.Claims[i] = same && part.Failure == "" && meaning == ""; verdict.Claims[i] {
			verdict.Anchors[i] = part.Anchor
		} else {
			verdict.Reason = cmp.Or(verdict.Reason, part.Failure)
			outgrown = "what " + c.Artifact.Parts[i].Ref.String() + " rests on has changed"
		}
	}
	if len(today) != len(c.Closure) || c.Coverage != c.CoverageOf(nil) {
		outgrown = cmp.Or(outgrown, "what it rests on has changed")
	}
	verdict.Reason = cmp.Or(verdict.Reason, derived.Failure, meaning, unasked, outgrown)
	if verdict.Fresh = verdict.Reason == ""; !verdict.Fresh {
		verdict.Changes = slices.Clone(changes)
	}
	return verdict, nil
}
