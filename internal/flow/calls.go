package flow

import (
	"slices"
	"strings"

	"github.com/needle/needle/internal/graph"
	"github.com/needle/needle/snapshot/outline"
)

// hasCode reports whether a function's body is the repository's, and was read.
func hasCode(function node) bool {
	return function.Op() == outline.Func && !function.Unit.Builtin && !function.Has(outline.Macro|outline.Broken) && function.Kid(outline.FuncBody).Exists()
}

// callees returns the functions that a call is seen to run: the one that it names, those that
// override that in an object which may come to it, or those that the value it calls is made from.
func (s *search) callees(call node) (functions []node, trace Trace) {
	named := s.Callee(call)
	if named.Text() == "" && s.Class(call.Kid(0)) != s.Class(call) || named.Text() == "" && named.Exists() || !named.Exists() && !s.Known(call.Kid(0)) {
		if target := s.Target(call.Kid(0)); target.Exists() && target.Op() != outline.Class && target.Op() != outline.Func {
			made := s.sourcesOf(call.Kid(0))
			return slices.DeleteFunc(slices.Clone(made.nodes), func(n node) bool { return !hasCode(n) }), Trace{Ways: made.ways}
		}
	}
	if hasCode(named) {
		functions = append(functions, named)
	}
	if named.Op() != outline.Func || named.Unit.Builtin || named.Has(outline.Constructor|outline.Static) || call.Kid(0).Kid(0).Op() == outline.Super {
		return functions, trace
	}
	// Other implementations are looked for only where one is a step, or the method has no code of its own.
	if hasCode(named) && !slices.ContainsFunc(s.steps, func(step Step) bool { return step.Site.Name == named.Text() && step.Site.Node() != named }) {
		return functions, trace
	}
	overriders := s.Overriders(named)
	if len(overriders) == 0 {
		return functions, trace
	}
	made := s.sourcesOf(call.Kid(0).Kid(0))
	for _, method := range overriders {
		comes := made.open || len(made.nodes) == 0 && !made.dead || slices.ContainsFunc(made.nodes, func(object node) bool {
			class := s.Class(object)
			return !class.Exists() || class.Has(outline.Abstract) || slices.Contains(s.Member(class, method.Text()), method)
		})
		if comes && hasCode(method) && !method.Within().InTests() {
			functions = append(functions, method)
		}
	}
	return functions, Trace{Dispatched: []node{named}, Ways: made.ways}
}

// passed follows the value into a call that it is an argument of, or is called by.
func (s *search) passed(f *fact, call, argument node) {
	if argument.IsFirst() {
		f.acts = true
		s.add(f.to(call))
		return
	}
	if field := s.Filled(argument); field.Site().Decl != nil && !field.Has(outline.Field) {
		s.keep(f, field, argument)
		return
	}
	functions, trace := s.callees(call)
	entered := false
	for _, function := range functions {
		next := f.to(f.at)
		next.Trace = trace
		param := s.Parameter(argument, function)
		first, rest, _ := strings.Cut(f.key, "/")
		if argument.Has(outline.Keyed) { // the key says which parameter it fills
			if i := slices.IndexFunc(graph.Parameters(function), func(p node) bool { return p.Kid(outline.LetPattern).Text() == first }); i >= 0 {
				param, next.key = graph.Parameters(function)[i], rest
			}
		} else if param.Has(outline.Keyed) {
			next.key = argument.Text() + "/" + f.key
		} else if param.Has(outline.Variadic) && !s.typed(param) {
			continue // among any number of values of any type, it is only something to print
		}
		if entered = entered || param.Exists(); param.Exists() {
			s.enter(next, call, function, param)
		}
	}
	if !entered {
		s.opaque(f, call, argument)
	}
}

// typed reports whether a variadic parameter says what its elements are.
func (s *search) typed(param node) bool {
	for n := range param.Kid(outline.LetType).Walk() {
		if n.Op() == outline.Name && !n.Has(outline.Implicit) && !strings.EqualFold(n.Text(), "any") && n.Text() != n.Unit.RootType {
			return true
		}
	}
	return false
}

// opaque follows the value through a call whose code is not read. Its result has a part of the value, and so may its receiver.
func (s *search) opaque(f *fact, call, argument node) {
	receiver := call.Kid(0).Kid(0)
	if call.Kid(0).Op() != outline.Select {
		receiver = node{}
	}
	if callee := s.Callee(call); callee.Has(outline.Abstract) && !callee.Unit.Builtin || !s.Known(call.Kid(0)) && len(s.candidates(call)) > 0 {
		f.acts = f.key == ""
		return // it is the repository's code, and what that does is not known
	}
	f.acts = f.key == "" && !call.Has(outline.Implicit)
	next := f.to(call)
	next.mixing = next.mixing || slices.ContainsFunc(call.From(1), func(other node) bool { return other != argument && !isConstant(other) })
	s.add(next)
	// A collection is the one thing that is known to keep what it is handed.
	if class := s.Class(receiver); class.Exists() && class.Unit.Builtin && class.Text() != class.Unit.String && call.Parent().Op() == outline.Block {
		key := f.key
		if name := call.Kid(1); name != argument && name.Op() == outline.String {
			key = name.Text() + "/" + key
		}
		s.storeIn(f.to(f.at).keyed(key), receiver)
	}
}

