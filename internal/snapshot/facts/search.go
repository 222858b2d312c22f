package facts

import (
	"bytes"
	"cmp"
	"iter"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/needle/needle/internal/digest"
	"github.com/needle/needle/internal/snapshot"
	"github.com/needle/needle/internal/snapshot/parsed"
	"github.com/needle/needle/internal/words"
)

// A Query selects parsed files.
type Query struct {
	// Within is a file or a folder, or "" for all.
	Within string
	// Words must all be in the file.
	Words []string
	// Folded lets the words differ in letter case and underscores.
	Folded bool
	// Declares, if set, is one of the words, and files that only use it are not wanted.
	// Owner, if set, is the type that it must be a member of.
	Declares, Owner string
	// Renames wants only the files that may give the first word, a type's name, another or extend it.
	Renames bool
	// Selects wants only the files in which the second word may be selected from the first.
	Selects bool
	// Keep, if set, chooses among units before they are read.
	Keep func(*parsed.Unit) bool
	// AnyWorld also selects files that are not built in this world.
	AnyWorld bool
}

// Search yields, in order of path, every parsed file that a query selects, and perhaps some others.
func (s *Source) Search(q Query) iter.Seq[*parsed.Unit] {
	return func(yield func(*parsed.Unit) bool) {
		var units []*parsed.Unit
		for _, file := range s.FilesIn(q.Within, q.Words...) {
			if unit := s.candidate(file); unit != nil && (q.Keep == nil || q.Keep(unit)) {
				units = append(units, unit)
			}
		}
		for batch := range slices.Chunk(s.sift(units, q), 16*runtime.GOMAXPROCS(0)) {
			unloaded := slices.DeleteFunc(slices.Clone(batch), func(u *parsed.Unit) bool { return u.Outline != nil || s.units[u.Path] != nil })
			slices.SortStableFunc(unloaded, func(a, b *parsed.Unit) int { return cmp.Compare(b.Size, a.Size) }) // so that all workers end together
			s.each(unloaded, func(_ int, unit *parsed.Unit) error { return s.load(unit) })
			for _, unit := range unloaded {
				if unit.Outline != nil {
					s.units[unit.Path] = unit
				}
			}
			for _, unit := range batch {
				if s.Err() != nil {
					return
				}
				s.searched += unit.Size
				if unit = s.units[unit.Path]; (q.AnyWorld || unit.Builds()) && !yield(unit) {
					return
				}
			}
		}
	}
}

// candidate returns the unit of a file that a language reads, with or without its outline, or else nil.
func (s *Source) candidate(file snapshot.File) *parsed.Unit {
	if unit := s.units[file.Path]; unit != nil && unit.Parsed() {
		return unit
	}
	unit, known := s.candidates[file.Path]
	if !known {
		if language := s.language(file); language >= 0 {
			unit = s.describe(file, language)
		}
		s.candidates[file.Path] = unit
	}
	return unit
}

const (
	// minSifted is the cost of reading, in bytes, from which it is worth keeping what some files' text showed.
	minSifted = 256 << 10
	// openCost is the cost of opening a file, in bytes that could be read instead.
	openCost = 16 << 10
	// verdictSize is that of one kept record: whether a content is wanted, and its digest.
	verdictSize = 1 + len(snapshot.Digest{})
)

func readCost(units []*parsed.Unit) (cost int64) {
	for _, unit := range units {
		cost += unit.Size + openCost
	}
	return cost
}

// sift drops the units whose text shows that a query does not want them. What each content showed
// is kept, so that asking again after an edit reads only the edited file.
func (s *Source) sift(units []*parsed.Unit, q Query) []*parsed.Unit {
	if q.Folded || len(q.Words) == 0 {
		return units
	}
	// A file that is loaded costs less to look through than to read.
	spared := func(u *parsed.Unit) bool { return u.Outline != nil && q.Declares == "" && !q.Renames && !q.Selects }
	unread := slices.DeleteFunc(slices.Clone(units), spared)
	var key [32]byte
	var kept []byte
	if readCost(unread) >= minSifted {
		key = digest.New("sifted").ID(s.library.Revision()).Text(q.Within, q.Declares, q.Owner, strconv.FormatBool(q.Renames), strconv.FormatBool(q.Selects)).List(q.Words).Text(units[0].Path).Sum()
		kept = s.Kept(key)
	}
	wanted := make(map[snapshot.Digest]bool, len(units))
	for record := range slices.Chunk(kept, verdictSize) {
		wanted[snapshot.Digest(record[1:])] = record[0] == 1
	}
	unread = slices.DeleteFunc(unread, func(u *parsed.Unit) bool { _, known := wanted[u.Digest]; return known })
	records := make([]byte, verdictSize*len(unread))
	s.each(unread, func(i int, unit *parsed.Unit) error {
		text, err := s.sharedText(unit.File)
		if copy(records[verdictSize*i+1:], unit.Digest[:]); err == nil && q.wants(unit, text) {
			records[verdictSize*i] = 1
		}
		return err
	})
	for i, unit := range unread {
		wanted[unit.Digest] = wanted[unit.Digest] || records[verdictSize*i] == 1
	}
	if s.Err() == nil && readCost(unread) >= minSifted {
		// Records of other contents serve other branches, and searches that keep other files. The oldest go first.
		s.Keep(key, append(records, kept[:min(len(kept), 4*verdictSize*len(units))]...))
	}
	return slices.DeleteFunc(units, func(u *parsed.Unit) bool { return !wanted[u.Digest] && !spared(u) })
}

