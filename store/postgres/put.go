package postgres

import (
	"context"
	"encoding/binary"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/needle/needle/certificate"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/store"
	"github.com/needle/needle/store/internal/record"
)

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
	return s.use(ctx, func(conn *pgx.Conn) error {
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
