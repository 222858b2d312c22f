//go:build cgo

package treesitter

import (
	"cmp"
	"slices"
	"strings"

	"github.com/needle/needle/internal/words"
	"github.com/needle/needle/snapshot/outline"
)

// A shaper turns the declarations of C and C++, whose types are written round their names, into nodes that each have a name and a type.
type shaper struct {
	*reader
	*translation
	plus bool
	// source is the translation's, which is the reader's too.
	source string
	// notes has what is known of a declaration beyond its node, by the kind that only that node has.
	notes map[*kind]note
}

type note struct {
	flags              outline.Flags
	signature, skipped string
	test               bool
	titles             []string
}

// A standpoint is where a declaration stands.
type standpoint struct {
	// namespace is dotted, classes has the types inside that, and class is the name of the innermost.
	namespace, classes, class string
	local, private            bool
	// template is the declaration that gives the next one its type parameters.
	template *node
}

func (s *shaper) reshape(r *reader) {
	s.reader, s.source = r, r.source
	for _, header := range s.includes {
		path := strings.TrimSuffix(strings.Trim(header.text, `"`), ">")
		unsure := s.conditionAt(header.start) != "" || path != "" && path[0] == '<' && r.has("system-headers", strings.TrimSuffix(path[1:], ".h"))
		r.file.Imports = append(r.file.Imports, outline.Import{Name: outline.Include, Path: path, Local: true, Guessed: unsure})
	}
	items := []*node{r.root}
	if r.root.name != "ERROR" {
		items = r.root.children
	}
	items = s.items(items, standpoint{})
	for _, macro := range s.macros {
		items = append(items, s.macro(macro))
	}
	for _, tokens := range s.translation.statements {
		items = append(items, s.made("tokens", s.span(tokens), s.tokenTree(tokens)...))
	}
	slices.SortStableFunc(items, func(a, b *node) int { return a.start - b.start })
	r.root.children, r.root.broken = items, false
}

func (s *shaper) items(nodes []*node, in standpoint) (shaped []*node) {
	for _, n := range nodes {
		if n.named && s.visits >= 0 {
			shaped = append(shaped, s.item(n, in)...)
		}
	}
	return shaped
}

// brokenHeading reports whether a node has an error that is in no list of declarations.
func brokenHeading(n *node) bool {
	return n.broken && !n.isKind("declaration_list", "field_declaration_list") &&
		(n.name == "ERROR" || !slices.ContainsFunc(n.children, func(child *node) bool { return child.broken }) || slices.ContainsFunc(n.children, brokenHeading))
}

func (s *shaper) item(n *node, in standpoint) []*node {
	if brokenHeading(n) {
		s.skipped = append(s.skipped, outline.Span{Start: n.start, End: n.end()})
		return nil
	}
	n.broken = false
	switch n.name {
	case "function_definition", "declaration", "field_declaration", "type_definition":
		return s.declaration(n, in)
	case "struct_specifier", "class_specifier", "union_specifier", "enum_specifier":
		declared, _ := s.specifier(n, "", true, in)
		return declared
	case "alias_declaration":
		return []*node{s.made("alias", cmp.Or(in.template, n), n.part("name"), playing("type", s.code(n.part("type"), in)), s.typeParameters(in))}
	case "template_declaration":
		if in.template == nil {
			in.template = n
		} else { // a template in a template
			in.template = s.made("group", in.template, slices.Concat(in.template.all("parameters"), n.all("parameters"))...)
		}
		return s.items(n.find("$"), in)
	case "linkage_specification":
		return s.items(n.all("body"), in)
	case "declaration_list":
		return s.items(n.children, in)
	case "namespace_definition":
		return s.namespace(n, in)
	case "using_declaration", "namespace_alias_definition":
		s.using(n, in)
		return nil
	case "friend_declaration": // what it defines is not a member, and is found only by the types of its arguments
		if body := n.first("function_definition"); body != nil {
			made := s.declaration(body, standpoint{namespace: in.namespace, template: in.template})
			for _, friend := range made {
				s.notes[friend.kind] = note{flags: outline.Unsure}
			}
			return made
		}
		return []*node{s.made("friend", n, s.tokenTree(lex(n.text, n.start, false))...)}
	case "access_specifier", "template_instantiation", "concept_definition", "requires_clause", "preproc_call":
		return nil
	}
	if n.name == "expression_statement" && len(n.children) < 2 {
		return nil
	}
	return []*node{s.code(n, in)}
}

