//go:build cgo

package engine

import (
	"cmp"
	"slices"
	"strings"

	"github.com/needle/needle/snapshot/outline"
)

// A shaper rewrites C and C++ declarations, whose types are written around their names, into nodes with a separate name
// and type.
type shaper struct {
	*reader
	*translation
	plus bool
	// source is the translation's, which is the reader's too.
	source string
	// notes has extra facts about a declaration, keyed by its node's kind pointer, which is unique to
	// that node.
	notes map[*kind]note
}

type note struct {
	flags              outline.Flags
	signature, skipped string
	test               bool
	titles             []string
}

// A cPlace is the context of a declaration.
type cPlace struct {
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
	items = s.items(items, cPlace{})
	for _, macro := range s.macros {
		items = append(items, s.macro(macro))
	}
	for _, tokens := range s.translation.statements {
		items = append(items, s.made("tokens", s.span(tokens), s.tokenTree(tokens)...))
	}
	slices.SortStableFunc(items, func(a, b *node) int { return a.start - b.start })
	r.root.children, r.root.broken = items, false
}

func (s *shaper) items(nodes []*node, in cPlace) (shaped []*node) {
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

func (s *shaper) item(n *node, in cPlace) []*node {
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
		return []*node{s.made("alias", cmp.Or(in.template, n), n.part("name"), asOptional("type", s.code(n.part("type"), in)), s.typeParameters(in))}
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
			made := s.declaration(body, cPlace{namespace: in.namespace, template: in.template})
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

func (s *shaper) namespace(n *node, in cPlace) []*node {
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

// using records a using-declaration or a namespace alias as an import. One inside a function counts for the whole
// namespace.
func (s *shaper) using(n *node, in cPlace) {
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

func (s *shaper) typeParameters(in cPlace) *node {
	if in.template == nil {
		return nil
	}
	list := s.made("group", in.template)
	for _, parameter := range in.template.find("parameters/*") {
		name := cmp.Or(parameter.part("name"), parameter.first("type_identifier"))
		if parameter.part("declarator") != nil {
			name = s.declarator(parameter.part("declarator"), nil, in).name
		}
		list.children = append(list.children, s.made("type_parameter", parameter, asOptional("name", name)))
	}
	return as("type_parameters", list)
}

// specifier returns the declarations that a type specifier makes, and a node that refers to the type. An anonymous type
// is given the offered name.
func (s *shaper) specifier(n *node, offered string, alone bool, in cPlace) (declared []*node, typ *node) {
	if !n.isKind("struct_specifier", "class_specifier", "union_specifier", "enum_specifier") {
		return nil, s.typed(s.code(n, in))
	}
	body, written := n.part("body"), s.code(n.part("name"), in)
	if body == nil {
		if written.is(aName) && (alone || !s.plus || offered != "") && (alone || in.class == "") {
			forward := outline.Import{Name: written.text, Within: qualify(in.namespace, in.classes), Local: true}
			if !slices.Contains(s.file.Imports[max(0, len(s.file.Imports)-maxConditionals):], forward) {
				s.file.Imports = append(s.file.Imports, forward)
			}
		}
		return nil, s.typed(written)
	}
	owner, name := splitName(written)
	if name == nil && offered != "" {
		name = s.leaf("type_identifier", offered, n)
	}
	inner := cPlace{namespace: in.namespace, classes: qualify(qualify(in.classes, dottedPath(owner)), name.String()), class: cmp.Or(name.String(), "{}")}
	var inside, beside []*node
	if n.name != "enum_specifier" {
		inside = s.items(body.children, inner)
	} else if inside = s.enumerators(body, in); !n.says("class") && !n.says("struct") {
		inside, beside = nil, inside
	}
	if name == nil { // its members belong to the enclosing scope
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
	return append([]*node{s.outOfLine(class, owner, nil)}, beside...), s.leaf("implied_type", name.text, name)
}

func (s *shaper) enumerators(body *node, in cPlace) (all []*node) {
	for _, n := range body.find("enumerator") {
		kind := "enumerator"
		if in.local {
			kind = "local"
		}
		all = append(all, s.made(kind, n, n.part("name"), cmp.Or(asOptional("value", s.code(n.part("value"), in)), as("value", s.made("tokens", n)))))
	}
	return all
}

// splitName separates a reshaped name from its scope, and drops any type arguments.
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

// outOfLine wraps an out-of-line definition in a node that names its class or namespace.
func (s *shaper) outOfLine(definition, owner, typeParameters *node) *node {
	path := dottedPath(owner)
	if path == "" {
		return definition
	}
	return s.made("outside", definition, as("type", s.leaf("identifier", path, owner)), as("scope", owner), typeParameters, as("body", s.made("group", definition, definition)))
}

// code reshapes what is inside a statement, an expression or a type.
func (s *shaper) code(n *node, in cPlace) *node {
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
		return asOptional(n.field, cmp.Or(s.declarator(n.part("declarator"), typ, in).typ, s.made("tokens", n)))
	case "qualified_identifier":
		return asOptional(n.field, s.qualified(n, nil, in))
	case "operator_name", "destructor_name":
		return s.leaf("identifier", strings.Join(strings.Fields(n.text), ""), n)
	case "operator_cast":
		return s.declarator(n, nil, in).name
	case "dependent_name", "dependent_type":
		return asOptional(n.field, s.code(n.first("$"), in))
	case "for_range_loop":
		_, typ := s.specifier(n.part("type"), "", false, in)
		d := s.declarator(n.part("declarator"), typ, in)
		return s.made("for_range_loop", n, asOptional("name", d.name), asOptional("type", d.typ), s.code(n.part("initializer"), in), s.code(n.part("right"), in), s.code(n.part("body"), in))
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
func (s *shaper) qualified(n, object *node, in cPlace) *node {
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
