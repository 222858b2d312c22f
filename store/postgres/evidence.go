package postgres

import (
	"context"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/digest"
	"github.com/needle/needle/internal/ids"
	"github.com/needle/needle/store"
	"github.com/needle/needle/store/internal/record"
)

// The bounds on what Find reads.
const (
	maxBody       = 256 << 10
	maxFound      = 1024
	maxFoundBytes = 4 << 20
)

// Version implements [store.ClaimStore].
func (s *database) Version(ctx context.Context) (version uint64, err error) {
	err = s.run(ctx, func(b *batch) { b.scan([]any{&version}, "version") })
	return version, err
}

// Candidates implements [store.ClaimStore].
func (s *database) Candidates(ctx context.Context, repository, word string) ([]*store.Entry, error) {
	return s.entries(ctx, repository, "candidates", key(repository, word))
}

// Find implements [store.Finder]. It reads the latest 1,024 rows of up to 256 KB each, and 4 MB in all.
func (s *database) Find(ctx context.Context, repository string, subject claim.Subject, world claim.World) ([]*store.Entry, error) {
	return s.entries(ctx, repository, "find", topic(repository, subject, world), maxBody, maxFound, maxFoundBytes)
}

func topic(repository string, subject claim.Subject, world claim.World) []byte {
	sum := ids.World(ids.Subject(digest.New("needle topic 1").Text(repository), subject), world).Sum()
	return sum[:]
}

// List implements [store.ClaimStore].
func (s *database) List(ctx context.Context, repository string, words []string, limit int) ([]*store.Entry, error) {
	folded := make([][]byte, len(words))
	for i, word := range words {
		folded[i] = record.Fold(word)
	}
	return s.entries(ctx, repository, "list", key(repository), folded, max(limit, 0))
}

// entries returns those that a statement finds, less any that was filed under the wrong repository.
func (s *database) entries(ctx context.Context, repository, name string, args ...any) (entries []*store.Entry, err error) {
	err = s.run(ctx, func(b *batch) {
		b.entries(func(entry *store.Entry) {
			if entry.Certificate.Artifact.Repository == repository {
				entries = append(entries, entry)
			}
		}, name, args...)
	})
	return entries, err
}

// entries adds a statement that returns certificates, and visits those that are whole.
func (b *batch) entries(visit func(*store.Entry), name string, args ...any) {
	var row record.Row
	var revision int64
	b.each([]any{&row.Key, &row.Checksum, &row.Body, &revision}, func() {
		if entry, err := row.Entry(revision); err == nil {
			visit(entry)
		}
	}, name, args...)
}

// Failure implements [store.ClaimStore].
func (s *database) Failure(ctx context.Context, key claim.AttemptKey) (claim.Attempt, error) {
	rows, err := s.sealed(ctx, "failure", key[:])
	if err != nil {
		return claim.Attempt{}, err
	}
	if len(rows) == 0 {
		return claim.Attempt{}, store.ErrNotFound
	}
	attempt, err := rows[0].Attempt()
	return attempt, s.fault(err)
}
