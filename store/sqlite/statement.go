package sqlite

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/ncruces/go-sqlite3"
)

// errStop ends a scan early, as a success.
var errStop = errors.New("no more rows are wanted")

func (c *conn) exec(query string, args ...any) error {
	return c.scan(query, func(*sqlite3.Stmt) error { return nil }, args...)
}

// number runs a statement that returns one integer.
func (c *conn) number(query string, args ...any) (n int64, err error) {
	found := false
	err = c.scan(query, func(row *sqlite3.Stmt) error {
		n, found = row.ColumnInt64(0), true
		return nil
	}, args...)
	if err == nil && !found {
		err = damage("the query for " + query + " found no row")
	}
	return n, err
}

// scan runs the statement of that name in the queries folder, and calls each for every row.
func (c *conn) scan(query string, each func(row *sqlite3.Stmt) error, args ...any) error {
	statement, err := c.prepare(query)
	if err != nil {
		return err
	}
	for i := 0; i < len(args) && err == nil; i++ {
		err = bind(statement, i+1, args[i])
	}
	for err == nil && statement.Step() {
		err = each(statement)
	}
	if err == nil || errors.Is(err, errStop) {
		err = statement.Err()
	}
	if reset := statement.Reset(); err == nil {
		err = reset
	}
	return err
}

// collect returns what decode makes of each row of a query.
func collect[T any](c *conn, query string, decode func(*sqlite3.Stmt) (T, error), args ...any) (all []T, err error) {
	err = c.scan(query, func(row *sqlite3.Stmt) error {
		value, err := decode(row)
		all = append(all, value)
		return err
	}, args...)
	if err != nil {
		return nil, err
	}
	return all, nil
}

func (c *conn) prepare(query string) (*sqlite3.Stmt, error) {
	if statement, ok := c.statements[query]; ok {
		return statement, nil
	}
	_, text, ok := strings.Cut(c.queries, "-- name: "+query+".")
	if !ok {
		return nil, fmt.Errorf("no query is named %q", query)
	}
	text, _, _ = strings.Cut(text, ";")
	statement, _, err := c.db.Prepare(text)
	if errors.Is(err, sqlite3.ERROR) {
		return nil, damage("its tables are not as Needle made them (" + err.Error() + ")")
	} else if err != nil {
		return nil, err
	}
	c.statements[query] = statement
	return statement, nil
}

func bind(statement *sqlite3.Stmt, param int, arg any) error {
	switch arg := arg.(type) {
	case string:
		return statement.BindBlob(param, []byte(arg))
	case []byte:
		if arg == nil {
			arg = []byte{} // the driver would bind NULL, which no column allows
		}
		return statement.BindBlob(param, arg)
	case bool:
		return statement.BindBool(param, arg)
	case int:
		return statement.BindInt(param, arg)
	case int64:
		return statement.BindInt64(param, arg)
	case time.Time:
		return statement.BindInt64(param, arg.UnixMicro())
	default:
		return fmt.Errorf("parameter %d has an unsupported type", param)
	}
}
