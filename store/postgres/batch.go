package postgres

import (
	"context"
	_ "embed" // for the queries
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/needle/needle/internal/digest"
	"github.com/needle/needle/store"
	"github.com/needle/needle/store/internal/record"
)

//go:embed queries.sql
var queries string

// query returns the statement of that name.
func query(name string) string {
	_, text, _ := strings.Cut(queries, "-- name: "+name+".\n")
	text, _, _ = strings.Cut(text, "-- name: ")
	return text
}

// A batch is statements that take one round trip. Unless it begins a
// transaction, it is one.
type batch struct{ pgx.Batch }

func (b *batch) add(name string, args ...any) *pgx.QueuedQuery { return b.Queue(query(name), args...) }

// scan adds a statement that returns one row.
func (b *batch) scan(into []any, name string, args ...any) {
	b.add(name, args...).QueryRow(func(row pgx.Row) error { return row.Scan(into...) })
}

// each adds a statement, and calls visit when each of its rows has been scanned.
func (b *batch) each(into []any, visit func(), name string, args ...any) {
	b.add(name, args...).Query(func(rows pgx.Rows) error {
		_, err := pgx.ForEachRow(rows, into, func() error { visit(); return nil })
		return err
	})
}

// sealed runs a statement that returns sealed rows.
func (s *database) sealed(ctx context.Context, name string, args ...any) (rows []record.Row, err error) {
	var row record.Row
	err = s.run(ctx, func(b *batch) {
		b.each([]any{&row.Key, &row.Checksum, &row.Body}, func() { rows = append(rows, row) }, name, args...)
	})
	return rows, err
}

// run sends a batch that fails, before it does anything, if the schema has another version.
func (s *database) run(ctx context.Context, fill func(*batch)) error {
	return s.use(ctx, func(conn *pgx.Conn) error {
		var b batch
		b.add("expect schema", schemaVersion)
		fill(&b)
		return b.send(ctx, conn)
	})
}

func (b *batch) send(ctx context.Context, conn *pgx.Conn) error {
	return conn.SendBatch(ctx, &b.Batch).Close()
}

// use calls do with a connection, and once more after a migration if the schema was missing or old.
// The pool discards a connection that is left in a transaction.
func (s *database) use(ctx context.Context, do func(*pgx.Conn) error) error {
	const noSchema, noFunction, noTable, olderSchema = "3F000", "42883", "42P01", "ND001"
	const notPermitted, readOnly = "42501", "25006"
	conn, err := s.acquire(ctx)
	if err != nil {
		return s.fault(err)
	}
	defer conn.Release()
	if err = do(conn.Conn()); hasCode(err, noSchema, noFunction, noTable, olderSchema) {
		lacksOnlyFindings := hasCode(err, noTable)
		if err := migrate(ctx, conn.Conn()); lacksOnlyFindings && hasCode(err, notPermitted, readOnly) {
			return s.fault(permissionError{fmt.Errorf("adding the table of findings takes a role that may create one in the schema needle: %w", err)})
		} else if err != nil {
			return s.fault(fmt.Errorf("setting up the schema needle: %w", err))
		}
		err = do(conn.Conn())
	}
	if hasCode(err, notPermitted, readOnly) {
		return s.fault(permissionError{err})
	}
	return s.fault(err)
}

// begin starts a transaction, whose locks a client that vanishes does not keep for long.
func (b *batch) begin() {
	b.add("begin")
	b.add("limit idling")
}

// key returns the digest under which some texts are indexed.
func key(texts ...string) []byte {
	sum := digest.New("needle key 1").Text(texts...).Sum()
	return sum[:]
}

func bytesOf[ID ~[32]byte](ids []ID) [][]byte {
	all := make([][]byte, len(ids))
	for i := range ids {
		all[i] = ids[i][:]
	}
	return all
}

// A permissionError is an error that says that the user lacks a right.
type permissionError struct{ error }

func (d permissionError) Unwrap() []error { return []error{d.error, store.ErrReadOnly} }

func hasCode(err error, codes ...string) bool {
	failure, ok := errors.AsType[*pgconn.PgError](err)
	return ok && slices.Contains(codes, failure.Code)
}

func (s *database) fault(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("PostgreSQL at %s: %w", s, err)
}
