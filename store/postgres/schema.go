package postgres

import (
	"context"
	"embed"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/store"
	"github.com/needle/needle/store/internal/record"
)

// Each numbered script takes a database one version further. One that has been released
// never changes: add another, and raise schemaVersion.
//
//go:embed schema
var scripts embed.FS

const schemaVersion = 1

// migrate brings the schema up to date, unless another client does so first.
func migrate(ctx context.Context, conn *pgconn.PgConn) error {
	// The statement that found it lacking may have left a failed transaction.
	if inTransaction(conn) {
		if err := conn.Exec(ctx, query("rollback")).Close(); err != nil {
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
		if err := conn.Exec(ctx, string(script)).Close(); err != nil {
			return err
		}
		var set batch
		set.add("set schema version", version)
		if err := set.send(ctx, conn); err != nil {
			return err
		}
	}
	if err := addFindings(ctx, conn); err != nil {
		return err
	}
	return conn.Exec(ctx, query("commit")).Close()
}

// addFindings makes the table of findings unless it is there, and fills it from the evidence about free text.
func addFindings(ctx context.Context, conn *pgconn.PgConn) error {
	var present bool
	var check batch
	check.scan([]any{&present}, "has findings")
	if err := check.send(ctx, conn); err != nil || present {
		return err
	}
	script, err := scripts.ReadFile("schema/findings.sql")
	if err != nil {
		return err
	}
	if err := conn.Exec(ctx, string(script)).Close(); err != nil {
		return err
	}
	var entries []*store.Entry
	var read, write batch
	read.entries(func(entry *store.Entry) {
		if entry.Certificate.Artifact.Subject.Kind == claim.Behavior {
			entries = append(entries, entry)
		}
	}, "certificates containing", []byte(record.FreeText), maxBody)
	if err := read.send(ctx, conn); err != nil || entries == nil {
		return err
	}
	for _, finding := range slices.Backward(record.FindingsOf(entries)) {
		row, err := record.SealFinding(finding)
		if err != nil {
			return err
		}
		write.putFinding(finding, row)
	}
	return write.send(ctx, conn)
}
