//go:build cgo

package engine

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/needle/needle/snapshot/outline"
)

// lowerFile turns the file's code into its Syntax, by the table's templates.
func (r *reader) lowerFile() {
	r.lowered = make([]*outline.Syntax, len(r.file.Decls))
	root := &outline.Syntax{Op: outline.Block, Line: 1, Kids: r.list(r.root.children, "", nil)}
	for i := 1; i < len(r.lowered); i++ {
		if r.lowered[i] == nil { // it is in code that no template reaches
			root.Kids = append(root.Kids, r.declare(flat(r.file.Decls[i].Start), mark{decl: i}))
		}
	}
	if r.file.Syntax = root; r.visits >= 0 {
		r.finish(r)
	}
}

// list appends the lowering of each node. Attributes go to the node that follows them.
func (r *reader) list(nodes []*node, mode string, into []*outline.Syntax) []*outline.Syntax {
	var attributes []*node
	for _, n := range nodes {
		if n.is(aTag) {
			attributes = append(attributes, n)
		} else if n.named {
			if s := r.lowerItem(item{n, n, attributes}, mode); s != nil {
				into = append(into, s)
			}
			attributes = nil
		}
	}
	return into
}

func (r *reader) lower(n *node, mode string) *outline.Syntax {
	if n == nil {
		return nil
	}
	return r.lowerItem(item{n, n, nil}, mode)
}

// lowerItem lowers a node as the declarations that it was found to be, if any.
func (r *reader) lowerItem(it item, mode string) *outline.Syntax {
	marks := r.marks[it.place()]
	switch {
	case r.visits < 0 || len(marks) > 0 && marks[0].mode == asUnparsed:
		return nil
	case len(marks) == 0:
		return r.settle(r.apply(it, mode))
	}
	all := flat(r.line(it.start))
	for _, m := range marks {
		var s *outline.Syntax
		switch line := r.file.Decls[m.decl].Start; m.mode {
		case asCode:
			s = flat(line, r.settle(r.apply(it, "")))
		case asTokens:
			s = flat(line, r.macro(it, m.tokens))
		case asPart:
			name := &outline.Syntax{Op: outline.Name, Flags: outline.Implicit, Line: line, Text: r.file.Decls[m.decl].Name}
			value := &outline.Syntax{Op: outline.Block, Flags: outline.Valued, Line: line, Kids: []*outline.Syntax{r.apply(it, "part"), name}}
			s = &outline.Syntax{Op: outline.Let, Line: line, Kids: []*outline.Syntax{outline.LetValue: value}}
		default:
			s = cmp.Or(r.apply(it, cmp.Or(m.mode, mode)), flat(line))
		}
		if s.Op == outline.Pair { // a method of an object literal
			s.Kids[1] = r.declare(s.Kids[1], m)
		} else {
			s = r.declare(s, m)
		}
		all.Kids = append(all.Kids, s)
	}
	if len(all.Kids) == 1 {
		return all.Kids[0]
	}
	return all
}

// declare ties a node to its declaration. An earlier node of the same declaration is an overload signature, and
// becomes an attribute.
func (r *reader) declare(s *outline.Syntax, m mark) *outline.Syntax {
	if m.decl == 0 {
		return s
	}
	if earlier := r.lowered[m.decl]; opOf(earlier) == outline.Func && s.Op == outline.Func {
		signature := *earlier
		signature.Decl, signature.Text, signature.Flags, *earlier = 0, "", signature.Flags&^outline.Hoisted, outline.Syntax{}
		attributes := members(&signature, outline.Attributes)
		attach(s, outline.Attributes, attributes...)
		signature.Kids[outline.Attributes] = nil
		attach(s, outline.Attributes, &signature)
	}
	s.Decl, s.Text, r.lowered[m.decl] = m.decl+1, r.file.Decls[m.decl].Name, s
	if m.broken {
		s.Flags |= outline.Broken
	}
	return s
}

