package outline

import (
	"bytes"
	"cmp"
	"context"
	"iter"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/needle/needle/claim"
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
	err      error

	units   map[string]*Unit
	lookups map[lookup][]Site
	// following has the imports that are being resolved, since modules may import each other.
	following []lookup
	depth     int // of the expression being resolved
	steps     int // taken to resolve it
}

// Source returns a view of a snapshot.
func (l *Library) Source(ctx context.Context, snap *snapshot.Snapshot, world claim.World) *Source {
	s := &Source{Snapshot: snap, ctx: ctx, library: l, units: map[string]*Unit{}, lookups: map[lookup][]Site{}}
	for _, language := range l.languages {
		s.projects = append(s.projects, language.Project(s, world))
	}
	return s
}

// Err returns the first failure to read, or the context's error.
func (s *Source) Err() error { return cmp.Or(s.err, s.ctx.Err()) }

// Text returns a file's content. A symlink has none.
func (s *Source) Text(file snapshot.File) []byte {
	if s.Err() != nil || file.Mode == snapshot.Symlink {
		return nil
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
		s.err = cmp.Or(s.err, s.load(unit, Query{}))
		unit.Outline = cmp.Or(unit.Outline, &File{})
	}
	s.units[path] = unit
	return unit
}

// Preload parses some files in parallel, for later calls of [Source.Unit].
func (s *Source) Preload(paths ...string) {
	var units []*Unit
	for _, path := range paths {
		if file, ok := s.File(path); ok && s.units[path] == nil {
			if unit := s.Describe(file); unit.Parsed() {
				units = append(units, unit)
			}
		}
	}
	s.err = cmp.Or(s.err, s.loadAll(units, Query{}))
	for _, unit := range units {
		unit.Outline = cmp.Or(unit.Outline, &File{})
		s.units[unit.Path] = unit
	}
}

// Describe returns what a file's path tells, without reading it.
func (s *Source) Describe(file snapshot.File) *Unit {
	unit := &Unit{File: file, Package: folder(file.Path), language: s.library.language(file)}
	if unit.language >= 0 {
		unit.Project = s.projects[unit.language]
		unit.reader = s.library.languages[unit.language]
		unit.Parser = unit.reader.ID()
		unit.Family = unit.Parser
		if unit.Modules, _ = unit.Project.(Modules); unit.Modules != nil {
			unit.Traits = unit.Modules.Traits()
			// Declarations of what another file defines, and bundles of it, count only where nothing else does.
			unit.Foreign = strings.HasSuffix(file.Path, ".d.ts") || strings.HasSuffix(file.Path, ".pyi") || strings.HasSuffix(file.Path, ".min.js")
		}
		unit.Package, unit.Test = unit.Project.Package(file.Path), unit.Project.IsTest(file.Path)
	}
	for name := range strings.SplitSeq(folder(file.Path), "/") {
		switch name {
		case "testdata", "__fixtures__", "test-d":
			unit.Test, unit.Foreign = true, true
		case "vendor", "third_party", "node_modules", ".yarn", "site-packages":
			unit.Foreign = true
		}
	}
	return unit
}

// load gives a unit its outline, unless its text is seen not to answer a query. An outline
// that is at hand is no answer by itself, or a closure would depend on what was read before.
func (s *Source) load(unit *Unit, q Query) error {
	mark := shelfmark{unit.language, unit.Digest}
	file := s.library.cached(mark)
	if file == nil || q.Declares == "" && !q.matches(file.uses) {
		source, err := s.Read(unit.File)
		holds := func(word string) bool { return bytes.Contains(source, []byte(word)) }
		if err != nil || !q.matches(holds) || q.Declares != "" && !unit.MayDeclare(source, q.Declares) {
			return err
		}
		if file == nil {
			file = s.library.parse(mark, source)
		}
	}
	unit.Outline = file
	return nil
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
	Declares string
	// Keep, if set, chooses among units before they are read.
	Keep func(*Unit) bool
	// AnyWorld also selects files that are not built in this world.
	AnyWorld bool
}

func (q Query) matches(holds func(word string) bool) bool {
	return q.Folded || !slices.ContainsFunc(q.Words, func(word string) bool { return !holds(word) })
}

// Search yields, in order of path, every parsed file that a query selects, and
// perhaps some others. It holds only a few outlines at a time.
func (s *Source) Search(q Query) iter.Seq[*Unit] {
	return func(yield func(*Unit) bool) {
		var units []*Unit
		for _, file := range s.Holding(q.Within, q.Words...) {
			unit := s.Describe(file)
			if unit.Parsed() && (q.Keep == nil || q.Keep(unit)) &&
				(q.Declares == "" || !s.library.lacks(shelfmark{unit.language, file.Digest}, q.Declares)) {
				units = append(units, unit)
			}
		}
		for batch := range slices.Chunk(units, 4*runtime.GOMAXPROCS(0)) {
			if s.Err() == nil {
				s.err = s.loadAll(batch, q)
			}
			for _, unit := range batch {
				if s.err == nil && unit.Outline != nil && (q.AnyWorld || unit.Builds()) && !yield(cmp.Or(s.units[unit.Path], unit)) {
					return
				}
			}
			clear(batch)
		}
	}
}

func (s *Source) loadAll(units []*Unit, q Query) error {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, unit := range units {
		group.Go(func() error { return s.load(unit, q) })
	}
	return group.Wait()
}

// folder returns the folder of a path, with "" for the root.
func folder(path string) string { return path[:max(0, strings.LastIndexByte(path, '/'))] }
