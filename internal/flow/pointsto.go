package flow

import (
	"cmp"
	"slices"

	"github.com/needle/needle/internal/graph"
	"github.com/needle/needle/snapshot/outline"
)

// The bounds of a trace. What is past them is unknown.
const (
	// maxTraced is how many expressions one object or function is traced through.
	maxTraced = 128
	// maxNested is how many traces may wait for one another.
	maxNested = 3
	// maxContexts is how many callers of a field's writer are told apart.
	maxContexts = 16
	// maxCallers is how many callers of a field's reader are told apart, and a quarter as many at each of maxSplits levels above.
	maxCallers, maxSplits = 64, 3
)

// A place is an expression, or a part of its value, in a calling context.
type place struct {
	at node
	// position picks one of several results, if it is none of the constants below.
	position int
	frames   *frame
}

const (
	whole = -1 - iota
	element
	receiver // that of the enclosing method, which the source need not spell
)

// A query asks where an expression's value is allocated. If it is about the object of a
// field, it names the field and says whether that is read or written.
type query struct {
	start  place
	field  string
	writes bool
	// after is the object of the write that a read is to see. The trace stops wherever another write replaces that.
	after *pointsTo
}

// A pointsTo is the answer to a query.
type pointsTo struct {
	// allocs has the allocation sites: literals, constructor calls, functions, and variables that start with no value.
	allocs []node
	// unknown has the expressions that may also get their value from code that is not analysed,
	// and uncalled the parameters and receivers of functions that the program never calls.
	unknown, uncalled []node
	// dead is set if the value comes through code that never runs, or is overwritten on the way.
	dead bool
	// weakest is the least sure relation by which the value comes through a field.
	weakest relation
	// visited has the calling contexts of each expression that the value passes through.
	visited map[node][]*frame
	// next has, for each of those, the ones that get the value from it.
	next map[node][]node
	// calls has, for each parameter, the calls that pass it.
	calls map[node][]node
}

// open reports whether the value may be allocated somewhere that was not found.
func (p *pointsTo) open() bool {
	return len(p.unknown)+len(p.uncalled) > 0 || len(p.allocs) == 0 && !p.dead
}

// count returns the number of places that the value comes from.
func (p *pointsTo) count() int { return len(p.allocs) + len(p.unknown) + len(p.uncalled) }

// passes reports whether the value passes through an expression, in a calling context.
func (p *pointsTo) passes(n node, frames *frame) bool {
	return slices.ContainsFunc(p.visited[n], frames.agrees)
}

// route returns the expressions that lead to the start from some others, and from all that is unknown.
func (p *pointsTo) route(from []node) (route []node) {
	var calls []node
	for queue := slices.Concat(from, p.unknown, p.uncalled); len(queue) > 0; queue = queue[1:] {
		if n := queue[0]; !slices.Contains(route, n) {
			route, queue = append(route, n), append(queue, p.next[n]...)
			calls = append(calls, p.calls[n]...)
		}
	}
	return append(route, calls...)
}

// trace follows an expression back to where its value is allocated.
func (s *search) trace(q query) *pointsTo {
	if known := s.traced[q]; known != nil {
		return known
	}
	anything := &pointsTo{unknown: []node{q.start.at}, weakest: traced}
	if s.nested > maxNested {
		return anything
	}
	s.traced[q] = anything // for a trace that depends on itself
	s.nested++
	t := tracer{search: s, query: q, queue: []place{q.start},
		pointsTo: &pointsTo{weakest: traced, visited: map[node][]*frame{}, next: map[node][]node{}, calls: map[node][]node{}}}
	for i := 0; i < len(t.queue); i++ {
		t.now = t.queue[i]
		if q.after != nil && s.isOverwritten(t.now, q.field, q.after) {
			t.dead = true
		} else if t.visit(); i < maxTraced {
			t.back()
		} else {
			t.giveUp()
		}
	}
	s.nested--
	if t.merged && t.count() > 1 {
		t.weakest = min(t.weakest, assumed)
	}
	s.traced[q] = t.pointsTo
	return t.pointsTo
}

// traceValue is trace, for the whole of an expression in any calling context.
func (s *search) traceValue(n node) *pointsTo {
	return s.trace(query{start: place{at: n, position: whole}})
}