func (s *shaper) namespace(n *node, in standpoint) []*node {
	if n.part("name") == nil || n.says("inline") {
		in.private = in.private || n.part("name") == nil
		return s.items(n.part("body").children, in)
	}
	var names []*node
	for name := range n.part("name").below() {
		if name.is(aName) {
			names, in.namespace = append(names, name), qualify(in.namespace, name.text)
		}
	}
	inner := s.items(n.part("body").children, in)
	for _, name := range slices.Backward(names) {
		inner = []*node{s.made("namespace", n, as("name", name), as("body", s.made("group", n, inner...)))}
	}
	return inner
}

// using records what a using declaration or an alias of a namespace brings in. One in a function counts for its namespace.
func (s *shaper) using(n *node, in standpoint) {
	path := strings.ReplaceAll(strings.Join(strings.Fields(n.first("$").text), ""), "::", ".")
	imported := outline.Import{Name: path[strings.LastIndexByte(path, '.')+1:], Member: path, Within: in.namespace}
	switch {
	case in.class != "" && !in.local:
		return
	case n.name == "namespace_alias_definition":
		imported.Name = n.part("name").text
	case n.says("namespace") || n.says("enum"):
		imported.Name = ""
	}
	s.file.Imports = append(s.file.Imports, imported)
}

func (s *shaper) typeParameters(in standpoint) *node {
	if in.template == nil {
		return nil
	}
	list := s.made("group", in.template)
	for _, parameter := range in.template.find("parameters/*") {
		name := cmp.Or(parameter.part("name"), parameter.first("type_identifier"))
		if parameter.part("declarator") != nil {
			name = s.declarator(parameter.part("declarator"), nil, in).name
		}
		list.children = append(list.children, s.made("type_parameter", parameter, playing("name", name)))
	}
	return as("type_parameters", list)
}

// specifier returns what a type's specifier defines, and what stands for the type. One with no name takes the one that is offered.
func (s *shaper) specifier(n *node, offered string, alone bool, in standpoint) (declared []*node, typ *node) {
	if !n.isKind("struct_specifier", "class_specifier", "union_specifier", "enum_specifier") {
		return nil, s.typed(s.code(n, in))
	}
	body, written := n.part("body"), s.code(n.part("name"), in)
	if body == nil {
		if written.is(aName) && (alone || !s.plus || offered != "") && (alone || in.class == "") {
			announced := outline.Import{Name: written.text, Within: qualify(in.namespace, in.classes), Local: true}
			if !slices.Contains(s.file.Imports[max(0, len(s.file.Imports)-maxConditionals):], announced) {
				s.file.Imports = append(s.file.Imports, announced)
			}
		}
		return nil, s.typed(written)
	}
	owner, name := splitName(written)
	if name == nil && offered != "" {
		name = s.leaf("type_identifier", offered, n)
	}
	inner := standpoint{namespace: in.namespace, classes: qualify(qualify(in.classes, dottedPath(owner)), name.String()), class: cmp.Or(name.String(), "{}")}
	var inside, beside []*node
	if n.name != "enum_specifier" {
		inside = s.items(body.children, inner)
	} else if inside = s.enumerators(body, in); !n.says("class") && !n.says("struct") {
		inside, beside = nil, inside
	}
	if name == nil { // its members are those of what it is in
		return append(inside, beside...), nil
	}
	bases := s.made("group", n)
	for _, base := range n.find("base_class_clause/*") {
		if !base.isKind("access_specifier", "attribute_declaration") {
			bases.children = append(bases.children, s.typed(s.code(base, in)))
		}
	}
	at := cmp.Or(in.template, n)
	class := s.made("class", at, as("name", name), s.typeParameters(in), as("bases", bases), as("body", s.made("group", n, inside...)))
	if class.broken = false; body.broken || written.is(aGeneric) {
		s.notes[class.kind] = note{flags: outline.Unsure}
	}
	return append([]*node{s.placed(class, owner, nil)}, beside...), s.leaf("implied_type", name.text, name)
}

