package record

import (
	"bytes"
	"slices"

	"github.com/needle/needle/certificate"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/store"
)

// MaxCertificates is how many certificates one artifact keeps.
const MaxCertificates = 256

// An Entry is the body of a certificate's row.
type Entry struct {
	Certificate *certificate.Certificate
	Origins     []origin
}

type origin struct {
	Request  claim.RequestID
	Subject  claim.Subject
	Snapshot [32]byte
	Profile  claim.Profile
	Tokens   int
	At       Instant
}

// NewEntry returns a certificate as an attempt leaves it, given its stored entry or nil.
func NewEntry(cert certificate.Certificate, a claim.Attempt, stored *store.Entry) Entry {
	entry := Entry{&cert, []origin{{a.Request, a.Subject, a.Snapshot, a.Profile, a.Usage.Tokens(), InstantOf(a.Started)}}}
	if stored == nil {
		return entry
	}
	if blank(cert.Notes) {
		cert.Notes = stored.Certificate.Notes
	}
	if blank(cert.Gaps) {
		cert.Gaps = stored.Certificate.Gaps
	}
	for _, o := range stored.Origins {
		if o.Request != a.Request || o.Profile != a.Profile {
			entry.Origins = append(entry.Origins, origin{o.Request, o.Subject, o.Snapshot, o.Profile, o.Tokens, InstantOf(o.At)})
		}
	}
	return entry
}

func blank(texts []string) bool {
	return !slices.ContainsFunc(texts, func(text string) bool { return text != "" })
}

// Entry decodes a certificate's row, and checks it against its ID.
func (r Row) Entry(revision int64) (*store.Entry, error) {
	var body Entry
	if err := r.Unseal("certificate", &body); err != nil {
		return nil, err
	}
	if body.Certificate == nil {
		return nil, r.Mismatch("certificate", "format")
	}
	entry := &store.Entry{
		ID:          body.Certificate.ID(),
		Artifact:    body.Certificate.Artifact.ID(),
		Certificate: body.Certificate,
		Origins:     make([]store.Origin, len(body.Origins)),
		Revision:    uint64(revision),
	}
	if !bytes.Equal(r.Key, entry.ID[:]) {
		return nil, r.Mismatch("certificate", "ID")
	}
	for i, o := range body.Origins {
		entry.Origins[i] = store.Origin{
			Request: o.Request, Subject: o.Subject, Snapshot: o.Snapshot, Profile: o.Profile, Tokens: o.Tokens, At: o.At.Time(),
		}
	}
	return entry, nil
}
