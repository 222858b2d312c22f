package postgres

import (
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/needle/needle/store"
)

// A denial is an error that says that the user lacks a right.
type denial struct{ error }

func (d denial) Unwrap() []error { return []error{d.error, store.ErrReadOnly} }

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
