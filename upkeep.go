package needle

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/needle/retention"
	"github.com/needle/needle/internal/snapshot"
	"github.com/needle/needle/resolver"
	"github.com/needle/needle/store"
)

// Replay checks a result's proof again, against the files as they are now.
func (n *Needle) Replay(ctx context.Context, proof string) (*resolver.Result, error) {
	return n.standard.Replay(ctx, proof)
}

// Forget removes an artifact and its claims, or a finding, by the ID that results show.
func (n *Needle) Forget(ctx context.Context, id string) (claim.ArtifactID, error) {
	return n.browser.Forget(ctx, id)
}

// Promote lets claims of one kind be served for a time. Zero means 7 days, and the most is 366.
func (n *Needle) Promote(ctx context.Context, kind claim.Predicate, duration time.Duration) (store.Promotion, error) {
	return n.gate.Promote(ctx, kind, duration)
}

// Demote puts claims of one kind back in Shadow mode.
func (n *Needle) Demote(ctx context.Context, kind claim.Predicate) error {
	return n.gate.Demote(ctx, kind)
}

// Collected counts what [Needle.GC] removed.
type Collected struct {
	store.Collected
	CacheFiles int `json:"cache_files"`
	// RunFolders counts the checkouts that killed processes had left.
	RunFolders int `json:"run_folders"`
	Changes    int `json:"changes"`
}

// GC removes, from every repository in the store, whatever has gone unused for a time.
// Needle itself does so for what has gone unused for 90 days of use.
func (n *Needle) GC(ctx context.Context, unusedFor time.Duration) (Collected, error) {
	if unusedFor < 0 {
		return Collected{}, fmt.Errorf("the time unused cannot be negative, as %v is", unusedFor)
	}
	if err := n.standard.Flush(ctx); err != nil {
		return Collected{}, err
	}
	since := time.Now().Add(-unusedFor)
	stored, err := n.gate.Store.Collect(ctx, since)
	files, pruneErr := snapshot.Prune(filepath.Join(n.stateDir, cacheFolder), since)
	builds, buildsErr := n.commands.Prune(since)
	folders, runsErr := snapshot.RemoveAbandoned(filepath.Join(n.stateDir, runsFolder))
	changes, changesErr := n.changes.Collect(ctx, since)
	return Collected{stored, files + builds, folders, changes}, errors.Join(err, pruneErr, buildsErr, runsErr, changesErr)
}

// collectIfDue keeps the store bounded. It is called when the store has grown.
func (n *Needle) collectIfDue(ctx context.Context) {
	err := retention.CollectIfDue(n.stateDir, time.Now(), func(unusedFor time.Duration) error {
		_, err := n.GC(ctx, unusedFor)
		return err
	})
	if err != nil {
		n.logger.WarnContext(ctx, "unused evidence was not collected", "error", err)
	}
}
