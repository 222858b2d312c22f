//go:build cgo

package treesitter

import (
	"cmp"
	"slices"

	"github.com/needle/needle/internal/words"
	"github.com/needle/needle/snapshot/outline"
	"github.com/needle/needle/snapshot/outline/internal/draft"
)

// expr records the uses in an expression, and returns its type.
func (w *walker) expr(n *node, group int32, mode outline.Mode) *outline.Expr {
	if w.visits--; n == nil || w.visits < 0 {
		return nil
	}
	switch n.role {
	case aName, aSelf:
		return w.name(n, group, mode)
	case aSuper:
		return w.base(n, group, mode)
	case aText:
		w.literal(n, group, mode)
	case aMember:
		return w.member(n, group, mode)
	case aCall:
		return w.call(n, group)
	case aMacro:
		return w.macro(n, group)
	case anIndex:
		return w.indexed(n, group, mode)
	case anAssign, aLet:
		return w.assign(n, group)
	case anUpdate:
		w.expr(n.part("value"), group, outline.Read|outline.Fragment)
		w.expr(n.part("name"), group, outline.Read|outline.Write|outline.Revises)
	case aBinary:
		return w.binary(n, group)
	case aClosure:
		w.closureLiteral(n, group)
	case aRecord, aList:
		return w.composite(n, group, nil, mode)
	case aCast:
		typ := w.typeExpr(n.part("type"), group)
		return cmp.Or(typ, w.expected(n.part("value"), group, typ))
	case aBorrow:
		if n.says("mut") {
			mode = outline.Write | outline.Address
		}
		return w.expr(n.part("value"), group, mode)
	case aGather:
		w.comprehension(n, group)
	case aGeneric, anArray, aBasic:
		return w.typeUse(n, group, mode)
	case aKeyword, aPair:
		return w.expr(n.part("value"), group, mode)
	case "", aHole, aParameter, aDefault, aField, aCase, aVariant:
		return w.operandsOf(n, group, mode)
	default:
		return w.statement(n, group)
	}
	return nil
}

// operandsOf reads a node that has no rule. With one operand, it is taken to be that.
func (w *walker) operandsOf(n *node, group int32, mode outline.Mode) (typ *outline.Expr) {
	operands := n.operands()
	if w.removes(n) {
		for _, operand := range operands {
			w.pattern(operand, nil, group, false)
		}
		return nil
	}
	if len(operands) == 1 {
		return w.expr(operands[0], group, mode)
	}
	for _, operand := range operands {
		w.expr(operand, group, outline.Read|mode&outline.Compared)
	}
	return nil
}

// expected reads a value that is known to be of a type, which a literal may leave unsaid.
func (w *walker) expected(n *node, group int32, typ *outline.Expr) *outline.Expr {
	for n != nil && n.role == "" && len(n.operands()) == 1 && !w.removes(n) {
		n = n.operands()[0]
	}
	if n.is(aRecord, aList) {
		return w.composite(n, group, typ, outline.Read)
	}
	return w.expr(n, group, outline.Read)
}

func (w *walker) name(n *node, group int32, mode outline.Mode) *outline.Expr {
	name := n.lastName()
	b := w.Bindings[name]
	if b != nil && b.Local != draft.IsGlobal {
		if b.Member != nil && mode&outline.Write != 0 {
			w.use(outline.Use{Form: outline.Member, Name: b.Member.Name, Of: b.Member.Of, Mode: mode, Group: group}, n)
		}
		return w.local(b, group, mode, n)
	}
	if typ, captured := w.in.captured[name]; captured && b == nil {
		return &outline.Expr{Op: outline.Held, Name: name, Of: typ}
	}
	if w.has("own-type", name) || n.is(aSelf) && w.in.self != nil {
		return w.in.self
	}
	use := outline.Use{Form: outline.Global, Name: name, Of: w.names, Mode: mode, Group: group}
	typ := &outline.Expr{Op: outline.Named, Name: name, Of: w.names}
	if original, renamed := w.aliases[name]; renamed {
		use.Name, use.Of = original, &outline.Expr{Op: outline.Alias, Name: name, Of: w.names}
	}
	w.use(use, n)
	return typ
}

// base reads "super". Called, it names the constructor of the class that is extended.
func (w *walker) base(n *node, group int32, mode outline.Mode) (typ *outline.Expr) {
	for in := w.in; in != nil && !w.inBase; in = in.outer {
		if in.is(aClass) && in.part("bases") != nil {
			name := as("", in.part("bases"))
			name.start, w.inBase = n.start, true
			typ = w.typeUse(name, group, mode)
			w.inBase = false
			return typ
		}
	}
	return nil
}

