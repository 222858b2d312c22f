package sqlite

import (
	"bytes"
	"context"
	"math"
	"slices"

	"github.com/ncruces/go-sqlite3"

	"github.com/needle/needle/store"
	"github.com/needle/needle/store/internal/record"
)

// List implements [store.Evidence].
func (s *Store) List(ctx context.Context, repository string, words []string, limit int) ([]*store.Entry, error) {
	return s.Search(ctx, repository, store.Query{Words: words, Limit: limit})
}

// Search implements [store.Archive].
func (s *Store) Search(ctx context.Context, repository string, query store.Query) ([]*store.Entry, error) {
	search := newSearch(repository, query)
	err := s.read(ctx, func(c *conn) error {
		return c.scan("shelves", func(shelf *sqlite3.Stmt) error {
			if len(search.found) >= query.Limit {
				return errStop
			}
			if !search.matches(shelf.ColumnRawBlob(1), nil) {
				return nil
			}
			return search.open(c, shelf.ColumnInt64(0))
		}, repository, search.latest)
	})
	if err != nil {
		return nil, err
	}
	return search.found, nil
}

type search struct {
	repository string
	words      [][]byte
	// SQL filters by the longest word, which spares most rows the trip to Go.
	longest []byte
	// latest is the highest revision that is wanted.
	latest int64
	limit  int
	found  []*store.Entry
}

func newSearch(repository string, query store.Query) *search {
	s := &search{repository: repository, latest: math.MaxInt64, limit: query.Limit}
	if query.Before > 0 {
		s.latest = int64(min(query.Before-1, math.MaxInt64))
	}
	for _, word := range query.Words {
		folded := record.Fold(word)
		if s.words = append(s.words, folded); len(folded) > len(s.longest) {
			s.longest = folded
		}
	}
	return s
}

// matches reports whether each word is in one of two texts.
func (s *search) matches(a, b []byte) bool {
	return !slices.ContainsFunc(s.words, func(word []byte) bool { return !bytes.Contains(a, word) && !bytes.Contains(b, word) })
}

// open adds the matches that are on one shelf.
func (s *search) open(c *conn, shelf int64) error {
	return c.scan("shelved artifacts", func(row *sqlite3.Stmt) error {
		if !s.matches(row.ColumnRawBlob(1), row.ColumnRawBlob(2)) {
			return nil
		}
		entry, err := c.latest(row.ColumnInt64(0), s.repository, row.ColumnText(3))
		if s.found = append(s.found, entry); err == nil && len(s.found) == s.limit {
			return errStop
		}
		return err
	}, s.repository, shelf, s.latest, s.longest)
}

// latest returns the latest entry of the artifact in a row.
func (c *conn) latest(row int64, repository, word string) (*store.Entry, error) {
	entry, err := c.entry("latest certificate", row)
	if err != nil {
		return nil, err
	}
	return entry, checkFiled(entry, repository, word)
}
