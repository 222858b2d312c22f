package store

import (
	"context"
	"time"
)

// A ChangeRecord is a change as it is kept. Package worker/change gives its bytes their meaning.
type ChangeRecord struct {
	// ID is in lower-case hexadecimal.
	ID string
	// Worktree is the root of the one worktree that the change belongs to.
	Worktree string
	// Serial counts the writes of the change, from 1.
	Serial  int
	Updated time.Time
	// Head is what a listing needs, and Body the bulk.
	Head, Body []byte
}

// Changes keeps the changes of this machine's worktrees. It is no part of a
// [ClaimStore], since patches are never shared or reused.
type Changes interface {
	// PutChange stores a record if its serial is the next, and else returns
	// ErrOvertaken. A write that has returned survives a power cut.
	PutChange(ctx context.Context, record ChangeRecord) error
	// Change returns the change whose ID has a prefix, or ErrNotFound or ErrAmbiguousID.
	Change(ctx context.Context, worktree, prefix string) (ChangeRecord, error)
	// Changes returns up to limit changes without their bodies, the latest made first.
	Changes(ctx context.Context, worktree string, limit int) ([]ChangeRecord, error)
	// CollectChanges removes, in every worktree, the changes that were last
	// written before a time, but for some IDs. It returns how many.
	CollectChanges(ctx context.Context, before time.Time, spare []string) (int, error)
}
