package facts

import (
	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/snapshot/parsed"
)

// These are optional interfaces that the projects of the built-in languages implement.

// An Injector is a project whose test runner hands values to a function by its parameters' names.
type Injector interface {
	// Provider returns the function whose result a parameter is given, or the zero Node.
	Provider(parameter parsed.Node) parsed.Node
}

// A Fixtures is a project whose test runner runs other functions for a test, which the test does not name.
type Fixtures interface {
	// SetUp returns the functions that run before or after a test.
	SetUp(test parsed.Site) []parsed.Node
}

// A Subtests is a project in which a test can run others that are no declarations.
type Subtests interface {
	// Subtest returns the code of one, by its name after the test's and a slash, and the command that runs it.
	Subtest(test parsed.Site, name string) (parsed.Node, claim.TestPlan, error)
}

// A Splitter is a project in which one package may be in several folders.
type Splitter interface {
	// Folders returns all that an import path names, in the order in which they are searched.
	Folders(from, path string) []string
}

// A Macros is a project in which a macro can be in scope with no import.
type Macros interface {
	// Macro returns the file that defines the macro which another file means by a name.
	Macro(from, name string) (path string, ok bool)
}

// A Loader is a project in which a file is compiled only if another names it.
type Loader interface {
	// Loads reports whether a file is a root of the program, or can be reached from one.
	Loads(path string) bool
}

// IsDetached reports whether nothing is seen to make the file part of a program.
func IsDetached(u *parsed.Unit) bool {
	loader, ok := u.Project.(Loader)
	return ok && !loader.Loads(u.Path)
}
