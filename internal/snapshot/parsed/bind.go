package parsed

import "github.com/needle/needle/snapshot/outline"

// A binder links each local name to what declares it. Names that a module or a
// type declares are left to the reference graph, which knows the other files.
type binder struct {
	tree    tree
	visible map[string]*binding
	// bound has the visible names in order, with those that they hide.
	bound []*binding
	// depth counts the open scopes, and function is the depth of the innermost function's.
	depth, function int
}

type binding struct {
	name  string
	node  Node
	depth int
	hides *binding
}

func (b *binder) visit(n Node) {
	switch n.Op() {
	case outline.Empty:
	case outline.Name:
		b.refer(n)
	case outline.Bind:
		b.declare(n)
	case outline.Block:
		b.block(n)
	case outline.Let:
		b.inOrder(n, outline.Attributes, outline.LetType, outline.LetValue, outline.LetElse, outline.LetPattern)
	case outline.Assign:
		b.inOrder(n, 1, 0)
	case outline.Each:
		b.scope(func() { b.inOrder(n, 1, 0, 2) })
	case outline.If, outline.Loop, outline.Switch, outline.Case:
		b.scope(func() { b.kids(n) })
	case outline.Func:
		b.visit(n.Kid(outline.Attributes))
		b.scope(func() { b.signature(n) })
	case outline.Class, outline.Impl:
		b.visit(n.Kid(outline.Attributes))
		b.scope(func() {
			b.typeParams(n)
			b.inOrder(n, outline.ClassBases, outline.ClassType)
			b.kids(n.Kid(outline.ClassMembers))
		})
	default:
		b.kids(n)
	}
}

func (b *binder) kids(n Node) {
	for _, kid := range n.Kids() {
		b.visit(kid)
	}
}

func (b *binder) inOrder(n Node, positions ...int) {
	for _, position := range positions {
		b.visit(n.Kid(position))
	}
}

func (b *binder) scope(inside func()) {
	outer := len(b.bound)
	b.depth++
	inside()
	b.depth--
	for i := len(b.bound) - 1; i >= outer; i-- {
		b.visible[b.bound[i].name] = b.bound[i].hides
	}
	b.bound = b.bound[:outer]
}

func (b *binder) add(name string, n Node) {
	added := &binding{name, n, b.depth, b.visible[name]}
	b.visible[name], b.bound = added, append(b.bound, added)
}

func (b *binder) block(n Node) {
	if !n.Parent().Exists() {
		b.hoist(n)
	}
	if n.Has(outline.Flat) || !n.Parent().Exists() {
		b.kids(n)
		return
	}
	b.scope(func() {
		for item := range n.Items() { // a function or a type may be named above its definition
			if op := item.Op(); (op == outline.Func || op == outline.Class || op == outline.Let) && item.Text() != "" {
				b.add(item.Text(), item)
			} else if op == outline.Let && item.Has(outline.Hoisted) {
				b.variables(item.Kid(outline.LetPattern))
			}
		}
		b.kids(n)
	})
}

// variables binds those of a pattern ahead of their definition, where a closure above it can name them.
func (b *binder) variables(pattern Node) {
	if pattern.Op() == outline.Bind && !pattern.Has(outline.Hoisted) {
		b.add(pattern.Text(), pattern)
	} else if pattern.Op() != outline.Func && pattern.Op() != outline.Class {
		for _, kid := range pattern.Kids() {
			b.variables(kid)
		}
	}
}

// typeParams binds all the names first, since a bound may name any of them.
func (b *binder) typeParams(n Node) {
	for param := range n.Kid(outline.TypeParams).Items() {
		b.visit(param.Kid(outline.LetPattern))
	}
	for param := range n.Kid(outline.TypeParams).Items() {
		b.inOrder(param, outline.LetType, outline.LetValue)
	}
}