func (s *shaper) enumerators(body *node, in standpoint) (all []*node) {
	for _, n := range body.find("enumerator") {
		kind := "enumerator"
		if in.local {
			kind = "local"
		}
		all = append(all, s.made(kind, n, n.part("name"), cmp.Or(playing("value", s.code(n.part("value"), in)), as("value", s.made("tokens", n)))))
	}
	return all
}

// splitName parts a name that has been through code from the scope before it, and drops any type arguments.
func splitName(n *node) (owner, name *node) {
	if n.is(aGeneric) {
		n = n.part("name")
	}
	if n.is(aMember) {
		return n.part("object"), n.part("name")
	}
	return nil, n
}

func dottedPath(n *node) (path string) {
	for scope, name := splitName(n); name != nil; scope, name = splitName(scope) {
		path = qualify(name.lastName(), path)
	}
	return path
}

// placed puts a definition that is written outside its type or its namespace in a node that says whose it is.
func (s *shaper) placed(definition, owner, typeParameters *node) *node {
	path := dottedPath(owner)
	if path == "" {
		return definition
	}
	return s.made("outside", definition, as("type", s.leaf("identifier", path, owner)), as("scope", owner), typeParameters, as("body", s.made("group", definition, definition)))
}

// A declarator is what one says of its name.
type declarator struct {
	name, typ, value *node
	// function is the declarator that has the parameters, if the name is a function's. Its type is then its result.
	function *node
	// sizes has the lengths of its arrays.
	sizes []*node
}

func (s *shaper) declarator(n, typ *node, in standpoint) (d declarator) {
	for d.typ = typ; n != nil; {
		inner := n.part("declarator")
		switch strings.TrimPrefix(n.name, "abstract_") {
		case "init_declarator":
			d.value = n.part("value")
		case "array_declarator", "pointer_declarator", "pointer_type_declarator":
			if strings.Contains(n.name, "array") {
				d.sizes = append(d.sizes, s.made("tokens", n, playing("", s.code(n.part("size"), in))))
			}
			// A pointer has the type of what it points to, which would confuse it with a type that acts as one.
			if d.typ.is(aGeneric) && s.has("lenders", d.typ.lastName()) {
				d.typ = s.made("tokens", d.typ, as("", d.typ))
			}
		case "reference_declarator", "parenthesized_declarator", "variadic_declarator":
			inner = n.first("$")
		case "attributed_declarator":
			inner = n.first("0")
		case "function_declarator":
			named := inner
			for named.isKind("parenthesized_declarator") {
				named = named.first("$")
			}
			if trailing := n.first("trailing_return_type/0"); trailing != nil {
				d.typ = s.code(trailing, in)
			}
			if named != nil && !strings.HasSuffix(named.name, "_declarator") {
				d.function = n
			} else {
				d.typ = s.made("function_type", n, s.parameters(n, "slot", in), playing("type", d.typ))
			}
		case "operator_cast":
			name, _, _ := strings.Cut(n.text, "(")
			d.name, d.function = s.leaf("identifier", strings.Join(strings.Fields(name), " "), n), n
			return d
		default:
			if d.name = s.code(n, in); d.function == nil && strings.Contains(n.text, "operator") && strings.Contains(n.text, "(") {
				d.function = n
			}
			return d
		}
		n = inner
	}
	return d
}

func (s *shaper) parameters(function *node, kind string, in standpoint) *node {
	list := s.made("group", function)
	for _, n := range function.first("parameters").all("") {
		switch {
		case n.name == "variadic_parameter" || n.text == "...":
			list.children = append(list.children, s.made("rest", n))
		case n.is(aName): // its type is given before the body
			list.children = append(list.children, s.made(kind, n, as("name", n)))
		case n.named && n.text != "void":
			_, typ := s.specifier(n.part("type"), "", false, in)
			d := s.declarator(n.part("declarator"), typ, in)
			parameter := s.made(kind, n, playing("name", d.name), playing("type", d.typ), playing("value", s.code(n.part("default_value"), in)), s.sizes(d, n))
			if n.name == "variadic_parameter_declaration" {
				s.retag(parameter, "rest")
			}
			list.children = append(list.children, parameter)
		}
	}
	return as("parameters", list)
}

func (s *shaper) sizes(d declarator, at *node) *node {
	return as("sizes", s.made("group", at, d.sizes...))
}

