package graph

import (
	"slices"
	"strings"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/snapshot/facts"
	"github.com/needle/needle/internal/snapshot/parsed"
	"github.com/needle/needle/snapshot/outline"
)

// routeRequests returns the strings in test code that match a route which a function is registered under:
// a path in one of its attributes, or in a call that it is handed to. They are only possible edges.
func (g *Graph) routeRequests(function Node) (edges []Edge) {
	if function.Op() != outline.Func {
		return nil
	}
	registrations := []Node{function.Kid(outline.Attributes)}
	for _, use := range g.Uses(function) {
		if call := use.Name.Parent(); use.Role == claim.Reference && call.Op() == outline.Call && !use.From.InTests() {
			registrations = append(registrations, call.Kid(1))
		}
	}
	for _, registration := range registrations {
		for route := range registration.Walk() {
			pattern := segments(route)
			literals := slices.DeleteFunc(slices.Clone(pattern), isPlaceholder)
			if len(literals) == 0 {
				continue
			}
			for unit := range g.Search(facts.Query{Words: literals, Keep: func(u *parsed.Unit) bool { return u.MayTest() && !u.Foreign }}) {
				for n := range unit.Root().Walk() {
					// The route may be mounted under a prefix.
					if path := segments(n); len(path) >= len(pattern) && n.Within().InTests() && slices.EqualFunc(pattern, path[len(path)-len(pattern):],
						func(want, got string) bool { return want == got || isPlaceholder(want) }) {
						edges = append(edges, Edge{From: n.Within(), Name: n, Line: n.Line(), Role: claim.Reference, Doubt: "it has a path that matches the route " + route.Text()})
					}
				}
			}
		}
	}
	return edges
}

// segments returns the parts of a string that is a URL's path, which may come after a method, without its query.
func segments(n Node) []string {
	path, _, _ := strings.Cut(n.Text()[strings.LastIndexByte(n.Text(), ' ')+1:], "?")
	if n.Op() != outline.String || !strings.HasPrefix(path, "/") {
		return nil
	}
	return strings.FieldsFunc(path, func(r rune) bool { return r == '/' })
}

func isPlaceholder(segment string) bool { return strings.ContainsAny(segment, "{<:*") }