// candidates returns the repository's functions that a call on something unknown may run.
func (s *search) candidates(call node) []node {
	if callee := call.Kid(0); callee.Op() == outline.Select && !callee.Has(outline.Implicit) {
		return slices.DeleteFunc(slices.Clone(s.Namesakes(callee)), func(def node) bool { return !hasCode(def) })
	}
	return nil
}

// calledOn follows the value into a method that is called on what has it.
func (s *search) calledOn(f *fact, call node) {
	functions, trace := s.callees(call)
	for _, method := range functions {
		next := f.to(f.at)
		next.Trace = trace
		s.enter(next, call, method, graph.Receiver(method))
	}
	first, rest, _ := strings.Cut(f.key, "/")
	switch {
	case len(functions) > 0:
	case f.key == "":
		f.acts = !call.Has(outline.Implicit)
		s.add(f.to(call))
		for _, closure := range call.From(1) { // it is handed a part of its receiver
			for _, param := range graph.Parameters(closure) {
				s.store(f, param.Kid(outline.LetPattern))
			}
		}
	case call.Kid(1).Op() == outline.String && call.Kid(1).Text() == first:
		s.add(f.to(call).keyed(rest))
	case len(call.From(1)) == 0: // it unwraps, copies or iterates
		s.add(f.to(call))
	}
}

// enter gives the value to a parameter of a function, from which a result goes back to one call.
func (s *search) enter(f *fact, call, function, param node) {
	depth := 0
	for outer := f.call; outer != nil; outer = outer.outer {
		if depth++; outer.call == call || depth > 16 {
			return
		}
	}
	inside := f.to(f.at).settled().named(function.Text())
	inside.call = &frame{call, f.call}
	if param.Site().Decl != nil {
		s.keep(inside, param, node{})
	}
	if param.Exists() {
		s.store(inside, param.Kid(outline.LetPattern))
		return
	}
	for n := range function.Walk() {
		if n.Op() == outline.Self {
			s.add(inside.to(n))
		}
	}
}

// returned follows a function's result: to the call that the value came in by, or else to every one.
func (s *search) returned(f *fact, function node) {
	if f.call != nil && (function.Text() != "" || s.Callee(f.call.call) == function || function.Parent().Op() != outline.Call) {
		back := f.to(f.call.call).named(function.Text())
		back.call = f.call.outer
		s.add(back)
		return
	}
	if handed := function.Parent(); handed.Op() == outline.Call && !hasCode(s.Callee(handed)) {
		s.add(f.to(handed)) // a dependency gives back what its callback does
		return
	}
	calls, ways, _ := s.callers(function)
	for _, call := range calls {
		back := f.to(call).named(function.Text())
		back.call, back.Ways = nil, ways
		s.add(back)
	}
}

// callers returns the calls outside tests that are seen to run a function, with the code that takes it to those
// which call it as a value. If it is open, there may be others.
func (s *search) callers(function node) (calls, ways []node, open bool) {
	var values []node
	if function.Text() == "" {
		values = []node{function}
	}
	for _, use := range s.references(function) {
		switch call := graph.CallOf(use.Name); {
		case use.From.InTests() && !s.origin.Site.InTests():
		case !use.Certain() && !s.Overrides(function, s.Target(use.Name)):
			open = true
		case function.Has(outline.Getter):
			calls = append(calls, use.Name)
		case call.Exists():
			calls = append(calls, call)
		default:
			values = append(values, use.Name)
		}
	}
	through, ways, lost := s.through(values)
	return append(calls, through...), ways, open || lost
}

// CallsThrough returns the code by which a function that a name refers to, and does not call, comes to be called as a value.
func CallsThrough(g *graph.Graph, name node) []node {
	_, ways, _ := (&search{Graph: g}).through([]node{name})
	return ways
}

// through follows functions that are used as values to where they are called.
func (s *search) through(values []node) (calls, ways []node, open bool) {
	for i := 0; i < len(values); i++ {
		if call := graph.CallOf(values[i]); call.Exists() {
			calls, ways = append(calls, call), append(ways, values[i])
			continue
		}
		next, lost := s.holders(values[i])
		open, ways = open || lost || len(values) > maxTraced, append(ways, values[i])
		for _, n := range next {
			if len(values) <= maxTraced && !slices.Contains(values, n) {
				values = append(values, n)
			}
		}
	}
	return calls, ways, open
}

// references returns the uses of a function that has a name.
func (s *search) references(function node) []graph.Edge {
	if function.Text() == "" {
		return nil
	}
	return s.Uses(function)
}

// holders returns the expressions that next have the function which one gives. It is lost if that goes where it cannot be followed.
func (s *search) holders(value node) (next []node, lost bool) {
	var def node
	switch parent := value.Parent(); parent.Op() {
	case outline.Assign:
		def = s.Target(parent.Kid(0))
	case outline.Let:
		if def = parent; parent.Kid(outline.LetPattern).Exists() {
			def = parent.Kid(outline.LetPattern).Binding()
		}
	case outline.Pair:
		def = s.Target(parent)
	case outline.Call:
		if callee := s.Callee(parent); hasCode(callee) {
			def = s.Parameter(value, callee).Kid(outline.LetPattern).Binding()
		}
	case outline.Binary: // it is only compared
		return nil, parent.Text() == "||"
	}
	if !def.Exists() {
		return nil, true
	}
	for _, use := range s.Uses(def) {
		if !graph.Writes(use.Name) && use.Certain() {
			next = append(next, use.Name)
		}
	}
	return next, false
}
