package flow

import (
	"cmp"
	"slices"

	"github.com/needle/needle/internal/graph"
	"github.com/needle/needle/snapshot/outline"
)

// A relation says whether the object that a field is read from is one that it is written in.
type relation int

const (
	distinct relation = iota
	// unreached: the program never calls the reader, so only a caller outside it could pass the object.
	unreached
	// assumed: one of the two goes into code that is not analysed, and the other may come out of it.
	assumed
	// traced: def-use chains lead from one expression to both.
	traced
)

// An aliasing is a relation, with the code that takes the object from the write to the read.
type aliasing struct {
	relation
	route []node
}

// decoded stands for the object of a write that is not in the source, such as a decoder's.
var decoded = &pointsTo{}

// alias relates the object of a write to that of a read.
func (s *search) alias(written, read *pointsTo) aliasing {
	allocs := read.allocs
	// What the program itself passes to a function outweighs what a caller outside it might.
	external := read.open() && (len(read.unknown) > 0 || !read.dead && !slices.ContainsFunc(allocs, func(n node) bool { return !isCopy(n) }))
	var common []node
	for n, contexts := range read.visited {
		if slices.ContainsFunc(contexts, func(f *frame) bool { return written.passes(n, f) }) {
			common = append(common, n)
		}
	}
	if len(common) > 0 {
		return aliasing{min(traced, read.weakest), slices.Concat(read.route(common), written.route(common))}
	}
	a := aliasing{route: slices.Concat(read.route(allocs), written.route(written.allocs))}
	switch {
	case written == decoded && (len(allocs) > 0 && s.source.IsVariable || slices.ContainsFunc(allocs, s.mayDecode)):
		a.relation = min(traced, read.weakest)
	case external && (written.open() || s.arrives(written.allocs, read)) || written.open() && s.arrives(allocs, written):
		a.relation = min(assumed, read.weakest)
	case external && len(read.unknown) == 0 && slices.ContainsFunc(read.uncalled, func(n node) bool { return !n.Within().Node().Has(outline.Private) }):
		a.relation = unreached
	}
	return a
}

// mayDecode reports whether a dependency may fill the object of an allocation site from a command line or a document.
// It may if it is passed the object, if it is a derived constructor other than the default one, or if fields can be set by name.
func (s *search) mayDecode(alloc node) bool {
	if callee := alloc.Kid(0); alloc.Op() == outline.Call && (alloc.Unit.Untyped ||
		callee.Op() == outline.Select && s.Target(callee).Op() != outline.Class && !hasCode(s.Callee(alloc)) && callee.Text() != "default") {
		return true
	}
	return slices.ContainsFunc(s.spreadOf(alloc).route, func(n node) bool {
		call := n.Parent()
		return call.Op() == outline.Call && !hasCode(s.Callee(call)) && !s.Target(call.Kid(0)).Has(outline.Variant) && !s.prints(call, n)
	})
}

func isCopy(n node) bool {
	return n.Op() == outline.Record && slices.ContainsFunc(n.From(1), func(e node) bool { return e.Op() == outline.Spread })
}

// An access is a read of a field, in one calling context, that may see a write.
type access struct {
	aliasing
	frames *frame
}

// accesses returns the contexts in which a field is read from the object that was written. The callers of the reading
// function are told apart where they pass different objects, so that a getter gives the value only to the right ones.
// The calls are those by which that function is taken to be entered, the innermost first.
func (s *search) accesses(written *pointsTo, object place, field string, calls []frame) []access {
	function := object.at.Within().Node()
	for _, entered := range slices.Backward(calls) {
		object.frames = s.push(entered.call, entered.function, object.frames)
	}
	if len(calls) > 0 {
		function = calls[len(calls)-1].call.Within().Node()
	}
	read := s.trace(query{start: object, field: field, after: written})
	all := []access{{s.alias(written, read), object.frames}}
	if all[0].relation == distinct {
		return nil
	}
	if function.Op() != outline.Func || len(calls) == maxSplits || !read.dead && read.count() < 2 {
		return all
	}
	callers, _, open := s.callersOf(function, nil)
	if open {
		callers = append(callers, node{}) // any other
	}
	if len(callers) == 0 || len(callers) > maxCallers>>(2*len(calls)) {
		return all
	}
	var some []access
	same := true
	object.frames = nil
	for _, call := range callers {
		found := s.accesses(written, object, field, append(slices.Clip(calls), frame{call: call, function: function}))
		same = same && len(found) == 1 && found[0].relation == all[0].relation && found[0].frames.depth() == len(calls)+1
		some = append(some, found...)
	}
	if same {
		return all
	}
	return some
}

