package flow

import (
	"slices"

	"github.com/needle/needle/internal/graph"
	"github.com/needle/needle/snapshot/outline"
)

// maxTraced bounds the expressions that one object or function is traced through.
const maxTraced = 96

// A place is an expression, or a part of what it gives.
type place struct {
	at node
	// position picks one of several results, if it is none of the constants below.
	position int
}

const (
	whole = -1 - iota
	element
	receiver // that of the method round the node, which the source need not spell
)

// sources are the places where what an expression has may have been made.
type sources struct {
	// nodes has the literals, the calls of types, the functions, and the variables that start with no value.
	nodes []node
	// unseen has the expressions that may also get it from somewhere that is not seen, in which case it is open.
	unseen []node
	open   bool
	// dead: it comes by code that never runs. shared: it is kept where code off the way can get at it.
	dead, shared bool
	// next has, for each expression on the way, those that get the value from it.
	next map[node][]node
}

// ways returns the expressions that lead from some of the sources, and from all that is not seen.
func (s *sources) ways(from []node) (ways []node) {
	for queue := slices.Concat(from, s.unseen); len(queue) > 0; queue = queue[1:] {
		if !slices.Contains(ways, queue[0]) {
			ways, queue = append(ways, queue[0]), append(queue, s.next[queue[0]]...)
		}
	}
	return ways
}

// joins reports whether the object that a field is read from may be one that it was written
// in, and returns the code that takes it there. If no code writes it, there are no sources of that.
func (s *search) joins(written, had *sources, field node) (ways []node, joined bool) {
	unknown := had.open || len(had.nodes) == 0 && !had.dead
	if written == nil {
		// A decoder fills what it is lent, unless the type fills itself.
		return had.ways(had.nodes), unknown || len(had.nodes) > 0 && (had.shared || s.origin.Plain ||
			field.Unit.Untyped && slices.ContainsFunc(had.nodes, func(n node) bool { return n.Op() == outline.Call }))
	}
	both := slices.DeleteFunc(slices.Clone(had.nodes), func(n node) bool { return !slices.Contains(written.nodes, n) })
	if len(both) > 0 {
		return slices.Concat(had.ways(both), written.ways(both)), true
	}
	return slices.Concat(had.ways(had.nodes), written.ways(written.nodes)),
		unknown || len(had.nodes) > 0 && had.shared && (written.open || len(written.nodes) == 0 && !written.dead)
}

// objectOf returns the object whose member a name or an entry is, if there is one.
func (s *search) objectOf(name, member node) (_ place, has bool) {
	switch op := name.Parent().Op(); {
	case !name.Exists() || member.Has(outline.Static) && !member.Unit.Untyped || s.Owner(member).Has(outline.Scope):
		return place{}, false
	case name == member || name.Op() == outline.Name && name.Unit.ImplicitSelf && s.Target(name) == member:
		return place{name, receiver}, s.Owner(member).Exists() && name.Above(outline.Func).Exists()
	case name.Op() == outline.Select && s.Target(name) == member || name.Op() == outline.Select && op != outline.Record && (op != outline.Call || name.IsFirst()):
		return place{name.Kid(0), whole}, s.Owner(member).Exists()
	case op == outline.Record || op == outline.Call:
		return place{name.Parent(), whole}, s.Owner(member).Exists() && (name.Op() != outline.Name || s.Target(name) != member)
	}
	return place{}, false
}

// storedAt returns the expression whose value a write stores, or the zero Node if it stores a part of one, or none.
func storedAt(write node) node {
	switch parent := write.Parent(); {
	case write.Op() == outline.Pair:
		return write.Kid(1)
	case parent.Op() == outline.Assign && write.IsFirst():
		return parent.Kid(1)
	case parent.Op() == outline.Let:
		return parent.Kid(outline.LetValue)
	}
	return node{}
}

