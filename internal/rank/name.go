package rank

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"maps"
	"math/bits"
	"slices"
	"strings"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/display"
	"github.com/needle/needle/internal/snapshot"
	"github.com/needle/needle/internal/snapshot/facts"
	"github.com/needle/needle/internal/words"
)

const (
	maxNear = 5
	// anyText is a query word that matches every text file and no binary file.
	anyText = ""
	// maxNameExcerpt is the most lines that are shown of one declaration.
	maxNameExcerpt = 5
)

// A form is a way in which a name occurs. The better ones come first.
type form uint8

const (
	declared form = iota
	quoted
	assigned
	used
	imported
	mentioned
	partOfName
	inPath
)

// An occurrence is a block that has a name, with the best of its lines.
type occurrence struct {
	file  snapshot.File
	kind  fileKind
	block block
	// line and last are the best line with the name, and the last within reach of an excerpt.
	line, last, lines int
	offset            int32
	form              form
	spelling          string
	// exact is set if the spelling is the one asked for, and qualified if the name's qualifier is next
	// to it.
	exact, qualified bool
}

// Name returns up to limit of the declarations in which a subject's name occurs,
// best first, how many there are in all, and names that are spelt nearly alike.
//
// The name may be in any style: roundPrice finds round_price. If it is not known to be declared,
// and production code does not contain it, every file is read to look for longer names that contain
// it and for typos.
func Name(ctx context.Context, source *facts.Source, subject claim.Subject, known bool, limit int) (leads []claim.Lead, total int, near []string, err error) {
	s := newSpelling(subject)
	within := strings.TrimSuffix(subject.Within, "/")
	var found []occurrence
	var names map[string]int
	if s.folded != "" {
		files := slices.Concat(source.FilesIn(within, s.word), source.FilesIn(within, s.folded),
			source.FilesIn(within, slices.Collect(words.Split(s.word))...))
		slices.SortFunc(files, func(a, b snapshot.File) int { return cmp.Compare(a.Path, b.Path) })
		if found, names, err = s.search(ctx, source.Snapshot, slices.Compact(files), false); err != nil {
			return nil, 0, nil, err
		}
	}
	if s.word != "" && (!known || len(found) == 0) && !slices.ContainsFunc(found, func(o occurrence) bool { return !o.kind.secondary() && o.form < mentioned }) {
		if found, names, err = s.search(ctx, source.Snapshot, source.FilesIn(within, anyText), true); err != nil {
			return nil, 0, nil, err
		}
	}
	slices.SortStableFunc(found, compareOccurrences)
	near = slices.SortedFunc(maps.Keys(names), func(a, b string) int {
		return cmp.Or(cmp.Compare(s.distance(a), s.distance(b)), cmp.Compare(names[b], names[a]), cmp.Compare(a, b))
	})
	leads, err = showOccurrences(source, found[:min(max(limit, 0), len(found))])
	return leads, len(found), near[:min(len(near), maxNear)], cmp.Or(err, source.Err())
}

func compareOccurrences(a, b occurrence) int {
	first := func(x, y bool) int { return cmp.Compare(indicator(y), indicator(x)) }
	return cmp.Or(first(!a.kind.secondary(), !b.kind.secondary()), first(a.form < mentioned, b.form < mentioned), first(a.qualified, b.qualified),
		first(a.form == declared && a.kind == codeFile, b.form == declared && b.kind == codeFile), first(a.exact, b.exact),
		cmp.Compare(a.kind, b.kind), cmp.Compare(a.form, b.form), cmp.Compare(b.lines, a.lines))
}

// A spelling is a name to look for.
type spelling struct {
	// word is the last part of the name, whole is all of it as typed, and qualifier is the part before word.
	word, whole, qualifier string
	folded                 string
	// anchor is its longest word, which occurs in the name in any style.
	anchor  []byte
	letters uint64
	// setting is set for an option or a key, whose definition is likelier a string than a declaration.
	setting, isPath bool
}