// settle moves a declaration to where the graph expects it: a function assigned to a variable
// replaces the variable, and an assigned field is declared by the assignment.
func (r *reader) settle(s *outline.Syntax) *outline.Syntax {
	isDefinition := func(value *outline.Syntax) bool {
		return (opOf(value) == outline.Func || opOf(value) == outline.Class) && value.Decl != 0
	}
	switch value := kid(s, outline.LetValue); {
	case opOf(s) == outline.Let && isDefinition(value):
		value.Flags |= s.Flags &^ outline.Optional
		attach(value, outline.Attributes, members(s, outline.Attributes)...)
		if typ := kid(s, outline.LetType); typ != nil {
			attach(value, outline.Attributes, implied(outline.Cast, s.Line, "", nil, typ))
		}
		return value
	case opOf(s) != outline.Assign || kid(s, 0) == nil:
		return s
	}
	target, value := s.Kids[0], kid(s, 1)
	switch {
	case isDefinition(value) && r.file.Decls[value.Decl-1].Owner != "" && target.Op == outline.Select:
		owner := kid(target, 0)
		if opOf(owner) == outline.Select && owner.Text == "prototype" {
			owner = kid(owner, 0)
		} else {
			value.Flags |= outline.Static
		}
		return &outline.Syntax{Op: outline.Impl, Line: s.Line, Kids: []*outline.Syntax{outline.ClassType: owner, outline.ClassMembers: flat(s.Line, value)}}
	case isDefinition(value):
		return value
	case target.Decl != 0:
		s.Decl, s.Text, target.Decl = target.Decl, target.Text, 0
	case target.Op == outline.Tuple || target.Op == outline.List:
		all := flat(s.Line, s)
		for i, part := range target.Kids {
			if part != nil && part.Decl != 0 {
				temporary := "(" + part.Text + ")"
				target.Kids[i] = implied(outline.Bind, part.Line, temporary)
				all.Kids = append(all.Kids, r.settle(&outline.Syntax{Op: outline.Assign, Line: part.Line, Kids: []*outline.Syntax{part, implied(outline.Name, part.Line, temporary)}}))
			}
		}
		if len(all.Kids) > 1 {
			return all
		}
	}
	return s
}

// apply lowers a node by the first matching rule: the mode's for its kind, the mode's for any kind, or its kind's
// default.
func (r *reader) apply(it item, mode string) *outline.Syntax {
	r.visits--
	candidates := [...][]lowering{it.lowerings[mode], r.lowerings["*"][mode], it.lowerings[""]}
	if it.is(ignored) {
		candidates[1] = nil
	}
	for _, rules := range candidates {
		for _, l := range rules {
			if !it.is(anImport) && !slices.ContainsFunc(l.guards, func(g guard) bool { return !g.passes(it.node) }) {
				return r.define(r.build(l.template, it, mode), it)
			}
		}
	}
	line := r.line(it.start)
	switch {
	case it.is(ignored, anImport, aModifier) || !it.named:
		return nil
	case it.is(aWrapper, aStatement):
		all := flat(line)
		for _, inner := range it.unwrap() {
			if inner.node == it.node || inner.is(aWrapper, aStatement) {
				continue
			}
			if s := r.lowerItem(inner, ""); s != nil {
				all.Kids = append(all.Kids, r.define(s, item{node: it.node}))
			}
		}
		if len(all.Kids) > 1 {
			return all
		}
		return kid(all, 0)
	}
	return &outline.Syntax{Op: outline.Other, Line: line, Kids: r.list(it.children, mode, nil)}
}

