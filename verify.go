package needle

import (
	"context"
	"errors"
	"fmt"

	"github.com/needle/needle/internal/snapshot/public"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/checker"
	"github.com/needle/needle/internal/snapshot"
	"github.com/needle/needle/resolver"
)

// ErrVerify is wrapped by the error of a call, under [Options.Verify], whose evidence is not what deriving it again gives.
var ErrVerify = errors.New("stored evidence differs from what the source gives")

// A verifier derives again the stored evidence in each result, with a new validator, on a tree that has no cache.
type verifier struct {
	resolver.Resolver
	// tree is the one that results are served from.
	tree     *snapshot.Tree
	stateDir string
	options  Options
}

func (v verifier) Resolve(ctx context.Context, need claim.Need) (*resolver.Result, error) {
	before, err := v.tree.Snapshot(ctx)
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
	if after, err := v.tree.Snapshot(ctx); err != nil || after.ID() != before.ID() {
		return result, err
	}
	return nil, fmt.Errorf("%s: %w: %w", result.Subject, ErrVerify, difference)
}

func (v verifier) audit(ctx context.Context, need claim.Need, result *resolver.Result) error {
	tree, err := snapshot.Open(ctx, v.tree.Root(), &snapshot.Options{Sweep: true, Exclude: []string{v.stateDir}})
	if err != nil {
		return err
	}
	snap, err := tree.Snapshot(ctx)
	if err == nil {
		err = resolver.Audit(ctx, checker.New(v.options.Validator, "", v.options.Languages...).Wrapped(v.options.Wrap.Validator), public.Of(snap), need, result)
	}
	return errors.Join(err, tree.Close())
}
