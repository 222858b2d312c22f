package sqlite

import (
	"context"
	"time"

	"github.com/ncruces/go-sqlite3"

	"github.com/needle/needle/certificate"
	"github.com/needle/needle/store/internal/record"
)

func decodeProof(row *sqlite3.Stmt) (*certificate.Proof, error) {
	proof, err := sealed(row).Proof()
	return proof, asDamage(err)
}

// PutProof implements [store.ClaimStore]. It waits for no writer.
func (s *database) PutProof(ctx context.Context, proof *certificate.Proof) error {
	id := proof.ID()
	var stored int64
	err := s.read(ctx, func(c *conn) (err error) {
		stored, err = c.number("count proof", id[:])
		return err
	})
	if err != nil || stored > 0 {
		return err
	}
	return s.writeOrDefer(ctx, deferredWrite{Proof: proof})
}

func (c *conn) putProof(proof *certificate.Proof) error {
	id := proof.ID()
	checksum, body, err := seal(id[:], proof)
	if err != nil {
		return err
	}
	return c.change("put proof", id[:], proof.Repository, time.Now(), checksum, body)
}

// Proof implements [store.ClaimStore]. The prefix has at least 4 digits, in any letter case.
func (s *database) Proof(ctx context.Context, repository, prefix string) (proof *certificate.Proof, err error) {
	start, err := record.ParsePrefix(prefix)
	if err == nil {
		err = s.catchUp(ctx)
	}
	if err != nil {
		return nil, err
	}
	err = s.read(ctx, func(c *conn) error {
		id, err := c.complete("proof", "proofs by prefix", repository, start)
		if err != nil {
			return err
		}
		found, err := collect(c, "proof", decodeProof, id)
		if err != nil {
			return err
		}
		if len(found) != 1 || found[0].Repository != repository || found[0].ID() != certificate.ProofID(id) {
			return damage("proof " + prefix + " is filed in the wrong place")
		}
		proof = found[0]
		return nil
	})
	return proof, err
}
