//go:build cgo

package treesitter

import (
	"cmp"
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/needle/needle/snapshot/outline"
	"github.com/needle/needle/snapshot/outline/internal/draft"
)

// statement reads a statement. If it has a value, that goes into a group, which may be none.
func (w *walker) statement(n *node, into int32) (typ *outline.Expr) {
	if w.visits--; n == nil || w.visits < 0 {
		return nil
	}
	switch n.role {
	case anImport, ignored, aTag, aModifier:
	case aBlock:
		w.inBlock(w.Guard, n, func() { typ = w.block(n, into) })
	case aWrapper, aStatement:
		if n.says(";") {
			into = outline.NoGroup
		}
		for _, it := range (item{node: n}).unwrap() {
			if w.attributes(it.attributes); it.node != n {
				typ = w.statement(it.node, into)
			}
		}
	case aLet, anAssign:
		w.assign(n, outline.NoGroup)
	case anIf:
		w.inBlock(w.Guard, n, func() { typ = w.branches(n, into) })
	case aLoop:
		w.inBlock(w.Guard, n, func() { w.loop(n) })
	case aSwitch:
		w.cases(n, into)
	case aReturn:
		group := w.Group(w.returns, outline.NoGroup, "")
		for _, value := range n.operands() {
			w.result = cmp.Or(w.result, w.expected(value, group, w.result))
		}
	case aGlobal:
		for _, name := range n.operands() {
			w.BindAs(name.lastName(), nil, draft.IsGlobal).Depth = w.Closure
		}
	case aFunction:
		w.closureLiteral(n, w.NewStatement())
	case aClass, anInterface, anImpl, aNamespace:
		w.statement(n.part("body"), outline.NoGroup)
	case aCall:
		return w.call(n, into)
	default:
		return w.expected(n, w.Group(outline.Statement, into, ""), nil)
	}
	return typ
}

func (w *walker) block(n *node, into int32) (typ *outline.Expr) {
	statements := n.operands()
	for i, statement := range statements {
		if i == len(statements)-1 && w.is("tail-values") {
			return w.statement(statement, into)
		}
		w.statement(statement, outline.NoGroup)
	}
	return nil
}

func (w *walker) guarded(guard int32, n *node, into int32) (typ *outline.Expr) {
	if n != nil {
		w.inBlock(guard, n, func() { typ = w.statement(n, into) })
	}
	return typ
}

func (w *walker) branches(n *node, into int32) *outline.Expr {
	condition := w.Group(outline.Statement, into, "")
	w.expr(n.part("condition"), condition, outline.Read)
	typ := w.guarded(condition, n.part("consequence"), into)
	for _, other := range n.all("alternative") {
		if other.is(anIf) { // the next test of a chain is about something else
			condition = w.Guard
		}
		typ = cmp.Or(typ, w.guarded(condition, other, into))
	}
	return typ
}

func (w *walker) loop(n *node) {
	for _, start := range n.all("init") {
		w.statement(start, outline.NoGroup)
	}
	guard := w.NewStatement()
	w.iterate(n, guard)
	w.OutOfOrder(func() {
		w.expr(n.part("condition"), guard, outline.Read)
		for _, step := range n.all("update") {
			w.guarded(w.Guard, step, outline.NoGroup)
		}
		w.guarded(guard, n.part("body"), outline.NoGroup)
	})
	w.statement(n.part("alternative"), outline.NoGroup)
}

// iterate binds a loop's variables to the elements of its collection.
func (w *walker) iterate(n *node, group int32) {
	element := draft.Wrap(outline.Element, w.expr(n.part("value"), group, outline.Read))
	w.pattern(n.part("name"), cmp.Or(w.typeExpr(n.part("type"), group), element), group, !w.is("assignment-declares"))
}

func (w *walker) cases(n *node, into int32) {
	subject := w.Group(outline.Statement, into, "")
	typ := w.expr(n.part("value"), subject, outline.Read)
	// A case with no statements falls through to the next.
	group := int32(outline.NoGroup)
	for _, clause := range n.part("body").operands() {
		w.inBlock(subject, clause, func() {
			if group == outline.NoGroup {
				group = w.NewStatement()
			}
			patterns := clause.all("pattern")
			for _, pattern := range patterns {
				w.matched(pattern, typ, subject, group)
			}
			w.expr(clause.part("guard"), group, outline.Read)
			w.inBlock(group, clause, func() {
				for _, statement := range clause.operands() {
					if !slices.Contains(patterns, statement) && statement.field != "guard" && !w.has("labels", statement.name) {
						w.statement(statement, into)
						group = outline.NoGroup
					}
				}
			})
		})
	}
}

// matched reads what a case compares with. The names that it binds take their values from the subject.
func (w *walker) matched(pattern *node, typ *outline.Expr, subject, group int32) {
	if !w.is("case-patterns") {
		w.expr(pattern, group, outline.Read|outline.Compared)
		return
	}
	first := len(w.Decl.Uses)
	w.pattern(pattern, typ, subject, true)
	for i := first; i < len(w.Decl.Uses); i++ {
		if use := &w.Decl.Uses[i]; use.Group == subject && use.Form != outline.Local {
			use.Group = group
		}
	}
}