// signature spells a function's parameters without their names, their defaults and the scopes of their types.
func (s *shaper) signature(function *node) string {
	var parts []string
	var add func(n *node)
	add = func(n *node) {
		switch {
		case n.field == "default_value" || n.field == "scope" || n.name == "identifier" || words.In(n.text, "= :: struct class enum") || n.text == "void" && len(parts) == 1:
		case len(n.children) == 0:
			parts = append(parts, n.text)
		}
		for _, child := range n.children {
			byValue := child.text == "const" && (n.part("declarator") == nil || n.part("declarator").is(aName)) && n.part("type") != nil
			if n.field != "default_value" && n.field != "scope" && !byValue {
				add(child)
			}
		}
	}
	for _, child := range function.children {
		if child.field == "parameters" || child.isKind("type_qualifier", "ref_qualifier") {
			add(child)
		}
	}
	return strings.Join(parts, " ")
}

// declaration returns a node for each thing that one declares.
func (s *shaper) declaration(n *node, in standpoint) []*node {
	declarators, offered := n.all("declarator"), ""
	isAlias, written := n.name == "type_definition", n.part("type")
	if len(declarators) > 0 && written.part("name") == nil && written.part("body") != nil {
		if offered = label("", strings.Trim(declarators[0].text, "*& ")); isAlias && declarators[0].is(aName) {
			offered = declarators[0].text
		}
	} else if isAlias {
		offered = "typedef"
	}
	shaped, typ := s.specifier(written, offered, len(declarators) == 0, standpoint{namespace: in.namespace, classes: in.classes, class: in.class, local: in.local})
	if isAlias && len(shaped) > 0 && shaped[0].name == "class" {
		shaped[0].start, shaped[0].text = n.start, n.text
	}
	at := cmp.Or(in.template, n)
	for i, written := range declarators {
		if s.visits -= 1 + len(n.children); s.visits < 0 || written.name == "gnu_asm_expression" {
			continue
		}
		d := s.declarator(written, typ, in)
		switch {
		case d.name == nil || d.name.text == "":
		case isAlias && d.name.text == typ.lastName() && d.function == nil: // a structure is given its own name
		case isAlias:
			if d.function != nil {
				d.typ = s.made("function_type", n, s.parameters(d.function, "slot", in), playing("type", d.typ))
			}
			shaped = append(shaped, s.made("alias", at, as("name", s.made("identifier", d.name)), playing("type", d.typ), s.sizes(d, n)))
		case d.function != nil && in.local && n.name != "function_definition":
			shaped = append(shaped, s.constructed(n, d))
		case d.function != nil && n.name != "function_definition" && s.renamed[d.name.text]: // a macro gives it another name
		case d.function != nil:
			shaped = append(shaped, s.function(n, d, in))
		case n.name == "function_definition": // a macro has hidden what it is
			s.skipped = append(s.skipped, outline.Span{Start: n.start, End: n.end()})
		default:
			if i == len(declarators)-1 {
				d.value = cmp.Or(d.value, n.part("default_value"), n.part("value"))
			}
			if d.value == nil && s.plus && in.local && written.is(aName) && typ.is(aName, aMember) && typ.name != "implied_type" {
				d.value = s.made("construction", written, as("type", typ)) // it runs the constructor that takes nothing
			}
			shaped = append(shaped, s.variable(n, d, in))
		}
	}
	return slices.DeleteFunc(shaped, func(n *node) bool { return n == nil })
}

// constructed returns the variable that the grammar has taken for a function: Type name(argument). A prototype in a body is dropped.
func (s *shaper) constructed(n *node, d declarator) *node {
	arguments := s.values(d.function)
	if !s.plus || len(arguments.children) == 0 || n.says("extern") || d.typ == nil {
		return nil
	}
	return s.made("local", n, as("name", d.name), as("value", s.made("construction", d.name, as("type", d.typ), as("arguments", arguments))))
}

