package certificate

import (
	"cmp"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/claim/ids"
	"github.com/needle/needle/internal/digest"
	"github.com/needle/needle/internal/words"
)

// A FindingRecord is a finding as it is stored: somebody's answer, with the code that it cites as that code was.
// Only that the code exists and is unchanged can be checked, so a finding is never evidence.
type FindingRecord struct {
	Repository string
	// Subject is the question, or the name, as it was submitted. About is what a name meant, if it meant one thing.
	Subject, About claim.Subject
	World          claim.World
	Answer         string
	Pins           []Pin
	// Unproved names the links that the validator could neither prove nor disprove, and the proposer's gaps.
	Unproved []string
}

// An Extent is how much of a file a [Pin] covers.
type Extent uint8

// The extents.
const (
	// OfDeclaration ignores comments, layout and position, as evidence does.
	OfDeclaration Extent = iota
	// OfLines is one line, and those after it that are indented further.
	OfLines
	OfFile
)

// A Pin is one citation of a [FindingRecord], with a digest of what was there. It contains no source text.
type Pin struct {
	Ref    claim.Ref
	Extent Extent
	Digest digest.ID[Fact]
	// Offset is the cited line of a declaration, counted from its first.
	Offset int
	// Copies counts the runs of equal lines that the file had, and Ordinal says which was cited.
	// Context digests the lines round it, which tell it from the others once that count changes.
	Copies, Ordinal int
	Context         digest.ID[Fact]
	// Role, Via and Note are the proposer's words.
	Role      claim.Role
	Via, Note string
}

// FindingID names a finding by its content.
type FindingID = digest.ID[FindingRecord]

// ID returns the finding's identity.
func (f *FindingRecord) ID() FindingID {
	fields := digest.New("needle finding 1").ID(f.Topic()).Text(f.Answer).Int(len(f.Pins))
	for _, pin := range f.Pins {
		fields = ids.Ref(fields, pin.Ref).ID(pin.Digest)
	}
	return fields.Sum()
}

// Topic is the same for two findings of which the newer replaces the older: those that answer
// one question, whatever its letter case and punctuation, and those that follow one name to one place.
func (f *FindingRecord) Topic() [32]byte {
	subject := cmp.Or(f.About, f.Subject)
	fields := digest.New("needle finding topic 1").Text(f.Repository, subject.Within)
	if subject.Kind == claim.Behavior {
		return fields.Text(words.Wording(subject.Name)).Sum()
	}
	if fields = fields.Text(subject.Name, string(subject.Kind)); f.Answer == "" && len(f.Pins) > 0 {
		fields = ids.Ref(fields, f.Pins[len(f.Pins)-1].Ref)
	}
	return fields.Sum()
}
