package checker

import (
	"bytes"
	"cmp"
	"context"
	"embed"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/needle/needle/certificate"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/certificate/query"
	"github.com/needle/needle/internal/claim/ids"
	"github.com/needle/needle/internal/digest"
	"github.com/needle/needle/internal/snapshot"
	"github.com/needle/needle/internal/snapshot/facts"
	"github.com/needle/needle/internal/snapshot/parsed"
	"github.com/needle/needle/internal/words"
)

//go:embed pins.go
var pinsCode embed.FS

// ownCode stands for this file in the key of what is remembered.
var ownCode = sync.OnceValue(func() string { return digest.Code(pinsCode) })

// Pin finds all that a normalised proposal cites. It returns a [*Rejection] if some of it does not exist,
// or is in a file that the validator rejects.
func (c *Checker) Pin(ctx context.Context, snap *snapshot.Snapshot, p claim.Proposal) ([]certificate.Pin, error) {
	source := c.Index.Source(ctx, snap, p.World)
	check := c.fileCheck(ctx, snap, p.World)
	var pins []certificate.Pin
	for label, cited := range p.Citations() {
		found, err := pin(source, cited)
		if err == nil {
			rejection, fault := rejectionIn(check(found[0].Ref.Path))
			if fault != nil {
				return nil, fault
			} else if rejection != nil {
				err = rejection
			}
		}
		if err != nil {
			return nil, cmp.Or(source.Err(), error(&certificate.Rejection{Reason: label + ": " + err.Error()}))
		}
		for _, made := range found {
			made.Role, made.Via, made.Note = cited.Role, cited.Via, cited.Note
			// The step of a flow says more than the location that it repeats.
			pins = append(slices.DeleteFunc(pins, func(other certificate.Pin) bool {
				return other.Ref == made.Ref && other.Offset == made.Offset && other.Note == "" && other.Via == ""
			}), made)
		}
	}
	return pins, source.Err()
}

// pin is more lenient than cite, since a finding may depend on prose, a comment or another platform's code.
func pin(source *facts.Source, c claim.Citation) ([]certificate.Pin, error) {
	places, refused := query.Cite(source, c.Path, c.Symbol, c.Line)
	if refused == nil && places[0].Ref().Symbol != "" {
		return []certificate.Pin{pinDeclaration(places[0], c.Line)}, nil
	}
	unit := source.Unit(c.Path)
	if refused == nil {
		unit = places[0].Unit
	} else if unit == nil || unit.Mode == snapshot.Symlink {
		return nil, refused
	}
	if site := unbuilt(unit, c); site.Decl != nil {
		return []certificate.Pin{pinDeclaration(query.Place{Site: site}, c.Line)}, nil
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
		return []certificate.Pin{pinLines(unit.Path, lines, c.Line)}, nil
	case word != "" && declares:
		return pinOverloads(unit, c.Symbol, refused)
	}
	line := 0
	if word != "" {
		if line = 1 + slices.IndexFunc(lines, func(line []byte) bool { return words.Occurs(line, word) }); line == 0 {
			return nil, fmt.Errorf("%s does not contain %s", c.Path, word)
		}
	}
	return []certificate.Pin{{Ref: claim.Ref{Path: unit.Path, Line: line}, Extent: certificate.OfFile, Digest: digest.ID[certificate.Fact](unit.Digest)}}, nil
}

// unbuilt returns the one declaration that a citation means among those that this world does not
// build, or a Site with no Decl. Of those around a line, it is the innermost.
func unbuilt(unit *parsed.Unit, c claim.Citation) (found parsed.Site) {
	for site := range unit.AllSites() {
		switch {
		case unit.Builds() && site.Builds() || site.Assigned:
		case c.Line > 0 && site.Covers(c.Line):
			found = site
		case c.Line == 0 && strings.HasSuffix("."+site.FullName(), "."+c.Symbol):
			if found.Decl != nil {
				return parsed.Site{}
			}
			found = site
		}
	}
	return found
}

// findDeclaration is [query.Find] for a declaration of any world.
func findDeclaration(source *facts.Source, ref claim.Ref) (query.Place, error) {
	at, err := query.Find(source, ref)
	if unit := source.Unit(ref.Path); err != nil && unit != nil {
		for site := range unit.AllSites() {
			if site.Ref() == ref {
				return query.Place{Site: site}, nil
			}
		}
	}
	return at, err
}

func pinDeclaration(at query.Place, line int) certificate.Pin {
	made := certificate.Pin{Ref: at.Ref(), Digest: at.ContentDigest()}
	if at.Start < line && line <= at.End {
		made.Offset = line - at.Start
	}
	return made
}