// isOverwritten reports whether a field of an object always has another value, by the time that is used, than one write gave it.
func (s *search) isOverwritten(object place, field string, written *pointsTo) bool {
	statement := s.lastWrite(object.at, field)
	if !statement.Exists() {
		return false
	}
	for n := range statement.Parent().Walk() {
		if statement.Before(n) && n.Before(object.at) && !n.Contains(object.at) &&
			(written.passes(n, object.frames) || written == decoded && n.Op() == outline.Call && !statement.Contains(n)) { // any call may decode
			return false
		}
	}
	return true
}

// lastWrite returns the latest statement that always replaces a field of an object before that is used, or the zero Node.
func (s *search) lastWrite(object node, field string) (last node) {
	if op := object.Op(); op != outline.Name && op != outline.Select && op != outline.Self {
		return node{}
	}
	for block := range object.Ancestors() {
		if last.Exists() || block.Op() == outline.Func {
			break
		}
		for _, statement := range block.Kids() {
			if block.Op() != outline.Block || statement.Contains(object) {
				break
			}
			if s.replaces(statement, field, func(n node) bool { return samePath(n, object) }, true) {
				last = statement
			}
		}
	}
	return last
}

// replaces reports whether a statement assigns to a field of some object, or else calls a setter that always does.
func (s *search) replaces(statement node, field string, isObject func(node) bool, setters bool) bool {
	switch target := statement.Kid(0); {
	case statement.Op() == outline.Assign && (statement.Text() == "" || statement.Site().Decl != nil):
		return target.Op() != outline.Call && KeyOf(target) == field && isObject(target.Kid(0)) ||
			target.Op() == outline.Name && target.Text() == field && target.Unit.ImplicitSelf && !target.Binding().Exists() && isObject(node{})
	case statement.Op() != outline.Call || !setters:
		return false
	}
	for i, passed := range append([]node{s.argument(statement, node{}, node{})}, statement.From(1)...) {
		if !passed.Exists() || !isObject(passed) || !hasCode(s.Callee(statement)) {
			continue
		}
		setter := s.Callee(statement)
		param := graph.Receiver(setter)
		if i > 0 {
			param = s.Parameter(passed, setter)
		}
		isParam := func(n node) bool {
			return i == 0 && (!n.Exists() || n.Op() == outline.Self) || n.Binding().Exists() && n.Binding() == param.Kid(outline.LetPattern)
		}
		for _, inner := range setter.Kid(outline.FuncBody).Kids() {
			if s.replaces(inner, field, isParam, false) {
				return !s.isStruct(param)
			} else if op := inner.Op(); op != outline.Assign && op != outline.Let && op != outline.Call {
				break // it may return
			}
		}
	}
	return false
}

// samePath reports whether two expressions select the same fields of the same variable.
func samePath(a, b node) bool {
	if a.Op() == outline.Unary || b.Op() == outline.Unary { // one is the address of the other
		return a.Op() == outline.Unary && samePath(a.Kid(0), b) || b.Op() == outline.Unary && samePath(a, b.Kid(0))
	}
	if a.Op() != b.Op() || a.Text() != b.Text() {
		return false
	}
	return a.Op() == outline.Self || a.Op() == outline.Name && a.Binding() == b.Binding() || a.Op() == outline.Select && samePath(a.Kid(0), b.Kid(0))
}

// objectOf returns the object whose member a name or an entry of a literal is, if there is one.
func (s *search) objectOf(name, member node) (_ place, has bool) {
	switch {
	case !name.Exists() || member.Has(outline.Static) && !member.Unit.Untyped || !s.Owner(member).Exists() || s.Owner(member).Has(outline.Scope):
		return place{}, false
	case name == member || name.Op() == outline.Name && name.Unit.ImplicitSelf:
		return place{at: name, position: receiver}, name.Above(outline.Func).Exists()
	case name.Op() == outline.Pair:
		return place{at: name.Parent(), position: whole}, true
	}
	return place{at: name.Kid(0), position: whole}, name.Op() == outline.Select
}

