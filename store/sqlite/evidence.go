package sqlite

import (
	"context"
	"time"

	"github.com/ncruces/go-sqlite3"

	"github.com/needle/needle/certificate"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/store"
	"github.com/needle/needle/store/internal/record"
)

// Put implements [store.ClaimStore]. An artifact keeps the 256 certificates that
// were most recently put or used.
func (s *database) Put(ctx context.Context, attempt claim.Attempt, certificates []*certificate.Certificate) error {
	return s.writeEvidence(ctx, func(c *conn) error {
		attemptRow, err := c.putAttempt(attempt, len(certificates) == 0)
		if err != nil {
			return err
		}
		for _, cert := range certificates {
			if attempt.Profile.Worker == store.TeamWorker {
				if unwanted, err := c.unwanted(cert.Artifact.ID()); err != nil {
					return err
				} else if unwanted {
					continue
				}
			}
			row, err := c.putCertificate(cert, attempt)
			if err != nil {
				return err
			}
			if err := c.exec("put yield", row, attemptRow); err != nil {
				return err
			}
		}
		return nil
	})
}

// putCertificate returns the certificate's row.
func (c *conn) putCertificate(cert *certificate.Certificate, attempt claim.Attempt) (int64, error) {
	id := cert.ID()
	stored, err := c.entry("certificate by id", id[:])
	if err != nil {
		return 0, err
	}
	checksum, body, err := seal(id[:], record.NewEntry(*cert, attempt, stored))
	if err != nil {
		return 0, err
	}
	revision, err := c.tick()
	if err != nil {
		return 0, err
	}
	artifactRow, err := c.putArtifact(cert.Artifact, revision)
	if err != nil {
		return 0, err
	}
	row, err := c.number("put certificate", id[:], artifactRow, revision, time.Now(), checksum, body)
	if err != nil {
		return 0, err
	}
	count, err := c.number("count certificates", artifactRow)
	if err == nil && count > record.MaxCertificates {
		err = c.exec("trim certificates", artifactRow, row, count-record.MaxCertificates)
	}
	return row, err
}

// putArtifact returns the artifact's row.
func (c *conn) putArtifact(artifact claim.Artifact, revision int64) (int64, error) {
	id, subject := artifact.ID(), artifact.Subject
	row, err := c.number("put artifact", id[:], artifact.Repository, subject.Word(), record.Fold(subject.Name), record.Fold(subject.Within), revision,
		string(artifact.Type), foldCitations(artifact))
	if err != nil {
		return 0, err
	}
	for _, id := range artifact.Claims() {
		if err := c.exec("put claim", row, id[:]); err != nil {
			return 0, err
		}
	}
	return row, nil
}

// Candidates implements [store.ClaimStore].
func (s *database) Candidates(ctx context.Context, repository, word string) ([]*store.Entry, error) {
	return s.candidates(ctx, repository, word, nil)
}

// Refresh returns what Candidates would. It takes from held, an earlier answer to the same
// question, each entry that has not changed since, so that a cache need not decode them again.
func (s *Store) Refresh(ctx context.Context, repository, word string, held []*store.Entry) ([]*store.Entry, error) {
	return s.db.candidates(ctx, repository, word, held)
}

func (s *database) candidates(ctx context.Context, repository, word string, held []*store.Entry) (entries []*store.Entry, err error) {
	err = s.read(ctx, func(c *conn) error {
		entries, err = collect(c, "candidates", func(row *sqlite3.Stmt) (*store.Entry, error) {
			// Both lists fall by revision, and no two puts share one.
			revision := uint64(row.ColumnInt64(1))
			for len(held) > 0 && held[0].Revision > revision {
				held = held[1:]
			}
			if len(held) > 0 && held[0].Revision == revision {
				return held[0], nil
			}
			entry, err := c.entry("certificate", row.ColumnInt64(0))
			if err != nil {
				return nil, err
			}
			return entry, checkFiled(entry, repository, word)
		}, repository, word)
		return err
	})
	return entries, err
}

// Forget implements [store.ClaimStore]. The prefix has at least 4 digits, in any letter case.
func (s *database) Forget(ctx context.Context, repository, prefix string) (claim.ArtifactID, error) {
	start, err := record.ParsePrefix(prefix)
	if err != nil {
		return claim.ArtifactID{}, err
	}
	var id []byte
	err = s.writeEvidence(ctx, func(c *conn) error {
		if id, err = c.complete("artifact", "artifacts by prefix", repository, start); err != nil {
			return err
		}
		return c.change("forget", id)
	})
	if err != nil {
		return claim.ArtifactID{}, err
	}
	return claim.ArtifactID(id), nil
}