// build fills in a template that stands for one node.
func (r *reader) build(t *template, it item, mode string) *outline.Syntax {
	switch {
	case t.op == outline.Empty && t.procedure == "" && t.selector == "":
		return nil
	case t.op == outline.Empty && t.selector == ".":
		return r.apply(it, t.modeIn(mode))
	case t.op == outline.Empty && t.procedure == "":
		return r.lower(firstOf(it.selected(t.selector), func(n *node) bool { return n.named && !n.is(aTag, aModifier) }), t.modeIn(mode))
	}
	var kids []*outline.Syntax
	for _, part := range t.kids {
		if part.splice {
			kids = r.list(it.selected(part.selector), part.modeIn(mode), kids)
		} else {
			kids = append(kids, r.build(part, it, mode))
		}
	}
	if t.procedure != "" {
		return r.procedure(t.procedure, it, kids)
	}
	for t.op != outline.Tuple && len(kids) > 0 && kids[len(kids)-1] == nil {
		kids = kids[:len(kids)-1]
	}
	if t.op == outline.Block && t.flags == outline.Flat && len(kids) == 0 {
		return nil
	}
	s := &outline.Syntax{Op: t.op, Flags: t.flags, Line: r.line(it.start), Text: t.text, Kids: kids}
	if t.selector != "" {
		r.spell(s, firstOf(it.selected(t.selector), func(*node) bool { return true }))
	}
	return s
}

func (t *template) modeIn(mode string) string {
	if t.mode == inherited {
		return mode
	}
	return t.mode
}

// spell sets a node's text and line from a name, a literal or an operator.
func (r *reader) spell(s *outline.Syntax, n *node) {
	switch {
	case n == nil:
		return
	case len(n.text) > outline.MaxString:
		s.Op = outline.Other
	case n.is(aName, aText):
		s.Text = n.lastName()
	case s.Op == outline.Assign:
		s.Text = strings.TrimSuffix(n.text, "=")
	case s.Op == outline.Binary || s.Op == outline.Unary:
		s.Text = n.text
		if common := r.lookup("operators", strings.ReplaceAll(n.text, " ", "-")); common != "" {
			s.Text = common
		}
	default:
		s.Text = n.text
	}
	s.Line = r.line(n.start)
}

// define gives a definition the flags that its keywords and attributes stand for.
func (r *reader) define(s *outline.Syntax, it item) *outline.Syntax {
	if opOf(s) < outline.Let {
		return s
	}
	for _, child := range it.children {
		switch {
		case child.is(aModifier):
			r.define(s, item{node: child})
		case !child.named || len(child.children) <= 1 && child.field == "" && !child.is(aName):
			s.Flags |= r.flags[child.text]
		case child.field == "name":
			s.Flags |= r.flags[child.name]
		}
	}
	if s.Op == outline.Func && r.has("constructors", s.Text) {
		s.Flags |= outline.Constructor
	}
	for _, attribute := range it.attributes {
		s.Flags |= r.flags["@"+attribute.lastName()]
	}
	return s
}

// procedure runs a named step that templates cannot express. Its arguments are already lowered.
func (r *reader) procedure(name string, it item, arguments []*outline.Syntax) *outline.Syntax {
	all := flat(r.line(it.start), arguments...)
	first := kid(all, 0)
	switch name {
	case "attributes":
		for i, tag := range slices.Concat(it.attributes, item{node: it.node}.unwrap()[0].attributes) {
			if r.visits--; i < len(it.attributes) || !slices.Contains(it.attributes, tag) {
				all.Kids = append(all.Kids, r.lower(tag, ""))
			}
		}
		if all.Kids = slices.DeleteFunc(append(all.Kids, nil), func(s *outline.Syntax) bool { return s == nil }); len(all.Kids) == 0 {
			return nil
		}
		return all
	case "echo":
		return r.echo(first)
	case "places":
		return r.places(it.node)
	case "bind":
		return bind(first, 0, r.is("capital-constants"))
	case "hoist":
		return bind(first, outline.Hoisted, false)
	case "doubt":
		return doubt(first)
	case "nest":
		return nest(arguments)
	case "path":
		for _, next := range arguments[1:] {
			next.Op, next.Kids, first = outline.Select, []*outline.Syntax{first}, next
		}
		return first
	case "number":
		for i, field := range arguments {
			field.Text = strconv.Itoa(i)
		}
		return all
	case "unbind":
		return r.unbind(first, it)
	case "async":
		return r.async(first, it)
	case "quoted":
		return r.quoted(it.node)
	case "module":
		return r.loaded(first)
	case "macro":
		return r.macro(it, tokens(it.part("arguments")))
	case "tokens":
		return word(&outline.Syntax{Op: outline.Call, Line: all.Line, Kids: append(arguments, r.arguments(tokens(it.part("arguments")))...)})
	case "word":
		return word(first)
	case "expansion":
		return &outline.Syntax{Op: outline.Other, Line: all.Line, Kids: r.expansion(tokens(it.node))}
	}
	panic("a table has the unknown procedure " + name)
}

