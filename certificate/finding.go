package certificate

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/digest"
	"github.com/needle/needle/internal/facts"
	"github.com/needle/needle/internal/words"
	"github.com/needle/needle/snapshot"
	"github.com/needle/needle/snapshot/outline"
)

// A Finding is somebody's answer, with the code that it cites as that code was.
// Only that the code exists and is unchanged can be checked, so a finding is never evidence.
type Finding struct {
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

// A Pin is one citation of a [Finding], with a digest of what was there. It holds no source text.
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
type FindingID = digest.ID[Finding]

// ID returns the finding's identity.
func (f *Finding) ID() FindingID {
	fields := digest.New("needle finding 1").ID(f.Topic()).Text(f.Answer).Int(len(f.Pins))
	for _, pin := range f.Pins {
		fields = pin.Ref.Fields(fields).ID(pin.Digest)
	}
	return fields.Sum()
}

// Topic is the same for two findings of which the newer replaces the older: those that answer
// one question, whatever its letter case and punctuation, and those that follow one name to one place.
func (f *Finding) Topic() [32]byte {
	subject := cmp.Or(f.About, f.Subject)
	fields := digest.New("needle finding topic 1").Text(f.Repository, subject.Within)
	if subject.Kind == claim.Behavior {
		return fields.Text(claim.Wording(subject.Name)).Sum()
	}
	if fields = fields.Text(subject.Name, string(subject.Kind)); f.Answer == "" && len(f.Pins) > 0 {
		fields = f.Pins[len(f.Pins)-1].Ref.Fields(fields)
	}
	return fields.Sum()
}

// Pin finds all that a normalised proposal cites. It returns a [*Rejection] if some of it does not exist.
func (v *Structural) Pin(ctx context.Context, snap *snapshot.Snapshot, p claim.Proposal) ([]Pin, error) {
	source := v.Source(ctx, snap, p.World)
	var pins []Pin
	for label, c := range p.Citations() {
		found, err := pin(source, c)
		if err != nil {
			return nil, cmp.Or(source.Err(), reject("%s: %v", label, err))
		}
		for _, made := range found {
			made.Role, made.Via, made.Note = c.Role, c.Via, c.Note
			// The step of a flow says more than the location that it repeats.
			pins = append(slices.DeleteFunc(pins, func(other Pin) bool {
				return other.Ref == made.Ref && other.Offset == made.Offset && other.Note == "" && other.Via == ""
			}), made)
		}
	}
	return pins, source.Err()
}

// pin is more lenient than cite, since a finding may rest on prose, a comment or another platform's code.
func pin(source *facts.Source, c claim.Citation) ([]Pin, error) {
	places, refused := cite(source, c.Path, c.Symbol, c.Line)
	if refused == nil && places[0].ref().Symbol != "" {
		return []Pin{pinDeclaration(places[0], c.Line)}, nil
	}
	unit := source.Unit(c.Path)
	if refused == nil {
		unit = places[0].Unit
	} else if unit == nil || unit.Mode == snapshot.Symlink {
		return nil, refused
	}
	text := source.Text(unit.File)
	lines := slices.Collect(bytes.Lines(text))
	word := claim.Subject{Kind: claim.Symbol, Name: c.Symbol}.Word()
	declares := unit.Parsed() && unit.Builds()
	switch {
	case c.Line > len(lines):
		return nil, fmt.Errorf("%s has %d lines, so no line %d", c.Path, len(lines), c.Line)
	case c.Line > 0 && len(bytes.TrimSpace(lines[c.Line-1])) == 0:
		return nil, fmt.Errorf("line %d of %s is blank", c.Line, c.Path)
	case c.Line > 0 && declares && word != "" && refused != nil:
		if !words.Occurs(lines[c.Line-1], word) {
			return nil, refused
		}
		c.Symbol = "" // it is a local name, or one that is only used there
		return pin(source, c)
	case c.Line > 0:
		return []Pin{pinLines(unit.Path, lines, c.Line)}, nil
	case word != "" && declares:
		return pinOverloads(unit, c.Symbol, refused)
	}
	line := 0
	if word != "" {
		if line = 1 + slices.IndexFunc(lines, func(line []byte) bool { return words.Occurs(line, word) }); line == 0 {
			return nil, fmt.Errorf("%s does not contain %s", c.Path, word)
		}
	}
	return []Pin{{Ref: claim.Ref{Path: unit.Path, Line: line}, Extent: OfFile, Digest: digest.ID[Fact](unit.Digest)}}, nil
}

func pinDeclaration(at place, line int) Pin {
	made := Pin{Ref: at.ref(), Digest: at.content().Answer[0].Digest}
	if at.Start < line && line <= at.End {
		made.Offset = line - at.Start
	}
	return made
}

// pinOverloads pins each of a few declarations that share a whole name.
func pinOverloads(unit *outline.Unit, symbol string, refused error) (pins []Pin, _ error) {
	const most = 8
	for site := range unit.Sites() {
		if strings.HasSuffix("."+site.FullName(), "."+symbol) {
			if pins = append(pins, pinDeclaration(place{Site: site}, 0)); len(pins) > most {
				return nil, refused
			}
		}
	}
	if pins == nil {
		return nil, refused
	}
	return pins, nil
}

func pinLines(path string, lines [][]byte, line int) Pin {
	cited := blockAt(lines, line-1)
	made := Pin{Ref: claim.Ref{Path: path, Line: line}, Extent: OfLines, Digest: cited.digest(lines), Context: cited.context(lines)}
	copies := blocksLike(lines, made.Digest)
	made.Copies, made.Ordinal = len(copies), slices.Index(copies, cited)
	return made
}

// A block is a line and those after it that are indented further, as indexes with the end left out.
type block struct{ start, end int }

// maxBlock bounds the lines of a block, and with that the time to look for one in a file.
const maxBlock = 200

func blockAt(lines [][]byte, start int) block {
	indent := func(line []byte) int { return len(line) - len(bytes.TrimLeft(line, " \t")) }
	b := block{start, start + 1}
	for i := b.end; i < min(len(lines), start+maxBlock); i++ {
		if len(bytes.TrimSpace(lines[i])) == 0 {
			continue
		}
		if indent(lines[i]) <= indent(lines[start]) {
			break
		}
		b.end = i + 1
	}
	return b
}

func (b block) digest(lines [][]byte) digest.ID[Fact] {
	f := digest.New("needle lines 1")
	for _, line := range lines[b.start:b.end] {
		if line = bytes.TrimSpace(line); len(line) > 0 {
			f = f.Text(string(line))
		}
	}
	return f.Sum()
}

func (b block) context(lines [][]byte) digest.ID[Fact] {
	return block{max(0, b.start-2), min(len(lines), b.end+1)}.digest(lines)
}

func blocksLike(lines [][]byte, sum digest.ID[Fact]) (like []block) {
	for i, line := range lines {
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		if b := blockAt(lines, i); b.digest(lines) == sum {
			like = append(like, b)
		}
	}
	return like
}

// A Pinned is where the code of a [Pin] is now. Its Start is 0 if that cannot be told.
type Pinned struct {
	Anchor
	// Change says how the code differs from what was cited, and is empty if it does not.
	Change string
}

// Recheck looks for each of a finding's citations in a snapshot. The finding need not be trusted.
func (v *Structural) Recheck(ctx context.Context, snap *snapshot.Snapshot, f *Finding) ([]Pinned, error) {
	key := f.World.Fields(digest.New("recheck"))
	for _, p := range f.Pins {
		key = p.Ref.Fields(key).ID(p.Digest).ID(p.Context).Int(int(p.Extent)).Int(p.Offset).Int(p.Copies).Int(p.Ordinal)
	}
	return remember(ctx, v, snap, f.World, key, func(source *facts.Source) (now []Pinned) {
		for _, p := range f.Pins {
			now = append(now, p.recheck(source))
		}
		return now
	})
}

func (p Pin) recheck(source *facts.Source) Pinned {
	now := Pinned{Anchor: Anchor{Path: p.Ref.Path, Symbol: p.Ref.Symbol}}
	file, ok := source.File(p.Ref.Path)
	if !ok {
		now.Change = p.Ref.Path + " is gone"
		return now
	}
	same := false
	if p.Extent == OfDeclaration {
		at, err := find(source, p.Ref)
		if err != nil {
			now.Change = err.Error()
			return now
		}
		now.Anchor, same = at.anchor(source, 0, 0), at.content().Answer[0].Digest == p.Digest
		now.Line = min(now.Line+max(0, p.Offset), now.End)
	} else {
		lines := slices.Collect(bytes.Lines(source.Text(file)))
		now.Line = max(1, min(p.Ref.Line, len(lines)))
		if now.Start, now.End = now.Line, now.Line; p.Extent == OfFile {
			now.Start, now.End, same = 1, max(1, len(lines)), digest.ID[Fact](file.Digest) == p.Digest
		} else if b, found := p.findBlock(lines); found {
			now.Start, now.End, now.Line, same = b.start+1, b.end, b.start+1, true
		}
	}
	if !same {
		now.Change = p.Ref.String() + " changed"
	}
	return now
}

func (p Pin) findBlock(lines [][]byte) (block, bool) {
	copies := blocksLike(lines, p.Digest)
	if len(copies) == p.Copies && p.Ordinal >= 0 && p.Ordinal < len(copies) {
		return copies[p.Ordinal], true
	}
	if copies = slices.DeleteFunc(copies, func(b block) bool { return b.context(lines) != p.Context }); len(copies) == 1 {
		return copies[0], true
	}
	return block{}, false
}
