package outline

import (
	"github.com/needle/needle/claim"
	"github.com/needle/needle/snapshot"
)

// A Language reads one family of source files. It must be safe for concurrent use.
type Language interface {
	// ID names the parser. It must change whenever a declaration's name or digest
	// would, since certificates are bound to it.
	ID() string
	// Revision must change whenever anything in an outline would, since caches are bound to it.
	Revision() string
	// Reads reports whether a file is in this language, by its path.
	Reads(path string) bool
	// Outline parses a file. It gives the same result for the same bytes, and
	// reports what it cannot parse as unparsed spans.
	Outline(source []byte) *File
	// MayDeclare reports, without parsing, whether some source could declare a name, as a member of
	// owner if that is given. It spares the parsing of files that only use one. True is always safe.
	MayDeclare(source []byte, owner, name string) bool
	// Project returns the language's conventions, applied to one snapshot and world.
	// A language that wraps another must pass files on as it is.
	Project(files Files, world claim.World) Project
}

// A Project knows how a language's files fit together. It is used by one goroutine at a time.
type Project interface {
	Traits() Traits
	// Package returns the folder or file whose declarations a file can name without an import.
	Package(path string) string
	// Name returns the dotted name of a file's module.
	Name(path string) string
	// IsTest reports whether a file holds only tests and their helpers.
	IsTest(path string) bool
	// Builds reports whether a file is part of the program in this world.
	Builds(path string, file *File) bool
	// Enabled judges the Build of a declaration.
	Enabled(path, condition string) bool
	// Import returns the package that a file's import path names, if it is in the repository.
	Import(from, path string) (pkg string, ok bool)
	// Child returns the package that has a name inside another.
	Child(pkg, name string) (string, bool)
	// Prelude returns the package that a file can name without an import.
	Prelude(from, name string) (string, bool)
	// TestPlan returns the command that runs one test and no other, or says why there is none.
	TestPlan(path string, test *Decl) (claim.TestPlan, error)
}

// Suites is a [Project] that can run whole files of tests.
type Suites interface {
	// SuitePlans returns a few commands that together run every test in some files, and perhaps others
	// of the same package or target. It passes over the files from which no runner collects tests.
	SuitePlans(paths []string) []claim.TestPlan
}

// Traits are a language's rules of scope and of types, as data.
type Traits struct {
	// Family is the same for languages that import each other.
	Family string
	// Platform is the same for families that can use each other's declarations. Such a use is never proved.
	Platform string
	// InlineTests: any file may have tests.
	InlineTests bool
	// OpenTypes: an Impl may be in another file than its type. With PackageTypes it is in the same package.
	OpenTypes, PackageTypes bool
	// Untyped: a variable takes the type of each value that it is given, and anything can be assigned to.
	Untyped bool
	// ImplicitSelf: a bare name in a type may be one of its members.
	ImplicitSelf bool
	// ClassScope: the statements of a type's body can name the members above them.
	ClassScope bool
	// Structural: a type implements an interface by having its methods.
	Structural bool
	// Overloads: functions of one name in one scope are told apart by their parameters.
	Overloads bool
	// SealedNamespaces: a namespace sees only its own declarations and imports, and not the file's.
	SealedNamespaces bool
	// Global: a declaration is known by its dotted name, after that of its file's [File.Package], whichever file it is in.
	Global bool
	// Includes: a Global file sees what it and the files that it includes declare, a prototype stands
	// for a definition elsewhere, and a pointer or an array has the type of its elements.
	Includes bool
	// Reopened: the Global types of one name are one type. Pairs named "include", "prepend" and "extend" among its bases mix others in.
	Reopened bool

	// Renaming has the keywords of which one is just after a type's name, or before it in the same heading, wherever
	// the type is given another name, is extended or is given members. With none, any file that has the name may do that.
	Renaming string
	// Interface is the keyword that a file must have to declare one, if there is such a word.
	Interface string

	// Builtins is source, in the language, that declares the part of its standard library through which
	// values of a program's own types pass: collections, iterators, results. Bodies are not needed. NAME
	// of the standard package PKG is the declaration PKG_NAME if there is one, and else NAME.
	Builtins string
	// Standard reports whether an import path is the standard library's.
	Standard func(path string) bool
	// These name the built-in types of a String, a List, and a Record whose keys are values.
	String, List, Map string
	// RootType names the built-in type whose members every type has.
	RootType string
	// These name the methods that an Index calls, that calling a value does, and that gives what a
	// wrapper lends its members from.
	Index, Call, Deref string
	// Box names the method that gives a primitive value as an object, and Unbox that which gives it back.
	Box, Unbox string
}

// Files is what a [Project] may ask of a snapshot.
type Files interface {
	File(path string) (snapshot.File, bool)
	// Outline returns nil for plain text, and for a file that is not there.
	Outline(path string) *File
	Named(base string) []snapshot.File
	FilesIn(within string, words ...string) []snapshot.File
	// Text returns a file's content, or nil if it cannot be read.
	Text(file snapshot.File) []byte
}
