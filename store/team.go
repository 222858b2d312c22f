package store

import (
	"context"
	"time"

	"github.com/needle/needle/claim"
)

// A Finder is a store that can answer a narrower question than Candidates, at
// a cost that no content can raise. A team's store should be one.
type Finder interface {
	// Find returns the latest entries about a canonical subject in a world, and
	// leaves out any that is damaged or very large.
	Find(ctx context.Context, repository string, subject claim.Subject, world claim.World) ([]*Entry, error)
}

// Sharing is what a local store remembers about teams, for all the processes
// that use it. A team is known by a name, which contains no secret.
//
// Its Put and PutFinding leave out what was forgotten if it comes from [TeamWorker], which
// may have been forgotten since Unwanted was asked.
type Sharing interface {
	// Unsent returns up to limit entries that were put after the last one
	// marked as sent to a team, the earliest first.
	Unsent(ctx context.Context, team, repository string, limit int) ([]*Entry, error)
	// UnsentFindings does the same for findings. Its caller gives the team another name, so that they are marked separately.
	UnsentFindings(ctx context.Context, team, repository string, limit int) ([]*FindingEntry, error)
	// MarkSent covers every entry up to a revision.
	MarkSent(ctx context.Context, team, repository string, revision uint64) error

	// Refuse remembers keys, in place of the oldest if there are many.
	Refuse(ctx context.Context, keys [][32]byte) error
	// Unwanted tells which keys were refused, or are the IDs of artifacts or findings that
	// were forgotten and have not been put since.
	Unwanted(ctx context.Context, keys [][32]byte) (map[[32]byte]bool, error)

	// Pause records that a team is to be left alone until a time, and returns
	// the time that this replaces.
	Pause(ctx context.Context, team string, until time.Time) (time.Time, error)
	// PausedUntil returns the time of the latest Pause, or one long past.
	PausedUntil(ctx context.Context, team string) (time.Time, error)
}