func (w *walker) literal(n *node, group int32, mode outline.Mode) {
	for _, part := range n.children {
		if part.is(aHole) {
			w.expr(part.first("0"), group, outline.Read)
			mode |= outline.Fragment
		}
	}
	if len(n.text) <= draft.MaxLiteral {
		w.use(outline.Use{Form: outline.Literal, Name: n.value(), Mode: mode, Group: group}, n)
	}
}

func (w *walker) member(n *node, group int32, mode outline.Mode) *outline.Expr {
	object, name := n.part("object"), n.part("name")
	if w.has("environments", object.String()) && name != nil && mode&outline.Call == 0 {
		w.use(outline.Use{Form: outline.Literal, Name: name.lastName(), Mode: outline.Read | outline.Key | mode&outline.Write, Group: group}, name)
		return nil
	}
	base := mode&^draft.OperandModes | outline.Base
	if mode&outline.Call != 0 {
		if base = outline.Read; w.has("mutators", name.String()) && object.is(aName, aMember) {
			base = outline.Write | outline.Revises
		}
	}
	of := w.module(n)
	if of == nil {
		of = w.expr(object, group, base)
	}
	if !name.is(aName) {
		return nil
	}
	return w.selected(of, name, group, mode)
}

// module returns what self:: or, inside an inline module, super:: stands for at the start of a path.
func (w *walker) module(path *node) *outline.Expr {
	start := path.part("object")
	if !w.has("relative-modules", start.String()) || path.says(".") {
		return nil
	}
	var inline []string
	for in := w.in; in != nil; in = in.outer {
		if in.is(aNamespace) {
			inline = append(inline, in.owner)
		}
	}
	if !start.is(aSelf) {
		if len(inline) == 0 {
			return nil
		}
		inline = inline[1:]
	}
	if len(inline) > 0 {
		return own(inline[0])
	}
	return &outline.Expr{Op: outline.Named, Name: "self"}
}

func (w *walker) selected(of *outline.Expr, name *node, group int32, mode outline.Mode) *outline.Expr {
	use := outline.Use{Form: outline.Member, Name: name.lastName(), Of: of, Mode: mode, Group: group}
	w.use(use, name)
	return &outline.Expr{Op: outline.Selected, Name: use.Name, Of: of}
}

func (w *walker) indexed(n *node, group int32, mode outline.Mode) *outline.Expr {
	key, whole := outline.Read|outline.Key, mode
	if n.part("index").is(aText) && mode == outline.Write {
		key |= outline.Write
	}
	w.expr(n.part("index"), group, key)
	if mode&outline.Write != 0 {
		mode |= outline.Revises
	}
	if n.part("index").is(aText) {
		mode |= outline.Base
	}
	of := w.expr(n.part("object"), group, mode&^draft.OperandModes)
	if !w.is("function-values") {
		w.entry(of, n.part("index"), group, whole)
	} else if n.part("index").is(aText) {
		w.selected(of, n.part("index"), group, whole)
	}
	return draft.Wrap(outline.Element, of)
}

func (w *walker) binary(n *node, group int32) (typ *outline.Expr) {
	mode := outline.Read | outline.Fragment
	switch operator := n.part("operator").String(); {
	case words.In(operator, "== != === !== in") || operator == "not in":
		mode = outline.Read | outline.Compared
	case words.In(operator, "|| ?? or"):
		mode = outline.Read
	}
	for _, operand := range n.operands() {
		typ = cmp.Or(typ, w.expr(operand, group, mode))
	}
	if mode != outline.Read {
		return nil
	}
	return typ
}

// comprehension reads the clauses first, since they bind the names that the body has.
func (w *walker) comprehension(n *node, group int32) {
	w.inBlock(w.Guard, n, func() {
		closure := w.Closure
		w.Closure = w.Depth
		for _, clause := range slices.DeleteFunc(n.operands(), func(c *node) bool { return c.field == "body" }) {
			if own := w.Group(outline.Statement, group, ""); clause.is(aLoop) {
				w.iterate(clause, own)
			} else {
				w.expr(clause, own, outline.Read)
			}
		}
		w.expr(n.part("body"), group, outline.Read)
		w.Closure = closure
	})
}
