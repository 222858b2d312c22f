package sqlite

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"

	"github.com/ncruces/go-sqlite3"

	"github.com/needle/needle/store"
)

const (
	minDigits = 4
	maxDigits = 2 * sha256.Size
)

// A prefix is the start of an ID, as the range of IDs that have it.
type prefix struct {
	text        string
	first, last []byte
}

func parsePrefix(text string) (prefix, error) {
	padding := max(0, maxDigits-len(text))
	first, err := hex.DecodeString(text + strings.Repeat("0", padding))
	if err != nil || len(text) < minDigits || len(text) > maxDigits {
		return prefix{}, fmt.Errorf("%.80q is not an ID: give %d to %d hexadecimal digits", text, minDigits, maxDigits)
	}
	last, err := hex.DecodeString(text + strings.Repeat("f", padding))
	return prefix{text, first, last}, err
}

// complete returns the one ID in a repository that has the prefix.
func (p prefix) complete(c *conn, what, query, repository string) ([]byte, error) {
	ids, err := collect(c, query, func(row *sqlite3.Stmt) ([]byte, error) {
		if id := row.ColumnBlob(0, nil); len(id) == sha256.Size {
			return id, nil
		}
		return nil, mismatch(what, row, "ID")
	}, repository, p.first, p.last)
	switch {
	case err != nil:
		return nil, err
	case len(ids) == 0:
		return nil, fmt.Errorf("%s %s: %w", what, p.text, store.ErrNotFound)
	case len(ids) > 1:
		return nil, fmt.Errorf("%s %s: %w: give more digits", what, p.text, store.ErrAmbiguousID)
	}
	return ids[0], nil
}
