// Package parsed has outlines in the form in which they are cached and searched: a flat tree that is read
// in place, with the names that a function binds already linked to their declarations.
package parsed

import (
	"errors"
	"strings"

	"github.com/needle/needle/snapshot/outline"
)

// An Outline is what a language made of one file, with its syntax as a stored tree.
type Outline struct {
	outline.File

	tree    tree
	strings []string // sorted
	nodes   []int    // of each declaration, or 0
}

// declares marks a stored node whose text is the index of a declaration.
const declares = outline.Tested << 1

// ErrNoCommand is wrapped by the error of a TestPlan whose test does run, but in a way that Needle cannot name.
var ErrNoCommand = errors.New("no command is known")

// Files is what the built-in languages may ask of a snapshot.
type Files interface {
	outline.Files
	// Unit returns a file with its outline, or nil if there is none.
	Unit(path string) *Unit
}

// FilesOf returns all that is behind what Needle has passed to a language.
func FilesOf(files outline.Files) Files {
	all, _ := files.(Files)
	return all
}

// complete sets all that follows from the rest of an outline, so that no language has to.
func (f *Outline) complete() {
	type name struct {
		module      bool
		owner, name string
	}
	latest := make(map[name]*outline.Decl, len(f.Decls))
	for i := range f.Decls {
		d := &f.Decls[i]
		d.Index = i
		key := name{d.Kind == outline.Module, d.Owner, d.Name}
		if earlier := latest[key]; earlier != nil {
			earlier.Repeat = max(earlier.Repeat, 1)
			d.Repeat = earlier.Repeat + 1
		}
		latest[key] = d
	}
	f.flatten()
}

// contains reports whether other, of the same file, is d or is written inside it.
func contains(d, other *outline.Decl) bool {
	return d == other || d.Start <= other.Start && other.End <= d.End && strings.HasPrefix(other.Owner+".", d.FullName()+".")
}
