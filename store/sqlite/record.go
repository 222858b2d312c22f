package sqlite

import (
	"bytes"
	"crypto/sha256"

	"github.com/ncruces/go-sqlite3"

	"github.com/needle/needle/store/internal/record"
)

// seal encodes a row's body, with its checksum.
func seal(key []byte, value any) (checksum, body []byte, err error) {
	row, err := record.Seal(key, value)
	return row.Checksum, row.Body, err
}

// sealed reads a row whose first columns are its key, checksum and body.
func sealed(row *sqlite3.Stmt) record.Row {
	return record.Row{Key: row.ColumnBlob(0, nil), Checksum: row.ColumnBlob(1, nil), Body: row.ColumnBlob(2, nil)}
}

func unseal(what string, row *sqlite3.Stmt, value any) error {
	return asDamage(sealed(row).Unseal(what, value))
}

func holds(row *sqlite3.Stmt, column int, value []byte) bool {
	return bytes.Equal(row.ColumnRawBlob(column), value)
}

func mismatch(what string, row *sqlite3.Stmt, with string) error {
	return asDamage(record.Row{Key: row.ColumnRawBlob(0)}.Mismatch(what, with))
}

// asDamage marks the failure to decode a row, if there was one.
func asDamage(err error) error {
	if err == nil {
		return nil
	}
	return damage(err.Error())
}

// complete returns the one ID in a repository that has a prefix.
func (c *conn) complete(what, query, repository string, p record.Prefix) ([]byte, error) {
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
