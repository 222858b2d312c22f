// Package verify derives each result again as it is served, as Go's gocacheverify does for builds.
package verify

import (
	"context"
	"errors"
	"fmt"

	"github.com/needle/needle/certificate"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/snapshot"
	"github.com/needle/needle/internal/snapshot/public"
	"github.com/needle/needle/resolver"
)

// ErrDiffers is wrapped by the error of a call whose evidence is not what deriving it again gives.
var ErrDiffers = errors.New("stored evidence differs from what the source gives")

// A Resolver derives again the stored evidence in each result of another, on a tree that has no cache.
type Resolver struct {
	resolver.Resolver
	// Tree is the one that results are served from, which leaves out StateDir.
	Tree     *snapshot.Tree
	StateDir string
	// NewValidator returns one that has read nothing.
	NewValidator func() certificate.Validator
}

// Resolve fails with [ErrDiffers] on a difference that no edit explains.
func (v Resolver) Resolve(ctx context.Context, need claim.Need) (*resolver.Result, error) {
	before, err := v.Tree.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	result, err := v.Resolver.Resolve(ctx, need)
	if err != nil || result.Proof == "" {
		return result, err
	}
	need.Subject = result.Subject
	difference := v.audit(ctx, need, result)
	if difference == nil || ctx.Err() != nil {
		return result, ctx.Err()
	}
	// An edit since the call began explains any difference.
	if after, err := v.Tree.Snapshot(ctx); err != nil || after.ID() != before.ID() {
		return result, err
	}
	return nil, fmt.Errorf("%s: %w: %w", result.Subject, ErrDiffers, difference)
}

func (v Resolver) audit(ctx context.Context, need claim.Need, result *resolver.Result) error {
	tree, err := snapshot.Open(ctx, v.Tree.Root(), &snapshot.Options{Sweep: true, Exclude: []string{v.StateDir}})
	if err != nil {
		return err
	}
	snap, err := tree.Snapshot(ctx)
	if err == nil {
		err = resolver.Audit(ctx, v.NewValidator(), public.Of(snap), need, result)
	}
	return errors.Join(err, tree.Close())
}
