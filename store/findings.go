package store

import (
	"context"
	"time"

	"github.com/needle/needle/certificate"
	"github.com/needle/needle/claim"
)

// Findings keeps answers that are tied to code. A store only narrows them down: the resolver
// decides which fit a question, and checks their citations.
type Findings interface {
	// PutFinding replaces any finding of the same [certificate.FindingRecord.Topic]. It ignores the entry's ID and Revision.
	PutFinding(ctx context.Context, entry FindingEntry) error
	// FindingsAbout returns up to [MaxAbout] findings whose subject or one of whose cited declarations
	// has this [claim.Subject.Key], the latest first. So that a hit reads the store's version only once, the
	// answer may leave out what other processes have done since this handle's latest call of Candidates.
	FindingsAbout(ctx context.Context, repository, key string) ([]*FindingEntry, error)
	// FindingsLike returns up to limit findings, those first that share the rarest words with
	// a text, and that cite some files. The cost does not grow with the number stored.
	FindingsLike(ctx context.Context, repository, text string, paths []string, limit int) ([]*FindingEntry, error)
	// ListFindings returns a page of findings, the latest first, whose question, answer
	// or citations contain each of the query's words, and how many there are on all pages.
	ListFindings(ctx context.Context, repository string, query Query) (page []*FindingEntry, total int, err error)
	// Finding returns the finding whose ID starts with a hexadecimal prefix.
	Finding(ctx context.Context, repository, prefix string) (*FindingEntry, error)
	// ForgetFinding removes a finding, if it is there.
	ForgetFinding(ctx context.Context, id certificate.FindingID) error
}

// A FindingEntry is a stored finding and its provenance.
type FindingEntry struct {
	ID      certificate.FindingID
	Finding *certificate.FindingRecord
	// Request is the need to which it was a worker's best answer, if any. That worker is not asked again while it lasts.
	Request claim.RequestID
	Worker  string
	// Tokens is what the worker spent on it.
	Tokens int
	At     time.Time
	// Revision is higher for an entry that was put later. It has no meaning in another store.
	Revision uint64
}
