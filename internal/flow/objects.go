package flow

import (
	"slices"

	"github.com/needle/needle/internal/graph"
	"github.com/needle/needle/snapshot/outline"
)

// maxTraced bounds the expressions that one object or function is traced through.
const maxTraced = 96

// sources are the places where what an expression has may have been made.
type sources struct {
	// nodes has the literals, the calls of types and of dependencies, the functions, and the variables that start with no value.
	nodes []node
	// ways has the expressions that it passes through.
	ways []node
	// open: it may also come from somewhere that is not seen. dead: it comes only by code that never runs.
	open, dead bool
}

// joins reports whether the object that a field is read from may be one that it was written
// in, and returns the code that takes it there. The write may be missing.
func (s *search) joins(write, read node) (ways []node, joined bool) {
	object := objectOf(read)
	if !object.Exists() {
		return nil, true
	}
	had := s.sourcesOf(object)
	if had.open || len(had.nodes) == 0 {
		return had.ways, had.open || !had.dead
	}
	if !objectOf(write).Exists() {
		// A decoder fills what is kept in a variable, or makes its own. A literal that is passed straight on is neither.
		return had.ways, slices.ContainsFunc(had.nodes, func(n node) bool {
			return n.Op() != outline.Record || n.Parent().Op() != outline.Call && n.Parent().Op() != outline.Pair
		})
	}
	written := s.sourcesOf(objectOf(write))
	shared := slices.ContainsFunc(had.nodes, func(n node) bool { return slices.Contains(written.nodes, n) })
	return slices.Concat(had.ways, written.ways), shared || written.open && slices.ContainsFunc(had.nodes, escapes) || len(written.nodes) == 0 && !written.open
}

// escapes reports whether what a node makes may be handed to code other than that which it is an argument of.
func escapes(made node) bool {
	return made.Parent().Op() != outline.Call || made.Op() != outline.Record
}