// values returns the arguments that the grammar has taken for parameters.
func (s *shaper) values(function *node) *node {
	list := s.made("argument_list", function)
	for _, parameter := range function.find("parameters/*") {
		value, declarator := parameter.part("type"), parameter.part("declarator")
		isCall := declarator.isKind("abstract_function_declarator") && declarator.part("declarator") == nil
		if !value.isKind("type_identifier", "qualified_identifier") || declarator != nil && !isCall {
			list.children = append(list.children, s.made("tokens", parameter, s.tokenTree(lex(parameter.text, parameter.start, false))...))
			continue
		}
		if value = s.code(value, standpoint{}); value.is(aName) {
			s.retag(value, "identifier")
		} else if value.is(aMember) {
			s.retag(value, "scoped")
		}
		if isCall {
			value = s.made("call_expression", parameter, as("function", value), as("arguments", s.values(declarator)))
		}
		list.children = append(list.children, value)
	}
	return list
}

func (s *shaper) variable(n *node, d declarator, in standpoint) *node {
	value := d.value
	switch {
	case value.isKind("argument_list") && d.typ != nil:
		value = s.made("construction", value, as("type", d.typ), as("arguments", s.code(value, in)))
		d.typ = nil
	case value.isKind("initializer_list"):
		value = s.initializer(value, d.typ, len(d.sizes), in)
	default:
		value = s.code(value, in)
	}
	owner, name := splitName(d.name)
	kind, said := "variable", note{}
	switch isStatic := n.says("static"); {
	case in.local && n.says("extern"):
		return nil
	case in.local || !name.is(aName):
		kind = "local"
	case value == nil && (n.says("extern") || isStatic && in.class != "" && !n.says("inline")):
		said.flags = outline.Optional
	case in.class == "" && (isStatic || in.private):
		said.flags = outline.Private
	}
	if in.class != "" && n.says("static") {
		said.flags |= outline.Static
	}
	made := s.made(kind, cmp.Or(in.template, n), as("name", name), playing("type", d.typ), playing("value", value), s.sizes(d, n))
	s.notes[made.kind] = said
	return s.placed(made, owner, s.typeParameters(in))
}

// initializer says of the braces in a value which are an array's, and which a structure's of a known type.
func (s *shaper) initializer(n, typ *node, dimensions int, in standpoint) *node {
	if dimensions == 0 {
		made := s.code(n, in)
		if typ != nil && len(typ.text) < nearby {
			made.children = append(made.children, as("implied", typ))
		}
		return made
	}
	array := s.made("array", n)
	for _, element := range n.operands() {
		if element.name == "initializer_pair" && len(element.all("designator")) == 1 {
			array.children, element = append(array.children, s.made("tokens", element, s.code(element.first("designator"), in))), element.part("value")
		}
		if element.isKind("initializer_list") {
			array.children = append(array.children, s.initializer(element, typ, dimensions-1, in))
		} else {
			array.children = append(array.children, s.code(element, in))
		}
	}
	return array
}

func (s *shaper) function(n *node, d declarator, in standpoint) *node {
	inner := standpoint{namespace: in.namespace, class: in.class, local: true}
	at, body := cmp.Or(in.template, n), cmp.Or(n.part("body"), n.first("try_statement"))
	if body != nil && s.headed[body.start] != nil {
		return s.headedBy(s.headed[body.start], at, s.code(body, inner))
	}
	owner, name := splitName(d.name)
	if d.typ.is(aMember) && d.typ.lastName() == "operator" { // the grammar takes the start of a conversion's name for a type
		owner, name, d.typ = d.typ.part("object"), s.leaf("identifier", "operator "+name.text, name), nil
	}
	_, class := splitName(owner)
	kind, said := "function", note{}
	if s.plus {
		said.signature = s.signature(d.function)
	}
	if name.text == cmp.Or(class.String(), in.class) {
		kind = "constructor"
	}
	if words.In(name.text, "operator-> operator* operator[]") && !strings.HasPrefix(s.source, builtinsMark) && d.typ != nil {
		d.typ = s.made("tokens", d.typ, as("", d.typ)) // a pointer to its type would seem to give this too
	}
	switch {
	case n.first("pure_virtual_clause") != nil || n.part("default_value").String() == "0":
		said.flags = outline.Abstract
	case body == nil && n.name != "function_definition":
		said.flags = outline.Optional
	}
	if isStatic := n.says("static"); isStatic && in.class != "" {
		said.flags |= outline.Static
	} else if (isStatic || in.private) && in.class == "" && owner == nil {
		said.flags |= outline.Private
	}
	parameters := s.parameters(d.function, "parameter", in)
	said.test = body != nil && in.class == "" && owner == nil && len(parameters.children) <= 1 && !strings.Contains(parameters.text, "int ") &&
		(strings.HasPrefix(strings.ToLower(name.text), "test") || strings.HasSuffix(name.text, "_test"))
	made := s.made(kind, at, as("name", name), parameters, playing("type", d.typ))
	if body != nil {
		statements := slices.Concat(n.find("field_initializer_list/*"), []*node{body})
		made.children = append(made.children, as("body", s.made("group", body, s.items(statements, inner)...)))
	}
	if s.notes[made.kind] = said; owner != nil {
		return s.placed(made, owner, s.typeParameters(in))
	}
	if typeParameters := s.typeParameters(in); typeParameters != nil {
		made.children = append(made.children, typeParameters)
	}
	return made
}