// A tracer answers one query. Its methods work on the place that it is now at.
type tracer struct {
	*search
	*pointsTo
	query query
	queue []place
	now   place
	// merged is set if a field of an unknown object was taken to have what is stored in that of any.
	merged bool
}

func (t *tracer) visit() { t.visited[t.now.at] = append(t.visited[t.now.at], t.now.frames) }

// via notes that the value comes through a node, and goes on from there.
func (t *tracer) via(n node) {
	t.next[n], t.now.at = append(t.next[n], t.now.at), n
	t.visit()
}

func (t *tracer) giveUp() { t.unknown = append(t.unknown, t.now.at) }

// allocated notes an allocation site. The field may be in another object: an embedded one, or the outer instance of an inner class.
func (t *tracer) allocated() {
	t.allocs = append(t.allocs, t.now.at)
	if t.query.field == "" {
		return
	}
	if class := t.Class(t.now.at); t.now.at.Unit.ImplicitSelf && class.Above(outline.Class).Exists() && len(t.Member(class, t.query.field)) == 0 {
		t.fromPart(t.now.at, receiver)
	}
	if !t.now.at.Unit.PackageTypes {
		return
	}
	for _, part := range t.Fields(t.Class(t.now.at)) {
		if class := t.Class(part); part.Has(outline.Embedded) && class.Exists() && len(t.Member(class, t.query.field)) > 0 {
			t.stored(part, &pointsTo{weakest: traced, allocs: []node{t.now.at}, visited: map[node][]*frame{t.now.at: {t.now.frames}}})
		}
	}
}

// from notes that the value is that of another expression.
func (t *tracer) from(n node) { t.fromPart(n, t.now.position) }

func (t *tracer) fromPart(n node, position int) {
	switch p := (place{n, position, t.now.frames}); {
	case !n.Exists():
		t.giveUp()
	case t.isDead(n):
		t.dead = true
	default:
		if t.next[n] = append(t.next[n], t.now.at); !slices.Contains(t.queue, p) {
			t.queue = append(t.queue, p)
		}
	}
}

// back takes one step back from the current place.
func (t *tracer) back() {
	switch n, op, position := t.now.at, t.now.at.Op(), t.now.position; {
	case position == receiver || op == outline.Self || op == outline.Super:
		t.now.position = whole
		t.parameter(n.Within().Node(), node{})
	case op == outline.Literal, op == outline.String, op == outline.Return, op == outline.Jump:
	case graph.InPattern(n):
		t.matched(n)
	case position == element && (op == outline.Record || op == outline.List):
		for _, entry := range n.Kids() {
			if entry.Exists() && (op == outline.List || !entry.IsFirst()) {
				t.fromPart(entry, whole)
			}
		}
	case op == outline.Record:
		t.allocated()
		// A copy has the fields of its original, but a write to it does not change that.
		for _, entry := range n.From(1) {
			if entry.Op() == outline.Spread && !t.query.writes && !t.sets(n, t.query.field, entry) {
				t.fromPart(entry.Kid(0), whole)
			}
		}
	case op == outline.Func:
		t.allocated()
	case op == outline.Pair:
		t.from(n.Kid(1))
	case op == outline.Tuple:
		t.fromPart(n.Kid(position), whole)
	case op == outline.Index:
		t.giveUp() // more may be stored in it
		t.fromPart(n.Kid(0), element)
	case op == outline.Unary, op == outline.Cast:
		t.from(n.Kid(0))
	case op == outline.Binary:
		for _, operand := range n.From(0) {
			t.from(operand)
		}
	case op == outline.Block, op == outline.If, op == outline.Switch:
		for _, value := range graph.Outcomes(n) {
			t.from(value)
		}
	case op == outline.Name, op == outline.Select:
		t.named(n)
	case op == outline.Call:
		t.result(n)
	default:
		t.giveUp()
	}
}

func (t *tracer) named(n node) {
	switch def := t.Target(n); {
	case def.Op() == outline.Func && !def.Has(outline.Getter):
		t.via(def)
		t.allocated()
	case def.Op() == outline.Bind:
		for _, write := range t.Reaching(n) {
			t.written(write)
		}
	case def.Op() == outline.Let && def.Site().Decl != nil || def.Op() == outline.Assign:
		t.field(def)
	case def.Has(outline.Getter) && hasCode(def):
		t.returned(n, def)
	case def.Has(outline.Variant): // it has no fields, as it is not called
	default:
		t.giveUp()
	}
}