// objectOf returns the expression whose member a name or an entry is.
func objectOf(member node) node {
	switch {
	case member.Op() == outline.Select:
		return member.Kid(0)
	case member.Op() == outline.Pair && !graph.InPattern(member):
		return member.Parent()
	}
	return node{}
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

// A place is an expression, or one of the several values that it gives.
type place struct {
	at       node
	position int
}

const whole = -1

// sourcesOf traces an expression back to where its value was made.
func (s *search) sourcesOf(n node) *sources {
	if known := s.traced[n]; known != nil {
		return known
	}
	found := &sources{open: true}
	s.traced[n] = found // a function that is traced by way of itself may be any
	t := tracer{search: s, sources: &sources{}, queue: []place{{n, whole}}}
	for i := 0; i < len(t.queue); i++ {
		if t.open = t.open || i == maxTraced; i < maxTraced {
			t.back(t.queue[i])
		}
	}
	*found = *t.sources
	return found
}

type tracer struct {
	*search
	*sources
	queue []place
}

func (t *tracer) from(n node, position int) {
	switch {
	case !n.Exists():
		t.open = true
	case isDead(n):
		t.dead = true
	case !slices.Contains(t.queue, place{n, position}):
		t.queue = append(t.queue, place{n, position})
	}
}

func (t *tracer) back(p place) {
	n := p.at
	t.ways = append(t.ways, n)
	switch n.Op() {
	case outline.Literal:
	case outline.Record:
		t.nodes = append(t.nodes, n)
		for _, entry := range n.From(1) {
			if entry.Op() == outline.Spread {
				t.from(entry.Kid(0), whole)
			}
		}
	case outline.Func:
		t.nodes = append(t.nodes, n)
	case outline.Tuple:
		t.from(n.Kid(p.position), whole)
	case outline.Unary, outline.Cast:
		t.from(n.Kid(0), p.position)
	case outline.Binary, outline.Block, outline.If, outline.Switch:
		for _, value := range alternatives(n) {
			t.from(value, p.position)
		}
	case outline.Return, outline.Jump:
	case outline.Self:
		t.arguments(n.Above(outline.Func), node{})
	case outline.Name, outline.Select:
		t.named(n)
	case outline.Call:
		t.result(n, p.position)
	default:
		t.open = true
	}
}

func alternatives(n node) []node {
	if n.Op() == outline.Binary {
		return n.From(0)
	}
	return graph.Outcomes(n)
}

func (t *tracer) named(n node) {
	switch def := t.Target(n); {
	case def.Op() == outline.Func && !def.Has(outline.Getter):
		t.nodes = append(t.nodes, def)
	case def.Op() == outline.Bind:
		for _, write := range t.Reaching(n) {
			t.written(write)
		}
	case def.Op() == outline.Let && def.Site().Decl != nil || def.Op() == outline.Assign:
		t.fieldValues(def, n)
	default:
		t.open = true
	}
}

// fieldValues traces all that is stored in a field or a module's variable.
func (t *tracer) fieldValues(def, read node) {
	if def.Op() == outline.Assign {
		t.from(def.Kid(1), whole)
	} else if value := def.Kid(outline.LetValue); value.Exists() {
		t.from(value, whole)
	} else if def.Has(outline.Field) {
		t.written(def.Kid(outline.LetPattern))
	}
	writes := 0
	for _, use := range t.Uses(def) {
		if use.From.InTests() && !t.origin.Site.InTests() || !graph.Writes(use.Name) {
			continue
		}
		if writes++; use.Certain() && !use.Name.Parent().Has(outline.Mutable) {
			t.written(use.Name)
		} else {
			t.open = true
		}
	}
	// One that is part of its owner, or that a decoder or a framework fills, is made with the owner.
	if def.Op() == outline.Let && !def.Kid(outline.LetValue).Exists() && !def.Has(outline.Field) && (writes == 0 || len(def.Kid(outline.Attributes).From(0)) > 0) {
		if t.open = true; read.Op() == outline.Select {
			t.from(read.Kid(0), whole)
		}
	}
}

func (t *tracer) written(write node) {
	t.ways = append(t.ways, write)
	switch parent := write.Parent(); {
	case graph.FunctionOf(parent).Exists():
		t.arguments(graph.FunctionOf(parent), parent)
	case parent.Op() == outline.Let && !parent.Kid(outline.LetValue).Exists():
		t.nodes = append(t.nodes, write)
	case parent.Op() == outline.Tuple:
		t.from(storedAt(parent), write.Position())
	default:
		t.from(storedAt(write), whole)
	}
}

// arguments traces what a function's callers pass for a parameter, or else for its receiver.
func (t *tracer) arguments(function, param node) {
	calls, ways, open := t.callers(function)
	t.open, t.ways = t.open || open || len(calls) == 0, append(t.ways, ways...)
	for _, call := range calls {
		t.ways = append(t.ways, call)
		args := call.From(1)
		i := slices.IndexFunc(args, func(argument node) bool { return param.Exists() && t.Parameter(argument, function) == param })
		switch callee := call.Kid(0); {
		case isDead(call):
			t.dead = true
		case i >= 0 && args[i].Op() == outline.Pair:
			t.from(args[i].Kid(1), whole)
		case i >= 0:
			t.from(args[i], whole)
		case param.Exists() && !param.Has(outline.Receiver):
			t.from(param.Kid(outline.LetValue), whole)
		case function.Has(outline.Constructor) && callee.Op() != outline.Super && callee.Kid(0).Op() != outline.Super && callee.Text() != function.Text() ||
			function.Has(outline.Constructor) && function.Unit.Overloads && callee.Op() != outline.Super && callee.Op() != outline.Self:
			t.nodes = append(t.nodes, call)
		case callee.Op() == outline.Select:
			t.from(callee.Kid(0), whole)
		default:
			t.open = true
		}
	}
}

// result traces what a call gives.
func (t *tracer) result(call node, position int) {
	callee := t.Callee(call)
	switch {
	case callee.Has(outline.Constructor) || !callee.Exists() && t.Target(call.Kid(0)).Op() == outline.Class && !call.Unit.PackageTypes && !t.Target(call.Kid(0)).Unit.Builtin:
		t.nodes = append(t.nodes, call)
	case hasCode(callee) && callee.Text() != "":
		for _, value := range graph.Returns(callee) {
			t.from(value, position)
		}
	default:
		// It may be any of what it was handed.
		t.open = true
		if call.Kid(0).Op() == outline.Select && t.Classes(call.Kid(0).Kid(0)) != nil {
			t.from(call.Kid(0).Kid(0), whole)
		}
		for _, argument := range call.From(1) {
			if t.Classes(argument) != nil {
				t.from(argument, whole)
			}
		}
	}
}