// bind turns the names that a pattern gives values to into Binds.
func bind(s *outline.Syntax, flags outline.Flags, capitalsCompare bool) *outline.Syntax {
	var parts []*outline.Syntax
	switch opOf(s) {
	case outline.Name:
		if s.Text == "_" && capitalsCompare {
			return nil
		}
		if s.Flags&(outline.Typed|outline.Builtin) == 0 && (!capitalsCompare || !isCapital(s.Text)) {
			s.Op, s.Flags = outline.Bind, s.Flags|flags
		}
	case outline.Tuple, outline.List, outline.Spread, outline.Union, outline.Block:
		parts = s.Kids
	case outline.Record, outline.Pair, outline.Call:
		parts = s.Kids[min(1, len(s.Kids)):]
	case outline.Binary, outline.Cast:
		parts = s.Kids[:min(1, len(s.Kids))]
	}
	for i := range parts {
		parts[i] = bind(parts[i], flags, capitalsCompare)
	}
	return s
}

// places lowers a pattern in which a comma alone skips an element.
func (r *reader) places(n *node) *outline.Syntax {
	tuple, place := &outline.Syntax{Op: outline.Tuple, Line: r.line(n.start)}, 0
	for _, child := range n.children {
		if child.named {
			put(tuple, place, r.lower(child, ""))
		} else if child.text == "," {
			place++
		}
	}
	return tuple
}

// nest puts each clause in the last place of the one before it: a body, or the "else" of an If that is not Implicit.
func nest(clauses []*outline.Syntax) *outline.Syntax {
	for i := len(clauses) - 2; i >= 0; i-- {
		if clause := clauses[i]; clause.Op == outline.If && clause.Flags&outline.Implicit != 0 {
			put(clause, 1, clauses[i+1])
		} else {
			put(clause, 2, clauses[i+1])
		}
	}
	return clauses[0]
}

// unbind makes "this" unknown inside a function that rebinds it, unless that function is itself a method.
func (r *reader) unbind(function *outline.Syntax, it item) *outline.Syntax {
	if !r.latest(it.node).method {
		walk(function, func(s *outline.Syntax) bool {
			if r.visits--; s.Op == outline.Self {
				s.Op = outline.Other
			}
			return s.Op != outline.Class
		})
	}
	if it.is(aClosure) && function.Text != "" && r.latest(it.node).decl == 0 { // the name is in scope only inside it
		return &outline.Syntax{Op: outline.Block, Flags: outline.Valued, Line: function.Line, Kids: []*outline.Syntax{function}}
	}
	return function
}

// async wraps the results of an asynchronous function, whether they are declared or only returned.
func (r *reader) async(function *outline.Syntax, it item) *outline.Syntax {
	if !it.says("async") {
		return function
	}
	var returns []*outline.Syntax
	walk(function, func(s *outline.Syntax) bool {
		if s.Op == outline.Return {
			returns = append(returns, s)
		}
		return s == function || s.Op != outline.Func
	})
	promised := func(value *outline.Syntax) *outline.Syntax {
		return implied(outline.Call, function.Line, "", builtin("promised", function.Line), value)
	}
	switch result, body := kid(function, outline.FuncResult), kid(function, outline.FuncBody); {
	case slices.ContainsFunc(returns, func(s *outline.Syntax) bool { return s.Flags&outline.Implicit != 0 }): // a generator
	case result != nil && r.lists["async-type"] != "":
		function.Kids[outline.FuncResult] = implied(outline.Generic, result.Line, "", builtin(r.lists["async-type"], result.Line), result)
	case result != nil || body == nil:
	case body.Op != outline.Block:
		function.Kids[outline.FuncBody] = promised(body)
	default:
		for _, s := range returns {
			put(s, 0, promised(kid(s, 0)))
		}
	}
	return function
}

