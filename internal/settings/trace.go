package settings

import (
	"slices"
	"strconv"
	"strings"

	"github.com/needle/needle/internal/graph"
	"github.com/needle/needle/internal/snapshot/parsed"
	"github.com/needle/needle/snapshot/outline"
)

// maxHops bounds the variables and functions that a value is followed through.
const maxHops = 6

// sources returns the expressions that give a node its value, one step back. If open is set, there may be
// others. A parameter's sources are the arguments outside tests or, if its function is used as a callback,
// that function.
func sources(g *graph.Graph, n node) (values []node, open bool) {
	var writes []node
	switch target := g.Target(n); {
	case n.Op() == outline.Record && graph.InPattern(n):
		writes = []node{n}
	case n.Op() == outline.Cast, n.Op() == outline.Unary && n.Text() != "!":
		return []node{n.Kid(0)}, false
	case n.Op() == outline.Binary && n.Text() == "||":
		return n.From(0), false
	case n.Op() == outline.If, n.Op() == outline.Block, n.Op() == outline.Switch:
		return graph.Outcomes(n), false
	case n.Op() == outline.Call:
		if callee := g.Callee(n); callee.Exists() && !callee.Unit.Builtin && !callee.Has(outline.Constructor) {
			return graph.Returns(callee), false
		}
	case target.Op() == outline.Bind && n.Op() == outline.Name:
		writes = g.Reaching(n)
	case isVariable(target):
		if target.Op() == outline.Assign {
			values = append(values, target.Kid(1))
		} else if value := target.Kid(outline.LetValue); value.Exists() {
			values = append(values, value)
		}
		for _, edge := range g.UsesIn(target, notAside(target)) {
			if edge.Name.Exists() && graph.Writes(edge.Name) && edge.Certain() {
				writes = append(writes, edge.Name)
			}
		}
	}
	for _, write := range writes {
		more, unknown := written(g, write)
		values, open = append(values, more...), open || unknown
	}
	return slices.DeleteFunc(values, func(v node) bool { return v.Has(outline.Null) }), open || len(values) == 0
}

// written returns the values stored in a pattern, a target or a keyword. The first element of a tuple gets the
// whole tuple's value.
func written(g *graph.Graph, target node) (values []node, open bool) {
	if target.Op() == outline.Pair {
		return []node{target.Kid(1)}, false
	}
	for target.Parent().Op() == outline.Tuple && target.IsFirst() {
		target = target.Parent()
	}
	switch statement := target.Parent(); {
	case statement.Op() == outline.Assign && target.IsFirst():
		return []node{statement.Kid(1)}, false
	case statement.Op() == outline.Pair: // it is a member of what is taken apart
		return []node{statement}, false
	case statement.Op() != outline.Let:
		return nil, true
	case !graph.FunctionOf(statement).Exists():
		return slices.DeleteFunc([]node{statement.Kid(outline.LetValue)}, func(v node) bool { return !v.Exists() }), false
	default:
		return arguments(g, statement)
	}
}

// arguments returns what callers pass for a parameter. Where the function is used as a callback, it returns the
// function itself.
func arguments(g *graph.Graph, parameter node) (values []node, open bool) {
	function := graph.FunctionOf(parameter)
	named := function
	if function.Text() == "" {
		if named = variableOf(g, function); !named.Exists() {
			return []node{function}, false
		}
	}
	for _, edge := range g.UsesIn(named, notAside(function)) {
		call := graph.CallOf(edge.Name)
		switch {
		case edge.From.InTests() && !function.Within().InTests():
		case !edge.Name.Exists():
			open = true
		case !call.Exists() && edge.Name.Parent().Op() == outline.Call && edge.Certain():
			values = append(values, edge.Name)
		default:
			given := slices.DeleteFunc(call.From(1), func(argument node) bool { return g.Parameter(argument, function) != parameter })
			for _, argument := range given {
				values = append(values, unpaired(argument))
			}
			open = open || !call.Exists() && !function.Has(outline.Constructor)
		}
	}
	return values, open
}

func notAside(like node) func(*parsed.Unit) bool {
	return func(u *parsed.Unit) bool { return !u.Aside() || like.Unit.Aside() }
}

func unpaired(n node) node {
	if n.Op() == outline.Pair {
		return n.Kid(1)
	}
	return n
}

func isVariable(def node) bool {
	return (def.Op() == outline.Let || def.Op() == outline.Assign || def.Op() == outline.Bind) && !def.Unit.Builtin
}

