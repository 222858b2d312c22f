//go:build cgo

package treesitter

import (
	"cmp"
	"maps"
	"slices"

	"github.com/needle/needle/snapshot/outline"
)

// A walker collects the uses of one declaration, and keeps track of its local names.
type walker struct {
	*reader
	index int
	decl  outline.Decl
	in    *scope
	// names is where a bare name that is no local is sought first.
	names *outline.Expr

	bindings map[string]*binding
	bound    []*binding
	// depth is that of the present block, and closure that of the innermost function's.
	depth, closure int
	guard          int32
	unordered      bool
	// branched has the outer variables that the open blocks have given values of their own.
	branched []branch
	returns  outline.Shape
	result   *outline.Expr
	// inBase is set while "super" is read as its class's base, which may itself say "super".
	inBase bool
}

// A binding is what a local name stands for.
type binding struct {
	name  string
	typ   *outline.Expr
	local int32
	// depth is that of the block it lives in, and numbered of that in which it got its present local.
	depth, numbered int
	// shared marks one that a reference or a closure can change.
	shared bool
	hides  *binding
	// member is the field that a pattern may have bound it to by reference.
	member *outline.Expr
}

// The locals of bindings that have none.
const (
	onlyType = -1
	isGlobal = -2
)

type branch struct {
	*binding
	before binding
}

func newWalker(r *reader, index int, in *scope) *walker {
	return &walker{reader: r, index: index, decl: r.file.Decls[index], in: in, names: in.names,
		bindings: map[string]*binding{}, guard: outline.NoGroup, returns: outline.Statement}
}

func (w *walker) finish() {
	w.decl.Uses, w.decl.Groups = slices.Clone(w.decl.Uses), slices.Clone(w.decl.Groups)
	w.file.Decls[w.index] = w.decl
}

// captures returns the types of the names that a declaration inside this one can see.
func (w *walker) captures() map[string]*outline.Expr {
	if len(w.bound) == 0 {
		return w.in.captured
	}
	w.visits -= len(w.in.captured)
	captured := map[string]*outline.Expr{}
	maps.Copy(captured, w.in.captured)
	for _, b := range w.bound {
		if b.local != isGlobal {
			captured[b.name] = b.typ
		}
	}
	return captured
}

func (w *walker) group(shape outline.Shape, parent int32, label string) int32 {
	w.decl.Groups = append(w.decl.Groups, outline.Group{Shape: shape, Parent: parent, Guard: w.guard, Label: label})
	return int32(len(w.decl.Groups) - 1)
}

func (w *walker) newStatement() int32 { return w.group(outline.Statement, outline.NoGroup, "") }

func (w *walker) use(use outline.Use, at *node) {
	if use.Form == outline.Local && w.unordered {
		use.Mode |= outline.Unordered
	}
	use.Line = int32(w.line(at.start))
	w.decl.Uses = append(w.decl.Uses, use)
}

// writeOwn records that a variable or a field is given its initial value.
func (w *walker) writeOwn(name string, group int32, at *node) {
	use := outline.Use{Form: outline.Global, Name: name, Mode: outline.Write, Group: group}
	if w.decl.Owner != "" {
		use.Form, use.Of = outline.Member, own(w.decl.Owner)
	}
	w.use(use, at)
}

func (w *walker) bindAs(name string, typ *outline.Expr, local int32) *binding {
	b := &binding{name: name, typ: typ, local: local, depth: w.depth, numbered: w.depth, hides: w.bindings[name]}
	w.bindings[name], w.bound = b, append(w.bound, b)
	return b
}

func (w *walker) bind(name string, typ *outline.Expr) *binding {
	return w.bindAs(name, typ, w.newLocal())
}

func (w *walker) newLocal() int32 {
	w.decl.Locals++
	return int32(w.decl.Locals - 1)
}

// local records a use of a binding, and returns its type.
func (w *walker) local(b *binding, group int32, mode outline.Mode, at *node) *outline.Expr {
	if b.local < 0 {
		return b.typ
	}
	b.shared = b.shared || mode&outline.Address != 0 || b.depth < w.closure
	w.use(outline.Use{Form: outline.Local, Name: b.name, Local: b.local, Mode: mode, Group: group}, at)
	return &outline.Expr{Op: outline.Held, Name: b.name, Of: b.typ}
}

// overwrite gives a variable a new local, so that what follows in the block sees only this value.
func (w *walker) overwrite(b *binding) {
	if b.local < 0 || b.shared || b.depth < w.closure {
		return
	}
	if b.numbered < w.depth {
		w.branched = append(w.branched, branch{b, *b})
	}
	b.local, b.numbered = w.newLocal(), w.depth
}

// inBlock runs f in a nested scope, whose statements depend on a guard.
func (w *walker) inBlock(guard int32, at *node, f func()) {
	outer, bound, branched := w.guard, len(w.bound), len(w.branched)
	w.guard = guard
	w.depth++
	f()
	w.depth--
	w.guard = outer
	for _, b := range w.branched[branched:] {
		merge := w.newStatement()
		w.use(outline.Use{Form: outline.Local, Local: b.local, Mode: outline.Read, Group: merge}, at)
		b.local, b.numbered = b.before.local, b.before.numbered
		w.use(outline.Use{Form: outline.Local, Local: b.local, Mode: outline.Write, Group: merge}, at)
	}
	w.branched = w.branched[:branched]
	for _, b := range slices.Backward(w.bound[bound:]) {
		if b.depth > w.depth {
			w.bindings[b.name] = b.hides
		}
	}
	w.bound = w.bound[:bound+len(slices.DeleteFunc(w.bound[bound:], func(b *binding) bool { return b.depth > w.depth }))]
}

