package postgres

import (
	"context"
	"embed"
	"fmt"

	"github.com/jackc/pgx/v5"
)

// Each script takes a database one version further. One that has been released
// never changes: add another, and raise schemaVersion.
//
//go:embed schema
var scripts embed.FS

const schemaVersion = 1

// migrate brings the schema up to date, unless another client does so first.
func migrate(ctx context.Context, conn *pgx.Conn) error {
	// The statement that found it lacking may have left a failed transaction.
	if conn.PgConn().TxStatus() != 'I' {
		if _, err := conn.Exec(ctx, query("rollback")); err != nil {
			return err
		}
	}
	var b batch
	var version int
	b.begin()
	b.add("prepare schema")
	b.scan([]any{&version}, "schema version")
	if err := b.send(ctx, conn); err != nil {
		return err
	}
	for version++; version <= schemaVersion; version++ {
		script, err := scripts.ReadFile(fmt.Sprintf("schema/%d.sql", version))
		if err != nil {
			return err
		}
		if _, err := conn.Exec(ctx, string(script)); err != nil {
			return err
		}
		if _, err := conn.Exec(ctx, query("set schema version"), version); err != nil {
			return err
		}
	}
	_, err := conn.Exec(ctx, query("commit"))
	return err
}