// variableOf returns the variable or the field in which an expression is stored.
func variableOf(g *graph.Graph, value node) node {
	var target node
	switch parent := value.Parent(); {
	case parent.Op() == outline.Let && parent.Kid(outline.LetValue) == value && parent.Text() != "":
		return parent
	case parent.Op() == outline.Let && parent.Kid(outline.LetValue) == value:
		target = parent.Kid(outline.LetPattern)
	case parent.Op() == outline.Assign && !value.IsFirst():
		target = parent.Kid(0)
	case parent.Op() == outline.Pair && parent.Parent().Op() == outline.Record:
		return g.Filled(parent)
	case parent.Op() == outline.Record && !value.IsFirst():
		return g.Filled(value)
	}
	if target.Op() == outline.Tuple {
		target = target.Kid(0)
	}
	if def := g.Target(target); isVariable(def) {
		return def
	}
	return node{}
}

// reads returns the names that certainly read a variable, in the files that keep accepts.
func reads(g *graph.Graph, variable node, keep func(*parsed.Unit) bool) (names []node) {
	if variable.Exists() {
		for _, edge := range g.UsesIn(variable, keep) {
			if edge.Certain() && !graph.Writes(edge.Name) {
				names = append(names, edge.Name)
			}
		}
	}
	return names
}

// parameterOf returns the Bind of the parameter that an argument fills, if the callee is the program's own and has a body.
func parameterOf(g *graph.Graph, argument node) node {
	callee := g.Callee(argument.Parent())
	if !callee.Kid(outline.FuncBody).Exists() || callee.Unit.Builtin || callee.Unit.Foreign {
		return node{}
	}
	if bind := g.Parameter(argument, callee).Kid(outline.LetPattern); bind.Op() == outline.Bind {
		return bind
	}
	return node{}
}

// A place is where a name ends up: a slot of a call or of a record, or an operand of another node.
type place struct {
	// start is the String or the Pair that contains the name, and at is the argument of call that
	// carries it.
	start, at, call node
	slot            string
	// skip is 1 if the first argument is the real callee, as with functools.partial.
	skip int
	// outer is the call of the repository's wrapper that passes the name on to call, if there is one.
	outer node
}

func (p place) callee() node { return p.call.Kid(p.skip) }

// places follows a name out of lists and tables, and through constants and wrappers.
func places(g *graph.Graph, start node) []place { return climb(g, start, true) }

// climb implements places. Unless far is set, it does not leave the expression.
func climb(g *graph.Graph, start node, far bool) (found []place) {
	var follow func(n node, slot string, outer node, hops int)
	follow = func(n node, slot string, outer node, hops int) {
		if hops > 3 || len(found) > maxPlaces {
			return
		}
		whole, label := n.Parent(), ""
		switch {
		case whole.Op() == outline.Pair && whole.Kid(0) == n:
			n, whole, label = whole, whole.Parent(), "*"
		case whole.Op() == outline.Pair:
			n, whole, label = whole, whole.Parent(), keyOf(whole)
		case n.Op() == outline.Pair:
			label = "*"
		}
		switch op := whole.Op(); {
		case op == outline.List, op == outline.Tuple, op == outline.Spread, op == outline.Cast && n.IsFirst(), op == outline.Unary && whole.Text() == "&",
			op == outline.Block && whole.Has(outline.Valued) && n.IsLast() && whole.Parent().Op() != outline.Func:
			found = append(found, place{start: start, at: n, call: whole, slot: dotted(strconv.Itoa(n.Position()), slot), outer: outer})
			follow(whole, slot, outer, hops)
		case (op == outline.Call || op == outline.Record) && !n.IsFirst():
			if isKeyword(whole) {
				n, whole, label = whole, whole.Parent(), whole.Kid(0).Text()
			}
			p := place{start: start, at: n, call: whole, outer: outer}
			if op == outline.Call && is(g, whole.Kid(0), "partial") {
				p.skip = 1
			}
			if p.slot = dotted(label, slot); label == "" {
				p.slot = dotted(strconv.Itoa(n.Position()-1-p.skip), slot)
			}
			found = append(found, p)
			switch {
			case op == outline.Record:
				follow(whole, dotted(label, slot), outer, hops)
			case far && slot == "" && parameterOf(g, n).Exists():
				for _, read := range reads(g, parameterOf(g, n), nil) {
					follow(read, slot, firstOf(outer, whole), hops+1)
				}
			case label == "" && is(g, whole.Kid(0), "wrap"):
				follow(whole, slot, outer, hops)
			}
		case op == outline.Let || op == outline.Assign:
			if variable := variableOf(g, n); far && !variable.Has(outline.Reassigned) && !graph.FunctionOf(whole).Exists() {
				for _, read := range reads(g, variable, notAside(start)) {
					follow(read, slot, outer, hops+1)
				}
			}
		default:
			found = append(found, place{start: start, at: n, call: whole, slot: slot, outer: outer})
		}
	}
	follow(start, "", node{}, 0)
	return found
}