// objectWritten is objectOf for a write, which may also be an argument that fills a field by its position.
func (s *search) objectWritten(write, field node) (_ place, has bool) {
	if op := write.Parent().Op(); op == outline.Record || op == outline.Call && !write.IsFirst() {
		return place{at: write.Parent(), position: whole}, s.Owner(field).Exists()
	}
	return s.objectOf(write, field)
}

// A spread is where the objects of one allocation site go.
type spread struct {
	route   []node
	escapes bool
}

func (s *search) spreadOf(alloc node) spread {
	if _, known := s.spreads[alloc]; !known {
		s.spreads[alloc] = spread{escapes: true} // for an answer that depends on itself
		_, route, escapes := s.forward([]node{alloc}, false)
		s.spreads[alloc] = spread{route, escapes}
	}
	return s.spreads[alloc]
}

// escapes reports whether an object that one of some sites allocates may get to code that is not analysed.
func (s *search) escapes(allocs []node) bool {
	return slices.ContainsFunc(allocs, func(alloc node) bool { return s.spreadOf(alloc).escapes })
}

// arrives reports whether an object that one of some sites allocates may be the value of an expression where a trace stopped.
func (s *search) arrives(allocs []node, at *pointsTo) bool {
	return s.escapes(allocs) || slices.ContainsFunc(allocs, func(alloc node) bool {
		return slices.ContainsFunc(at.unknown, func(n node) bool { return slices.Contains(s.spreadOf(alloc).route, n) })
	})
}

// forward follows objects, or else functions, to all the expressions that have them, and
// to the calls of those. They escape if they also go where they cannot be followed.
func (s *search) forward(values []node, functions bool) (calls, route []node, escapes bool) {
	for i := 0; i < len(values); i++ {
		if call := graph.CallOf(values[i]); functions && call.Exists() && (call.Kid(0) == values[i] || call.Kid(0).Op() == outline.Generic) {
			calls = append(calls, call)
			continue
		}
		next, lost := s.copies(values[i], functions)
		escapes = escapes || lost || len(values) > maxTraced
		for _, n := range next {
			if len(values) <= maxTraced && !slices.Contains(values, n) {
				values = append(values, n)
			}
		}
	}
	return calls, values, escapes
}

// copies returns the expressions that get a value next, or an object that contains it.
func (s *search) copies(value node, function bool) (next []node, lost bool) {
	parent := value.Parent()
	if value.Op() == outline.Bind {
		return s.reads(value)
	}
	switch parent.Op() {
	case outline.Assign:
		return s.reads(parent.Kid(0))
	case outline.Let:
		if parent.Kid(outline.LetPattern).Exists() {
			return s.reads(parent.Kid(outline.LetPattern))
		}
		return s.readsOf(parent)
	case outline.Pair, outline.Record, outline.List, outline.Tuple:
		if parent.Op() == outline.Pair {
			value, parent = parent, parent.Parent()
		}
		if parent.Op() == outline.Call {
			return s.passedTo(parent, value, function)
		}
		if field := s.Filled(value); field.Exists() {
			if next, lost = s.readsOf(field); function {
				return next, lost
			}
			return append(next, parent), lost
		}
		return []node{parent}, !function && parent.Op() != outline.Tuple
	case outline.Index, outline.Cast, outline.Unary:
		return []node{parent}, false
	case outline.Call:
		return s.passedTo(parent, value, function)
	case outline.Binary: // it is only compared, unless it is a default
		return nil, parent.Text() == "||"
	case outline.Block:
		if !parent.Has(outline.Valued) || !value.IsLast() {
			return nil, false
		}
	}
	if function {
		return nil, true
	}
	switch parent.Op() {
	case outline.Select:
		if call := graph.CallOf(parent); call.Exists() && !s.Target(parent).Site().Node().Has(outline.Field) {
			return s.passedTo(call, node{}, false)
		}
		return nil, parent.Parent().Has(outline.Mutable) && s.Classes(parent) != nil || s.Target(parent).Op() == outline.Func && !s.Target(parent).Has(outline.Getter)
	case outline.Spread:
		return []node{parent.Parent()}, parent.Parent().Op() != outline.Record
	case outline.Return, outline.Func:
		calls, _, open := s.callersOf(value.Above(outline.Func), nil)
		return calls, open || len(calls) == 0
	case outline.Switch:
		for _, branch := range parent.From(1) {
			bound, gone := s.reads(branch.Kid(0))
			next, lost = append(next, bound...), lost || gone
		}
		return next, lost
	case outline.Case:
		return []node{parent.Parent()}, false
	case outline.Block, outline.If:
		return []node{parent}, false
	case outline.String, outline.Is, outline.Assert:
		return nil, false
	}
	return nil, true
}