func newSpelling(subject claim.Subject) *spelling {
	s := &spelling{whole: subject.Name, word: subject.Word(), isPath: subject.Kind == claim.File || subject.Kind == claim.Module}
	s.setting = subject.Kind == claim.CLIOption || subject.Kind == claim.ConfigurationKey || strings.HasPrefix(s.whole, "-")
	if !s.isPath && !strings.ContainsAny(s.word, " /") {
		parts := strings.FieldsFunc(strings.TrimLeft(s.whole, "-"), func(r rune) bool { return strings.ContainsRune(".:#()*", r) })
		if n := len(parts); n > 0 && subject.Kind != claim.Symbol && subject.Kind != claim.Test {
			s.word = parts[n-1]
		}
		if i := slices.Index(parts, s.word); i > 0 {
			s.qualifier = words.Fold(parts[i-1])
		}
	}
	s.word = cmp.Or(s.word, s.whole)
	s.folded = words.Fold(s.word)
	s.letters = lettersOf([]byte(s.folded))
	for word := range words.Split(s.word) {
		if len(word) > len(s.anchor) && !strings.ContainsFunc(word, func(r rune) bool { return r > '~' }) {
			s.anchor = []byte(word)
		}
	}
	return s
}

// search returns the occurrences in some files, and counts the names that are like the one asked for.
func (s *spelling) search(ctx context.Context, snap *snapshot.Snapshot, files []snapshot.File, thorough bool) ([]occurrence, map[string]int, error) {
	byFile, namesByFile := make([][]occurrence, len(files)), make([]map[string]int, len(files))
	err := inParallel(ctx, len(files), func() func(int) error {
		var l layout
		var buffer, lower []byte
		return func(i int) error {
			file := files[i]
			if file.Mode == snapshot.Symlink {
				return nil
			}
			text, err := read(snap, buffer, file)
			if cap(text) > cap(buffer) {
				buffer = text
			}
			if err != nil || bytes.IndexByte(text[:min(len(text), 8000)], 0) >= 0 {
				return err
			}
			names := map[string]int{}
			lower = appendLower(lower[:0], text)
			if matches := s.matches(text, lower); len(matches) > 0 {
				l.read(text)
				byFile[i] = s.group(&l, file, matches, names)
			}
			if len(text) > 0 && len(byFile[i]) == 0 && s.isPath && strings.Contains(words.Fold(file.Path), s.folded) {
				byFile[i] = []occurrence{{file: file, kind: kindOfFile(file.Path, false), block: block{end: 1, short: true}, form: inPath, spelling: s.word}}
			}
			if thorough && !s.isPath && kindOfFile(file.Path, false) == codeFile {
				s.countMisspellings(text, names)
			}
			if len(names) > 0 {
				namesByFile[i] = names
			}
			return nil
		}
	})
	all := map[string]int{}
	for _, names := range namesByFile {
		for name, n := range names {
			all[name] += n
		}
	}
	return slices.Concat(byFile...), all, err
}

// appendLower lowers only ASCII letters, so that offsets stay the same.
func appendLower(out, text []byte) []byte {
	out = append(out, text...)
	const ones = 0x0101010101010101
	rest := out
	for ; len(rest) >= 8; rest = rest[8:] { // eight bytes at a time: the top bit of each byte of upper marks A to Z
		eight := binary.LittleEndian.Uint64(rest)
		low := eight & (0x7f * ones)
		upper := (low + (0x80-'A')*ones) &^ (low + (0x7f-'Z')*ones) &^ eight & (0x80 * ones)
		binary.LittleEndian.PutUint64(rest, eight|upper>>2)
	}
	for i, b := range rest {
		if isUpper(b) {
			rest[i] = b | 0x20
		}
	}
	return out
}

