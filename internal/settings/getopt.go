package settings

import (
	"slices"

	"github.com/needle/needle/internal/graph"
	"github.com/needle/needle/snapshot/outline"
)

// getoptCase returns the handler of an entry in a getopt_long table: the case for the entry's value, in a
// switch on what getopt_long returns for that table. An entry that shares its value with another has none.
func (s *search) getoptCase(entry place, r *row) node {
	code, table := entry.argument(r, "case"), entry.call.Parent()
	if !code.Exists() || code.Text() == "0" || slices.ContainsFunc(table.From(0), func(other node) bool {
		return other != entry.call && s.sameConstant(place{call: other}.argument(r, "case"), code)
	}) {
		return node{}
	}
	var handlers []node
	for _, use := range s.Uses(variableOf(s.Graph, table)) {
		call := use.Name.Parent()
		if !use.Certain() || call.Op() != outline.Call || call.Kid(0).Text() != "getopt_long" && call.Kid(0).Text() != "getopt_long_only" {
			continue
		}
		for n := range call.Above(outline.Func).Walk() {
			if n.Op() == outline.Switch && s.isResultOf(n.Kid(0), call) {
				handlers = append(handlers, s.casesFor(n, code)...)
			}
		}
	}
	if len(handlers) != 1 {
		return node{}
	}
	return handlers[0]
}

// isResultOf reports whether an expression is a call, or a variable that can only have the call's result.
func (s *search) isResultOf(value, call node) bool {
	values, open := sources(s.Graph, value)
	values = slices.DeleteFunc(values, func(v node) bool { return v.Op() == outline.Literal }) // ignore its initial value
	return value == call || !open && len(values) == 1 && values[0] == call
}

// casesFor returns the bodies of the cases that match a value. An empty case falls through to the
// next.
func (s *search) casesFor(choice, value node) (bodies []node) {
	chosen := false
	for _, arm := range choice.From(1) {
		if chosen = chosen || s.sameConstant(arm.Kid(0).Kid(0), value); chosen && arm.Kid(2).Kid(0).Exists() {
			bodies, chosen = append(bodies, arm.Kid(2)), false
		}
	}
	return bodies
}

// sameConstant reports whether two expressions are one literal, or name one constant.
func (s *search) sameConstant(a, b graph.Node) bool {
	if a.Op() == outline.Literal {
		return b.Op() == outline.Literal && a.Text() == b.Text()
	}
	return s.Target(a).Exists() && s.Target(a) == s.Target(b)
}