// assign reads a value and then writes the target. As an expression, its value also goes into a group.
func (w *walker) assign(n *node, into int32) *outline.Expr {
	target, value, first := n.part("name"), n.part("value"), len(w.Decl.Uses)
	if targets, values := target.operands(), value.operands(); target != nil && value != nil && len(targets) == len(values) &&
		w.has("tuples", target.name) && w.has("tuples", value.name) {
		groups, types := make([]int32, len(values)), make([]*outline.Expr, len(values))
		for i := range values {
			groups[i] = w.Group(outline.Statement, into, "")
			types[i] = w.expr(values[i], groups[i], outline.Read)
		}
		for i := range targets {
			w.pattern(targets[i], types[i], groups[i], n.is(aLet))
		}
		return nil
	}
	if n.is(aLet) && value.is(aClosure) && w.is("function-values") && target.is(aName) && w.names != nil && w.names.Name == w.Decl.FullName() {
		w.closureLiteral(value, w.NewStatement()) // it is a declaration, and no local
		return nil
	}
	group := w.Group(outline.Statement, into, "")
	if w.fromEnvironment(target, value, group, n.is(aLet)) {
		return nil
	}
	typ := w.typeExpr(n.part("type"), group)
	wanted := typ
	if wanted == nil && value.is(aRecord) && target.is(aName, aMember) && n.is(anAssign) {
		wanted = w.typeOnly(target)
	}
	typ = cmp.Or(typ, w.expected(value, group, wanted))
	if target.is(aMember) && w.has("receivers", target.part("object").String()) {
		field := qualify(w.in.owner, target.lastName())
		w.stored[field] = cmp.Or(w.stored[field], typ)
	}
	name := target.lastName()
	revises := slices.ContainsFunc(w.Decl.Uses[first:], func(u outline.Use) bool {
		return u.Name == name && u.Form != outline.Literal && (u.Form == outline.Member) == target.is(aMember)
	})
	if revises && n.is(anAssign) && target.is(aName, aMember) {
		w.expr(target, group, outline.Write|outline.Revises)
	} else {
		w.pattern(target, typ, group, n.is(aLet))
	}
	w.guarded(group, n.part("alternative"), outline.NoGroup)
	return typ
}

// typeOnly returns the type of an expression, and records nothing.
func (w *walker) typeOnly(n *node) *outline.Expr {
	uses, groups := len(w.Decl.Uses), len(w.Decl.Groups)
	typ := w.expr(n, w.NewStatement(), outline.Read)
	w.Decl.Uses, w.Decl.Groups = w.Decl.Uses[:uses], w.Decl.Groups[:groups]
	return typ
}

// pattern writes the value of a group to the names in a pattern, which are new if it defines them.
func (w *walker) pattern(n *node, typ *outline.Expr, group int32, defines bool) {
	switch {
	case n == nil || n.is(ignored, aTag):
	case n.is(aText), defines && n.is(aMember), n.field == "condition", n.is(aName) && defines && w.is("case-patterns") && isCapital(n.text):
		w.expr(n, group, outline.Read|outline.Compared)
	case n.is(aName):
		w.store(n, typ, group, defines)
	case n.is(aMember, anIndex, aSelf):
		w.expr(n, group, outline.Write)
	case n.is(aDefault):
		w.expr(n.part("value"), group, outline.Read)
		w.pattern(n.part("name"), typ, group, defines)
	case n.is(aRecord):
		w.fieldPatterns(n, cmp.Or(w.typeExpr(n.part("type"), group), typ), group, defines)
	default:
		w.typeExpr(n.part("type"), group)
		parts := slices.DeleteFunc(n.operands(), func(part *node) bool { return part.field == "type" || part.is(ignored) })
		if len(parts) != 1 || n.is(aList) {
			typ = nil
		}
		for _, part := range parts {
			w.pattern(part, typ, group, defines)
		}
	}
}

// fieldPatterns reads { a, b: c } as selections from the value of a group.
func (w *walker) fieldPatterns(n *node, typ *outline.Expr, group int32, defines bool) {
	whole := w.NewLocal()
	w.imply(whole, group, outline.Write, n)
	for _, part := range n.operands() {
		if part.field == "type" {
			continue
		}
		name, target := part, part
		if part.is(aPair) {
			name, target = part.part("name"), cmp.Or(part.part("value"), part.part("name"))
		} else if part.is(aDefault) {
			name = part.part("name")
		}
		if !name.is(aName, aText) {
			w.pattern(target, typ, group, defines)
			continue
		}
		selection := w.NewStatement()
		w.imply(whole, selection, outline.Read|outline.Base, part)
		member := w.selected(typ, name, selection, outline.Read)
		w.pattern(target, member, selection, defines)
		if b := w.Bindings[target.lastName()]; b != nil && b.Type == member && w.is("reference-patterns") && !part.says("mut") {
			b.Member = member
		}
	}
}

func (w *walker) store(name *node, typ *outline.Expr, group int32, defines bool) {
	b := w.Bindings[name.lastName()]
	_, atTop := w.declared[name.text]
	switch {
	case defines:
		w.Bind(name.lastName(), typ)
	case w.is("assignment-declares") && (b == nil || b.Depth < w.Closure) && (w.Decl.Kind != outline.Statements || !atTop):
		b = w.Bind(name.lastName(), typ)
		b.Depth, b.Numbered = w.Closure, w.Closure
		w.Overwrite(b, w.opened)
	case b != nil:
		w.Overwrite(b, w.opened)
		if w.is("untyped") && (b.Type == nil || typ != nil && w.is("assignment-declares")) {
			b.Type = typ
		}
	}
	w.name(name, group, outline.Write)
}

func isCapital(name string) bool {
	first, _ := utf8.DecodeRuneInString(name)
	return unicode.IsUpper(first)
}
