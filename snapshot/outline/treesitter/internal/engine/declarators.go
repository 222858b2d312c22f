//go:build cgo

package engine

import (
	"cmp"
	"slices"
	"strings"

	"github.com/needle/needle/internal/words"
	"github.com/needle/needle/snapshot/outline"
)

// A declarator is the parsed form of one C declarator.
type declarator struct {
	name, typ, value *node
	// function is the declarator that has the parameters, if the name is a function's. Its type is then its result.
	function *node
	// sizes has the lengths of its arrays.
	sizes []*node
}

func (s *shaper) declarator(n, typ *node, in cPlace) (d declarator) {
	for d.typ = typ; n != nil; {
		inner := n.part("declarator")
		switch strings.TrimPrefix(n.name, "abstract_") {
		case "init_declarator":
			d.value = n.part("value")
		case "array_declarator", "pointer_declarator", "pointer_type_declarator":
			if strings.Contains(n.name, "array") {
				d.sizes = append(d.sizes, s.made("tokens", n, asOptional("", s.code(n.part("size"), in))))
			}
			// A pointer is given its pointee's type, so a pointer to a smart pointer must be left unknown.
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
				d.typ = s.made("function_type", n, s.parameters(n, "slot", in), asOptional("type", d.typ))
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

func (s *shaper) parameters(function *node, kind string, in cPlace) *node {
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
			parameter := s.made(kind, n, asOptional("name", d.name), asOptional("type", d.typ), asOptional("value", s.code(n.part("default_value"), in)), s.sizes(d, n))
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
func (s *shaper) declaration(n *node, in cPlace) []*node {
	declarators, offered := n.all("declarator"), ""
	isAlias, written := n.name == "type_definition", n.part("type")
	if len(declarators) > 0 && written.part("name") == nil && written.part("body") != nil {
		if offered = label("", strings.Trim(declarators[0].text, "*& ")); isAlias && declarators[0].is(aName) {
			offered = declarators[0].text
		}
	} else if isAlias {
		offered = "typedef"
	}
	shaped, typ := s.specifier(written, offered, len(declarators) == 0, cPlace{namespace: in.namespace, classes: in.classes, class: in.class, local: in.local})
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
		case isAlias && d.name.text == typ.lastName() && d.function == nil: // typedef struct x x
		case isAlias:
			if d.function != nil {
				d.typ = s.made("function_type", n, s.parameters(d.function, "slot", in), asOptional("type", d.typ))
			}
			shaped = append(shaped, s.made("alias", at, as("name", s.made("identifier", d.name)), asOptional("type", d.typ), s.sizes(d, n)))
		case d.function != nil && in.local && n.name != "function_definition":
			shaped = append(shaped, s.constructed(n, d))
		case d.function != nil && n.name != "function_definition" && s.renamed[d.name.text]: // a macro gives it another name
		case d.function != nil:
			shaped = append(shaped, s.function(n, d, in))
		case n.name == "function_definition": // a macro hides what it declares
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
		if value = s.code(value, cPlace{}); value.is(aName) {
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

func (s *shaper) variable(n *node, d declarator, in cPlace) *node {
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
	kind, noted := "variable", note{}
	switch isStatic := n.says("static"); {
	case in.local && n.says("extern"):
		return nil
	case in.local || !name.is(aName):
		kind = "local"
	case value == nil && (n.says("extern") || isStatic && in.class != "" && !n.says("inline")):
		noted.flags = outline.Optional
	case in.class == "" && (isStatic || in.private):
		noted.flags = outline.Private
	}
	if in.class != "" && n.says("static") {
		noted.flags |= outline.Static
	}
	made := s.made(kind, cmp.Or(in.template, n), as("name", name), asOptional("type", d.typ), asOptional("value", value), s.sizes(d, n))
	s.notes[made.kind] = noted
	return s.outOfLine(made, owner, s.typeParameters(in))
}

// initializer classifies the braces of an initialiser list as an array's or a struct's.
func (s *shaper) initializer(n, typ *node, dimensions int, in cPlace) *node {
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

func (s *shaper) function(n *node, d declarator, in cPlace) *node {
	inner := cPlace{namespace: in.namespace, class: in.class, local: true}
	at, body := cmp.Or(in.template, n), cmp.Or(n.part("body"), n.first("try_statement"))
	if body != nil && s.headed[body.start] != nil {
		return s.headedBy(s.headed[body.start], at, s.code(body, inner))
	}
	owner, name := splitName(d.name)
	if d.typ.is(aMember) && d.typ.lastName() == "operator" { // the grammar takes the start of a conversion's name for a type
		owner, name, d.typ = d.typ.part("object"), s.leaf("identifier", "operator "+name.text, name), nil
	}
	_, class := splitName(owner)
	kind, noted := "function", note{}
	if s.plus {
		noted.signature = s.signature(d.function)
	}
	if name.text == cmp.Or(class.String(), in.class) {
		kind = "constructor"
	}
	if words.In(name.text, "operator-> operator* operator[]") && !strings.HasPrefix(s.source, builtinsMark) && d.typ != nil {
		d.typ = s.made("tokens", d.typ, as("", d.typ)) // otherwise a raw pointer to the class would appear to have this operator too
	}
	switch {
	case n.first("pure_virtual_clause") != nil || n.part("default_value").String() == "0":
		noted.flags = outline.Abstract
	case body == nil && n.name != "function_definition":
		noted.flags = outline.Optional
	}
	if isStatic := n.says("static"); isStatic && in.class != "" {
		noted.flags |= outline.Static
	} else if (isStatic || in.private) && in.class == "" && owner == nil {
		noted.flags |= outline.Private
	}
	parameters := s.parameters(d.function, "parameter", in)
	noted.test = body != nil && in.class == "" && owner == nil && len(parameters.children) <= 1 && !strings.Contains(parameters.text, "int ") &&
		(strings.HasPrefix(strings.ToLower(name.text), "test") || strings.HasSuffix(name.text, "_test"))
	made := s.made(kind, at, as("name", name), parameters, asOptional("type", d.typ))
	if body != nil {
		statements := slices.Concat(n.find("field_initializer_list/*"), []*node{body})
		made.children = append(made.children, as("body", s.made("group", body, s.items(statements, inner)...)))
	}
	if s.notes[made.kind] = noted; owner != nil {
		return s.outOfLine(made, owner, s.typeParameters(in))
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