// field traces a read of a module's variable, or of an object's field.
func (t *tracer) field(def node) {
	read := t.now
	var owner *pointsTo
	if object, has := t.objectOf(read.at, def); has {
		object.frames = read.frames
		owner = t.trace(query{start: object, field: def.Text()})
	}
	writable, filled := t.stored(def, owner)
	// A struct that is part of its owner is allocated with the owner. A decoder or a framework may fill any other field.
	inline := read.at.Op() == outline.Select && t.isStruct(def)
	if !writable || inline && !filled || def.Op() == outline.Let && len(def.Kid(outline.Attributes).From(0)) > 0 {
		if read.at.Op() == outline.Select {
			t.fromPart(read.at.Kid(0), whole)
		}
		if !inline {
			t.giveUp()
		}
	} else if !filled {
		t.dead = true
	}
}

// stored traces what is written to a variable, or to a field of some objects.
// It reports whether any code writes the field at all, and whether any does so in those objects.
func (t *tracer) stored(def node, owner *pointsTo) (writable, filled bool) {
	read, initial := t.now, def.Kid(outline.LetValue)
	if def.Op() == outline.Assign {
		initial = def.Kid(1)
	}
	fill := func(write node, follow func(node), value node) {
		writable = true
		for _, t.now.frames = range t.contexts(write, def, owner) {
			filled = true
			follow(value)
		}
		t.now = read
	}
	if def.Has(outline.Field) {
		fill(def, t.written, def.Kid(outline.LetPattern))
	} else if initial.Exists() {
		fill(def, t.from, initial)
	}
	for _, use := range t.Writers(def) {
		switch {
		case !t.inProgram(use.From):
		case !use.Certain() || use.Name.Parent().Has(outline.Mutable):
			t.giveUp()
		case graph.Writes(use.Name):
			fill(use.Name, t.written, use.Name)
		default: // it fills the field by its position
			fill(use.Name, t.from, use.Name)
		}
	}
	return writable, filled
}

// contexts returns the calling contexts in which a write of a field may be to one of some objects.
func (t *tracer) contexts(write, field node, owner *pointsTo) []*frame {
	object, has := t.objectWritten(write, field)
	if !has || owner == nil || len(owner.unknown) > 0 {
		t.merged = t.merged || has && owner != nil
		return []*frame{nil}
	}
	if op := object.at.Op(); (op == outline.Record || op == outline.Call) && !owner.open() {
		return owner.visited[object.at]
	}
	candidates, function := []*frame{nil}, write.Within().Node()
	if function.Op() == outline.Func {
		if calls, _, open := t.callersOf(function, nil); !open && len(calls) > 0 && len(calls) <= maxContexts {
			candidates = nil
			for _, call := range calls {
				outers := owner.visited[call]
				if len(outers) == 0 {
					outers = []*frame{nil}
				}
				for _, outer := range outers {
					candidates = append(candidates, t.push(call, function, outer))
				}
			}
		}
	}
	return slices.DeleteFunc(candidates, func(frames *frame) bool {
		object.frames = frames
		relation := t.alias(t.trace(query{start: object, field: field.Text(), writes: true}), owner).relation
		if relation == unreached {
			t.weakest = unreached
		}
		return relation == distinct
	})
}

// written traces what one write of a variable or a field stores.
func (t *tracer) written(write node) {
	defer func(now place) { t.now = now }(t.now)
	t.via(write)
	switch let := write.Parent(); {
	case graph.FunctionOf(let).Exists() && t.query.writes && t.isStruct(let): // the write is to a copy
		t.allocated()
	case graph.FunctionOf(let).Exists():
		t.parameter(graph.FunctionOf(let), let)
	case let.Op() == outline.Let && !let.Kid(outline.LetValue).Exists():
		t.allocated()
	case write.Op() == outline.Pair:
		t.from(write.Kid(1))
	default:
		t.matched(write)
	}
}

// isStruct reports whether a field or a parameter is a struct itself, and no reference to one.
func (s *search) isStruct(let node) bool {
	op := let.Kid(outline.LetType).Op()
	return let.Exists() && let.Unit.PackageTypes && op != outline.Unary && len(s.Fields(s.Class(cmp.Or(let.Kid(outline.LetPattern), let)))) > 0
}