// sharedText returns a file's content, which must not be modified. A large file has the words of many searches.
func (s *Source) sharedText(file snapshot.File) (text []byte, err error) {
	text, known := s.texts.Get(file.Path)
	if !known {
		if text, err = s.Read(file); err == nil {
			s.texts.Add(file.Path, text, cap(text))
		}
	}
	return text, err
}

func (q Query) wants(unit *parsed.Unit, text []byte) bool {
	return !slices.ContainsFunc(q.Words, func(word string) bool { return !bytes.Contains(text, []byte(word)) }) &&
		(q.Declares == "" || unit.Language.MayDeclare(text, q.Owner, q.Declares)) &&
		(!q.Renames || mayRename(unit, text, q.Words[0])) && (!q.Selects || maySelect(text, q.Words[0], q.Words[1]))
}

// nearby is how far before a name its heading or its type arguments are read.
const nearby = 1024

// mayRename reports whether one of the language's keywords for it is just after a type's name, or starts
// a clause of the same heading. A name before "=" is being given a meaning, and is not passed on.
func mayRename(u *parsed.Unit, text []byte, name string) bool {
	return u.Renaming == "" || words.Find(text, name, func(before, after []byte) bool {
		if after = bytes.TrimLeft(after, " \t\r\n"); bytes.HasPrefix(after, []byte("= ")) || inLineComment(before) {
			return false
		}
		heading := lastHeading(before)
		for keyword := range strings.FieldsSeq(u.Renaming) {
			if words.Occurs(after[:min(len(after), len(keyword)+1)], keyword) || words.Find(heading, keyword, startsClause) {
				return true
			}
		}
		return false
	})
}

// lastHeading returns the end of some code, from the last brace or the last line that ends a statement.
func lastHeading(code []byte) []byte {
	start := max(0, len(code)-nearby)
	for end := len(code); end > start; {
		end = start + max(0, bytes.LastIndexAny(code[start:end], "{};"))
		if sign := code[end]; (sign == '{' || sign == '}' || bytes.HasPrefix(code[end:], []byte(";\n"))) && !inLineComment(code[:end]) {
			return code[end:]
		}
	}
	return code[start:]
}

// startsClause tells a keyword in a heading from one in a comment, or in the type of a parameter or a result.
func startsClause(before, _ []byte) bool {
	before = bytes.TrimRight(before, " ")
	return !inLineComment(before) && !bytes.HasSuffix(before, []byte("->")) && !bytes.ContainsAny(before[max(0, len(before)-1):], ":&<(")
}

func inLineComment(before []byte) bool {
	before = before[max(0, len(before)-nearby):]
	start := bytes.LastIndexByte(before, '\n')
	return start >= 0 && bytes.HasPrefix(bytes.TrimLeft(before[start+1:], " \t"), []byte("//"))
}

// maySelect reports whether only punctuation, and perhaps type arguments, stand between an owner and a member's name.
func maySelect(text []byte, owner, member string) bool {
	return words.Find(text, member, func(before, _ []byte) bool {
		before = bytes.TrimRight(before, ":. \t\r\n")
		return bytes.HasSuffix(before, []byte(owner)) || bytes.HasSuffix(before, []byte(">")) && words.Occurs(before[max(0, len(before)-nearby):], owner)
	})
}

// each works on some units side by side.
func (s *Source) each(units []*parsed.Unit, work func(int, *parsed.Unit) error) {
	if s.Err() != nil {
		return
	}
	var next atomic.Int64
	worker := func() (err error) {
		for i := int(next.Add(1)) - 1; i < len(units) && err == nil; i = int(next.Add(1)) - 1 {
			err = cmp.Or(s.ctx.Err(), work(i, units[i]))
		}
		return err
	}
	var others errgroup.Group
	for range min(runtime.GOMAXPROCS(0), len(units)) - 1 {
		others.Go(worker)
	}
	s.err = cmp.Or(worker(), others.Wait())
}