func (b *binder) signature(n Node) {
	outer := b.function
	b.function = b.depth
	b.typeParams(n)
	// A parameter may hide the name of its own type, or of the result's.
	for param := range n.Kid(outline.FuncParams).Items() {
		b.inOrder(param, outline.Attributes, outline.LetType)
	}
	if n.Kid(outline.FuncResult).Op() != outline.Is {
		b.visit(n.Kid(outline.FuncResult))
	}
	for param := range n.Kid(outline.FuncParams).Items() {
		b.inOrder(param, outline.LetValue, outline.LetPattern)
	}
	if n.Kid(outline.FuncResult).Op() == outline.Is {
		b.visit(n.Kid(outline.FuncResult))
	}
	b.hoist(n.Kid(outline.FuncBody))
	b.visit(n.Kid(outline.FuncBody))
	b.function = outer
}

// hoist binds the names whose scope is the whole of the function that a node is in.
func (b *binder) hoist(n Node) {
	op := n.Op()
	if n.Has(outline.Hoisted) && (op == outline.Bind || op == outline.Func || op == outline.Class) {
		if known := b.visible[n.Text()]; known == nil || known.depth < b.function {
			b.add(n.Text(), n)
		}
	}
	if op != outline.Func && op != outline.Class && op != outline.Impl {
		for _, kid := range n.Kids() {
			b.hoist(kid)
		}
	}
}

func (b *binder) declare(n Node) {
	known := b.visible[n.Text()]
	// The alternatives of one case bind one variable.
	again := known != nil && (n.Has(outline.Hoisted) && known.depth >= b.function || known.depth == b.depth && known.node.Above(outline.Case, outline.Let, outline.Each).Op() == outline.Case)
	if !again {
		b.add(n.Text(), n)
		known = b.visible[n.Text()]
	}
	if b.tree.set(n.at, wordEnd, known.node.at); known.node != n {
		b.mark(known.node, outline.Reassigned)
	}
}

func (b *binder) refer(n Node) {
	known := b.visible[n.Text()]
	for n.Has(outline.Typed) && known != nil && known.node.Op() == outline.Bind && !known.node.IsTypeParam() {
		known = known.hides
	}
	if known == nil || n.Has(outline.Builtin) || n.Has(outline.Called) && known.node.Op() == outline.Bind {
		return
	}
	b.tree.set(n.at, wordEnd, known.node.at)
	switch parent := n.Parent(); {
	case n.IsTarget():
		b.mark(known.node, outline.Reassigned)
	case parent.Op() == outline.Is && n.IsFirst(), parent.Op() == outline.Call && !n.IsFirst() && parent.inCondition():
		b.mark(known.node, outline.Tested)
	}
}

func (b *binder) mark(n Node, flag outline.Flags) {
	b.tree.set(n.at, wordFlags, n.word(wordFlags)|int32(flag))
}

func (n Node) inCondition() bool {
	for n.Parent().Op() == outline.Unary || n.Parent().Op() == outline.Binary {
		n = n.Parent()
	}
	op := n.Parent().Op()
	return n.IsFirst() && (op == outline.If || op == outline.Loop || op == outline.Assert) || n.Op() == outline.Binary
}

// IsTarget reports whether the node is what an Assign writes, or a part of a pattern that one does.
func (n Node) IsTarget() bool {
	for {
		switch parent := n.Parent(); parent.Op() {
		case outline.Assign:
			return n.IsFirst()
		case outline.Tuple, outline.List, outline.Spread:
		case outline.Pair, outline.Record:
			if n.IsFirst() {
				return false
			}
		default:
			return false
		}
		n = n.Parent()
	}
}

// IsTypeParam reports whether the node is the Bind of a type parameter.
func (n Node) IsTypeParam() bool {
	list := n.Parent().Parent()
	op := list.Parent().Op()
	return n.Op() == outline.Bind && (op == outline.Func || op == outline.Class || op == outline.Impl) && list.Parent().Kid(outline.TypeParams) == list
}
