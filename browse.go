package needle

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/needle/needle/resolver"
	"github.com/needle/needle/store"
)

var errNoArchive = fmt.Errorf("the store is not a store.Archive, so it cannot be browsed: %w", errors.ErrUnsupported)

// A Page is some of the stored artifacts, the latest first.
type Page struct {
	Artifacts []resolver.Inspection `json:"artifacts"`
	// Next is the Before of the query for the next page, or 0 if there is none.
	Next uint64 `json:"next,omitempty"`
}

// Search returns a page of stored artifacts, each judged against the files as they are now.
func (n *Needle) Search(ctx context.Context, query store.Query) (page Page, err error) {
	if n.archive == nil {
		return page, errNoArchive
	}
	limit := query.Limit
	if limit < 1 || limit > maxPage {
		return page, fmt.Errorf("a page has 1 to %d artifacts, not %d", maxPage, limit)
	}
	query.Limit++
	entries, err := n.archive.Search(ctx, n.standard.Repository(), query)
	if err != nil {
		return page, err
	}
	if len(entries) > limit {
		entries, page.Next = entries[:limit], entries[limit-1].Revision
	}
	page.Artifacts, err = n.standard.Browser().Examine(ctx, entries)
	return page, err
}

const maxPage = 1000

// Reusable returns those of a page of artifacts that are stale, and have claims
// that still hold: what Shadow would serve, or a promotion does.
func (n *Needle) Reusable(ctx context.Context, query store.Query) (Page, error) {
	page, err := n.Search(ctx, query)
	page.Artifacts = slices.DeleteFunc(page.Artifacts, func(f resolver.Inspection) bool { return f.Reusable == 0 })
	return page, err
}

// Artifact returns one artifact as it stands now, by the ID that its evidence shows.
func (n *Needle) Artifact(ctx context.Context, id string) (*resolver.Inspection, error) {
	if n.archive == nil {
		return nil, errNoArchive
	}
	entry, err := n.archive.Artifact(ctx, n.standard.Repository(), id)
	if err != nil {
		return nil, err
	}
	inspected, err := n.standard.Browser().Examine(ctx, []*store.Entry{entry})
	if err != nil {
		return nil, err
	}
	return &inspected[0], nil
}

// Usage returns the hits, misses and tokens saved of a number of days that ends with today.
func (n *Needle) Usage(ctx context.Context, days int) ([]resolver.Day, error) {
	if n.archive == nil {
		return nil, errNoArchive
	}
	return n.standard.Counters().Usage(ctx, n.archive, days)
}
