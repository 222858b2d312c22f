package sqlite

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/ncruces/go-sqlite3"

	"github.com/needle/needle/certificate"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/store"
	"github.com/needle/needle/store/internal/record"
)

// maxPostings is how many findings are read for one word. A word that more have says little.
const maxPostings = 1000

func decodeFinding(row *sqlite3.Stmt) (*store.FindingEntry, error) {
	entry, err := sealed(row).Finding(row.ColumnInt64(3))
	return entry, asDamage(err)
}

func firstNumber(row *sqlite3.Stmt) (int64, error) { return row.ColumnInt64(0), nil }

// PutFinding implements [store.Findings].
func (s *database) PutFinding(ctx context.Context, entry store.FindingEntry) error {
	return s.write(ctx, func(c *conn) error {
		if entry.Worker == store.TeamWorker {
			if unwanted, err := c.unwanted(entry.Finding.ID()); err != nil || unwanted {
				return err
			}
		}
		return c.putFinding(entry)
	})
}

func (c *conn) putFinding(entry store.FindingEntry) error {
	f, topic := entry.Finding, entry.Finding.Topic()
	row, err := record.SealFinding(entry)
	if err != nil {
		return err
	}
	if _, err := c.removeFindings("finding by topic", topic[:]); err != nil {
		return err
	}
	revision, err := c.tick()
	if err != nil {
		return err
	}
	if err := c.exec("put finding", revision, row.Key, topic[:], f.Repository, time.Now(), row.Checksum, row.Body, record.FindingText(f)); err != nil {
		return err
	}
	for _, key := range record.FindingKeys(f) {
		if err := c.exec("put finding key", key, revision); err != nil {
			return err
		}
	}
	return c.exec("undo forgetting", row.Key)
}

// removeFindings removes those that a query finds, and returns how many there were.
// Their keys follow from their bodies, so the table of keys needs no second index.
func (c *conn) removeFindings(query string, arg any) (int, error) {
	entries, err := collect(c, query, decodeFinding, arg)
	if err != nil {
		return 0, err
	}
	for _, entry := range entries {
		for _, key := range record.FindingKeys(entry.Finding) {
			if err := c.exec("remove finding key", key, int64(entry.Revision)); err != nil {
				return 0, err
			}
		}
		if err := c.exec("remove finding", int64(entry.Revision)); err != nil {
			return 0, err
		}
	}
	return len(entries), nil
}

// findings returns a repository's findings at some revisions.
func (c *conn) findings(repository string, revisions []int64) (entries []*store.FindingEntry, _ error) {
	for _, revision := range revisions {
		found, err := collect(c, "finding", decodeFinding, revision)
		if err != nil {
			return nil, err
		}
		if len(found) == 0 {
			return nil, damage("a finding is missing")
		}
		if found[0].Finding.Repository == repository { // another's key may have the same hash
			entries = append(entries, found[0])
		}
	}
	return entries, nil
}

// FindingsAbout implements [store.Findings].
func (s *database) FindingsAbout(ctx context.Context, repository, key string) (entries []*store.FindingEntry, err error) {
	err = s.read(ctx, func(c *conn) error {
		revisions, err := collect(c, "findings with key", firstNumber, record.AboutKey(repository, key), store.MaxAbout)
		if err == nil {
			entries, err = c.findings(repository, revisions)
		}
		return err
	})
	return entries, err
}

// FindingsLike implements [store.Findings].
func (s *database) FindingsLike(ctx context.Context, repository, text string, paths []string, limit int) (entries []*store.FindingEntry, err error) {
	err = s.read(ctx, func(c *conn) error {
		latest, err := collect(c, "latest findings", firstNumber, repository, limit+1)
		if err != nil || len(latest) == 0 {
			return err
		}
		scores := map[int64]float64{}
		for _, revision := range latest {
			scores[revision] = 0
		}
		for _, key := range record.LikeKeys(repository, text, paths) {
			having, err := collect(c, "findings with key", firstNumber, key, maxPostings)
			if err != nil {
				return err
			}
			weight := math.Log(2 * maxPostings / float64(max(1, len(having))))
			for _, revision := range having {
				scores[revision] += weight
			}
		}
		best := slices.SortedFunc(maps.Keys(scores), func(a, b int64) int { return cmp.Or(cmp.Compare(scores[b], scores[a]), cmp.Compare(b, a)) })
		entries, err = c.findings(repository, best[:min(len(best), max(0, limit))])
		return err
	})
	return entries, err
}

