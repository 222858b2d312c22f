// Package settings recognises where a program defines its options, keys and environment variables.
package settings

import (
	"embed"
	"slices"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/graph"
	"github.com/needle/needle/snapshot/outline"
)

// Code is the package's source and data, for the keys of caches.
//
//go:embed *.go
var Code embed.FS

// A Definition is a place that is proved to define a setting.
type Definition struct {
	// At is the string that has the name, or the field or parameter that the name is made from.
	At graph.Node
	// Site is the declaration that is the setting's primary.
	Site outline.Site
	Line int
	// Default is the value that it has when it is not given, if the definition says.
	Default graph.Node
	// Storage has the fields, variables and Binds of parameters that the value is put in.
	Storage []graph.Node
	// Handler is the code that runs only when the option is given, such as a case of a parser's switch.
	Handler graph.Node
}

// A Lead is an occurrence of a setting's name that is not proved to define it.
type Lead struct {
	Site outline.Site
	Line int
	Why  string
}

// Find returns the definitions of an option or a key, and the other occurrences, each best first.
func Find(g *graph.Graph, subject claim.Subject) (defs []Definition, leads []Lead) {
	for unit := range g.Search(outline.Query{Within: subject.Within, Words: []string{subject.Word()}}) {
		for n := range unit.Root().Spelling(subject.Name) {
			leads = append(leads, Lead{n.Within(), n.Line(), "it has the name"})
		}
	}
	return nil, leads
}

// Value says whether an expression has the setting's value at first hand.
func (d Definition) Value(g *graph.Graph, n graph.Node) (c graph.Certainty) {
	for _, def := range d.Storage {
		refers, _ := g.Refers(n, def)
		c = max(c, refers)
	}
	return c
}

// Uses returns the setting's readers and writers, certain and possible.
func (d Definition) Uses(g *graph.Graph) (edges []graph.Edge) {
	for _, def := range d.Storage {
		edges = slices.Concat(edges, g.Uses(def))
	}
	return edges
}

// SetBy says whether some code gives the setting a value, and at which line.
func (d Definition) SetBy(g *graph.Graph, code graph.Node) (line int, c graph.Certainty) {
	for n := range code.Walk() {
		if value := d.Value(g, n); value > c && graph.Writes(n) {
			line, c = n.Line(), value
		}
	}
	return line, c
}
