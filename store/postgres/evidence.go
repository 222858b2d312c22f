package postgres

import (
	"context"
	"encoding/binary"
	"slices"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/needle/needle/certificate"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/claim/ids"
	"github.com/needle/needle/internal/digest"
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

// Put implements [store.ClaimStore], in two round trips. An artifact keeps the
// 256 certificates that were most recently put or used.
func (s *database) Put(ctx context.Context, attempt claim.Attempt, certificates []*certificate.Certificate) error {
	ids, artifacts := make([]certificate.ID, len(certificates)), make([]claim.ArtifactID, len(certificates))
	for i, cert := range certificates {
		ids[i], artifacts[i] = cert.ID(), cert.Artifact.ID()
	}
	row, err := record.SealAttempt(attempt)
	if err != nil {
		return err
	}
	return s.use(ctx, func(conn *pgconn.PgConn) error {
		stored := map[certificate.ID]*store.Entry{}
		var read batch
		read.begin()
		read.add("expect schema", schemaVersion)
		read.lock(artifacts...)
		read.entries(func(e *store.Entry) { stored[e.ID] = e }, "certificates by id", bytesOf(ids), maxBody)
		if err := read.send(ctx, conn); err != nil {
			return err
		}
		var write batch
		write.add("supersede failure", row.Key)
		write.add("put attempt", row.Key, len(ids) == 0, key(attempt.Repository), attempt.Started.UnixMicro(),
			attempt.Usage.Tokens(), bytesOf(ids), row.Checksum, row.Body)
		for i, cert := range certificates {
			if err := write.putEntry(ids[i], record.NewEntry(*cert, attempt, stored[ids[i]])); err != nil {
				return err
			}
		}
		if len(ids) > 0 {
			write.add("tick")
		}
		write.add("commit")
		return write.send(ctx, conn)
	})
}

// lock waits for the other writers of some artifacts, in an order that cannot deadlock.
func (b *batch) lock(artifacts ...claim.ArtifactID) {
	keys := make([]int64, len(artifacts))
	for i, id := range artifacts {
		keys[i] = int64(binary.BigEndian.Uint64(id[:]))
	}
	slices.Sort(keys)
	b.add("lock", keys)
}

func (b *batch) putEntry(id certificate.ID, entry record.Entry) error {
	row, err := record.Seal(id[:], entry)
	if err != nil {
		return err
	}
	a := entry.Certificate.Artifact
	claims := a.Claims()
	artifact := a.ID()
	b.add("put certificate", row.Key, artifact[:], key(a.Repository), key(a.Repository, a.Subject.Word()),
		topic(a.Repository, a.Subject, a.World), record.Fold(a.Subject.Name), record.Fold(a.Subject.Within),
		bytesOf(claims), time.Now().UnixMicro(), row.Checksum, row.Body)
	b.add("trim certificates", artifact[:], row.Key, record.MaxCertificates-1)
	return nil
}

// Forget implements [store.ClaimStore]. The prefix has at least 4 digits, in any letter case.
func (s *database) Forget(ctx context.Context, repository, prefix string) (id claim.ArtifactID, err error) {
	start, err := record.ParsePrefix(prefix)
	if err != nil {
		return id, err
	}
	var artifact []byte
	found := 0
	err = s.run(ctx, func(b *batch) {
		b.each([]any{&artifact}, func() { found++ }, "artifacts by prefix", key(repository), start.First, start.Last)
	})
	if err != nil {
		return id, err
	}
	if err := start.Unique("artifact", found); err != nil {
		return id, err
	}
	copy(id[:], artifact)
	return id, s.run(ctx, func(b *batch) {
		b.lock(id)
		b.add("forget", artifact)
		b.add("tick")
	})
}

// PutProof implements [store.ClaimStore].
func (s *database) PutProof(ctx context.Context, proof *certificate.Proof) error {
	id := proof.ID()
	row, err := record.Seal(id[:], proof)
	if err != nil {
		return err
	}
	return s.run(ctx, func(b *batch) {
		b.add("put proof", row.Key, key(proof.Repository), time.Now().UnixMicro(), row.Checksum, row.Body)
	})
}

// Proof implements [store.ClaimStore]. The prefix has at least 4 digits, in any letter case.
func (s *database) Proof(ctx context.Context, repository, prefix string) (*certificate.Proof, error) {
	start, err := record.ParsePrefix(prefix)
	if err != nil {
		return nil, err
	}
	rows, err := s.sealed(ctx, "proofs by prefix", key(repository), start.First, start.Last)
	if err != nil {
		return nil, err
	}
	if err := start.Unique("proof", len(rows)); err != nil {
		return nil, err
	}
	proof, err := rows[0].Proof()
	if err == nil && proof.Repository != repository {
		return nil, s.fault(rows[0].Mismatch("proof", "repository"))
	}
	return proof, s.fault(err)
}

// Promote implements [store.ClaimStore].
func (s *database) Promote(ctx context.Context, p store.Promotion) error {
	row, err := record.SealPromotion(p)
	if err != nil {
		return err
	}
	return s.run(ctx, func(b *batch) {
		b.add("promote", key(p.Repository), row.Key, p.Expires.UnixMicro(), row.Checksum, row.Body)
		b.add("tick")
	})
}

// Demote implements [store.ClaimStore].
func (s *database) Demote(ctx context.Context, repository string, kind claim.Predicate) error {
	return s.run(ctx, func(b *batch) {
		b.add("demote", key(repository), []byte(kind))
		b.add("tick")
	})
}

// Promotions implements [store.ClaimStore].
func (s *database) Promotions(ctx context.Context, repository string) ([]store.Promotion, error) {
	rows, err := s.sealed(ctx, "promotions", key(repository))
	if err != nil {
		return nil, err
	}
	var promotions []store.Promotion
	for _, row := range rows {
		promotion, err := row.Promotion(repository)
		if err != nil {
			return nil, s.fault(err)
		}
		promotions = append(promotions, promotion)
	}
	return promotions, nil
}
