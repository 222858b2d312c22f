package needle

import (
	"context"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/resolver"
	"github.com/needle/needle/store"
)

// Search returns a page of stored artifacts, each checked against the files as they are now.
func (n *Needle) Search(ctx context.Context, query store.Query) (resolver.Page, error) {
	return n.browser.Search(ctx, query)
}

// Browse is [Needle.Search] for a person: it also finds citations and IDs, filters, and counts.
func (n *Needle) Browse(ctx context.Context, filter resolver.Filter) (resolver.Page, error) {
	return n.browser.Browse(ctx, filter)
}

// Reusable returns those of a page of artifacts that are stale, and have claims
// that are still true: what a promotion serves, or would.
func (n *Needle) Reusable(ctx context.Context, query store.Query) (resolver.Page, error) {
	return n.browser.Reusable(ctx, query)
}

// Artifact returns one artifact as it is now, by the ID that its evidence shows.
func (n *Needle) Artifact(ctx context.Context, id string) (*resolver.Inspection, error) {
	return n.browser.Artifact(ctx, id)
}

// Usage returns the hits, misses and tokens saved of a number of days that ends with today.
func (n *Needle) Usage(ctx context.Context, days int) ([]resolver.Day, error) {
	if err := n.standard.Flush(ctx); err != nil {
		return nil, err
	}
	return n.browser.Usage(ctx, days)
}

// Explain reports each stored artifact and finding about a need's subject, and what makes it fresh or stale.
func (n *Needle) Explain(ctx context.Context, need claim.Need) (*resolver.Explanation, error) {
	return n.browser.Explain(ctx, need)
}

// List returns up to limit stored findings and artifacts, the latest first, that contain all of some words.
func (n *Needle) List(ctx context.Context, words []string, limit int) ([]resolver.Candidate, error) {
	return n.browser.List(ctx, words, limit)
}

// Findings returns a page of stored findings, each checked against the files as they are now.
func (n *Needle) Findings(ctx context.Context, query store.Query) (resolver.Page, error) {
	return n.browser.Findings(ctx, query)
}

// Finding returns one finding as it is now, with the source that it cites.
func (n *Needle) Finding(ctx context.Context, id string) (*resolver.StoredFinding, error) {
	return n.browser.Finding(ctx, id)
}

// Stats sums up what is stored for the repository, and how it has been used.
func (n *Needle) Stats(ctx context.Context) (*resolver.Stats, error) {
	if err := n.standard.Flush(ctx); err != nil {
		return nil, err
	}
	return n.browser.Stats(ctx)
}
