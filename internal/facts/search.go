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

	"github.com/needle/needle/internal/parsed"

	"golang.org/x/sync/errgroup"

	"github.com/needle/needle/internal/digest"
	"github.com/needle/needle/internal/snapshot"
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
		for _, file := range s.Holding(q.Within, q.Words...) {
			if unit := s.units[file.Path]; unit != nil {
				units = append(units, unit)
			} else if s.language(file) >= 0 {
				units = append(units, s.Describe(file))
			}
		}
		units = slices.DeleteFunc(units, func(u *parsed.Unit) bool { return !u.Parsed() || q.Keep != nil && !q.Keep(u) })
		for batch := range slices.Chunk(s.sift(units, q), 16*runtime.GOMAXPROCS(0)) {
			s.each(batch, func(_ int, unit *parsed.Unit) error {
				if unit.Outline != nil {
					return nil
				}
				return s.load(unit)
			})
			for _, unit := range batch {
				if s.Err() != nil {
					return
				}
				unit = cmp.Or(s.units[unit.Path], unit)
				if s.units[unit.Path] = unit; (q.AnyWorld || unit.Builds()) && !yield(unit) {
					return
				}
			}
		}
	}
}

// minSifted is the number of files from which it is worth keeping what their text showed.
const minSifted = 16

// sift drops the units whose text shows that a query does not want them. What each content showed
// is kept, so that asking again after an edit reads only the edited file.
func (s *Source) sift(units []*parsed.Unit, q Query) []*parsed.Unit {
	if q.Folded || len(q.Words) == 0 {
		return units
	}
	const entry = 1 + len(snapshot.Digest{})
	var key [32]byte
	known := map[snapshot.Digest]bool{}
	if len(units) >= minSifted {
		key = digest.New("sifted").ID(s.library.Revision()).Text(q.Within, q.Declares, q.Owner, strconv.FormatBool(q.Renames), strconv.FormatBool(q.Selects)).List(q.Words).Text(units[0].Path).Sum()
		for record := range slices.Chunk(s.Kept(key), entry) {
			known[snapshot.Digest(record[1:])] = record[0] == 1
		}
	}
	records, news := make([]byte, entry*len(units)), slices.ContainsFunc(units, func(u *parsed.Unit) bool { _, ok := known[u.Digest]; return !ok })
	s.each(units, func(i int, unit *parsed.Unit) error {
		wanted, ok := known[unit.Digest]
		if !ok {
			text, err := s.Read(unit.File)
			if err != nil {
				return err
			}
			wanted = !slices.ContainsFunc(q.Words, func(word string) bool { return !bytes.Contains(text, []byte(word)) }) &&
				(q.Declares == "" || unit.Language.MayDeclare(text, q.Owner, q.Declares)) &&
				(!q.Renames || mayRename(unit, text, q.Words[0])) && (!q.Selects || maySelect(text, q.Words[0], q.Words[1]))
		}
		if copy(records[entry*i+1:], unit.Digest[:]); wanted {
			records[entry*i] = 1
		}
		return nil
	})
	if s.Err() == nil && news && len(units) >= minSifted {
		s.Keep(key, records)
	}
	var wanted []*parsed.Unit
	for i, unit := range units {
		if records[entry*i] == 1 {
			wanted = append(wanted, unit)
		}
	}
	return wanted
}

func mayRename(u *parsed.Unit, text []byte, name string) bool {
	return u.Renaming == "" || words.Find(text, name, func(before, after []byte) bool {
		start := bytes.LastIndexByte(before[:max(0, bytes.LastIndexByte(before, '\n'))], '\n') + 1
		line, _, _ := bytes.Cut(after, []byte("\n"))
		for keyword := range strings.FieldsSeq(u.Renaming) {
			if words.Occurs(before[max(start, len(before)-512):], keyword) || words.Occurs(line[:min(len(line), 512)], keyword) {
				return true
			}
		}
		return false
	})
}

// maySelect reports whether only signs stand between an owner, or the end of some type arguments, and a member's name.
func maySelect(text []byte, owner, member string) bool {
	return words.Find(text, member, func(before, _ []byte) bool {
		before = bytes.TrimRight(before, ":. \t\r\n")
		return bytes.HasSuffix(before, []byte(owner)) || bytes.HasSuffix(before, []byte(">"))
	})
}

// each works on some units side by side.
func (s *Source) each(units []*parsed.Unit, work func(int, *parsed.Unit) error) {
	if s.Err() != nil {
		return
	}
	var group errgroup.Group
	workers := min(runtime.GOMAXPROCS(0), len(units))
	var next atomic.Int64
	for range workers {
		group.Go(func() (err error) {
			for i := int(next.Add(1)) - 1; i < len(units) && err == nil; i = int(next.Add(1)) - 1 {
				err = cmp.Or(s.ctx.Err(), work(i, units[i]))
			}
			return err
		})
	}
	s.err = group.Wait()
}
