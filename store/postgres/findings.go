package postgres

import (
	"context"
	"errors"
	"math"
	"time"

	"github.com/needle/needle/certificate"
	"github.com/needle/needle/store"
	"github.com/needle/needle/store/internal/record"
)

// maxFindingBody is several times what a finding within its limits takes.
const maxFindingBody = 64 << 10

// PutFinding implements [store.Findings]. A finding that was kept later than this one stays,
// since a client may send what it has had for long.
func (s *database) PutFinding(ctx context.Context, entry store.FindingEntry) error {
	row, err := record.SealFinding(entry)
	if err != nil {
		return err
	}
	return s.run(ctx, func(b *batch) {
		b.putFinding(entry, row)
		b.add("tick")
	})
}

func (b *batch) putFinding(entry store.FindingEntry, row record.Row) {
	f, topic := entry.Finding, entry.Finding.Topic()
	b.add("put finding", topic[:], row.Key, key(f.Repository), record.FindingKeys(f), record.FindingText(f),
		entry.At.UnixMicro(), time.Now().UnixMicro(), row.Checksum, row.Body)
}

// findings returns those that a statement finds, less any that is damaged or was filed under the wrong repository.
func (s *database) findings(ctx context.Context, repository, name string, args ...any) (entries []*store.FindingEntry, err error) {
	var row record.Row
	var revision int64
	err = s.run(ctx, func(b *batch) {
		b.each([]any{&row.Key, &row.Checksum, &row.Body, &revision}, func() {
			if entry, err := row.Finding(revision); err == nil && entry.Finding.Repository == repository {
				entries = append(entries, entry)
			}
		}, name, append([]any{key(repository), maxFindingBody}, args...)...)
	})
	// A role that may not add the table to an older database finds none, until one that may has connected.
	if errors.Is(err, store.ErrReadOnly) {
		return nil, nil
	}
	return entries, err
}

// FindingsAbout implements [store.Findings].
func (s *database) FindingsAbout(ctx context.Context, repository, key string) ([]*store.FindingEntry, error) {
	return s.findings(ctx, repository, "findings with key", []int64{record.AboutKey(repository, key)}, store.MaxAbout)
}

// FindingsLike implements [store.Findings].
func (s *database) FindingsLike(ctx context.Context, repository, text string, paths []string, limit int) ([]*store.FindingEntry, error) {
	return s.findings(ctx, repository, "findings like", record.LikeKeys(repository, text, paths), max(limit, 0))
}

// ListFindings implements [store.Findings].
func (s *database) ListFindings(ctx context.Context, repository string, query store.Query) (page []*store.FindingEntry, total int, err error) {
	folded := make([][]byte, len(query.Words))
	for i, word := range query.Words {
		folded[i] = record.Fold(word)
	}
	latest := int64(min(query.Before-1, math.MaxInt64)) // with no Before, this wraps around to the highest
	if page, err = s.findings(ctx, repository, "list findings", folded, latest, max(query.Limit, 0)); err != nil {
		return nil, 0, err
	}
	err = s.run(ctx, func(b *batch) { b.scan([]any{&total}, "count findings", key(repository), folded) })
	return page, total, err
}

// Finding implements [store.Findings]. The prefix has at least 4 digits, in any letter case.
func (s *database) Finding(ctx context.Context, repository, prefix string) (*store.FindingEntry, error) {
	start, err := record.ParsePrefix(prefix)
	if err != nil {
		return nil, err
	}
	found, err := s.findings(ctx, repository, "findings by prefix", start.First, start.Last)
	if err == nil {
		err = start.Unique("finding", len(found))
	}
	if err != nil {
		return nil, err
	}
	return found[0], nil
}

// ForgetFinding implements [store.Findings].
func (s *database) ForgetFinding(ctx context.Context, id certificate.FindingID) error {
	return s.run(ctx, func(b *batch) {
		b.add("forget finding", id[:])
		b.add("tick")
	})
}
