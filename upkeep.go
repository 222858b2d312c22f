package needle

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/snapshot"
	"github.com/needle/needle/resolver"
	"github.com/needle/needle/store"
)

// Explain reports each stored artifact and finding about a need's subject, and what makes it fresh or stale.
func (n *Needle) Explain(ctx context.Context, need claim.Need) (*resolver.Explanation, error) {
	return n.standard.Browser().Explain(ctx, need)
}

// Replay checks a result's proof again, against the files as they are now.
func (n *Needle) Replay(ctx context.Context, proof string) (*resolver.Result, error) {
	return n.standard.Replay(ctx, proof)
}

// List returns up to limit stored findings and artifacts, the latest first, that contain all of some words.
func (n *Needle) List(ctx context.Context, words []string, limit int) ([]resolver.Candidate, error) {
	return n.standard.Browser().List(ctx, words, limit)
}

// Forget removes an artifact and its claims, or a finding, by the ID that results show.
func (n *Needle) Forget(ctx context.Context, id string) (claim.ArtifactID, error) {
	return n.standard.Browser().Forget(ctx, id)
}

// Findings returns a page of stored findings, each checked against the files as they are now.
func (n *Needle) Findings(ctx context.Context, query store.Query) (resolver.FindingPage, error) {
	return n.standard.Browser().Findings(ctx, query)
}

// Finding returns one finding as it stands now, with the source that it cites.
func (n *Needle) Finding(ctx context.Context, id string) (*resolver.StoredFinding, error) {
	return n.standard.Browser().Finding(ctx, id)
}

// Stats sums up what is stored for the repository, and how it has been used.
func (n *Needle) Stats(ctx context.Context) (*resolver.Stats, error) {
	stats, err := n.standard.Counters().Stats(ctx)
	if err == nil {
		stats.Promotions, err = n.standard.Promotions(ctx)
	}
	return stats, err
}

// Promote lets claims of one kind be served for a time. Zero means [resolver.DefaultPromotion].
func (n *Needle) Promote(ctx context.Context, kind claim.Predicate, duration time.Duration) (store.Promotion, error) {
	return n.standard.Promote(ctx, kind, duration)
}

// Demote puts claims of one kind back in Shadow mode.
func (n *Needle) Demote(ctx context.Context, kind claim.Predicate) error {
	return n.standard.Demote(ctx, kind)
}

// DefaultRetention is how long evidence is usually kept after its last use.
const DefaultRetention = 90 * 24 * time.Hour

// Collected counts what [Needle.GC] removed.
type Collected struct {
	store.Collected
	CacheFiles int `json:"cache_files"`
	// RunFolders counts the checkouts that killed processes had left.
	RunFolders int `json:"run_folders"`
	Changes    int `json:"changes"`
}

// GC removes, from every repository in the store, whatever has gone unused for a time.
func (n *Needle) GC(ctx context.Context, unusedFor time.Duration) (Collected, error) {
	if unusedFor < 0 {
		return Collected{}, fmt.Errorf("the time unused cannot be negative, as %v is", unusedFor)
	}
	if err := n.standard.Counters().Flush(ctx); err != nil {
		return Collected{}, err
	}
	since := time.Now().Add(-unusedFor)
	stored, err := n.store.Collect(ctx, since)
	files, pruneErr := snapshot.Prune(filepath.Join(n.stateDir, cacheFolder), since)
	builds, buildsErr := n.commands.Prune(since)
	folders, runsErr := snapshot.RemoveAbandoned(filepath.Join(n.stateDir, runsFolder))
	changes, changesErr := n.changes.Collect(ctx, since)
	return Collected{stored, files + builds, folders, changes}, errors.Join(err, pruneErr, buildsErr, runsErr, changesErr)
}
