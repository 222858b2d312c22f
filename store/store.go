// Package store keeps certificates, findings, attempts and proofs between calls and
// between processes.
//
// A store decides nothing. Whatever it returns is checked against the source
// before it is served. Values that it returns may be shared, and must not be changed.
package store

import (
	"context"
	"errors"
	"time"

	"github.com/needle/needle/approval"
	"github.com/needle/needle/certificate"
	"github.com/needle/needle/claim"
)

// Errors that a caller can act on.
var (
	ErrNotFound    = errors.New("not found")
	ErrAmbiguousID = errors.New("more than one ID has that prefix")
	// ErrOvertaken means that a change was written by somebody else since it was read.
	ErrOvertaken = errors.New("the change was updated by another call meanwhile")
	// ErrReadOnly is wrapped by the error of a team's store that may be read, but not written.
	ErrReadOnly = errors.New("it may only be read")
)

// Values that every store shares.
const (
	// MaxAbout bounds [Findings.FindingsAbout].
	MaxAbout = 64
	// TeamWorker is the worker of an attempt that carries evidence between stores, either way.
	TeamWorker = "team"
)

// A ClaimStore is the authority on what is known. It is safe for concurrent use,
// and a write that has returned is seen by every later call, in any process.
type ClaimStore interface {
	Findings

	// Version differs from every earlier one once anything has changed, by
	// any process, that Candidates, FindingsAbout, Promotions or Proof would report.
	Version(ctx context.Context) (uint64, error)
	// Put records an attempt with its certificates, all or nothing. A
	// certificate that is already there gains the attempt, and takes the new
	// notes and gaps unless there are none.
	Put(ctx context.Context, attempt claim.Attempt, certificates []*certificate.Certificate) error
	// Candidates returns the entries whose subject has this [claim.Subject.Word],
	// of any kind and world, with the most recently put first.
	Candidates(ctx context.Context, repository, word string) ([]*Entry, error)
	// Failure returns the latest attempt with this key if it stored no certificate, or ErrNotFound.
	Failure(ctx context.Context, key claim.AttemptKey) (claim.Attempt, error)
	// List returns up to limit artifacts, most recently put first, each by its
	// latest entry. The subject's name or scope contains each word, in any letter case.
	List(ctx context.Context, repository string, words []string, limit int) ([]*Entry, error)
	// Forget removes the artifact whose ID starts with a hexadecimal prefix,
	// and its certificates and claims. It returns the whole ID.
	Forget(ctx context.Context, repository, prefix string) (claim.ArtifactID, error)

	// PutProof stores a sufficiency certificate, so that it can be replayed.
	// Storing one that is there already writes nothing.
	PutProof(ctx context.Context, proof *certificate.Proof) error
	// Proof returns the proof whose ID starts with a hexadecimal prefix.
	Proof(ctx context.Context, repository, prefix string) (*certificate.Proof, error)

	// Promote replaces any promotion of the same repository and kind.
	Promote(ctx context.Context, promotion Promotion) error
	// Demote ends a promotion, if there is one.
	Demote(ctx context.Context, repository string, kind claim.Predicate) error
	// Promotions lists a repository's promotions by kind, expired ones too.
	Promotions(ctx context.Context, repository string) ([]Promotion, error)

	// Count adds to the counters, and marks certificates, findings and proofs as used.
	// Like PutProof, it is part of a hit, and should not wait for another writer.
	Count(ctx context.Context, tally Tally) error
	// Stats sums up a repository.
	Stats(ctx context.Context, repository string) (Stats, error)
	// Collect removes, in every repository, the certificates, findings and proofs that
	// were neither put nor used since a time, the failed attempts from before
	// it, and the promotions that expired before it. An attempt whose
	// certificates are all gone goes as a failed one does.
	Collect(ctx context.Context, unusedSince time.Time) (Collected, error)

	Close() error
}

// Local is all that can be kept on one machine. A store that is one replaces SQLite altogether.
type Local interface {
	ClaimStore
	Archive
	Sharing
	Runs
	Changes
	approval.Inbox
}

// An Entry is a stored certificate and its provenance.
type Entry struct {
	ID          certificate.ID
	Artifact    claim.ArtifactID
	Certificate *certificate.Certificate
	// Origins has the latest attempt at each request, by each profile, that led to this certificate.
	Origins []Origin
	// Revision is higher for an entry that was put later. It has no meaning in another store.
	Revision uint64
}

// An Origin is as much of an attempt as resolving needs.
type Origin struct {
	Request  claim.RequestID
	Subject  claim.Subject
	Snapshot [32]byte
	Profile  claim.Profile
	Tokens   int
	At       time.Time
}

// A Promotion takes one kind of claim out of Shadow mode, within bounds.
type Promotion struct {
	Repository string           `json:"-"`
	Kind       claim.Predicate  `json:"kind"`
	Validator  claim.Definition `json:"validator"`
	Expires    time.Time        `json:"expires"`
}

// A Tally is a batch of counts. Counters are kept by day, in UTC.
type Tally struct {
	Repository string
	At         time.Time
	Counters   map[string]int64
	Used       []certificate.ID
	Proofs     []certificate.ProofID
	Findings   []certificate.FindingID
}

// Stats sums up what a store has for one repository.
type Stats struct {
	Artifacts    int   `json:"artifacts"`
	Certificates int   `json:"certificates"`
	Claims       int   `json:"claims"` // distinct ones
	Findings     int   `json:"findings"`
	Attempts     int   `json:"attempts"`
	TokensSpent  int64 `json:"tokens_spent"`
	// Counters is the sum of every tally.
	Counters map[string]int64 `json:"-"`
}

// Collected counts what Collect removed.
type Collected struct {
	Artifacts    int `json:"artifacts"`
	Certificates int `json:"certificates"`
	Findings     int `json:"findings"`
	Proofs       int `json:"proofs"`
	Attempts     int `json:"attempts"`
}
