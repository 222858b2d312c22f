//go:build cgo

package treesitter

import (
	"cmp"
	"slices"
	"strings"

	"github.com/needle/needle/snapshot/outline"
)

// variable reads a field, or a variable of a module, and reports whether the item declares one.
func (r *reader) variable(it item, in *scope) bool {
	target := it.part("name")
	switch {
	case it.is(anAssign) && r.exported(it, in):
		return true
	case it.is(aField):
	case it.is(aLet) && target.is(aName):
	case it.is(anAssign) && r.is("assignment-declares") && target.is(aName):
		if _, again := r.declared[qualify(in.owner, target.text)]; again {
			return false
		}
	case it.is(aLet) || it.is(anAssign) && r.is("assignment-declares") && !target.is(aMember, anIndex):
		return r.destructured(it, in)
	default:
		return false
	}
	r.field(target.lastName(), it, in)
	return true
}

func (r *reader) field(name string, it item, in *scope) {
	if name == "" || r.visits < 0 {
		return
	}
	kind := outline.Variable
	if name == strings.ToUpper(name) && it.part("value") != nil {
		kind = outline.Constant
	}
	w := r.add(kind, name, it, in)
	w.Decl.Abstract = in.is(anInterface)
	w.attributes(it.attributes)
	w.impliedTags()
	w.Decl.Type = w.typeExpr(it.part("type"), w.NewStatement())
	value := it.part("value")
	if value != nil {
		group := w.NewStatement()
		w.Decl.Type = cmp.Or(w.Decl.Type, w.expected(value, group, w.Decl.Type))
		w.writeOwn(name, group, it.node)
	}
	inner := w.enter(it)
	if shape := it.part("type").first("$"); shape != nil && r.has("shapes", shape.name) {
		w.Decl.Type, inner.item = &outline.Expr{Op: outline.Inline}, item{node: compose(anInterface, it.node), whole: it.whole}
		w.finish()
		r.members(shape, inner)
		return
	}
	if w.Decl.Type == nil && value.is(aRecord) && value.declares() {
		w.Decl.Type, inner.self = &outline.Expr{Op: outline.Inline}, own(inner.owner)
	}
	w.finish()
	if value != nil {
		r.nested(compose("", value), inner)
	}
}

// conditionalConstants declares the names in capitals that a module assigns under an "if" or a "try".
func (r *reader) conditionalConstants(n *node, in *scope) {
	if !r.is("assignment-declares") || in.outer != nil || n.is(aFunction, aClass, aClosure, aCall) {
		return
	}
	if name := n.part("name"); n.is(anAssign) && name.is(aName) && isCapital(name.text) && name.text == strings.ToUpper(name.text) {
		if _, again := r.declared[name.text]; !again {
			r.field(name.lastName(), item{n, n, nil}, in)
		}
		return
	}
	for _, child := range n.operands() {
		r.conditionalConstants(child, in)
	}
}

// destructured declares each name of a pattern.
func (r *reader) destructured(it item, in *scope) bool {
	trial := newWalker(r, 0, in)
	trial.pattern(it.part("name"), nil, trial.NewStatement(), true)
	for _, b := range trial.Bound {
		if r.visits < 0 {
			break
		}
		w := r.add(outline.Variable, b.Name, it, in)
		group := w.NewStatement()
		if !w.fromEnvironment(only(b.Name, it.part("name")), it.part("value"), group, true) {
			w.pattern(it.part("name"), w.expr(it.part("value"), group, outline.Read), group, true)
		}
		group = w.NewStatement()
		w.Decl.Type = w.local(w.Bindings[b.Name], group, outline.Read, it.node)
		w.writeOwn(b.Name, group, it.node)
		w.finish()
	}
	return len(trial.Bound) > 0
}

// exported reads what CommonJS and prototypes declare by assignment.
func (r *reader) exported(it item, in *scope) bool {
	target, value := it.part("name"), it.part("value")
	if !r.is("function-values") || !target.is(aMember) || in.outer != nil {
		return false
	}
	object, name := target.part("object").String(), target.lastName()
	if target.text == "module.exports" {
		if name = cmp.Or(value.part("name").lastName(), outline.Default); !value.is(aClosure, aClass) {
			return false
		}
	} else if object != "exports" && object != "module.exports" {
		if !value.is(aClosure) || strings.ContainsAny(object, "([ \n") {
			return false
		}
		owner := strings.Clone(strings.TrimSuffix(object, ".prototype"))
		in = &scope{outer: in, owner: owner, self: own(owner)}
	}
	switch {
	case value.is(aClosure):
		r.function(name, item{value, it.whole, nil}, in)
	case value.is(aClass):
		r.class(name, item{value, it.whole, nil}, in)
	case value.lastName() != name || !value.is(aName):
		r.field(name, it, in)
	}
	return true
}

// assignedFields declares the fields that only a method's self.x = y or a constructor's parameter makes.
func (r *reader) assignedFields(class item, in *scope) {
	if !r.is("assigned-fields") {
		return
	}
	var visit func(n *node)
	visit = func(n *node) {
		targets := n.all("name")
		if len(targets) == 1 && r.has("tuples", targets[0].name) {
			targets = targets[0].operands()
		}
		for _, target := range targets {
			assigns := n.is(anAssign) && target.is(aMember) && r.has("receivers", target.part("object").String())
			if _, ok := r.declared[qualify(in.owner, target.lastName())]; !ok && r.visits >= 0 && (assigns || r.isProperty(n)) {
				w := r.add(outline.Variable, target.lastName(), item{n, n, nil}, in)
				w.Decl.Type, w.Decl.Assigned = r.stored[w.Decl.FullName()], true
				w.finish()
			}
		}
		for _, child := range n.children {
			if r.visits--; !child.is(aClass) && len(child.children) > 0 && (!child.broken || child.is(aBlock)) {
				visit(child)
			}
		}
	}
	for _, body := range class.all("body") {
		visit(body)
	}
}

// isProperty reports whether a parameter also declares a field.
func (r *reader) isProperty(n *node) bool {
	return n.is(aParameter) && n.part("name").is(aName) &&
		slices.ContainsFunc(n.children, func(child *node) bool { return r.has("property-marks", child.name) })
}
