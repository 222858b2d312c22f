package sqlite

import (
	"bytes"
	"context"
	"unicode"
	"unicode/utf8"

	"github.com/ncruces/go-sqlite3"

	"github.com/needle/needle/store"
)

// List implements [store.Evidence].
func (s *Store) List(ctx context.Context, repository string, words []string, limit int) ([]*store.Entry, error) {
	// SQL filters by the longest word, which spares most rows the trip to Go.
	folded, longest := make([][]byte, len(words)), []byte{}
	for i, word := range words {
		if folded[i] = fold(word); len(folded[i]) > len(longest) {
			longest = folded[i]
		}
	}
	var entries []*store.Entry
	err := s.read(ctx, func(c *conn) error {
		if limit <= 0 {
			return nil
		}
		return c.scan("list", func(row *sqlite3.Stmt) error {
			for _, word := range folded {
				if !bytes.Contains(row.ColumnRawBlob(1), word) && !bytes.Contains(row.ColumnRawBlob(2), word) {
					return nil
				}
			}
			entry, err := c.entry("latest certificate", row.ColumnInt64(0))
			if err != nil {
				return err
			}
			if err := checkFiled(entry, repository, row.ColumnText(3)); err != nil {
				return err
			}
			if entries = append(entries, entry); len(entries) == limit {
				return errStop
			}
			return nil
		}, repository, longest)
	})
	if err != nil {
		return nil, err
	}
	return entries, nil
}

// fold gives all letter cases of a text one spelling. Unlike the functions of
// package strings, it keeps bytes that are not UTF-8.
func fold(text string) []byte {
	folded := make([]byte, 0, len(text))
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		if r == utf8.RuneError {
			folded = append(folded, text[:size]...)
		} else {
			folded = utf8.AppendRune(folded, unicode.ToLower(unicode.ToUpper(r)))
		}
		text = text[size:]
	}
	return folded
}
