package certificate

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/certificate/query"
	"github.com/needle/needle/internal/claim/ids"
	"github.com/needle/needle/internal/digest"
	"github.com/needle/needle/internal/graph"
	"github.com/needle/needle/internal/snapshot/facts"
	"github.com/needle/needle/snapshot"
)

// A Verdict says whether a certificate is still true. Its zero value says that no part of it is.
type Verdict struct {
	Fresh bool
	// Reason says why the certificate is not fresh.
	Reason string
	// Changes says, for each dependency of a certificate that is not fresh, how
	// it changed. It is "" for one that did not.
	Changes []string
	// Claims says whether each of the certificate's claims is fresh by its own closure.
	Claims []bool
	// Anchors has today's position of each part whose claim is fresh.
	Anchors []Anchor
	// OtherWriters write what a flow carries, and are not among its steps. OtherReaders read it.
	OtherWriters, OtherReaders []Anchor
}

// Replay derives the certificate's artifact from the snapshot, and asks each question of its closure again.
func (v *structural) Replay(ctx context.Context, snap *snapshot.Snapshot, subject *Identity, c *Certificate) (Verdict, error) {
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
	verdict := Verdict{OtherWriters: derived.OtherWriters, OtherReaders: derived.OtherReaders, Claims: make([]bool, len(c.Claims)), Anchors: make([]Anchor, len(c.Claims))}
	for i, dependency := range c.Closure {
		if changes[i], err = v.changed(ctx, snap, c, dependency, today); err != nil {
			return Verdict{}, err
		}
	}
	var added, meaning, weaker string
	for _, dependency := range today {
		if !slices.ContainsFunc(c.Closure, dependency.sameQuestion) {
			added = cmp.Or(added, dependency.whyNew())
		}
	}
	if !sameSubject(c.Artifact.Subject, subject.Subject) {
		meaning = cmp.Or(subject.Reason, c.Artifact.Subject.String()+" is now "+subject.Subject.String())
	}
	var failure string
	for i, part := range derived.Parts {
		stored := c.Claims[i]
		same := stored.Facets&^part.Facets&^claim.InPackage == 0 &&
			!slices.ContainsFunc(stored.Closure, func(j int) bool { return j < 0 || j >= len(changes) || changes[j] != "" })
		if verdict.Claims[i] = same && cmp.Or(part.Failure, meaning, added) == ""; verdict.Claims[i] {
			verdict.Anchors[i] = part.Anchor
		} else {
			failure, weaker = cmp.Or(failure, part.Failure), "code that "+c.Artifact.Parts[i].Ref.String()+" depends on has changed"
		}
	}
	// A certificate of the team's may have left out what it depends on.
	if c.Coverage != c.CoverageOf(nil) || !slices.ContainsFunc(c.Closure, func(d Dependency) bool { return d.Question == Content }) {
		weaker = "code that it depends on has changed"
	}
	// What is gone explains the rest, and a change explains what can no longer be proved.
	if strings.Contains(failure, "no longer") || strings.HasSuffix(failure, " is gone") {
		verdict.Reason = failure
	}
	verdict.Reason = cmp.Or(verdict.Reason, cmp.Or(changes...), added, failure, derived.Failure, meaning, weaker)
	if verdict.Fresh = verdict.Reason == ""; !verdict.Fresh {
		verdict.Changes = slices.Clone(changes)
	}
	return verdict, nil
}

// changed says how the answer to one of a certificate's questions differs now, or "" if it does not.
// One that today's derivation did not need is asked by itself, if it is about one declaration.
func (v *structural) changed(ctx context.Context, snap *snapshot.Snapshot, c *Certificate, stored Dependency, today []Dependency) (change string, err error) {
	i := slices.IndexFunc(today, stored.sameQuestion)
	if i >= 0 && slices.Equal(stored.Answer, today[i].Answer) {
		return "", nil
	}
	var now Dependency
	switch {
	case i >= 0 && stored.Question != DataFlow:
		now = today[i]
	case stored.Question != Content && stored.Question != DataFlow || len(stored.Answer) == 0:
		return "", nil
	default:
		key := ids.World(stored.fields(digest.New("ask again")), c.Artifact.World)
		if now, err = remember(ctx, v, snap, c.Artifact.World, key, stored.again); err != nil {
			return "", err
		}
	}
	// The first released version counted other imports in a declaration's meaning, and named this question so.
	released := slices.ContainsFunc(c.Closure, func(d Dependency) bool { return d.Question == Unparsed && d.About == "the subject" })
	change = stored.change(now, func(fact Fact) (meant bool) {
		if released && err == nil {
			meant, err = remember(ctx, v, snap, c.Artifact.World, ids.World(ids.Ref(digest.New("meant").ID(fact.Digest), fact.Ref), c.Artifact.World), fact.meant)
		}
		return meant
	})
	return change, err
}

// again asks a question about one declaration.
func (d Dependency) again(source *facts.Source) Dependency {
	at, err := query.Find(source, d.Answer[0].Ref)
	switch {
	case err != nil:
		return Dependency{}
	case d.Question == DataFlow:
		return d.remaining(graph.New(source), at.Site)
	}
	return contentOf(at)
}

// meant reports whether a declaration is as a released certificate recorded it.
func (f Fact) meant(source *facts.Source) bool {
	at, err := query.Find(source, f.Ref)
	if err != nil || at.Decl == nil {
		return false
	}
	lines := slices.Collect(bytes.Lines(source.Text(at.Unit.File)))
	return facts.MatchesReleasedDigest(at.Site, f.Digest, bytes.Join(lines[min(len(lines), max(0, at.Start-at.Lead-1)):min(len(lines), at.End)], nil))
}