// passedTo returns what gets an argument of a call, or its receiver if that is missing.
func (s *search) passedTo(call, argument node, function bool) (next []node, lost bool) {
	functions := []node{s.Callee(call)}
	if !function {
		functions, _ = s.callees(call)
	}
	if len(functions) == 0 || !hasCode(functions[0]) {
		named := s.Target(call.Kid(0))
		if !function && (named.Has(outline.Variant) || call.Has(outline.Implicit)) {
			return []node{call}, false
		}
		return nil, function || !s.prints(call, argument)
	}
	for _, callee := range functions {
		param := s.Parameter(argument, callee)
		if !argument.Exists() {
			param = graph.Receiver(callee)
		}
		for n := range callee.Walk() {
			if !argument.Exists() && (n.Op() == outline.Self || n.Op() == outline.Super) {
				next = append(next, n)
			}
		}
		reads, gone := s.reads(param.Kid(outline.LetPattern))
		if param.Has(outline.Field) {
			stored, goneToo := s.readsOf(param)
			reads, gone = append(reads, stored...), gone || goneToo
		}
		next, lost = append(next, reads...), lost || gone || argument.Exists() && (!param.Exists() || param.Has(outline.Variadic))
	}
	return next, lost
}

// prints reports whether a call has nowhere to keep an argument: it is of the
// standard library, has no receiver of the program's, and its result is dropped.
func (s *search) prints(call, argument node) bool {
	root := call.Kid(0)
	for root.Op() == outline.Select {
		root = root.Kid(0)
	}
	path, _ := s.Library(call.Kid(0))
	def := s.Target(root)
	return argument.Exists() && !argument.Has(outline.Mutable) && call.Parent().Op() == outline.Block && root.Op() == outline.Name &&
		(!def.Exists() || def.Unit.Builtin) && (path == "" || call.Unit.Standard != nil && call.Unit.Standard(path))
}

// reads returns the reads of all that a pattern binds, or that an assignment stores in.
func (s *search) reads(target node) (next []node, lost bool) {
	if op := target.Op(); op == outline.Select || op == outline.Index || op == outline.Unary {
		return s.readsOf(s.Target(target))
	}
	for n := range target.Walk() {
		if n.Op() == outline.Bind || n.IsTarget() && (n.Op() == outline.Name || n.Op() == outline.Select) {
			reads, gone := s.readsOf(cmp.Or(n.Binding(), s.Target(n)))
			if n.Binding().Op() == outline.Bind {
				reads = slices.DeleteFunc(reads, func(use node) bool { return !slices.Contains(s.Reaching(use), n) })
			}
			next, lost = append(next, reads...), lost || gone
		}
	}
	return next, lost
}

// readsOf returns the reads of a variable or a field. They are lost if there may be others.
func (s *search) readsOf(def node) (next []node, lost bool) {
	if !def.Exists() {
		return nil, true
	}
	for _, use := range s.Uses(def) {
		if !s.inProgram(use.From) {
			continue
		}
		if lost = lost || !use.Certain(); use.Certain() && (!graph.Writes(use.Name) || use.Name.Parent().Has(outline.Mutable)) {
			next = append(next, use.Name)
		}
	}
	// A module's variable that the program never reads is there for other programs.
	return next, lost || len(next) == 0 && def.Op() != outline.Bind && def.Unit.Untyped && !s.Owner(def).Exists()
}
