package needle

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/needle/needle/claim"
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

// A Filter selects artifacts for [Needle.Browse].
type Filter struct {
	// Text is the start of an ID, or words that are each in the subject or in a citation.
	Text string
	// Type is empty for all types. With Fresh or Stale, only those that are so now are wanted.
	Type         claim.Predicate
	Fresh, Stale bool
	// Offset is how many of the latest to pass over.
	Offset, Limit int
}

// A Listing is some of the artifacts that a [Filter] selects, the latest first.
type Listing struct {
	Artifacts []resolver.Inspection `json:"artifacts"`
	// Total counts those on all pages. If Partial is set, only the latest 1,000 matches were considered.
	Total   int  `json:"total"`
	Partial bool `json:"partial,omitempty"`
}

// Browse is [Needle.Search] for a person: it also finds citations and IDs, filters, and counts.
func (n *Needle) Browse(ctx context.Context, f Filter) (list Listing, err error) {
	switch {
	case n.archive == nil:
		return list, errNoArchive
	case f.Limit < 1 || f.Limit > maxPage || f.Offset < 0:
		return list, fmt.Errorf("a page has 1 to %d artifacts, from an offset of 0 or more", maxPage)
	}
	repository, query := n.standard.Repository(), store.Query{Words: searchWords(f.Text), Cites: true, Type: f.Type, Limit: maxPage + 1}
	filtered := len(query.Words) > 0 || f.Type != "" || f.Fresh || f.Stale
	if !filtered {
		query.Limit = f.Offset + f.Limit
	}
	entries, err := n.archive.Search(ctx, repository, query)
	if err != nil {
		return list, err
	}
	if !filtered {
		stats, err := n.store.Stats(ctx, repository)
		if list.Total = stats.Artifacts; err != nil {
			return list, err
		}
	} else {
		// Most text is no ID, which is no fault.
		if named, err := n.archive.Artifact(ctx, repository, strings.TrimSpace(f.Text)); err == nil && (f.Type == "" || f.Type == named.Certificate.Artifact.Type) {
			entries = slices.Insert(slices.DeleteFunc(entries, func(e *store.Entry) bool { return e.Artifact == named.Artifact }), 0, named)
		}
		list.Total, list.Partial = min(len(entries), maxPage), len(entries) > maxPage
		entries = entries[:list.Total]
	}
	if f.Fresh == f.Stale {
		list.Artifacts, err = n.standard.Browser().Examine(ctx, window(entries, f.Offset, f.Limit))
		return list, err
	}
	all, err := n.standard.Browser().Examine(ctx, entries)
	all = slices.DeleteFunc(all, func(a resolver.Inspection) bool { return a.Fresh != f.Fresh })
	list.Artifacts, list.Total = window(all, f.Offset, f.Limit), len(all)
	return list, err
}

// searchWords splits text such as basket.go:12, basket.go:Basket.Add or Basket::add into what may be in a subject or a citation.
func searchWords(text string) (words []string) {
	for field := range strings.FieldsSeq(text) {
		for i, word := range strings.Split(field, ":") {
			if word != "" && (i == 0 || strings.Trim(word, "0123456789-") != "") {
				words = append(words, word)
			}
		}
	}
	return words
}

func window[T any](all []T, offset, limit int) []T {
	all = all[min(offset, len(all)):]
	return all[:min(limit, len(all))]
}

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