// pinOverloads pins each of a few declarations that share a whole name.
func pinOverloads(unit *parsed.Unit, symbol string, refused error) (pins []certificate.Pin, _ error) {
	const most = 8
	for site := range unit.Sites() {
		if strings.HasSuffix("."+site.FullName(), "."+symbol) {
			if pins = append(pins, pinDeclaration(query.Place{Site: site}, 0)); len(pins) > most {
				return nil, refused
			}
		}
	}
	if pins == nil {
		return nil, refused
	}
	return pins, nil
}

func pinLines(path string, lines [][]byte, line int) certificate.Pin {
	cited := blockAt(lines, line-1)
	made := certificate.Pin{Ref: claim.Ref{Path: path, Line: line}, Extent: certificate.OfLines, Digest: cited.digest(lines), Context: cited.context(lines)}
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

func (b block) digest(lines [][]byte) digest.ID[certificate.Fact] {
	f := digest.New("needle lines 1")
	for _, line := range lines[b.start:b.end] {
		if line = bytes.TrimSpace(line); len(line) > 0 {
			f = f.Text(string(line))
		}
	}
	return f.Sum()
}

func (b block) context(lines [][]byte) digest.ID[certificate.Fact] {
	return block{max(0, b.start-2), min(len(lines), b.end+1)}.digest(lines)
}

func blocksLike(lines [][]byte, sum digest.ID[certificate.Fact]) (like []block) {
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

// A Pinned is where the code of a [Pin] is now. Its StartLine is 0 if that cannot be told.
type Pinned struct {
	claim.Lead
	// Change says how the code differs from what was cited, and is empty if it does not.
	Change string
}

// Recheck looks for each of a finding's citations in a snapshot. The finding need not be trusted.
func (c *Checker) Recheck(ctx context.Context, snap *snapshot.Snapshot, f *certificate.FindingRecord) ([]Pinned, error) {
	key := ids.World(digest.New("recheck"), f.World)
	for _, p := range f.Pins {
		key = ids.Ref(key, p.Ref).ID(p.Digest).ID(p.Context).Int(int(p.Extent)).Int(p.Offset).Int(p.Copies).Int(p.Ordinal)
	}
	now, err := query.Remember(ctx, c.Index, snap, f.World, key.ID(c.Index.Revision()).Text(ownCode()).Sum(), func(source *facts.Source) (now []Pinned) {
		for _, p := range f.Pins {
			now = append(now, recheck(p, source))
		}
		return now
	})
	if err != nil || c.builtin {
		return now, err
	}
	now, check := slices.Clone(now), c.fileCheck(ctx, snap, f.World)
	for i := range now {
		if now[i].Change != "" {
			continue
		}
		if rejection, err := rejectionIn(check(now[i].Path)); err != nil {
			return nil, err
		} else if rejection != nil {
			now[i].Change = "the validator refuses " + now[i].Path + ": " + rejection.Reason
		}
	}
	return now, nil
}

func recheck(p certificate.Pin, source *facts.Source) Pinned {
	now := Pinned{Lead: claim.Lead{Path: p.Ref.Path, Symbol: p.Ref.Symbol}}
	file, ok := source.File(p.Ref.Path)
	if !ok {
		now.Change = p.Ref.Path + " is gone"
		return now
	}
	same := false
	if p.Extent == certificate.OfDeclaration {
		at, err := findDeclaration(source, p.Ref)
		if err != nil {
			now.Change = err.Error()
			return now
		}
		now.Lead, same = at.Locate(source, 0, 0), at.ContentDigest() == p.Digest
		now.Line = min(now.Line+max(0, p.Offset), now.EndLine)
	} else {
		lines := slices.Collect(bytes.Lines(source.Text(file)))
		now.Line = max(1, min(p.Ref.Line, len(lines)))
		if now.StartLine, now.EndLine = now.Line, now.Line; p.Extent == certificate.OfFile {
			now.StartLine, now.EndLine, same = 1, max(1, len(lines)), digest.ID[certificate.Fact](file.Digest) == p.Digest
		} else if b, found := findBlock(p, lines); found {
			now.StartLine, now.EndLine, now.Line, same = b.start+1, b.end, b.start+1, true
		}
	}
	if !same {
		now.Change = p.Ref.String() + " changed"
	}
	return now
}

func findBlock(p certificate.Pin, lines [][]byte) (block, bool) {
	copies := blocksLike(lines, p.Digest)
	if len(copies) == p.Copies && p.Ordinal >= 0 && p.Ordinal < len(copies) {
		return copies[p.Ordinal], true
	}
	if copies = slices.DeleteFunc(copies, func(b block) bool { return b.context(lines) != p.Context }); len(copies) == 1 {
		return copies[0], true
	}
	return block{}, false
}
