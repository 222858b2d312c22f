package outline

import (
	"github.com/needle/needle/claim"
	"github.com/needle/needle/snapshot"
)

// A Language reads one family of source files. It must be safe for concurrent use.
type Language interface {
	// ID names the parser and its version. It must change whenever an outline
	// would, since certificates and caches are bound to it.
	ID() string
	// Reads reports whether a file is in this language, by its path.
	Reads(path string) bool
	// Outline parses a file. It gives the same result for the same bytes, and
	// reports what it cannot parse as unparsed spans.
	Outline(source []byte) *File
	// MayDeclare reports, without parsing, whether some source could declare a
	// name. It spares the parsing of files that only use one. True is always safe.
	MayDeclare(source []byte, name string) bool
	// Project returns the language's conventions, applied to one snapshot and world.
	Project(files Files, world claim.World) Project
}

// A Project knows how a language's files fit together. It is used by one goroutine at a time.
type Project interface {
	// Package returns the folder or file whose declarations a file can name without an import.
	Package(path string) string
	// IsTest reports whether a file holds only tests and their helpers.
	IsTest(path string) bool
	// Builds reports whether a file is part of the program in this world.
	Builds(path string, file *File) bool
	// Import returns the package that a file's import path names, if it is in the repository.
	Import(from, path string) (pkg string, ok bool)
	// TestPlan returns the command that runs one test and no other, or says why there is none.
	TestPlan(test Site) (claim.TestPlan, error)
}

// Modules is a [Project] whose imports can name single declarations, and pass them on.
type Modules interface {
	Project
	Traits() Traits
	// Name returns the dotted name of a file's module.
	Name(path string) string
	// Child returns the module that has a name inside another.
	Child(pkg, name string) (string, bool)
	// Prelude returns the module that a file can name without an import.
	Prelude(from, name string) (string, bool)
	// Enabled judges the Build of a declaration.
	Enabled(path, condition string) bool
}

// A Loader is a [Project] in which a file is compiled only if another names it.
type Loader interface {
	// Loads reports whether a file is a root of the program, or can be reached from one.
	Loads(path string) bool
}

// Traits are the ways in which languages with modules differ.
type Traits struct {
	// Family is the same for languages that import each other.
	Family string
	// InlineTests: any file may have tests.
	InlineTests bool
	// OpenTypes: a type's methods may be in other files.
	OpenTypes bool
	// Untyped: the source often does not say what type a value has.
	Untyped bool
}

// Files is what a [Project] may ask of a snapshot.
type Files interface {
	File(path string) (snapshot.File, bool)
	// Unit returns a file with its outline, or nil if there is none.
	Unit(path string) *Unit
	Named(base string) []snapshot.File
	Holding(within string, words ...string) []snapshot.File
	// Text returns a file's content, or nil if it cannot be read.
	Text(file snapshot.File) []byte
}
