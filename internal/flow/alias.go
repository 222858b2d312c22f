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

// alias relates the object of a write to that of a read, leaving out what comes to
// the read through some blocked expressions. If a decoder does the writing, written is nil.
func (s *search) alias(written, read *pointsTo, blocked []node) aliasing {
	live := read.without(blocked)
	allocs := slices.DeleteFunc(slices.Clone(read.allocs), func(n node) bool { return !live(n) })
	// What the program itself passes to a function outweighs what a caller outside it might.
	external := slices.ContainsFunc(read.unknown, live) || len(read.allocs) == 0 && len(blocked) == 0 && !read.dead ||
		slices.ContainsFunc(read.uncalled, live) && !slices.ContainsFunc(allocs, func(n node) bool { return !isCopy(n) })
	if written == nil {
		a := aliasing{route: read.route(allocs)}
		if len(allocs) > 0 && s.origin.Plain || slices.ContainsFunc(allocs, s.mayDecode) || s.escapes(allocs) {
			a.relation = traced
		} else if external {
			a.relation = assumed
		}
		return a
	}
	var common []node
	for n, contexts := range read.visited {
		if live(n) && slices.ContainsFunc(contexts, func(f *frame) bool { return slices.ContainsFunc(written.visited[n], f.agrees) }) {
			common = append(common, n)
		}
	}
	if len(common) > 0 {
		return aliasing{traced, slices.Concat(read.route(common), written.route(common))}
	}
	if external && (written.open() || s.arrives(written.allocs, read)) || written.open() && s.arrives(allocs, written) {
		return aliasing{assumed, slices.Concat(read.route(allocs), written.route(written.allocs))}
	}
	return aliasing{}
}

// mayDecode reports whether an allocation may itself fill the object from a command line or a document.
// A derived constructor may, unless it makes the default value, and so may any where fields can be set by name.
func (s *search) mayDecode(alloc node) bool {
	callee := alloc.Kid(0)
	return alloc.Op() == outline.Call && (alloc.Unit.Untyped ||
		callee.Op() == outline.Select && s.Target(callee).Op() != outline.Class && !hasCode(s.Callee(alloc)) && callee.Text() != "default")
}

func isCopy(n node) bool {
	return n.Op() == outline.Record && slices.ContainsFunc(n.From(1), func(e node) bool { return e.Op() == outline.Spread })
}

// without returns a test of whether the value gets from an expression to the start without passing a blocked one.
func (p *pointsTo) without(blocked []node) func(node) bool {
	return func(n node) bool {
		seen := map[node]bool{}
		for queue := []node{n}; len(queue) > 0 && len(blocked) > 0; queue = queue[1:] {
			if n := queue[0]; !seen[n] && !slices.Contains(blocked, n) {
				if seen[n], queue = true, append(queue, p.next[n]...); n == p.start {
					return true
				}
			}
		}
		return len(blocked) == 0
	}
}

// overwritten returns the expressions of a trace at which a field has just been given another value than by some write.
func overwritten(read *pointsTo, field string, written *pointsTo) (blocked []node) {
	for n := range read.visited {
		assign := lastAssignment(n, field)
		if !assign.Exists() {
			continue
		}
		kills := true
		for between := range assign.Parent().Walk() {
			if assign.Before(between) && between.Before(n) && !between.Contains(n) {
				// Any call may be a decoder's.
				kills = kills && (written == nil && between.Op() != outline.Call || written != nil && written.visited[between] == nil)
			}
		}
		if kills {
			blocked = append(blocked, n)
		}
	}
	return blocked
}

// lastAssignment returns the latest statement that always replaces a field of an object before that is used, or the zero Node.
func lastAssignment(object node, field string) (last node) {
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
			if target := statement.Kid(0); statement.Op() == outline.Assign && (statement.Text() == "" || statement.Site().Decl != nil) &&
				target.Op() != outline.Call && KeyOf(target) == field && samePath(target.Kid(0), object) {
				last = statement
			}
		}
	}
	return last
}

// samePath reports whether two expressions select the same fields of the same variable.
func samePath(a, b node) bool {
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
	for i := 0; i < len(values) && (functions || !escapes); i++ {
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
