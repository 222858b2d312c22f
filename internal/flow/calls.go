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

// resolve returns what a name certainly refers to. In a step, that may also be the only
// member that the receiver's possible types, or its allocation sites, have under the name.
func (s *search) resolve(name node) node {
	targets, open := s.Targets(name)
	switch {
	case !open || name.Op() != outline.Select || s.stepAt(name) < 0:
		return s.Target(name)
	case len(targets) == 1:
		return targets[0]
	}
	return s.memberOf(s.traceValue(name.Kid(0)).allocs, name.Text())
}

// memberOf returns the one member that all of some objects have under a name, or the zero Node.
func (s *search) memberOf(objects []node, name string) (def node) {
	for _, object := range objects {
		var members []node
		if class := s.Class(object); class.Exists() {
			members = s.Member(class, name)
		}
		if len(members) == 0 || def.Exists() && def != members[0] || len(members) > 1 && members[0].Unit.Overloads {
			return node{}
		}
		def = members[0]
	}
	return def
}

// Runs returns the one method that a call certainly runs, given its receiver's allocation sites, or the zero Node.
func Runs(g *graph.Graph, call graph.Node) graph.Node {
	s := newSearch(g, Source{Site: call.Within()}, nil)
	if made := s.traceValue(s.argument(call, node{}, node{})); !made.open() {
		return s.memberOf(made.allocs, call.Kid(0).Text())
	}
	return node{}
}

// callees returns the functions that a call may run: the one that it names, the overrides
// that its receiver may have, or the functions that a called value points to.
func (s *search) callees(call node) (functions []node, trace Basis) {
	callee, named := call.Kid(0), s.Callee(call)
	target := s.resolve(callee)
	if !named.Exists() && target.Op() == outline.Func && !target.Has(outline.Getter) {
		named = target
	}
	if named.Text() == "" && !named.Has(outline.Constructor) && (callee.Op() == outline.Index || target.Exists() && target.Op() != outline.Class && !target.Unit.Builtin) {
		made := s.traceValue(callee)
		functions = slices.DeleteFunc(slices.Clone(made.allocs), func(n node) bool { return !hasCode(n) })
		return functions, Basis{Route: made.route(functions)}
	}
	if hasCode(named) {
		functions = append(functions, named)
	}
	if named.Op() != outline.Func || named.Unit.Builtin || named.Has(outline.Constructor|outline.Static) || callee.Kid(0).Op() == outline.Super {
		return functions, trace
	}
	// Other implementations are looked for only where one is a step, or the method has no code of its own.
	if hasCode(named) && !slices.ContainsFunc(s.steps, func(step Step) bool { return step.Site.Name == named.Text() && step.Site.Node() != named }) {
		return functions, trace
	}
	overriders := slices.DeleteFunc(s.Overriders(named), func(method node) bool { return !hasCode(method) || !s.inProgram(method.Within()) })
	if len(overriders) == 0 {
		return functions, trace
	}
	objects := s.receivers(call, named)
	for _, method := range overriders {
		// Where the receiver is not known, one of several is taken to run only if it is cited.
		if s.dispatches(objects, method, len(overriders) == 1 || s.stepAt(method) >= 0) {
			functions = append(functions, method)
		}
	}
	return functions, Basis{Dispatched: []node{named}, Route: objects.route(objects.allocs)}
}

// receivers traces the object that a method is called on.
func (s *search) receivers(call, method node) *pointsTo {
	object, _ := s.objectOf(call.Kid(0), method)
	return s.trace(query{start: object})
}

// dispatches reports whether a call on some objects may run a method. The last argument is the answer for an object of unknown type.
func (s *search) dispatches(objects *pointsTo, method node, unknown bool) bool {
	return unknown && objects.open() || slices.ContainsFunc(objects.allocs, func(object node) bool {
		if class := s.Class(object); class.Exists() && !class.Has(outline.Abstract) {
			return slices.Contains(s.Member(class, method.Text()), method)
		}
		return unknown
	})
}