// repeated runs f on code that may run again, or later than it is written.
func (w *walker) repeated(f func()) {
	was := w.unordered
	w.unordered = true
	f()
	w.unordered = was
}

func (w *walker) typeParameters(n *node) {
	for _, parameter := range n.part("type_parameters").operands() {
		name := cmp.Or(parameter.part("name"), parameter.first("0"), parameter)
		w.bindAs(name.lastName(), w.typeExpr(parameter.first("bounds/0"), w.newStatement()), onlyType)
	}
}

// function reads a declared function. Its parameters are the first locals, and the receiver is the next.
func (w *walker) function(it item, method bool) {
	w.typeParameters(it.node)
	parameters, receiver := parametersOf(it.node), cmp.Or(w.lists["receiver"], "self")
	if len(parameters) > 0 && (parameters[0].first("self") != nil || w.has("receivers", parameters[0].part("name").String()) ||
		method && w.is("receiver-first") && w.marked(it, "static-marks") == "") {
		receiver, parameters = cmp.Or(parameters[0].part("name").lastName(), parameters[0].lastName(), receiver), parameters[1:]
	}
	w.decl.Params, w.decl.Locals = len(parameters), len(parameters)+1
	w.attributes(it.attributes)
	if method || !w.is("receiver-first") {
		w.bindAs(receiver, w.in.self, int32(len(parameters)))
	}
	for i, parameter := range parameters {
		w.decl.Parameters = append(w.decl.Parameters, w.parameter(parameter, int32(i)))
	}
	if w.result = w.typeExpr(it.part("result"), w.newStatement()); w.result != nil {
		w.decl.Results = []*outline.Expr{w.result}
	}
	w.returns = outline.Return
	w.body(it.node)
	w.macroRules(it.node)
	w.generatedSetter(it)
	if w.decl.Results == nil && w.result != nil {
		w.decl.Results = []*outline.Expr{w.result}
	}
}

// generatedSetter takes an abstract method of a builder to set the member of that name in the type round it.
func (w *walker) generatedSetter(it item) {
	if w.decl.Abstract && w.decl.Params == 1 && w.in.outer != nil && w.has("builders", w.in.part("name").String()) {
		group := w.newStatement()
		w.use(outline.Use{Form: outline.Local, Mode: outline.Read, Group: group}, it.node)
		w.use(outline.Use{Form: outline.Member, Name: w.decl.Name, Of: own(w.in.outer.owner), Mode: outline.Write, Group: group}, it.node)
	}
}

func parametersOf(function *node) []*node {
	list := function.part("parameters")
	if list.is(aName) {
		return []*node{list}
	}
	return slices.DeleteFunc(list.operands(), func(n *node) bool { return n.is(ignored, aTag) })
}

// parameter binds the names of one parameter, whose value is a local.
func (w *walker) parameter(n *node, local int32) outline.Parameter {
	target, group := n, w.newStatement()
	var typ *outline.Expr
	if n.is(aParameter, aDefault) {
		target, typ = n.part("name"), w.typeExpr(n.part("type"), group)
		w.attributes(item{node: n}.unwrap()[0].attributes)
	}
	if value := n.part("value"); value != nil {
		w.expr(value, group, outline.Read)
		w.use(outline.Use{Form: outline.Local, Local: local, Mode: outline.Write, Group: group}, n)
	}
	if !target.is(aName) {
		group = w.newStatement()
		w.use(outline.Use{Form: outline.Local, Local: local, Mode: outline.Read, Group: group}, n)
		w.pattern(target, typ, group, true)
		return outline.Parameter{Type: typ}
	}
	if w.decl.Test && w.is("fixtures") && w.depth == 0 {
		typ = cmp.Or(typ, wrap(outline.Result, w.name(target, group, outline.Call)))
	}
	b := w.bindAs(target.lastName(), typ, local)
	if w.isProperty(n) {
		group = w.newStatement()
		w.local(b, group, outline.Read, n)
		w.use(outline.Use{Form: outline.Member, Name: b.name, Of: w.in.self, Mode: outline.Write, Group: group}, n)
		w.stored[qualify(w.in.owner, b.name)] = typ
	}
	return outline.Parameter{Name: b.name, Type: typ}
}

// body reads a function's statements, or the expression that stands for them.
func (w *walker) body(function *node) {
	switch body := function.part("body"); {
	case body == nil:
	case !body.is(aBlock):
		w.expected(body, w.group(w.returns, outline.NoGroup, ""), w.result)
	case w.is("tail-values") && function.part("result") != nil:
		w.block(body, w.group(w.returns, outline.NoGroup, ""))
	default:
		w.block(body, outline.NoGroup)
	}
}

// closureLiteral reads a function that is written in another. One that is
// handed to a call runs on behalf of whatever else that is given.
func (w *walker) closureLiteral(n *node, group int32) {
	guard, handed := w.guard, w.decl.Groups[group].Shape == outline.Argument
	if handed {
		guard = w.decl.Groups[group].Parent
	}
	closure, returns, result := w.closure, w.returns, w.result
	w.inBlock(guard, n, func() {
		w.closure, w.returns, w.result = w.depth, outline.Statement, nil
		for _, parameter := range parametersOf(n) {
			local := w.newLocal()
			if handed { // it is called with something that the call has
				w.use(outline.Use{Form: outline.Local, Local: local, Mode: outline.Write, Group: guard}, n)
			}
			w.parameter(parameter, local)
		}
		w.repeated(func() { w.body(n) })
	})
	w.closure, w.returns, w.result = closure, returns, result
}