func opOf(s *outline.Syntax) outline.Op {
	if s == nil {
		return outline.Empty
	}
	return s.Op
}

func kid(s *outline.Syntax, position int) *outline.Syntax {
	if s == nil || position >= len(s.Kids) {
		return nil
	}
	return s.Kids[position]
}

func put(s *outline.Syntax, position int, child *outline.Syntax) {
	for len(s.Kids) <= position {
		s.Kids = append(s.Kids, nil)
	}
	s.Kids[position] = child
}

// members returns what is in a child that is a flat Block, with the contents of any such Block among them.
func members(s *outline.Syntax, position int) (found []*outline.Syntax) {
	list := kid(s, position)
	walk(list, func(member *outline.Syntax) bool {
		opens := member == list || member.Op == outline.Block && member.Flags&outline.Flat != 0 && member.Decl == 0
		if !opens {
			found = append(found, member)
		}
		return opens
	})
	return found
}

// attach adds to a child that is a flat Block.
func attach(s *outline.Syntax, position int, more ...*outline.Syntax) {
	if len(more) > 0 {
		list := cmp.Or(kid(s, position), flat(s.Line))
		list.Kids = append(list.Kids, more...)
		put(s, position, list)
	}
}

// walk visits a node, and what is in it if visit returns true.
func walk(s *outline.Syntax, visit func(*outline.Syntax) bool) {
	if s != nil && visit(s) {
		for _, child := range s.Kids {
			walk(child, visit)
		}
	}
}

func flat(line int, kids ...*outline.Syntax) *outline.Syntax {
	return &outline.Syntax{Op: outline.Block, Flags: outline.Flat, Line: line, Kids: kids}
}

func implied(op outline.Op, line int, text string, kids ...*outline.Syntax) *outline.Syntax {
	return &outline.Syntax{Op: op, Flags: outline.Implicit, Line: line, Text: text, Kids: kids}
}

func builtin(name string, line int) *outline.Syntax {
	return &outline.Syntax{Op: outline.Name, Flags: outline.Implicit | outline.Builtin, Line: line, Text: name}
}

// echo returns an Implicit copy of a type, which does not count as a use of its names.
func (r *reader) echo(s *outline.Syntax) *outline.Syntax {
	if r.visits--; s == nil || r.visits < 0 {
		return nil
	}
	copied := implied(s.Op, s.Line, s.Text)
	copied.Flags |= s.Flags
	for _, child := range s.Kids {
		copied.Kids = append(copied.Kids, r.echo(child))
	}
	return copied
}

// typeParameter returns an implicit type parameter.
func typeParameter(name string, line int, bound *outline.Syntax) *outline.Syntax {
	return implied(outline.Let, line, "", nil, implied(outline.Bind, line, name), bound)
}

// lastText returns the name that an attribute, a type or a callee ends in.
func lastText(s *outline.Syntax) string {
	for opOf(s) == outline.Call || opOf(s) == outline.Generic || opOf(s) == outline.Index {
		s = kid(s, 0)
	}
	if opOf(s) != outline.Name && opOf(s) != outline.Select {
		return ""
	}
	return s.Text
}

// attribute returns the attribute of a definition that has a name.
func attribute(s *outline.Syntax, name string) *outline.Syntax {
	for _, found := range members(s, outline.Attributes) {
		if lastText(found) == name {
			return found
		}
	}
	return nil
}