// ListFindings implements [store.Findings].
func (s *database) ListFindings(ctx context.Context, repository string, query store.Query) (page []*store.FindingEntry, total int, err error) {
	err = s.read(ctx, func(c *conn) error {
		var revisions []int64
		err := c.scan("finding texts", func(row *sqlite3.Stmt) error {
			if record.ContainsAll(row.ColumnRawBlob(1), query.Words) {
				total++
				if revision := row.ColumnInt64(0); len(revisions) < query.Limit && (query.Before == 0 || uint64(revision) < query.Before) {
					revisions = append(revisions, revision)
				}
			}
			return nil
		}, repository)
		if err == nil {
			page, err = c.findings(repository, revisions)
		}
		return err
	})
	return page, total, err
}

// Finding implements [store.Findings]. The prefix has at least 4 digits, in any letter case.
func (s *database) Finding(ctx context.Context, repository, prefix string) (entry *store.FindingEntry, err error) {
	start, err := record.ParsePrefix(prefix)
	if err != nil {
		return nil, err
	}
	err = s.read(ctx, func(c *conn) error {
		id, err := c.complete("finding", "findings by prefix", repository, start)
		if err != nil {
			return err
		}
		found, err := collect(c, "finding by id", decodeFinding, id)
		if err != nil {
			return err
		}
		if len(found) != 1 || found[0].Finding.Repository != repository {
			return damage("finding " + prefix + " is filed in the wrong place")
		}
		entry = found[0]
		return nil
	})
	return entry, err
}

// ForgetFinding implements [store.Findings].
func (s *database) ForgetFinding(ctx context.Context, id certificate.FindingID) error {
	return s.write(ctx, func(c *conn) error {
		if removed, err := c.removeFindings("finding by id", id[:]); err != nil || removed == 0 {
			return err
		}
		if _, err := c.tick(); err != nil {
			return err
		}
		return c.exec("remember forgetting", id[:])
	})
}

// UnsentFindings implements [store.Sharing].
func (s *database) UnsentFindings(ctx context.Context, team, repository string, limit int) (entries []*store.FindingEntry, err error) {
	err = s.read(ctx, func(c *conn) error {
		sent, err := c.number("sent revision", team, repository)
		if err == nil {
			entries, err = collect(c, "unsent findings", decodeFinding, repository, sent, limit)
		}
		return err
	})
	return entries, err
}

func checkFinding(row *sqlite3.Stmt) error {
	entry, err := decodeFinding(row)
	if err == nil && !holds(row, 4, []byte(entry.Finding.Repository)) {
		return mismatch("finding", row, "repository")
	}
	return err
}

// convertFreeText replaces the evidence that schema 1 kept about free text with findings.
// A damaged row stays as it is, for a check to report.
func (c *conn) convertFreeText() error {
	var entries []*store.Entry
	err := c.scan("all certificates containing", func(row *sqlite3.Stmt) error {
		if entry, err := decodeEntry(row); err == nil && entry.Certificate.Artifact.Subject.Kind == claim.Behavior {
			entries = append(entries, entry)
		}
		return nil
	}, record.FreeText)
	if err != nil || entries == nil {
		return err
	}
	if err := c.makeTriggers(); err != nil {
		return err
	}
	for _, finding := range slices.Backward(record.FindingsOf(entries)) {
		if err := c.putFinding(finding); err != nil {
			return err
		}
	}
	for _, entry := range entries {
		if err := c.exec("forget", entry.Artifact[:]); err != nil {
			return err
		}
	}
	return nil
}
