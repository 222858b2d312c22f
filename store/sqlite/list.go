package sqlite

import (
	"bytes"
	"context"
	"math"
	"slices"

	"github.com/ncruces/go-sqlite3"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/store"
	"github.com/needle/needle/store/internal/record"
)

// List implements [store.ClaimStore].
func (s *database) List(ctx context.Context, repository string, words []string, limit int) ([]*store.Entry, error) {
	return s.Search(ctx, repository, store.Query{Words: words, Limit: limit})
}

// Search implements [store.Archive].
func (s *database) Search(ctx context.Context, repository string, query store.Query) ([]*store.Entry, error) {
	search := newSearch(repository, query)
	err := s.read(ctx, func(c *conn) error {
		return c.scan("shelves", func(shelf *sqlite3.Stmt) error {
			if len(search.found) >= query.Limit {
				return errStop
			}
			if !search.matches(shelf.ColumnRawBlob(1)) {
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
	// SQL filters by the longest word, so that most rows never reach Go.
	longest []byte
	// latest is the highest revision that is wanted.
	latest int64
	query  store.Query
	found  []*store.Entry
}

func newSearch(repository string, query store.Query) *search {
	s := &search{repository: repository, latest: math.MaxInt64, query: query}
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

// matches reports whether each word is in one of some texts.
func (s *search) matches(texts ...[]byte) bool {
	return !slices.ContainsFunc(s.words, func(word []byte) bool {
		return !slices.ContainsFunc(texts, func(text []byte) bool { return bytes.Contains(text, word) })
	})
}

// open adds the matches that are on one shelf.
func (s *search) open(c *conn, shelf int64) error {
	return c.scan("shelved artifacts", func(row *sqlite3.Stmt) error {
		var cites []byte
		if s.query.Cites {
			cites = row.ColumnRawBlob(4)
		}
		if !s.matches(row.ColumnRawBlob(1), row.ColumnRawBlob(2), cites) {
			return nil
		}
		entry, err := c.latest(row.ColumnInt64(0), s.repository, row.ColumnText(3))
		if s.found = append(s.found, entry); err == nil && len(s.found) == s.query.Limit {
			return errStop
		}
		return err
	}, s.repository, shelf, s.latest, s.longest, string(s.query.Type))
}

// latest returns the latest entry of the artifact in a row.
func (c *conn) latest(row int64, repository, word string) (*store.Entry, error) {
	entry, err := c.entry("latest certificate", row)
	if err != nil {
		return nil, err
	}
	return entry, checkFiled(entry, repository, word)
}

func foldCitations(artifact claim.Artifact) []byte {
	var text string
	for _, part := range artifact.Parts {
		text += part.Ref.String() + "\n"
	}
	return record.Fold(text)
}

// describeArtifacts fills in what schema 1 did not keep for a search. A damaged row is left for Check to report.
func (c *conn) describeArtifacts() error {
	type description struct {
		kind  claim.Predicate
		cites []byte
	}
	all := map[claim.ArtifactID]description{}
	err := c.scan("all certificates", func(row *sqlite3.Stmt) error {
		if entry, err := decodeEntry(row); err == nil {
			all[entry.Artifact] = description{entry.Certificate.Artifact.Type, foldCitations(entry.Certificate.Artifact)}
		}
		return nil
	})
	if err != nil || len(all) == 0 {
		return err
	}
	if err := c.makeTriggers(); err != nil {
		return err
	}
	for id, d := range all {
		if err := c.exec("describe artifact", id[:], string(d.kind), d.cites); err != nil {
			return err
		}
	}
	return nil
}
