package outline

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"iter"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/digest"
	"github.com/needle/needle/internal/words"
	"github.com/needle/needle/snapshot"
)

// A Source is one snapshot, seen as declarations in one world. It is for one
// piece of work, on one goroutine.
//
// A file that cannot be read looks empty, and makes [Source.Err] report it.
// Nothing learnt from a Source may be used until Err has returned nil.
type Source struct {
	*snapshot.Snapshot
	ctx      context.Context
	library  *Library
	projects []Project
	traits   []Traits
	err      error

	loaded   atomic.Int64
	units    map[string]*Unit
	builtins map[string]*Unit // by family
	// given has the content of the units that are not the snapshot's.
	given map[snapshot.Digest][]byte
}

// Source returns a view of a snapshot.
func (l *Library) Source(ctx context.Context, snap *snapshot.Snapshot, world claim.World) *Source {
	s := &Source{Snapshot: snap, ctx: ctx, library: l, units: map[string]*Unit{}, builtins: map[string]*Unit{}, given: map[snapshot.Digest][]byte{}}
	for _, language := range l.languages {
		project := language.Project(s, world)
		s.projects, s.traits = append(s.projects, project), append(s.traits, project.Traits())
	}
	s.traits = append(s.traits, Traits{}) // those of plain text
	return s
}

// Err returns the first failure to read, or the context's error.
func (s *Source) Err() error { return cmp.Or(s.err, s.ctx.Err()) }

// Text returns a file's content. A symlink has none.
func (s *Source) Text(file snapshot.File) []byte {
	if s.Err() != nil || file.Mode == snapshot.Symlink {
		return nil
	}
	if text, ok := s.given[file.Digest]; ok {
		return text
	}
	text, err := s.Read(file)
	s.err = err
	return text
}

// Unit returns the file at a path, parsed if a language reads it, or nil if there is none.
func (s *Source) Unit(path string) *Unit {
	if unit, ok := s.units[path]; ok {
		return unit
	}
	file, ok := s.File(path)
	if !ok {
		return nil
	}
	unit := s.Describe(file)
	if unit.Parsed() {
		s.err = cmp.Or(s.err, s.load(unit))
		unit.Outline = cmp.Or(unit.Outline, &File{})
	}
	s.units[path] = unit
	return unit
}

// Loaded returns the bytes of the files whose outlines have been asked for. It does not depend on what is cached.
func (s *Source) Loaded() int64 { return s.loaded.Load() }

// Preload parses some files side by side, for later calls of Unit.
func (s *Source) Preload(paths ...string) {
	var units []*Unit
	for _, path := range paths {
		if file, ok := s.File(path); ok && s.units[path] == nil && s.library.language(file) >= 0 {
			units = append(units, s.Describe(file))
		}
	}
	if s.each(units, func(_ int, unit *Unit) error { return s.load(unit) }); s.Err() == nil {
		for _, unit := range units {
			s.units[unit.Path] = unit
		}
	}
}

// Parse returns a unit for content that is not in the snapshot, such as what a file had before an edit.
func (s *Source) Parse(path string, content []byte) *Unit {
	unit := s.Describe(snapshot.File{Path: path, Size: int64(len(content)), Digest: sha256.Sum256(content)})
	if s.given[unit.Digest] = content; unit.Parsed() {
		unit.Outline, _ = s.library.outline(s.Snapshot, unit.language, unit.Digest, func() ([]byte, error) { return content, nil })
	}
	return unit
}

// Unchecked returns the tracked files in a scope that a sparse checkout leaves off the disk, and that may
// have a word. One that git has not fetched has no Outline and no text.
func (s *Source) Unchecked(within, word string) (units []*Unit) {
	files, err := s.Absent(s.ctx, word)
	files = slices.DeleteFunc(files, func(f snapshot.File) bool { return !claim.Subject{Within: within}.Covers(f.Path) })
	if s.err = cmp.Or(s.err, err); len(files) == 0 {
		return nil
	}
	contents, err := s.ReadAbsent(s.ctx, files)
	s.err = cmp.Or(s.err, err)
	for _, file := range files {
		if content, fetched := contents[file.Path]; !fetched {
			s.given[file.Digest], units = nil, append(units, s.Describe(file))
		} else if words.Occurs(content, word) {
			units = append(units, s.Parse(file.Path, content))
		}
	}
	return units
}