// trace follows an expression back to where its value was made. An object that is copied with
// another value for some field is not followed. A function that has a frame is taken to be called only there.
func (s *search) trace(from place, field string, frames *frame) *sources {
	key := query{from, field, frames}
	if known := s.traced[key]; known != nil {
		return known
	}
	s.traced[key] = &sources{open: true} // what is traced by way of itself may be anything
	t := tracer{search: s, sources: &sources{next: map[node][]node{}}, query: key, queue: []place{from}}
	for i := 0; i < len(t.queue); i++ {
		if t.now = t.queue[i].at; i < maxTraced {
			t.back(t.queue[i].position)
		} else {
			t.lose()
		}
	}
	for _, p := range t.queue {
		if variable := p.at.Binding(); variable.Op() == outline.Bind && !t.shared {
			t.shared = len(s.Mentions(variable)) > maxTraced || slices.ContainsFunc(s.Mentions(variable), func(n node) bool {
				if parent := n.Parent(); parent.Op() == outline.Select {
					return graph.CallOf(parent).Exists() && t.next[n] == nil || parent.Parent().Has(outline.Mutable)
				}
				return n.Op() == outline.Name && !n.IsTarget() && t.next[n] == nil && n != from.at
			})
		}
	}
	s.traced[key] = t.sources
	return t.sources
}

type query struct {
	start  place
	field  string
	frames *frame
}

type tracer struct {
	*search
	*sources
	query
	queue []place
	now   node
}

// via notes that the value comes by a node, and goes on from there.
func (t *tracer) via(n node) { t.next[n], t.now = append(t.next[n], t.now), n }

func (t *tracer) lose() { t.open, t.unseen = true, append(t.unseen, t.now) }

func (t *tracer) made() { t.nodes = append(t.nodes, t.now) }

func (t *tracer) from(n node, position int) {
	switch {
	case !n.Exists():
		t.lose()
	case t.isDead(n):
		t.dead = true
	default:
		if t.next[n] = append(t.next[n], t.now); !slices.Contains(t.queue, place{n, position}) {
			t.queue = append(t.queue, place{n, position})
		}
	}
}

func (t *tracer) back(position int) {
	switch n, op := t.now, t.now.Op(); {
	case position == receiver || op == outline.Self || op == outline.Super:
		t.arguments(n.Within().Node(), node{}, whole)
	case op == outline.Literal, op == outline.Return, op == outline.Jump:
	case graph.InPattern(n):
		t.from(storedAt(n), position)
	case position == element && (op == outline.Record || op == outline.List):
		for _, entry := range n.Kids() {
			if entry.Exists() && (op == outline.List || !entry.IsFirst()) {
				t.from(entry, whole)
			}
		}
	case op == outline.Record:
		t.made()
		for _, entry := range n.From(1) {
			if entry.Op() == outline.Spread && !sets(n, t.field, entry) {
				t.from(entry.Kid(0), whole)
			}
		}
	case op == outline.Func:
		t.made()
	case op == outline.Pair:
		t.from(n.Kid(1), position)
	case op == outline.Tuple:
		t.from(n.Kid(position), whole)
	case op == outline.Index:
		t.lose() // more may be stored in it
		t.from(n.Kid(0), element)
	case op == outline.Unary, op == outline.Cast:
		t.from(n.Kid(0), position)
	case op == outline.Binary, op == outline.Block, op == outline.If, op == outline.Switch:
		values := n.From(0)
		if op != outline.Binary {
			values = graph.Outcomes(n)
		}
		for _, value := range values {
			t.from(value, position)
		}
	case op == outline.Name, op == outline.Select:
		t.named(n, position)
	case op == outline.Call:
		t.result(n, position)
	default:
		t.lose()
	}
}

func (t *tracer) named(n node, position int) {
	switch def := t.Target(n); {
	case def.Op() == outline.Func && !def.Has(outline.Getter):
		t.via(def)
		t.made()
	case def.Op() == outline.Bind:
		for _, write := range t.Reaching(n) {
			t.written(write, position)
		}
	case def.Op() == outline.Let && def.Site().Decl != nil || def.Op() == outline.Assign:
		t.stored(def, position)
	case def.Has(outline.Getter) && hasCode(def):
		for _, value := range graph.Returns(def) {
			t.from(value, position)
		}
	default:
		t.lose()
	}
}