// builtinsMark starts the source of the built-ins.
const builtinsMark = "// The part of the standard library of C++"

// typed marks the last name of a type as one.
func (s *shaper) typed(n *node) *node {
	if n.isKind("scoped") {
		return s.retag(n, "scoped_type")
	}
	return n
}

// code reshapes what is inside a statement, an expression or a type.
func (s *shaper) code(n *node, in standpoint) *node {
	if n == nil {
		return nil
	}
	s.visits--
	switch n.name {
	case "declaration", "type_definition", "function_definition", "alias_declaration", "using_declaration", "namespace_alias_definition",
		"struct_specifier", "class_specifier", "union_specifier", "enum_specifier":
		in.local, in.template = true, nil
		return s.made("group", n, s.item(n, in)...)
	case "type_descriptor":
		_, typ := s.specifier(n.part("type"), "", false, in)
		return playing(n.field, cmp.Or(s.declarator(n.part("declarator"), typ, in).typ, s.made("tokens", n)))
	case "qualified_identifier":
		return playing(n.field, s.qualified(n, nil, in))
	case "operator_name", "destructor_name":
		return s.leaf("identifier", strings.Join(strings.Fields(n.text), ""), n)
	case "operator_cast":
		return s.declarator(n, nil, in).name
	case "dependent_name", "dependent_type":
		return playing(n.field, s.code(n.first("$"), in))
	case "for_range_loop":
		_, typ := s.specifier(n.part("type"), "", false, in)
		d := s.declarator(n.part("declarator"), typ, in)
		return s.made("for_range_loop", n, playing("name", d.name), playing("type", d.typ), s.code(n.part("initializer"), in), s.code(n.part("right"), in), s.code(n.part("body"), in))
	case "lambda_expression", "catch_clause":
		in.local = true
		return s.made(n.name, n, s.code(n.part("captures"), in), s.parameters(cmp.Or(n.part("declarator"), n), "parameter", in), s.code(n.part("body"), in))
	case "field_expression":
		if s.plus && n.says("->") && n.part("argument").text != "this" {
			s.retag(n, "arrow")
		}
	case "pointer_expression":
		if s.plus && n.says("*") && n.part("argument").text != "this" {
			s.retag(n, "star")
		}
	}
	for i, child := range n.children {
		if child.named && len(child.children) > 0 || child.isKind("operator_name") {
			n.children[i] = cmp.Or(s.code(child, in), s.made("tokens", child))
		}
	}
	return n
}

// qualified turns a::b::c, which the grammar nests to the right, into members of what is on their left.
func (s *shaper) qualified(n, object *node, in standpoint) *node {
	selected := func(part *node, kind string) *node {
		if part = s.code(part, in); object == nil || part == nil {
			return part
		}
		name := part
		if part.is(aGeneric) {
			name = part.part("name")
		}
		if name.isKind("type_identifier") {
			kind = "scoped_type"
		}
		member := s.made(kind, name, as("object", object), as("name", name))
		if !part.is(aGeneric) {
			return member
		}
		return s.made(part.name, part, as("name", member), part.part("arguments"))
	}
	if n.part("scope") == nil {
		object = s.leaf("root_namespace", "", n)
	} else {
		object = selected(n.part("scope"), "scoped_type")
	}
	if name := n.part("name"); name.isKind("qualified_identifier") {
		return s.qualified(name, object, in)
	}
	return selected(firstOf(n.all("name"), func(name *node) bool { return name.named }), "scoped")
}
