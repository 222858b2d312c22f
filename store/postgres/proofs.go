package postgres

import (
	"context"
	"time"

	"github.com/needle/needle/certificate"
	"github.com/needle/needle/store/internal/record"
)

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
