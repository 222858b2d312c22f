// Package gate decides what stored evidence does for a need, on one snapshot.
//
// All evidence leaves through it, whether it came from memory, from the store or just now from
// a worker. It checks a certificate's definitions, its world, its freshness, contradictions, the
// mode of its claims and the plan's net value. It runs no worker and asks no team.
package gate

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/needle/needle/certificate"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/certificate/checker"
	"github.com/needle/needle/internal/claim/evidence"
	"github.com/needle/needle/internal/claim/ids"
	"github.com/needle/needle/internal/snapshot"
	"github.com/needle/needle/store"
)

// A Gate decides for one worktree and one store. It has no state of its own.
type Gate struct {
	Tree    *snapshot.Tree
	Store   store.ClaimStore
	Checker *checker.Checker
	// Policy gives the net value of reusing a plan, from its recorded tokens and its dependencies.
	Policy func(tokens, dependencies int) int
	// Now is the clock, by which promotions expire.
	Now func() time.Time
}

// Repository returns the name under which the worktree's records are stored.
func (g *Gate) Repository() string { return g.Checker.Repository }

// Record stores an attempt at a need, with its certificates.
func (g *Gate) Record(ctx context.Context, need claim.Need, attempt claim.Attempt, certificates []*certificate.Certificate) error {
	attempt.Repository, attempt.Request = g.Repository(), ids.Request(need, g.Repository())
	attempt.Route, attempt.Subject = need.Route, need.Subject
	// A validator that wraps another has its certificates made by the inner one.
	for i, c := range certificates {
		certificates[i] = new(*c)
		certificates[i].Validator = g.Checker.Definition()
	}
	return g.Store.Put(ctx, attempt, certificates)
}

// Reread returns entries as the store itself gives them, less any that it does not. Entries that come
// from an optional interface, such as [store.Archive], have not passed through a wrapper that lacks it.
func (g *Gate) Reread(ctx context.Context, entries []*store.Entry) (reread []*store.Entry, _ error) {
	for _, entry := range entries {
		stored, err := g.Store.Candidates(ctx, g.Repository(), entry.Certificate.Artifact.Subject.Word())
		if err != nil {
			return nil, err
		}
		if i := slices.IndexFunc(stored, func(e *store.Entry) bool { return e.ID == entry.ID }); i >= 0 {
			reread = append(reread, stored[i])
		}
	}
	return reread, nil
}

// A Request is a normalised need, less what no certificate covers.
type Request struct {
	Need claim.Need
	// Uses and Run are set if the need asked for uses, and for its tests to be run.
	Uses, Run bool
	// anyKind is set if the subject's kind was left for its shape to decide.
	anyKind bool
}

// Prepare normalises a need, or says what is wrong with it.
func (g *Gate) Prepare(need claim.Need) (q Request, err error) {
	need.Subject, q.anyKind = evidence.SubjectUnder(g.Tree.Root(), need.Subject), need.Subject.Kind == ""
	need, q.Run = withoutRun(need)
	if q.Need, err = need.Normalize(); err == nil && !q.Need.IsQuestion() && evidence.Asks(q.Need.Obligations, claim.Uses) {
		q.Uses, q.Need.Obligations = true, slices.DeleteFunc(q.Need.Obligations, func(o claim.Obligation) bool { return o.Predicate == claim.Uses })
	}
	return q, err
}

// maxTries bounds how often a call starts again because a file changed under it.
const maxTries = 5

// OnSnapshot runs f on the current snapshot, and again if a file that it read was being edited.
func OnSnapshot[T any](ctx context.Context, tree *snapshot.Tree, f func(*snapshot.Snapshot) (T, error)) (result T, err error) {
	for range maxTries {
		var snap *snapshot.Snapshot
		if snap, err = tree.Snapshot(ctx); err != nil {
			break
		}
		if result, err = f(snap); !errors.Is(err, snapshot.ErrChanged) {
			break
		}
	}
	return result, err
}

// ShouldRetry reports whether a try failed because a file was edited as it was read, and another may be made.
func ShouldRetry(err error, tries int) bool {
	return errors.Is(err, snapshot.ErrChanged) && tries < maxTries
}

// withoutRun takes the running of tests out of a need. No certificate covers
// it: it is a fact about one snapshot, added to tests that were found.
func withoutRun(need claim.Need) (_ claim.Need, run bool) {
	if run = slices.ContainsFunc(need.Obligations, func(o claim.Obligation) bool { return o.Facets&claim.Executed != 0 }); run {
		need.Obligations = slices.Clone(need.Obligations)
		for i := range need.Obligations {
			need.Obligations[i].Facets &^= claim.Executed
		}
	}
	return need, run
}
