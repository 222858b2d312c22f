package store

import (
	"context"
	"time"

	"github.com/needle/needle/claim"
)

// An Archive is a store that a person can look through. Resolving does not need one.
type Archive interface {
	// Search is [ClaimStore.List], a page at a time.
	Search(ctx context.Context, repository string, query Query) ([]*Entry, error)
	// Artifact returns the latest entry of the artifact whose ID starts with a hexadecimal prefix.
	Artifact(ctx context.Context, repository, prefix string) (*Entry, error)
	// Days returns the counters of each day that has any, from the day of since, the earliest first.
	Days(ctx context.Context, repository string, since time.Time) ([]Day, error)
}

// A Query selects a page of artifacts.
type Query struct {
	// Words must each be in the subject's name or scope, in any letter case.
	Words []string
	// Cites lets a word be in a cited file or symbol instead.
	Cites bool
	// Type, unless it is empty, is the one type of artifact that is wanted.
	Type claim.Predicate
	// Before is the [Entry.Revision] that the previous page ended on, or 0 for the first page.
	Before uint64
	Limit  int
}

// A Day is the sum of the tallies of one day, in UTC.
type Day struct {
	Start    time.Time
	Counters map[string]int64
}
