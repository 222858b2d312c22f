package sqlite

import (
	"slices"

	"github.com/ncruces/go-sqlite3"

	"github.com/needle/needle/certificate"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/store"
)

type entryRecord struct {
	Certificate *certificate.Certificate
	Origins     []originRecord
}

type originRecord struct {
	Request  claim.RequestID
	Subject  claim.Subject
	Snapshot [32]byte
	Profile  claim.Profile
	Tokens   int
	At       instant
}

// newEntryRecord returns a certificate as an attempt leaves it, given its stored entry or nil.
func newEntryRecord(cert certificate.Certificate, a claim.Attempt, stored *store.Entry) entryRecord {
	record := entryRecord{&cert, []originRecord{{a.Request, a.Subject, a.Snapshot, a.Profile, a.Usage.Tokens(), instantOf(a.Started)}}}
	if stored == nil {
		return record
	}
	if blank(cert.Notes) {
		cert.Notes = stored.Certificate.Notes
	}
	if blank(cert.Gaps) {
		cert.Gaps = stored.Certificate.Gaps
	}
	for _, o := range stored.Origins {
		if o.Request != a.Request || o.Profile != a.Profile {
			record.Origins = append(record.Origins, originRecord{o.Request, o.Subject, o.Snapshot, o.Profile, o.Tokens, instantOf(o.At)})
		}
	}
	return record
}

func blank(texts []string) bool {
	return !slices.ContainsFunc(texts, func(text string) bool { return text != "" })
}

// decodeEntry reads a sealed row whose fourth column is its revision.
func decodeEntry(row *sqlite3.Stmt) (*store.Entry, error) {
	record := entryRecord{Certificate: new(certificate.Certificate)}
	if err := unseal("certificate", row, &record); err != nil {
		return nil, err
	}
	entry := &store.Entry{
		ID:          record.Certificate.ID(),
		Artifact:    record.Certificate.Artifact.ID(),
		Certificate: record.Certificate,
		Origins:     make([]store.Origin, len(record.Origins)),
		Revision:    uint64(row.ColumnInt64(3)),
	}
	if !holds(row, 0, entry.ID[:]) {
		return nil, mismatch("certificate", row, "ID")
	}
	for i, o := range record.Origins {
		entry.Origins[i] = store.Origin{
			Request: o.Request, Subject: o.Subject, Snapshot: o.Snapshot, Profile: o.Profile, Tokens: o.Tokens, At: o.At.time(),
		}
	}
	return entry, nil
}

// entry returns the entry that a query finds, or nil.
func (c *conn) entry(query string, key any) (*store.Entry, error) {
	found, err := collect(c, query, decodeEntry, key)
	if len(found) == 0 {
		return nil, err
	}
	return found[0], nil
}

// checkFiled fails unless an entry is what the artifacts table, which has no checksums, said it was.
func checkFiled(entry *store.Entry, repository, word string) error {
	if entry == nil {
		return damage("a certificate is missing")
	}
	if artifact := entry.Certificate.Artifact; artifact.Repository != repository || artifact.Subject.Word() != word {
		return damage("certificate " + entry.ID.Short() + " is filed under another subject")
	}
	return nil
}
