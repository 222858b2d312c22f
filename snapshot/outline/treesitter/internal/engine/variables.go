//go:build cgo

package engine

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
	inner := r.enter(r.add(kind, name, it, in, "field"), it, in)
	if shape := it.part("type").first("$"); shape != nil && r.has("shapes", shape.name) {
		inner.item = item{node: compose(anInterface, it.node), whole: it.whole}
		r.members(shape, inner)
	} else if value := it.part("value"); value != nil {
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
	names := r.targets(it.part("name"))
	for _, name := range names {
		if r.visits >= 0 {
			r.add(outline.Variable, name, it, in, asPart)
		}
	}
	return len(names) > 0
}

// targets returns the names that a pattern binds.
func (r *reader) targets(n *node) (names []string) {
	switch {
	case n == nil || n.is(aText, aMember, anIndex) || n.is(aName) && r.is("capital-patterns") && isCapital(n.text):
		return nil
	case n.is(aName):
		return []string{n.lastName()}
	case n.is(aDefault):
		return r.targets(n.part("name"))
	case n.is(aPair):
		return r.targets(n.part("value"))
	}
	for _, part := range n.operands() {
		names = append(names, r.targets(part)...)
	}
	return names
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
		in = &scope{outer: in, owner: strings.TrimSuffix(object, ".prototype")}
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
				declaring := item{n, n, nil}
				if assigns {
					declaring.node = target
				}
				index := r.add(outline.Variable, target.lastName(), declaring, in, "")
				r.file.Decls[index].Assigned = true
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
