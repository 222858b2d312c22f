package postgres

import (
	"cmp"
	"context"
	_ "embed" // for the queries
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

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
type batch struct {
	statements pgconn.Batch
	// readers has, for each statement, what takes its rows.
	readers []func(row [][]byte) error
}

func (b *batch) add(name string, args ...any) {
	b.queue(func([][]byte) error { return nil }, name, args)
}

// scan adds a statement that returns one row.
func (b *batch) scan(into []any, name string, args ...any) { b.each(into, func() {}, name, args...) }

// each adds a statement, and calls visit when each of its rows has been scanned.
func (b *batch) each(into []any, visit func(), name string, args ...any) {
	b.queue(func(row [][]byte) error {
		err := decode(row, into)
		if err == nil {
			visit()
		}
		return err
	}, name, args)
}

// queue does not prepare the statement, which would take a round trip of its own.
func (b *batch) queue(read func(row [][]byte) error, name string, args []any) {
	values, formats := make([][]byte, len(args)), make([]int16, len(args))
	for i, argument := range args {
		values[i], formats[i] = encode(argument)
	}
	b.statements.ExecParams(query(name), values, nil, formats, []int16{pgproto3.BinaryFormat})
	b.readers = append(b.readers, read)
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
	return s.use(ctx, func(conn *pgconn.PgConn) error {
		var b batch
		b.add("expect schema", schemaVersion)
		fill(&b)
		return b.send(ctx, conn)
	})
}

func (b *batch) send(ctx context.Context, conn *pgconn.PgConn) error {
	var unread error
	results := conn.ExecBatch(ctx, &b.statements)
	for _, read := range b.readers {
		if !results.NextResult() {
			break
		}
		rows := results.ResultReader()
		for rows.NextRow() {
			unread = cmp.Or(unread, read(rows.Values()))
		}
		_, _ = rows.Close() // results has the error too
	}
	return cmp.Or(results.Close(), unread)
}

// use calls do with a connection, and once more after a migration if the schema was missing or old.
// The pool discards a connection that is left in a transaction.
func (s *database) use(ctx context.Context, do func(*pgconn.PgConn) error) error {
	const noSchema, noFunction, noTable, olderSchema = "3F000", "42883", "42P01", "ND001"
	const notPermitted, readOnly = "42501", "25006"
	conn, release, err := s.acquire(ctx)
	if err != nil {
		return s.fault(err)
	}
	defer release()
	if err = do(conn); hasCode(err, noSchema, noFunction, noTable, olderSchema) {
		lacksOnlyFindings := hasCode(err, noTable)
		if err := migrate(ctx, conn); lacksOnlyFindings && hasCode(err, notPermitted, readOnly) {
			return s.fault(permissionError{fmt.Errorf("adding the table of findings takes a role that may create one in the schema needle: %w", err)})
		} else if hasCode(err, notPermitted) {
			return s.fault(fmt.Errorf("setting up the schema needle: %w; grant this role CREATE on the database, or create the schema needle for it", err))
		} else if err != nil {
			return s.fault(fmt.Errorf("setting up the schema needle: %w", err))
		}
		err = do(conn)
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

// A connectError gives one cause. pgx lists each try on a line of its own, starting with a refusal of TLS that seldom matters.
type connectError struct{ all *pgconn.ConnectError }

func (e connectError) Unwrap() error { return e.all }

func (e connectError) Error() string {
	if refusal, ok := errors.AsType[*pgconn.PgError](e.all); ok {
		return refusal.Message
	}
	tries := e.all.Unwrap().Error()
	return "cannot connect: " + tries[strings.LastIndexByte(tries, '\n')+1:]
}

func hasCode(err error, codes ...string) bool {
	failure, ok := errors.AsType[*pgconn.PgError](err)
	return ok && slices.Contains(codes, failure.Code)
}

func (s *database) fault(err error) error {
	if err == nil {
		return nil
	}
	if failure, ok := errors.AsType[*pgconn.ConnectError](err); ok {
		err = connectError{failure}
	}
	return fmt.Errorf("PostgreSQL at %s: %w", s, err)
}
