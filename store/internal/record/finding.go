package record

import (
	"bytes"
	"cmp"
	"hash/fnv"
	"maps"
	"slices"
	"strings"

	"github.com/needle/needle/certificate"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/words"
	"github.com/needle/needle/store"
)

type finding struct {
	Finding *certificate.FindingRecord
	Request claim.RequestID
	Worker  string
	Tokens  int
	At      Instant
}

// SealFinding returns a finding's row.
func SealFinding(e store.FindingEntry) (Row, error) {
	id := e.Finding.ID()
	return Seal(id[:], finding{e.Finding, e.Request, e.Worker, e.Tokens, InstantOf(e.At)})
}

// Finding decodes a finding's row, and checks it against its ID.
func (r Row) Finding(revision int64) (*store.FindingEntry, error) {
	var body finding
	if err := r.Unseal("finding", &body); err != nil {
		return nil, err
	}
	if body.Finding == nil {
		return nil, r.Mismatch("finding", "format")
	}
	id := body.Finding.ID()
	if !bytes.Equal(r.Key, id[:]) {
		return nil, r.Mismatch("finding", "ID")
	}
	return &store.FindingEntry{
		ID: id, Finding: body.Finding, Request: body.Request, Worker: body.Worker, Tokens: body.Tokens,
		At: body.At.Time(), Revision: uint64(revision),
	}, nil
}

// FindingText is what a person's search looks through.
func FindingText(f *certificate.FindingRecord) []byte { return Fold(textOf(f)) }

func textOf(f *certificate.FindingRecord) string {
	texts := []string{f.Subject.String(), f.Answer}
	for _, pin := range f.Pins {
		texts = append(texts, pin.Ref.String(), pin.Note)
	}
	return strings.Join(texts, "\n")
}

// FindingKeys returns the keys under which a finding is indexed. They are stored, so they
// must never change, and are coarser than the stems by which findings are ranked.
func FindingKeys(f *certificate.FindingRecord) []int64 {
	var paths []string
	keys := []int64{AboutKey(f.Repository, f.Subject.Key()), AboutKey(f.Repository, cmp.Or(f.About, f.Subject).Key())}
	for _, pin := range f.Pins {
		if paths = append(paths, pin.Ref.Path); pin.Ref.Symbol != "" {
			keys = append(keys, AboutKey(f.Repository, claim.Subject{Kind: claim.Symbol, Name: pin.Ref.Symbol}.Key()))
		}
	}
	keys = append(keys, LikeKeys(f.Repository, textOf(f), paths)...)
	slices.Sort(keys)
	return slices.Compact(keys)
}

// AboutKey returns the index key of a [claim.Subject.Key].
func AboutKey(repository, key string) int64 { return indexKey(repository, "about", key) }

// LikeKeys returns the index keys of a text's words, each cut to a start that its inflections share, and of some files.
func LikeKeys(repository, text string, paths []string) []int64 {
	const start = 4
	keys := map[int64]bool{}
	for word := range words.Split(text) {
		keys[indexKey(repository, "word", strings.TrimSuffix(word[:min(len(word), start)], "s"))] = true
	}
	for _, path := range paths {
		keys[indexKey(repository, "file", path)] = true
	}
	return slices.Sorted(maps.Keys(keys))
}

func indexKey(repository, kind, text string) int64 {
	sum := fnv.New64a()
	sum.Write([]byte(repository + "\x00" + kind + "\x00" + text))
	return int64(sum.Sum64())
}

// FreeText is in the body of every certificate about a subject in free text, which schema 1 kept as evidence.
const FreeText = string(claim.Behavior)

// FindingsOf turns certificates about free text, the latest first, into findings. The
// location, flow and tests that were last certified for one text on one snapshot make one finding.
func FindingsOf(entries []*store.Entry) (findings []store.FindingEntry) {
	type group struct {
		index    int
		snapshot certificate.Fact
	}
	groups := map[[32]byte]group{}
	for _, entry := range entries {
		c, a := entry.Certificate, entry.Certificate.Artifact
		made := &certificate.FindingRecord{Repository: a.Repository, Subject: a.Subject, World: a.World}
		snapshot, _ := factAbout(c, certificate.Everything, claim.Ref{})
		g, seen := groups[made.Topic()]
		if !seen {
			g = group{len(findings), snapshot}
			groups[made.Topic()], findings = g, append(findings, store.FindingEntry{Finding: made})
			for _, origin := range entry.Origins[:min(1, len(entry.Origins))] {
				findings[g.index].Worker, findings[g.index].Tokens, findings[g.index].At = origin.Profile.Worker, origin.Tokens, origin.At
			}
		}
		if g.snapshot == snapshot {
			addCitations(findings[g.index].Finding, c)
		}
	}
	return slices.DeleteFunc(findings, func(e store.FindingEntry) bool { return len(e.Finding.Pins) == 0 })
}

// addCitations puts a certificate's parts before those that a finding has, which were put later.
func addCitations(f *certificate.FindingRecord, c *certificate.Certificate) {
	var pins []certificate.Pin
	for i, part := range c.Artifact.Parts {
		fact, ok := factAbout(c, certificate.Content, part.Ref)
		pin := certificate.Pin{Ref: part.Ref, Digest: fact.Digest, Role: part.Role, Via: part.Via}
		if part.Ref.Symbol == "" {
			pin.Extent = certificate.OfFile
		}
		if i < len(c.Notes) {
			pin.Note = c.Notes[i]
		}
		if ok && (pin.Note != "" || !slices.ContainsFunc(f.Pins, func(other certificate.Pin) bool { return other.Ref == pin.Ref })) {
			pins = append(pins, pin)
		}
	}
	f.Pins = append(pins, f.Pins...)
	for _, gap := range c.Gaps {
		if !slices.Contains(f.Unproved, gap) {
			f.Unproved = append(f.Unproved, gap)
		}
	}
}

func factAbout(c *certificate.Certificate, question certificate.Question, ref claim.Ref) (certificate.Fact, bool) {
	for _, d := range c.Closure {
		if d.Question == question && len(d.Answer) == 1 && d.Answer[0].Ref == ref {
			return d.Answer[0], true
		}
	}
	return certificate.Fact{}, false
}