// passed propagates a fact from an argument, or a callee, into its call.
func (s *search) passed(f *fact, call, argument node) {
	if argument.IsFirst() {
		f.consumed = true
		s.add(f.to(call))
		return
	}
	if field := s.Filled(argument); field.Site().Decl != nil && !field.Has(outline.Field) {
		s.storeField(f, field, argument)
		return
	}
	first, rest, _ := strings.Cut(f.path, "/")
	functions, trace := s.callees(call)
	if class := s.Target(call.Kid(0)); argument.Has(outline.Keyed) && len(functions) == 0 && class.Op() == outline.Class {
		for _, field := range s.Member(class, first) {
			s.storeField(f.to(f.at).within(rest), field, argument)
		}
	}
	entered := false
	for _, function := range functions {
		next := f.to(f.at)
		next.Basis = trace
		param := s.Parameter(argument, function)
		switch {
		case argument.Has(outline.Keyed): // the key says which parameter it fills
			if i := slices.IndexFunc(graph.Parameters(function), func(p node) bool { return p.Kid(outline.LetPattern).Text() == first }); i >= 0 {
				param, next.path = graph.Parameters(function)[i], rest
			}
		case param.Has(outline.Keyed):
			next.path = argument.Text() + "/" + f.path
		case param.Has(outline.Variadic) && !s.typed(param):
			continue // an untyped variadic argument is taken to be only printed
		}
		if entered = entered || param.Exists(); param.Exists() {
			s.enter(next, call, function, param)
		}
	}
	if !entered {
		s.external(f, call, argument)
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

// external propagates a fact through a call whose code is not analysed: to its result, and perhaps its receiver.
func (s *search) external(f *fact, call, argument node) {
	receiver := call.Kid(0).Kid(0)
	if call.Kid(0).Op() != outline.Select {
		receiver = node{}
	}
	f.consumed = f.path == "" && !call.Has(outline.Implicit)
	if callee := s.Callee(call); callee.Exists() && !callee.Unit.Builtin && !callee.Has(outline.Macro) ||
		receiver.Exists() && !call.Has(outline.Implicit) && !s.Known(call.Kid(0)) && slices.ContainsFunc(s.Namesakes(call.Kid(0)), hasCode) {
		return // the callee may be the repository's, but is not resolved
	}
	next := f.to(call)
	next.mixing = next.mixing || slices.ContainsFunc(append(call.From(1), receiver), func(other node) bool { return other != argument && !isConstant(other) })
	s.add(next)
	// A collection keeps what it is passed. So may a local of unknown type, where only a read by the same key would find that.
	class := s.Class(receiver)
	if call.Parent().Op() == outline.Block && (class.Exists() && class.Unit.Builtin && class.Text() != class.Unit.String ||
		!class.Exists() && f.path != "" && receiver.Binding().Exists()) {
		key := f.path
		if name := call.Kid(1); name != argument && name.Op() == outline.String {
			key = name.Text() + "/" + key
		}
		s.storeIn(f.to(f.at).within(key), receiver)
	}
}

// calledOn propagates a fact from a receiver into its method.
func (s *search) calledOn(f *fact, call node) {
	functions, trace := s.callees(call)
	for _, method := range functions {
		next := f.to(f.at)
		next.Basis = trace
		s.enter(next, call, method, graph.Receiver(method))
	}
	first, rest, _ := strings.Cut(f.path, "/")
	switch {
	case len(functions) > 0 && f.path != "":
	case f.path == "":
		f.consumed = !call.Has(outline.Implicit)
		s.add(f.to(call))
		for _, closure := range call.From(1) { // it is passed an element of the receiver
			for _, param := range graph.Parameters(closure) {
				s.store(f, param.Kid(outline.LetPattern))
			}
		}
	case call.Kid(1).Op() == outline.String && call.Kid(1).Text() == first:
		s.add(s.member(f, call).within(rest))
	case len(call.From(1)) == 0: // it unwraps, copies or iterates
		s.add(f.to(call))
	}
}

// enter taints a parameter, in the context of one call.
func (s *search) enter(f *fact, call, function, param node) {
	if !f.call.allows(call) {
		return
	}
	inside := f.to(f.at).countMix().named(function.Text())
	inside.call = s.push(call, function, f.call)
	if param.Site().Decl != nil {
		s.storeField(inside, param, param)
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

// returned propagates a function's result to the caller in its context, or else to every caller.
func (s *search) returned(f *fact, function node) {
	if f.call != nil && f.call.function == function {
		back := f.to(f.call.call).countMix().named(function.Text())
		back.call = f.call.outer
		s.add(back)
		return
	}
	if outer := function.Parent(); outer.Op() == outline.Call && !hasCode(s.Callee(outer)) {
		s.add(f.to(outer)) // a dependency is taken to return its callback's result
		return
	}
	calls, route, _ := s.callersOf(function, nil)
	for _, call := range calls {
		back := f.to(call).countMix().named(function.Text())
		back.call, back.Route = nil, route
		s.add(back)
	}
}

// callersOf returns the calls of a function, and the expressions that pass it on as a value.
// If it is open, there may be other calls. If the frames have the function, their call is the only one.
func (s *search) callersOf(function node, frames *frame) (calls, route []node, open bool) {
	if entered := frames.find(function); entered != nil {
		return []node{entered.call}, nil, false
	}
	if function.Text() == "" {
		return s.forward([]node{function}, true)
	}
	var values, others []node
	for _, use := range s.Uses(function) {
		switch call := graph.CallOf(use.Name); {
		case !s.inProgram(use.From) || use.Name.IsTarget():
		case !use.Certain() && !s.Overrides(function, s.Target(use.Name)):
			open = true
		case function.Has(outline.Getter):
			calls = append(calls, use.Name)
		case call.Exists() && !use.Certain() && !s.dispatches(s.receivers(call, s.Target(use.Name)), function, true):
			others = append(others, call) // it runs another implementation
		case call.Exists():
			calls = append(calls, call)
		default:
			values = append(values, use.Name)
		}
	}
	through, route, lost := s.forward(values, true)
	return append(calls, through...), append(route, others...), open || lost
}

// callChain returns the calls that lead to a function, while each level has few callers.
// It is dead if the program names the function, and no call of it can run.
func (s *search) callChain(function node, levels int) (route []node, dead bool) {
	if function.Op() != outline.Func || levels == 0 {
		return nil, false
	}
	calls, route, open := s.callersOf(function, nil)
	if len(calls) > levels {
		return nil, false
	}
	dead = !open && len(calls)+len(route) > 0
	for _, call := range calls {
		above, never := s.callChain(call.Within().Node(), levels-1)
		route, dead = append(append(route, call), above...), dead && (never || s.isDead(call))
	}
	return route, dead
}

// argument returns what a call passes for a parameter, or for the receiver if that is missing.
func (s *search) argument(call, function, param node) node {
	for _, argument := range call.From(1) {
		if param.Exists() && s.Parameter(argument, function) == param {
			if argument.Op() == outline.Pair {
				return argument.Kid(1)
			}
			return argument
		}
	}
	if param.Exists() && !param.Has(outline.Receiver) {
		return param.Kid(outline.LetValue)
	}
	if call.Op() == outline.Call { // and not the read of a property
		call = call.Kid(0)
	}
	if call.Op() != outline.Select {
		return node{}
	}
	return call.Kid(0)
}

// A frame is a calling context: the call by which a function was entered, and the context of that.
// The nil frame is any context, and a frame with no call is that of a caller outside the program.
type frame struct {
	call, function node
	outer          *frame
}

// maxDepth is how many calls a frame may have.
const maxDepth = 16

// push returns the frame of a call. Equal frames are identical. A recursive call starts from any context.
func (s *search) push(call, function node, outer *frame) *frame {
	if !outer.allows(call) {
		outer = nil
	}
	key := frame{call, function, outer}
	if s.frames[key] == nil {
		s.frames[key] = &key
	}
	return s.frames[key]
}

// allows reports whether a frame has room for a call, and does not have it yet.
func (f *frame) allows(call node) bool {
	return f == nil || f.call != call && f.depth() < maxDepth && f.outer.allows(call)
}

func (f *frame) depth() int {
	if f == nil {
		return 0
	}
	return 1 + f.outer.depth()
}

// find returns the frame by which a function was entered, or nil.
func (f *frame) find(function node) *frame {
	for f != nil && f.function != function {
		f = f.outer
	}
	return f
}

// below returns the context of a function's caller.
func (f *frame) below(function node) *frame {
	if f = f.find(function); f != nil {
		return f.outer
	}
	return nil
}

// agrees reports whether two frames may stand for the same call stack.
func (f *frame) agrees(other *frame) bool {
	return f == nil || other == nil || f.function != other.function || f.call == other.call && f.outer.agrees(other.outer)
}