// matched traces the value that a pattern, or a part of one, is given.
func (t *tracer) matched(pattern node) {
	switch parent := pattern.Parent(); {
	case parent.Op() == outline.Tuple:
		t.fromPart(storedAt(parent), pattern.Position())
	case parent.Op() == outline.Call && len(parent.From(1)) == 1: // it unwraps a variant
		t.matched(parent)
	case parent.Op() == outline.Block && parent.Parent().Op() == outline.Case:
		t.from(parent.Above(outline.Switch).Kid(0))
	case graph.FunctionOf(parent).Exists():
		t.parameter(graph.FunctionOf(parent), parent)
	default:
		t.from(storedAt(pattern))
	}
}

// parameter traces what a function's callers pass for a parameter, or else for its receiver.
func (t *tracer) parameter(function, param node) {
	if function.Op() != outline.Func {
		t.giveUp()
		return
	}
	now := t.now
	calls, route, open := t.callersOf(function, now.frames)
	switch {
	case open:
		t.giveUp()
	case len(calls)+len(route) == 0:
		t.uncalled = append(t.uncalled, now.at)
	case len(calls) == 0:
		t.dead = true
	}
	for _, call := range calls {
		t.now = now
		t.now.frames = now.frames.below(function)
		t.calls[now.at] = append(t.calls[now.at], call)
		switch callee, own := call.Kid(0), !param.Exists() || param.Has(outline.Receiver); {
		case !call.Exists(): // the caller is not in the program
			t.giveUp()
		case t.isDead(call):
			t.dead = true
		case own && (callee.Op() == outline.Super || callee.Op() == outline.Self && call.Unit.Overloads):
			t.fromPart(callee, receiver)
		case own && function.Has(outline.Constructor) && (callee.Text() != function.Text() || t.Target(callee) != function):
			t.via(call)
			t.allocated()
		case own && callee.Op() == outline.Name && call.Unit.ImplicitSelf:
			t.fromPart(callee, receiver)
		default:
			t.from(t.argument(call, function, param))
		}
	}
	t.now = now
}

// result traces what a call returns.
func (t *tracer) result(call node) {
	callee, named, arguments := t.Callee(call), t.Target(call.Kid(0)), call.From(1)
	object := t.argument(call, node{}, node{})
	switch {
	case named.Has(outline.Variant) && len(arguments) == 1: // a wrapper
		if call.Unit.Untyped || !t.Known(arguments[0]) || slices.ContainsFunc(t.Classes(arguments[0]), func(class node) bool {
			return t.query.field == "" || len(t.Member(class, t.query.field)) > 0
		}) {
			t.from(arguments[0])
		}
	case callee.Has(outline.Constructor) || !callee.Exists() && named.Op() == outline.Class && !call.Unit.PackageTypes && !named.Unit.Builtin:
		t.allocated()
	case named.Exists() && named.Unit.Builtin && call.Unit.PackageTypes && t.Target(call.Kid(1)).Op() == outline.Class: // it is passed the type to allocate
		t.allocated()
	case hasCode(callee) && callee.Text() != "":
		t.returned(call, callee)
	case callee.Op() == outline.Func && callee.Site().Decl != nil && !callee.Unit.Builtin: // an interface's method
		methods, _ := t.callees(call)
		if len(methods) == 0 || t.receivers(call, callee).open() {
			t.giveUp()
		}
		for _, method := range methods {
			t.returned(call, method)
		}
	case len(arguments) == 0 && t.Target(object).Op() == outline.Class && t.Target(object).Site().Decl != nil && !t.Target(object).Unit.Builtin:
		t.allocated() // a derived or inherited constructor, which is passed nothing that it could return
	case len(arguments) == 0 && call.Has(outline.Implicit): // it awaits or unwraps
		t.from(object)
	default:
		// It may be any of its arguments.
		t.giveUp()
		for _, passed := range append(arguments, object) {
			if t.Classes(passed) != nil {
				t.fromPart(passed, whole)
			}
		}
	}
}

// returned traces the results of a function, in the context of one call.
func (t *tracer) returned(call, function node) {
	values := graph.Returns(function)
	if len(values) == 0 { // its results have names
		t.giveUp()
	}
	defer func(now place) { t.now = now }(t.now)
	t.now.frames = t.push(call, function, t.now.frames)
	for _, value := range values {
		t.from(value)
	}
}