// maxPlaces bounds the uses of one constant that are looked at.
const maxPlaces = 256

// isKeyword reports whether an argument of an attribute is a keyword that is written as a call: alias("x").
func isKeyword(n node) bool {
	return n.Op() == outline.Call && n.Kid(0).Op() == outline.Name && !n.Unit.Untyped && n.Parent().Op() == outline.Call && annotated(n.Parent()).Exists()
}

func firstOf(nodes ...node) node {
	for _, n := range nodes {
		if n.Exists() {
			return n
		}
	}
	return node{}
}

// constant returns the String that an expression is, or that the constant which it names is.
func constant(g *graph.Graph, n node) node {
	if n.Op() == outline.Name || n.Op() == outline.Select {
		def := g.Target(n)
		if def.Op() == outline.Bind && !def.Has(outline.Reassigned) && !graph.FunctionOf(def.Parent()).Exists() {
			def = def.Parent()
		}
		if n = def.Kid(outline.LetValue); def.Op() == outline.Assign {
			n = def.Kid(1)
		}
	}
	if n.Op() != outline.String {
		return node{}
	}
	return n
}

// fromArguments says whether a value derives from the command line. It is Possible if the value comes from a
// parameter that has no caller outside tests, and No for the contents of a file that an argument names.
func fromArguments(g *graph.Graph, value node) (c graph.Certainty) {
	queue, seen := []node{value}, map[node]bool{value: true}
	add := func(nodes ...node) {
		for _, n := range nodes {
			if n.Exists() && !seen[n] {
				seen[n], queue = true, append(queue, n)
			}
		}
	}
	for i := 0; i < len(queue) && i < maxPlaces; i++ {
		n := queue[i]
		values := []node(nil)
		switch function := graph.FunctionOf(n.Parent()); {
		case is(g, calleeOf(n), "argv"), n.Op() == outline.Bind && function.Text() == "main" && function.Has(outline.Static):
			return graph.Certain
		case n.Op() == outline.Name && n.Binding().Op() == outline.Bind:
			add(n.Binding())
		case n.Op() == outline.Bind:
			if add(assignedValues(g, n)...); function.Exists() {
				if values, _ = arguments(g, n.Parent()); len(values) == 0 {
					c = graph.Possible
				}
			}
		case n.Op() == outline.Func: // a closure is given the elements of what it is passed to
			add(n.Parent().Kid(0).Kid(0))
		case n.Op() == outline.Call:
			if values, _ = sources(g, n); len(values) == 0 && n.Kid(0).Op() == outline.Select {
				add(n.Kid(0).Kid(0))
			}
			if n.Has(outline.Implicit) || is(g, n.Kid(0), "text", "wrap") {
				add(n.From(1)...)
			}
		case n.Op() == outline.Index, n.Op() == outline.Select && (n.Has(outline.Implicit) || isDigits(n.Text())):
			add(n.Kid(0))
		case n.Op() == outline.Name, n.Op() == outline.Select, n.Op() == outline.If, n.Op() == outline.Block, n.Op() == outline.Switch:
			values, _ = sources(g, n)
		default:
			add(n.From(0)...)
		}
		add(values...)
	}
	return c
}

func isDigits(text string) bool { return strings.Trim(text, "0123456789") == "" }

// assignedValues returns what a local variable is assigned, and what is passed to the calls that may add to it.
func assignedValues(g *graph.Graph, variable node) (values []node) {
	for _, mention := range g.Mentions(variable) {
		statement, call := mention.Above(outline.Let, outline.Assign, outline.Each, outline.Switch), mention.Above(outline.Call)
		switch {
		case mention.Op() != outline.Bind && !mention.IsTarget():
			if call.Parent().Op() == outline.Block && (call.Kid(0).Kid(0) == mention || mention.Parent() == call && mention.IsLast() && parameterOf(g, mention).Exists()) {
				values = append(values, call.From(1)...)
			}
		case statement.Op() == outline.Let:
			values = append(values, statement.Kid(outline.LetValue))
		case statement.Op() == outline.Switch:
			values = append(values, statement.Kid(0))
		default:
			values = append(values, statement.Kid(1))
		}
	}
	return values
}
