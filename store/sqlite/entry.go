package sqlite

import (
	"github.com/ncruces/go-sqlite3"

	"github.com/needle/needle/store"
)

// decodeEntry reads a sealed row whose fourth column is its revision.
func decodeEntry(row *sqlite3.Stmt) (*store.Entry, error) {
	entry, err := sealed(row).Entry(row.ColumnInt64(3))
	return entry, asDamage(err)
}

// entry returns the entry that a query finds, or nil.
func (c *conn) entry(query string, key any) (*store.Entry, error) {
	found, err := collect(c, query, decodeEntry, key)
	if len(found) == 0 {
		return nil, err
	}
	return found[0], nil
}

// checkFiled fails unless an entry is what the artifacts table, which has no checksums, said it was.
func checkFiled(entry *store.Entry, repository, word string) error {
	if entry == nil {
		return damage("a certificate is missing")
	}
	if artifact := entry.Certificate.Artifact; artifact.Repository != repository || artifact.Subject.Word() != word {
		return damage("certificate " + entry.ID.Short() + " is filed under another subject")
	}
	return nil
}
