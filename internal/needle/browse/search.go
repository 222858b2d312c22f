package browse

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/needle/needle/resolver"
	"github.com/needle/needle/store"
)

var errNoArchive = fmt.Errorf("the store is not a store.Archive, so it cannot be browsed: %w", errors.ErrUnsupported)

// Search returns a page of stored artifacts, each checked against the files as they are now.
func (b *Browser) Search(ctx context.Context, query store.Query) (page resolver.Page, err error) {
	if b.archive == nil {
		return page, errNoArchive
	}
	limit := query.Limit
	if limit < 1 || limit > maxPage {
		return page, fmt.Errorf("a page has 1 to %d artifacts, not %d", maxPage, limit)
	}
	query.Limit++
	entries, err := b.archive.Search(ctx, b.gate.Repository(), query)
	if err != nil {
		return page, err
	}
	if len(entries) > limit {
		entries, page.Next = entries[:limit], entries[limit-1].Revision
	}
	page.Artifacts, err = b.inspect(ctx, entries)
	return page, err
}

const maxPage = 1000

// Browse is [Browser.Search] for a person: it also finds citations and IDs, filters, and counts.
func (b *Browser) Browse(ctx context.Context, f resolver.Filter) (list resolver.Page, err error) {
	switch {
	case b.archive == nil:
		return list, errNoArchive
	case f.Limit < 1 || f.Limit > maxPage || f.Offset < 0:
		return list, fmt.Errorf("a page has 1 to %d artifacts, from an offset of 0 or more", maxPage)
	}
	repository, query := b.gate.Repository(), store.Query{Words: searchWords(f.Text), Cites: true, Type: f.Type, Limit: maxPage + 1}
	filtered := len(query.Words) > 0 || f.Type != "" || f.Fresh || f.Stale
	if !filtered {
		query.Limit = f.Offset + f.Limit
	}
	entries, err := b.archive.Search(ctx, repository, query)
	if err != nil {
		return list, err
	}
	if !filtered {
		stats, err := b.gate.Store.Stats(ctx, repository)
		if list.Total = stats.Artifacts; err != nil {
			return list, err
		}
	} else {
		// Most text is no ID, which is no fault.
		if named, err := b.archive.Artifact(ctx, repository, strings.TrimSpace(f.Text)); err == nil && (f.Type == "" || f.Type == named.Certificate.Artifact.Type) {
			entries = slices.Insert(slices.DeleteFunc(entries, func(e *store.Entry) bool { return e.Artifact == named.Artifact }), 0, named)
		}
		list.Total, list.Partial = min(len(entries), maxPage), len(entries) > maxPage
		entries = entries[:list.Total]
	}
	if f.Fresh == f.Stale {
		list.Artifacts, err = b.inspect(ctx, window(entries, f.Offset, f.Limit))
		return list, err
	}
	all, err := b.inspect(ctx, entries)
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
// that are still true: what Shadow would serve, or a promotion does.
func (b *Browser) Reusable(ctx context.Context, query store.Query) (resolver.Page, error) {
	page, err := b.Search(ctx, query)
	page.Artifacts = slices.DeleteFunc(page.Artifacts, func(f resolver.Inspection) bool { return f.Reusable == 0 })
	return page, err
}

// Artifact returns one artifact as it is now, by the ID that its evidence shows.
func (b *Browser) Artifact(ctx context.Context, id string) (*resolver.Inspection, error) {
	if b.archive == nil {
		return nil, errNoArchive
	}
	entry, err := b.archive.Artifact(ctx, b.gate.Repository(), id)
	if err != nil {
		return nil, err
	}
	inspected, err := b.inspect(ctx, []*store.Entry{entry})
	if err != nil {
		return nil, err
	}
	if len(inspected) == 0 {
		return nil, fmt.Errorf("evidence %s: %w in this repository", id, store.ErrNotFound)
	}
	return &inspected[0], nil
}
