package sqlite

import (
	"context"

	"github.com/ncruces/go-sqlite3"
)

// Check reads the whole database and makes one write. It reports the first
// fault in SQLite's own structures, in any row's ID or checksum, or in writing.
func (s *Store) Check(ctx context.Context) error { return s.db.check(ctx) }

func (s *database) check(ctx context.Context) error {
	checks := []struct {
		query string
		row   func(*sqlite3.Stmt) error
	}{
		{"check integrity", checkVerdict},
		{"check references", func(row *sqlite3.Stmt) error {
			return damage("a row of " + row.ColumnText(0) + " refers to one that is missing")
		}},
		{"all certificates", checkEntry},
		{"all findings", checkFinding},
		{"all proofs", checkProof},
		{"all attempts", func(row *sqlite3.Stmt) error { _, err := decodeAttempt(row); return err }},
		{"all promotions", func(row *sqlite3.Stmt) error { _, err := decodePromotion(row); return err }},
		{"all runs", func(row *sqlite3.Stmt) error { _, err := decodeRun(row); return err }},
		{"all requests", func(row *sqlite3.Stmt) error { _, err := decodeRequest(row); return err }},
		{"all changes", func(row *sqlite3.Stmt) error { _, err := decodeChange(row); return err }},
	}
	err := s.read(ctx, func(c *conn) error {
		for _, check := range checks {
			if err := c.scan(check.query, check.row); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	// SQLite leaves out a write that changes no byte, so this one must change some.
	return s.write(ctx, func(c *conn) error {
		_, err := c.tick()
		return err
	})
}

func checkVerdict(row *sqlite3.Stmt) error {
	if verdict := row.ColumnText(0); verdict != "ok" {
		return damage(verdict)
	}
	return nil
}

func checkEntry(row *sqlite3.Stmt) error {
	entry, err := decodeEntry(row)
	if err != nil {
		return err
	}
	if !holds(row, 4, entry.Artifact[:]) {
		return mismatch("certificate", row, "artifact's ID")
	}
	return checkFiled(entry, row.ColumnText(5), row.ColumnText(6))
}

func checkProof(row *sqlite3.Stmt) error {
	proof, err := decodeProof(row)
	if err == nil && !holds(row, 3, []byte(proof.Repository)) {
		return mismatch("proof", row, "repository")
	}
	return err
}
