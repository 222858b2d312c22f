package record

import (
	"bytes"

	"github.com/needle/needle/certificate"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/store"
)

type attempt struct {
	Attempt claim.Attempt
	Started Instant
}

// SealAttempt returns an attempt's row.
func SealAttempt(a claim.Attempt) (Row, error) {
	return Seal(a.Key[:], attempt{a, InstantOf(a.Started)})
}

// Attempt decodes an attempt's row.
func (r Row) Attempt() (claim.Attempt, error) {
	var body attempt
	err := r.Unseal("attempt", &body)
	body.Attempt.Started = body.Started.Time()
	return body.Attempt, err
}

type promotion struct {
	Repository string
	Validator  claim.Definition
	Expires    Instant
}

// SealPromotion returns a promotion's row, whose key is its kind.
func SealPromotion(p store.Promotion) (Row, error) {
	return Seal([]byte(p.Kind), promotion{p.Repository, p.Validator, InstantOf(p.Expires)})
}

// Promotion decodes a promotion's row, which was filed under a repository.
func (r Row) Promotion(repository string) (store.Promotion, error) {
	var body promotion
	if err := r.Unseal("promotion", &body); err != nil {
		return store.Promotion{}, err
	}
	if body.Repository != repository {
		return store.Promotion{}, r.Mismatch("promotion", "repository")
	}
	return store.Promotion{Repository: repository, Kind: claim.Predicate(r.Key), Validator: body.Validator, Expires: body.Expires.Time()}, nil
}

// Proof decodes a proof's row, and checks it against its ID.
func (r Row) Proof() (*certificate.Proof, error) {
	proof := new(certificate.Proof)
	if err := r.Unseal("proof", proof); err != nil {
		return nil, err
	}
	if id := proof.ID(); !bytes.Equal(r.Key, id[:]) {
		return nil, r.Mismatch("proof", "ID")
	}
	return proof, nil
}