// Builtins returns the declarations of the standard library of a file's language.
func (s *Source) Builtins(like *Unit) *Unit {
	family := like.Family
	if like.Traits.Builtins == "" { // another of its family may have some, which this language cannot read
		family += " without"
	}
	unit := s.builtins[family]
	if unit == nil {
		unit = s.Parse(like.Path, []byte(like.Traits.Builtins))
		unit.Path, unit.Package, unit.Builtin, unit.Test, unit.Foreign = "", "", true, false, true
		s.builtins[family] = unit
	}
	return unit
}

// Describe returns what a file's path tells, without reading it.
func (s *Source) Describe(file snapshot.File) *Unit {
	unit := &Unit{File: file, Package: folder(file.Path), language: s.library.language(file), Traits: &s.traits[len(s.projects)]}
	if unit.language >= 0 {
		unit.Project, unit.Traits = s.projects[unit.language], &s.traits[unit.language]
		unit.reader = s.library.languages[unit.language]
		unit.Parser = unit.reader.ID()
		unit.Package, unit.Test = unit.Project.Package(file.Path), unit.Project.IsTest(file.Path)
	}
	unit.place()
	return unit
}

func (s *Source) load(unit *Unit) (err error) {
	s.loaded.Add(unit.Size)
	unit.Outline, err = s.library.outline(s.Snapshot, unit.language, unit.Digest, func() ([]byte, error) { return s.Read(unit.File) })
	return err
}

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
	// Keep, if set, chooses among units before they are read.
	Keep func(*Unit) bool
	// AnyWorld also selects files that are not built in this world.
	AnyWorld bool
}

// Search yields, in order of path, every parsed file that a query selects, and perhaps some others.
func (s *Source) Search(q Query) iter.Seq[*Unit] {
	return func(yield func(*Unit) bool) {
		var units []*Unit
		for _, file := range s.Holding(q.Within, q.Words...) {
			if unit := s.units[file.Path]; unit != nil {
				units = append(units, unit)
			} else if s.library.language(file) >= 0 {
				units = append(units, s.Describe(file))
			}
		}
		units = slices.DeleteFunc(units, func(u *Unit) bool { return !u.Parsed() || q.Keep != nil && !q.Keep(u) })
		for batch := range slices.Chunk(s.sift(units, q), 16*runtime.GOMAXPROCS(0)) {
			s.each(batch, func(_ int, unit *Unit) error {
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
func (s *Source) sift(units []*Unit, q Query) []*Unit {
	if q.Folded || len(q.Words) == 0 {
		return units
	}
	const entry = 1 + len(snapshot.Digest{})
	var key [32]byte
	known := map[snapshot.Digest]bool{}
	if len(units) >= minSifted {
		key = digest.New("sifted").ID(s.library.Revision()).Text(q.Within, q.Declares, q.Owner, strconv.FormatBool(q.Renames)).List(q.Words).Text(units[0].Path).Sum()
		for record := range slices.Chunk(s.Kept(key), entry) {
			known[snapshot.Digest(record[1:])] = record[0] == 1
		}
	}
	records, news := make([]byte, entry*len(units)), slices.ContainsFunc(units, func(u *Unit) bool { _, ok := known[u.Digest]; return !ok })
	s.each(units, func(i int, unit *Unit) error {
		wanted, ok := known[unit.Digest]
		if !ok {
			text, err := s.Read(unit.File)
			if err != nil {
				return err
			}
			wanted = !slices.ContainsFunc(q.Words, func(word string) bool { return !bytes.Contains(text, []byte(word)) }) &&
				(q.Declares == "" || unit.reader.MayDeclare(text, q.Owner, q.Declares)) && (!q.Renames || unit.mayRename(text, q.Words[0]))
		}
		if copy(records[entry*i+1:], unit.Digest[:]); wanted {
			records[entry*i] = 1
		}
		return nil
	})
	if s.Err() == nil && news && len(units) >= minSifted {
		s.Keep(key, records)
	}
	var wanted []*Unit
	for i, unit := range units {
		if records[entry*i] == 1 {
			wanted = append(wanted, unit)
		}
	}
	return wanted
}

func (u *Unit) mayRename(text []byte, name string) bool {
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

// each works on some units side by side.
func (s *Source) each(units []*Unit, work func(int, *Unit) error) {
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

// folder returns the folder of a path, with "" for the root.
func folder(path string) string { return path[:max(0, strings.LastIndexByte(path, '/'))] }
