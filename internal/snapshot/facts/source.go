package facts

import (
	"cmp"
	"context"
	"crypto/sha256"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/lru"
	"github.com/needle/needle/internal/snapshot"
	"github.com/needle/needle/internal/snapshot/parsed"
	"github.com/needle/needle/internal/words"
	"github.com/needle/needle/snapshot/outline"
)

// textBytes bounds the text that a Source keeps from one search for the next.
const textBytes = 6 << 20

// A Source is one snapshot, seen as declarations in one world. It is for one
// piece of work, on one goroutine.
//
// A file that cannot be read looks empty, and makes [Source.Err] report it.
// Nothing read from a Source may be used until Err has returned nil.
type Source struct {
	*snapshot.Snapshot
	ctx      context.Context
	library  *Library
	projects []outline.Project
	traits   []outline.Traits
	err      error

	loaded   atomic.Int64
	searched int64
	units    map[string]*parsed.Unit
	builtins map[string]*parsed.Unit // by family
	// candidates has the files that searches have considered, and texts what they last read, by path.
	candidates map[string]*parsed.Unit
	texts      *lru.Cache[string, []byte]
	// given has the content of the units that are not the snapshot's.
	given map[snapshot.Digest][]byte
}

// Source returns a view of a snapshot.
func (l *Library) Source(ctx context.Context, snap *snapshot.Snapshot, world claim.World) *Source {
	s := &Source{Snapshot: snap, ctx: ctx, library: l, units: map[string]*parsed.Unit{}, builtins: map[string]*parsed.Unit{}, given: map[snapshot.Digest][]byte{}}
	s.candidates, s.texts = map[string]*parsed.Unit{}, lru.New[string, []byte](textBytes)
	for _, language := range l.languages {
		project := language.Project(s, world)
		s.projects, s.traits = append(s.projects, project), append(s.traits, project.Traits())
	}
	s.traits = append(s.traits, outline.Traits{}) // those of plain text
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
func (s *Source) Unit(path string) *parsed.Unit {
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
		unit.Outline = cmp.Or(unit.Outline, &parsed.Outline{})
	}
	s.units[path] = unit
	return unit
}

// Outline returns the outline of the file at a path, or nil if it has none.
func (s *Source) Outline(path string) *outline.File {
	if unit := s.Unit(path); unit != nil && unit.Outline != nil {
		return &unit.Outline.File
	}
	return nil
}

// Loaded returns the bytes of the files whose outlines have been asked for. It does not depend on what is cached.
func (s *Source) Loaded() int64 { return s.loaded.Load() }

// Searched returns the bytes of the files that searches have yielded, each as often as it was.
func (s *Source) Searched() int64 { return s.searched }

// Preload parses some files side by side, for later calls of Unit.
func (s *Source) Preload(paths ...string) {
	var units []*parsed.Unit
	for _, path := range paths {
		if file, ok := s.File(path); ok && s.units[path] == nil && s.language(file) >= 0 {
			units = append(units, s.Describe(file))
		}
	}
	if s.each(units, func(_ int, unit *parsed.Unit) error { return s.load(unit) }); s.Err() == nil {
		for _, unit := range units {
			s.units[unit.Path] = unit
		}
	}
}

// Parse returns a unit for content that is not in the snapshot, such as what a file had before an edit.
func (s *Source) Parse(path string, content []byte) *parsed.Unit {
	return s.parse(s.Describe(s.give(path, content)), content)
}

func (s *Source) give(path string, content []byte) snapshot.File {
	file := snapshot.File{Path: path, Size: int64(len(content)), Digest: sha256.Sum256(content)}
	s.given[file.Digest] = content
	return file
}

func (s *Source) parse(unit *parsed.Unit, content []byte) *parsed.Unit {
	if unit.Parsed() {
		unit.Outline, _ = s.library.outline(s.Snapshot, s.languageOf(unit), unit.Digest, func() ([]byte, error) { return content, nil })
	}
	return unit
}

// Unchecked returns the tracked files in a scope that a sparse checkout leaves off the disk, and that may
// have a word. One that git has not fetched has no Outline and no text.
func (s *Source) Unchecked(within, word string) (units []*parsed.Unit) {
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
func (s *Source) Builtins(like *parsed.Unit) *parsed.Unit {
	family := like.Family
	if like.Builtins == "" { // another of its family may have some, which this language cannot read
		family += " without"
	}
	unit := s.builtins[family]
	if unit == nil {
		content := []byte(like.Builtins)
		unit = s.parse(s.describe(s.give(like.Path, content), s.languageOf(like)), content)
		unit.Path, unit.Package, unit.Builtin, unit.Test, unit.Foreign = "", "", true, false, true
		s.builtins[family] = unit
	}
	return unit
}

// Describe returns a file's unit without parsing it.
func (s *Source) Describe(file snapshot.File) *parsed.Unit {
	return s.describe(file, s.language(file))
}

func (s *Source) describe(file snapshot.File, language int) *parsed.Unit {
	unit := &parsed.Unit{File: file, Package: folder(file.Path), Traits: &s.traits[len(s.projects)]}
	if language >= 0 {
		unit.Language, unit.Project, unit.Traits = s.library.languages[language], s.projects[language], &s.traits[language]
		unit.Parser = unit.Language.ID()
		unit.Package, unit.Test = unit.Project.Package(file.Path), unit.Project.IsTest(file.Path)
	}
	place(unit)
	return unit
}

func (s *Source) load(unit *parsed.Unit) (err error) {
	s.loaded.Add(unit.Size)
	unit.Outline, err = s.library.outline(s.Snapshot, s.languageOf(unit), unit.Digest, func() ([]byte, error) { return s.Read(unit.File) })
	return err
}

// languageOf returns the index of a parsed unit's language.
func (s *Source) languageOf(unit *parsed.Unit) int {
	i := 0
	for &s.traits[i] != unit.Traits {
		i++
	}
	return i
}

// folder returns the folder of a path, with "" for the root.
func folder(path string) string { return path[:max(0, strings.LastIndexByte(path, '/'))] }
