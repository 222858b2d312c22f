// Package outline is what a language plug-in implements. It defines a source file's facts: its
// declarations, its imports, and its code as a tree that has the same form in every language.
//
// A [Language] turns the bytes of one file into a [File], from syntax alone. Its [Project] says how
// files fit together. Neither resolves a name: Needle does that, in the same way for every language.
package outline

import (
	"strconv"
	"strings"

	"github.com/needle/needle/internal/digest"
)

// A File is the outline of one source file. It depends only on the file's
// bytes, and is never changed once made.
type File struct {
	// Package is the name that the file declares itself part of, if any.
	Package string
	// Build holds the constraints on when the file is compiled.
	Build   string
	Imports []Import
	// Submodules has the files that this one makes part of the program.
	Submodules []Submodule
	// Decls is in source order, with an owner before the members written inside it.
	Decls []Decl
	// Unparsed lists the spans with syntax errors. One may be the body of a [Broken] declaration.
	Unparsed []Span
	// Syntax is a Block of all the file's code, in which each declaration but the Module is one node.
	// A language sets it. It is nil in the outlines that a [Project] is given.
	Syntax *Syntax
}

// An Import binds a name to a package.
type Import struct {
	// Name is what the file calls the package. It is empty when the package's
	// own names are brought into scope.
	Name string
	// Guessed is set when Name was inferred from Path, and the package may declare another.
	// On an [Include], it says that the build may not include the repository's file.
	Guessed bool
	// Path is empty where a file exports its own declaration under another name.
	Path string
	// Member, which may be dotted, is what Name stands for in the package, if not the package itself.
	Member string
	// Within is the namespace to which the import is confined, if any.
	Within string
	// Start and End are the lines of the function to which it is confined, or 0.
	Start, End int
	// Local marks an import that other files cannot name through this one.
	Local bool
}

// Names that have a meaning of their own.
const (
	// Default is the member that a module gives to an import which names none.
	Default = "default"
	// Include is the name of an Import that puts a whole file in its place. Where files do that, an Import
	// with another name and neither Path nor Member announces a type that is defined elsewhere.
	Include = "#include"
	// TitleSeparator stands between the titles in the name of a test that has them.
	TitleSeparator = " > "
)

// Limits, in bytes.
const (
	// MaxParsed is the size of the largest file that is parsed. A larger one is one unparsed span.
	MaxParsed = 8 << 20
	// MaxString is the length of the longest string whose text an outline keeps.
	MaxString = 16 << 10
)

// A Submodule is a module that one file declares and another holds.
type Submodule struct {
	// Name is dotted, inside a namespace. Path is the file, if the declaration gives it.
	Name, Path string
	Build      string
	// Macros is set if the macros that it defines stay in scope after it.
	Macros bool
}

// A Span is a range of bytes, from Start up to End.
type Span struct{ Start, End int }

// Kind says what a declaration declares.
type Kind uint8

// The kinds of declaration.
const (
	// Module is the clause that names the file's package.
	Module Kind = iota + 1
	Type
	// Function is a method if it has an owner.
	Function
	// Variable is a field if it has an owner.
	Variable
	Constant
	// Namespace is a module or a suite of tests that is written inside a file.
	Namespace
	// Statements is code outside any function, under a name that is made for it.
	Statements
)

// A Decl is one declaration.
type Decl struct {
	Kind  Kind
	Owner string // dotted, where it is nested
	Name  string
	// Needle sets these two. Index is the position in the file's Decls. Repeat tells apart
	// declarations of one name in one file: 0 when there is just one, and else 1, 2 and so on.
	Index, Repeat int
	// Start and End are lines, counted from 1, without any leading comment.
	Start, End int
	// Lead is the number of lines above Start that hold its attributes or signatures.
	Lead int
	// Build is the condition on which it is compiled, for [Project.Enabled] to judge.
	Build string
	// Digest covers the tokens, so comments and layout do not change it.
	Digest digest.ID[Decl]

	// Test marks what has the shape that the language's test runner looks for.
	Test bool
	// Testing marks test code in a file that has other code too.
	Testing bool
	// Inner marks what is declared inside a function.
	Inner bool
	// Assigned marks a field that only an Assign in a method, or a [Field] parameter, declares.
	Assigned bool

	// Titles has those of a test's suites and then its own, where tests are named by strings.
	Titles []string
	// Selector is what the language needs, beyond the name, to select a test, or to match a prototype with its definition.
	Selector string
	// Skipped is the mark that keeps a test from running.
	Skipped string
}

// FullName returns the declaration's name after its owner's.
func (d *Decl) FullName() string {
	if d.Owner == "" {
		return d.Name
	}
	return d.Owner + "." + d.Name
}

// Symbol returns a name that no other declaration in the file has.
func (d *Decl) Symbol() string {
	if d.Repeat == 0 {
		return strings.Clone(d.FullName()) // results keep it, and a Name would hold on to the file's whole outline
	}
	return d.FullName() + "#" + strconv.Itoa(d.Repeat)
}

// Covers reports whether a line is the declaration's, or that of one of its attributes.
func (d *Decl) Covers(line int) bool {
	return d.Kind != Module && d.Start-d.Lead <= line && line <= d.End
}

// PlainText returns the outline of a file of which nothing could be read.
func PlainText(source []byte) *File { return &File{Unparsed: []Span{{End: len(source)}}} }