// stored traces all that is stored in a field or a module's variable.
func (t *tracer) stored(def node, position int) {
	read, value := t.now, def.Kid(outline.LetValue)
	if t.shared = true; def.Op() == outline.Assign {
		value = def.Kid(1)
	}
	if def.Has(outline.Field) {
		t.written(def.Kid(outline.LetPattern), position)
	} else if value.Exists() {
		t.from(value, position)
	}
	filled := value.Exists() || def.Has(outline.Field)
	for _, use := range t.Writers(def) {
		switch {
		case !t.counts(use.From):
		case !use.Certain() || use.Name.Parent().Has(outline.Mutable):
			t.lose()
		case graph.Writes(use.Name):
			filled = true
			t.written(use.Name, position)
		default: // it fills the field by its position
			filled = true
			t.from(use.Name, position)
		}
	}
	// One that is a part of its owner is made with the owner. A decoder or a framework may fill any other.
	if !filled || def.Op() == outline.Let && len(def.Kid(outline.Attributes).From(0)) > 0 {
		if read.Op() == outline.Select {
			t.from(read.Kid(0), whole)
		}
		if read.Op() != outline.Select || !def.Unit.PackageTypes {
			t.lose()
		}
	}
}

func (t *tracer) written(write node, position int) {
	defer func(now node) { t.now = now }(t.now)
	t.via(write)
	switch parent := write.Parent(); {
	case graph.FunctionOf(parent).Exists():
		t.arguments(graph.FunctionOf(parent), parent, position)
	case parent.Op() == outline.Let && !parent.Kid(outline.LetValue).Exists():
		t.made()
	case parent.Op() == outline.Tuple:
		t.from(storedAt(parent), write.Position())
	default:
		t.from(storedAt(write), position)
	}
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

// arguments traces what a function's callers pass for a parameter, or else for its receiver.
func (t *tracer) arguments(function, param node, position int) {
	if function.Op() != outline.Func {
		t.lose()
		return
	}
	calls, ways, open := t.callersOf(function, t.frames)
	if open || len(calls)+len(ways) == 0 {
		t.lose()
	}
	now := t.now
	t.dead = t.dead || len(calls) == 0 && len(ways) > 0
	for _, call := range calls {
		t.now = now
		t.via(call)
		switch callee, own := call.Kid(0), !param.Exists() || param.Has(outline.Receiver); {
		case t.isDead(call):
			t.dead = true
		case own && (callee.Op() == outline.Super || callee.Op() == outline.Self && call.Unit.Overloads):
			t.from(callee, receiver)
		case own && function.Has(outline.Constructor) && (callee.Text() != function.Text() || t.Target(callee) != function):
			t.made()
		case own && callee.Op() == outline.Name && call.Unit.ImplicitSelf:
			t.from(callee, receiver)
		default:
			t.from(t.argument(call, function, param), position)
		}
	}
}

// result traces what a call gives.
func (t *tracer) result(call node, position int) {
	switch callee, named := t.Callee(call), t.Target(call.Kid(0)); {
	case callee.Has(outline.Constructor) || !callee.Exists() && named.Op() == outline.Class && !call.Unit.PackageTypes && !named.Unit.Builtin:
		t.made()
	case named.Exists() && named.Unit.Builtin && call.Unit.PackageTypes && t.Target(call.Kid(1)).Op() == outline.Class: // it is handed the type to make
		t.made()
	case hasCode(callee) && callee.Text() != "":
		values := graph.Returns(callee)
		if len(values) == 0 { // its results have names
			t.lose()
		}
		for _, value := range values {
			t.from(value, position)
		}
	default:
		// It may be any of what it was handed.
		t.lose()
		for _, handed := range append(call.From(1), t.argument(call, node{}, node{})) {
			if t.Classes(handed) != nil {
				t.from(handed, whole)
			}
		}
	}
}
