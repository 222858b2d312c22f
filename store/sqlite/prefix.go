package sqlite

import (
	"crypto/sha256"

	"github.com/ncruces/go-sqlite3"

	"github.com/needle/needle/store/internal/record"
)

// A prefix is the start of an ID, which the database can complete.
type prefix struct{ record.Prefix }

func parsePrefix(text string) (prefix, error) {
	start, err := record.ParsePrefix(text)
	return prefix{start}, err
}

// complete returns the one ID in a repository that has the prefix.
func (p prefix) complete(c *conn, what, query, repository string) ([]byte, error) {
	ids, err := collect(c, query, func(row *sqlite3.Stmt) ([]byte, error) {
		if id := row.ColumnBlob(0, nil); len(id) == sha256.Size {
			return id, nil
		}
		return nil, mismatch(what, row, "ID")
	}, repository, p.First, p.Last)
	if err != nil {
		return nil, err
	}
	if err := p.Unique(what, len(ids)); err != nil {
		return nil, err
	}
	return ids[0], nil
}