// matches returns, in order, where the name is in a text: as it was typed, or as a whole identifier in another style.
func (s *spelling) matches(text, lower []byte) (found []span) {
	each := func(text, part []byte, visit func(start, end int)) {
		for at := 0; len(part) > 0; at += len(part) {
			n := bytes.Index(text[at:], part)
			if n < 0 {
				return
			}
			at += n
			visit(at, at+len(part))
		}
	}
	each(text, []byte(s.word), func(start, end int) { found = append(found, span{int32(start), int32(end)}) })
	each(lower, s.anchor, func(start, end int) {
		for _, dashes := range [...]bool{false, true} {
			name := identifierAt(text, span{int32(start), int32(end)}, dashes)
			spelt := text[name.start:name.end]
			if len(spelt) <= 2*len(s.folded)+4 && string(spelt) != s.word && words.Fold(string(spelt)) == s.folded {
				found = append(found, name)
				return
			}
		}
	})
	slices.SortStableFunc(found, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	return found
}

// identifierAt widens a span to the identifier that it is in.
func identifierAt(text []byte, s span, dashes bool) span {
	const longest = 100
	inName := func(i int32) bool {
		return i >= 0 && int(i) < len(text) && (isNameByte(text[i]) ||
			dashes && text[i] == '-' && i > 0 && int(i)+1 < len(text) && isNameByte(text[i-1]) && isNameByte(text[i+1]))
	}
	start, end := s.start, s.end
	for isNameByte(text[s.start]) && start > s.start-longest && inName(start-1) {
		start--
	}
	for isNameByte(text[s.end-1]) && end < s.end+longest && inName(end) {
		end++
	}
	return span{start, end}
}

// group returns one occurrence for each block with a match, and counts the other spellings that it sees in code.
func (s *spelling) group(l *layout, file snapshot.File, matches []span, names map[string]int) (found []occurrence) {
	kind := kindOfFile(file.Path, isGenerated(l))
	line, at := 0, 0
	for _, match := range matches {
		for line < len(l.lines)-1 && l.lines[line+1].start <= match.start {
			line++
		}
		for at < len(l.blocks) && l.blocks[at].end <= line {
			at++
		}
		if at == len(l.blocks) {
			break
		}
		o := s.classify(l, l.blocks[at], line, match)
		if o.file, o.kind = file, kind; l.lines[line].test {
			o.kind = max(kind, testFile)
		}
		if o.spelling != s.word && !o.kind.secondary() && l.lines[line].kind != commentLine {
			names[o.spelling]++
		}
		if len(found) == 0 || found[len(found)-1].block != o.block {
			found = append(found, o)
			continue
		}
		last := &found[len(found)-1]
		if o.lines = last.lines + 1; line == last.last {
			o.lines--
		}
		if last.lines = o.lines; compareOccurrences(o, *last) < 0 {
			*last = o
		}
		last.last = line
	}
	for i := range found {
		if o := &found[i]; o.last >= o.line+maxNameExcerpt {
			o.last = o.line
		}
	}
	return found
}

// classify classifies an occurrence of the name from the text of its line.
func (s *spelling) classify(l *layout, b block, at int, match span) occurrence {
	name, line := identifierAt(l.text, match, s.setting), &l.lines[at]
	o := occurrence{block: b, line: at, last: at, lines: 1, offset: match.start, spelling: string(l.at(name)), form: used}
	start := max(min(line.start, name.start), name.start-maxLine)
	end := min(max(line.end, name.end), name.end+maxLine)
	before, after := bytes.TrimRight(l.text[start:name.start], "-"), bytes.TrimLeft(l.text[name.end:end], " ")
	o.exact = o.spelling == s.word
	o.qualified = s.whole != s.word && words.Occurs(l.text[start:end], s.whole) && s.setting ||
		s.qualifier != "" && (strings.HasSuffix(words.Fold(string(before)), s.qualifier) || strings.HasPrefix(words.Fold(string(l.at(b.owner))), s.qualifier))
	switch {
	case words.Fold(o.spelling) != s.folded:
		o.form = partOfName
	case line.kind == commentLine:
		o.form = mentioned
	case line.kind == importLine:
		o.form = imported
	case line.name == name && (b.head == at && !b.short || !begins(after, "(")) && !l.opensSuite(at):
		o.form = declared
	case b.function && begins(after, "(") && len(before) > 0 && !bytes.ContainsAny(before, ".=") && l.opensFunction(at) &&
		l.header(at).name == name && l.extent(at, b.end) > at+1:
		o.form = declared // a function inside another
	case len(before) > 0 && len(after) > 0 && strings.IndexByte("\"'`", before[len(before)-1]) >= 0 && strings.IndexByte("\"'`,= ", after[0]) >= 0:
		if o.form = quoted; s.setting && o.qualified {
			o.form = declared
		}
	case begins(after, "=") && !begins(after, "==") || begins(after, ":") && !begins(after, "::"):
		o.form = assigned
	}
	return o
}

// opensSuite reports whether a line is a statement such as Python's "with f(x):", which declares nothing.
func (l *layout) opensSuite(at int) bool {
	text := l.at(l.lines[at].span)
	return begins(text[len(firstWord(text)):], " ") && bytes.HasSuffix(text, []byte(":")) && !bytes.HasSuffix(text, []byte(" :")) && !l.header(at).keyword
}

// opensFunction reports whether a line inside a function starts another: it has a keyword, or whole parameters and then a brace.
func (l *layout) opensFunction(at int) bool {
	text := l.at(l.lines[at].span)
	return l.header(at).keyword ||
		!l.branches(at) && bytes.HasSuffix(text, []byte("{")) && bytes.Count(text, []byte("(")) == bytes.Count(text, []byte(")")) && !begins(text, "return")
}

func (o occurrence) why() string {
	why := [...]string{declared: "seems to define", quoted: "has the string", assigned: "sets", used: "uses", imported: "imports",
		mentioned: "a comment mentions", partOfName: "has", inPath: "the path contains"}[o.form] + " " + display.Clip(o.spelling, 60)
	if o.lines > 1 {
		why += fmt.Sprintf(", on %d lines", o.lines)
	}
	return o.kind.explain(why)
}

func showOccurrences(source *facts.Source, found []occurrence) ([]claim.Lead, error) {
	documents := map[string]*document{}
	var paths []string
	for _, o := range found {
		if documents[o.file.Path] != nil {
			continue
		}
		text, err := source.Read(o.file)
		if err != nil {
			return nil, err
		}
		d := &document{file: o.file, kind: kindOfFile(o.file.Path, false)}
		d.read(text)
		if documents[o.file.Path] = d; o.file.Size <= maxParsed {
			paths = append(paths, o.file.Path)
		}
	}
	source.Preload(paths...)
	var leads []claim.Lead
	for _, o := range found {
		d := documents[o.file.Path]
		lead := d.locate(source, o.block, o.line)
		lead.Why, lead.Excerpt = o.why(), d.excerpt(o.line, o.last+1, func(int) int32 { return o.offset })
		leads = append(leads, lead)
	}
	return leads, nil
}

// letterBits has, for each byte of a name, a bit that ignores its case. Other bytes have none.
var letterBits = func() (table [256]uint64) {
	for b := range table {
		if isNameByte(byte(b)) {
			table[b] = 1 << ((b | 0x20) % 64)
		}
	}
	return table
}()

const underscoreBit = 1 << (('_' | 0x20) % 64)

// lettersOf returns the set of a name's letters and digits.
func lettersOf(name []byte) (set uint64) {
	for _, b := range name {
		set |= letterBits[b]
	}
	return set
}

// maxTypos is the number of typos tolerated in a name of this length.
func (s *spelling) maxTypos() int { return min(len(s.folded)/4, 2) }

// countMisspellings counts the identifiers of a text that are within a few typos of the name.
func (s *spelling) countMisspellings(text []byte, names map[string]int) {
	typos := s.maxTypos()
	for i := 0; i < len(text) && typos > 0; i++ {
		if letterBits[text[i]] == 0 {
			continue
		}
		start, letters := i, uint64(0)
		for ; i < len(text) && (letterBits[text[i]] != 0 || s.setting && text[i] == '-'); i++ {
			letters |= letterBits[text[i]]
		}
		name := text[start:i]
		if bits.OnesCount64((letters^s.letters)&^underscoreBit) > 2*typos || len(name) < len(s.folded)-typos || len(name) > 2*len(s.folded) {
			continue
		}
		if _, seen := names[string(name)]; seen || string(name) != s.word && s.distance(string(name)) <= typos {
			names[string(name)]++
		}
	}
}

// distance is the Damerau-Levenshtein distance from the name to another, ignoring case and separators.
func (s *spelling) distance(other string) int {
	a, b := s.folded, words.Fold(other)
	if gap := max(len(a)-len(b), len(b)-len(a)); gap > s.maxTypos() {
		return gap
	}
	rows := make([]int, 3*(len(b)+1))
	earlier, previous, row := rows[:len(b)+1], rows[len(b)+1:][:len(b)+1], rows[2*(len(b)+1):]
	for j := range row {
		row[j] = j
	}
	for i := 1; i <= len(a); i++ {
		earlier, previous, row = previous, row, earlier
		row[0] = i
		for j := 1; j <= len(b); j++ {
			row[j] = min(previous[j]+1, row[j-1]+1, previous[j-1]+int(indicator(a[i-1] != b[j-1])))
			if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				row[j] = min(row[j], earlier[j-2]+1)
			}
		}
	}
	return row[len(b)]
}
