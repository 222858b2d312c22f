package outline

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
	case Empty:
	case Name:
		b.refer(n)
	case Bind:
		b.declare(n)
	case Block:
		b.block(n)
	case Let:
		b.inOrder(n, Attributes, LetType, LetValue, LetElse, LetPattern)
	case Assign:
		b.inOrder(n, 1, 0)
	case Each:
		b.scope(func() { b.inOrder(n, 1, 0, 2) })
	case If, Loop, Switch, Case:
		b.scope(func() { b.kids(n) })
	case Func:
		b.visit(n.Kid(Attributes))
		b.scope(func() { b.signature(n) })
	case Class, Impl:
		b.visit(n.Kid(Attributes))
		b.scope(func() {
			b.typeParams(n)
			b.inOrder(n, ClassBases, ClassType)
			b.kids(n.Kid(ClassMembers))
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
	if n.Has(Flat) || !n.Parent().Exists() {
		b.kids(n)
		return
	}
	b.scope(func() {
		for item := range n.Items() { // a function or a type may be named above its definition
			if op := item.Op(); (op == Func || op == Class || op == Let) && item.Text() != "" {
				b.add(item.Text(), item)
			} else if op == Let && item.Has(Hoisted) {
				b.variables(item.Kid(LetPattern))
			}
		}
		b.kids(n)
	})
}

// variables binds those of a pattern ahead of their definition, where a closure above it can name them.
func (b *binder) variables(pattern Node) {
	if pattern.Op() == Bind && !pattern.Has(Hoisted) {
		b.add(pattern.Text(), pattern)
	} else if pattern.Op() != Func && pattern.Op() != Class {
		for _, kid := range pattern.Kids() {
			b.variables(kid)
		}
	}
}

// typeParams binds all the names first, since a bound may name any of them.
func (b *binder) typeParams(n Node) {
	for param := range n.Kid(TypeParams).Items() {
		b.visit(param.Kid(LetPattern))
	}
	for param := range n.Kid(TypeParams).Items() {
		b.inOrder(param, LetType, LetValue)
	}
}

func (b *binder) signature(n Node) {
	outer := b.function
	b.function = b.depth
	b.typeParams(n)
	// A parameter may hide the name of its own type, or of the result's.
	for param := range n.Kid(FuncParams).Items() {
		b.inOrder(param, Attributes, LetType)
	}
	if n.Kid(FuncResult).Op() != Is {
		b.visit(n.Kid(FuncResult))
	}
	for param := range n.Kid(FuncParams).Items() {
		b.inOrder(param, LetValue, LetPattern)
	}
	if n.Kid(FuncResult).Op() == Is {
		b.visit(n.Kid(FuncResult))
	}
	b.hoist(n.Kid(FuncBody))
	b.visit(n.Kid(FuncBody))
	b.function = outer
}

// hoist binds the names whose scope is the whole of the function that a node is in.
func (b *binder) hoist(n Node) {
	op := n.Op()
	if n.Has(Hoisted) && (op == Bind || op == Func || op == Class) {
		if known := b.visible[n.Text()]; known == nil || known.depth < b.function {
			b.add(n.Text(), n)
		}
	}
	if op != Func && op != Class && op != Impl {
		for _, kid := range n.Kids() {
			b.hoist(kid)
		}
	}
}

func (b *binder) declare(n Node) {
	known := b.visible[n.Text()]
	// The alternatives of one case bind one variable.
	again := known != nil && (n.Has(Hoisted) && known.depth >= b.function || known.depth == b.depth && known.node.Above(Case, Let, Each).Op() == Case)
	if !again {
		b.add(n.Text(), n)
		known = b.visible[n.Text()]
	}
	if b.tree.set(n.at, wordEnd, known.node.at); known.node != n {
		b.mark(known.node, Reassigned)
	}
}

func (b *binder) refer(n Node) {
	known := b.visible[n.Text()]
	for n.Has(Typed) && known != nil && known.node.Op() == Bind && !known.node.IsTypeParam() {
		known = known.hides
	}
	if known == nil || n.Has(Builtin) || n.Has(Called) && known.node.Op() == Bind {
		return
	}
	b.tree.set(n.at, wordEnd, known.node.at)
	switch parent := n.Parent(); {
	case n.IsTarget():
		b.mark(known.node, Reassigned)
	case parent.Op() == Is && n.IsFirst(), parent.Op() == Call && !n.IsFirst() && parent.inCondition():
		b.mark(known.node, Tested)
	}
}

func (b *binder) mark(n Node, flag Flags) { b.tree.set(n.at, wordFlags, n.word(wordFlags)|int32(flag)) }

func (n Node) inCondition() bool {
	for n.Parent().Op() == Unary || n.Parent().Op() == Binary {
		n = n.Parent()
	}
	op := n.Parent().Op()
	return n.IsFirst() && (op == If || op == Loop || op == Assert) || n.Op() == Binary
}

// IsTarget reports whether the node is what an Assign writes, or a part of a pattern that one does.
func (n Node) IsTarget() bool {
	for {
		switch parent := n.Parent(); parent.Op() {
		case Assign:
			return n.IsFirst()
		case Tuple, List, Spread:
		case Pair, Record:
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
	return n.Op() == Bind && (op == Func || op == Class || op == Impl) && list.Parent().Kid(TypeParams) == list
}
