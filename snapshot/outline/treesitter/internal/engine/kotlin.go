//go:build cgo

package engine

import (
	"cmp"
	_ "embed"
	"slices"
	"strings"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/snapshot/parsed"
	"github.com/needle/needle/snapshot/outline"
	"github.com/needle/needle/snapshot/outline/internal/testplan"
)

type kotlinProject struct {
	project
	*testplan.Java
}

func newKotlin(files parsed.Files, world claim.World) outline.Project {
	return kotlinProject{project{files, world}, testplan.NewJava(files)}
}

//go:embed builtins/kotlin.txt
var kotlinBuiltins string

func (kotlinProject) Traits() outline.Traits {
	return outline.Traits{
		Family: "kotlin", Platform: "jvm", Global: true, ImplicitSelf: true, Overloads: true, Builtins: kotlinBuiltins,
		String: "String", List: "Array", Index: "get", Call: "invoke", RootType: "Any",
	}
}

func (kotlinProject) Name(file string) string           { return dotted(file, "") }
func (kotlinProject) Import(_, _ string) (string, bool) { return "", false }

// IsTest goes by the source set, as in src/test or src/commonTest.
func (kotlinProject) IsTest(file string) bool {
	_, rest, ok := strings.Cut("/"+file, "/src/")
	if set, _, _ := strings.Cut(rest, "/"); ok {
		return strings.HasPrefix(set, "test") || strings.HasSuffix(set, "Test")
	}
	return inFolder(file, "test tests")
}

// kotlinTest follows JUnit and kotlin.test. A class inside another is static unless it says "inner".
func kotlinTest(r *reader, it item, in *scope) (is bool, skipped string) {
	if r.marked(it, "test-marks") == "" || it.says("private") || !in.isKind("class_declaration") || in.says("abstract") {
		return false, ""
	}
	for skipped = r.marked(it, "skip-marks"); in.outer != nil; in = in.outer {
		r.visits -= len(in.attributes)
		nested := slices.ContainsFunc(in.attributes, func(n *node) bool { return n.lastName() == "Nested" })
		if !in.is(aClass) || in.says("inner") && !nested {
			return false, ""
		}
		skipped = cmp.Or(skipped, r.marked(in.item, "skip-marks"))
	}
	return true, skipped
}

func kotlinImports(r *reader, n *node, in *scope) bool {
	if !n.isKind("package_header", "import") || !n.named {
		return false
	}
	path := strings.NewReplacer("`", "", ".Companion.", ".").Replace(n.first("qualified_identifier").String())
	switch last := strings.LastIndexByte(path, '.'); {
	case n.name == "package_header":
		r.file.Package = path
	case n.says("*"):
		r.bindImport(in, "", path, "")
	default:
		r.bindImport(in, cmp.Or(n.first("identifier").String(), path[last+1:]), path[:max(0, last)], path[last+1:])
	}
	return true
}

// A kotlinShaper assigns field names to the children of each node, which the grammar mostly leaves
// unnamed.
type kotlinShaper struct{ *reader }

// kotlinPlace is the context of some code.
type kotlinPlace struct {
	class *node
	local bool
	// received marks code in which "this" is an extension's receiver, or may be a lambda's.
	received bool
	// callee is the name of what a lambda would be handed to.
	callee string
}

func reshapeKotlin(r *reader) { kotlinShaper{r}.code(r.root, kotlinPlace{}) }

func (n *node) isKotlinType() bool {
	return n.isKind("user_type", "nullable_type", "function_type", "non_nullable_type", "parenthesized_type")
}

// label assigns field names: a type before the name is the receiver, and what follows "=" is the value.
func (kotlinShaper) label(n *node) {
	named, previous := !n.isKind("function_declaration", "property_declaration", "anonymous_function", "function_type"), ""
	for _, child := range n.children {
		switch {
		case !child.named || child.field != "" && n.name != "type_alias":
		case child.isKotlinType() && !named:
			child.field = "receiver"
		case child.isKotlinType():
			child.field = "type"
		case previous == "=" || child.name == "property_delegate":
			child.field = "value"
		case child.name == "identifier":
			child.field = "name"
		case child.isKind("class_body", "enum_class_body", "function_body", "block"):
			child.field = "body"
		case child.isKind("function_value_parameters", "function_type_parameters", "lambda_parameters"):
			child.field = "parameters"
		}
		named, previous = named || child.field == "name" || child.field == "parameters" || child.name == "variable_declaration", child.text
	}
	if n.part("type").isKind("nullable_type") && n.isKind("parameter", "class_parameter", "variable_declaration") {
		n.children = slices.Insert(n.children, 1, &node{kind: &kind{}, text: "nullable", start: n.start}) // a keyword, for the table's flags
	}
}

func (s kotlinShaper) code(n *node, in kotlinPlace) *node {
	if s.visits--; !n.named || n.name == "ERROR" && n != s.root || s.visits < 0 || n.isKind("package_header", "import") {
		return n
	}
	callee := in.callee
	if !n.isKind("annotated_lambda", "value_arguments", "value_argument") {
		in.callee = ""
	}
	switch n.name {
	case "identifier":
		n.text = strings.Trim(n.text, "`")
	case "user_type":
		return s.userType(n, in)
	case "class_declaration", "object_declaration", "object_literal", "enum_entry", "companion_object":
		s.bodyAfterDelegate(n)
		s.label(n)
		if in.local, in.received = false, false; n.name != "companion_object" {
			in.class = n
		}
	case "function_declaration", "anonymous_function", "secondary_constructor", "getter", "setter", "anonymous_initializer":
		s.label(n)
		in.local, in.received = true, in.received || n.part("receiver") != nil
		if name := in.class.part("name"); n.name == "secondary_constructor" && name != nil {
			n.children = slices.Insert(n.children, slices.Index(n.children, n.part("parameters")), s.leaf("identifier", name.text, as("name", n.part("parameters"))))
		}
	case "property_declaration":
		s.property(n, in)
		in.local, in.received = true, in.received || n.part("receiver") != nil
	case "function_value_parameters":
		s.parameters(n)
	case "parameter", "class_parameter", "variable_declaration", "type_parameter", "type_alias", "catch_block", "function_type", "constructor_invocation":
		s.label(n)
	case "annotation":
		if call := n.first("constructor_invocation"); call != nil && len(call.children) > 0 {
			n.children = slices.Concat(n.children[:len(n.children)-1], call.children)
		}
		s.label(n)
	case "lambda_literal":
		s.label(n)
		for _, statement := range n.operands() {
			if statement.field != "parameters" {
				statement.field = ""
			}
		}
		if in.local = true; !s.has("plain-lambdas", callee) && !strings.HasPrefix(callee, "assert") {
			s.retag(n, "receiving_lambda")
			in.received = true
		}
	case "annotated_expression":
		if class := s.bareClass(n); class != nil {
			return s.code(class, in)
		}
	case "binary_expression":
		if call := s.genericCall(n); call != nil {
			return s.code(call, in)
		}
	case "call_expression":
		if inner := n.children[0]; inner.name == "call_expression" && len(n.children) == 2 && n.children[1].name == "annotated_lambda" && inner.first("annotated_lambda") == nil {
			n.children = append(slices.Clip(inner.children), n.children[1]) // f(a) { b } is one call
		}
		in.callee = cmp.Or(n.children[0].first("$"), n.children[0]).text
	case "this_expression":
		if in.received {
			s.retag(n, "receiver")
		}
	case "when_expression":
		subject := cmp.Or(n.first("when_subject/variable_declaration/identifier"), n.first("when_subject/identifier"))
		for _, test := range n.find("when_entry/type_test") {
			if subject != nil {
				test.children = slices.Insert(test.children, 0, as("subject", s.leaf("identifier", subject.text, test)))
			}
		}
	case "string_literal":
		s.interpolate(n)
	}
	for i, child := range n.children {
		n.children[i] = s.code(child, in)
	}
	if n.isKind("class_declaration", "object_declaration") {
		s.members(n)
	}
	return prefixLast(n)
}

// prefixLast makes !a.b the negation of a.b. The grammar binds the operator tighter.
func prefixLast(n *node) *node {
	if !n.isKind("navigation_expression", "call_expression", "index_expression") {
		return n
	}
	prefix := n.children[0]
	if !prefix.isKind("unary_expression") || len(prefix.children) != 2 || prefix.children[1].field != "argument" {
		return n
	}
	outer, inner, operand := *prefix, *n, prefix.children[1]
	outer.field, outer.text, outer.broken = n.field, n.text, n.broken
	inner.field, inner.start, inner.text = "argument", operand.start, n.text[operand.start-n.start:]
	inner.children = append([]*node{as("", operand)}, n.children[1:]...)
	outer.children = []*node{prefix.children[0], prefixLast(&inner)}
	return &outer
}

// bodyAfterDelegate gives "class A : B by c() { ... }" its body, which the grammar takes for a lambda that is handed to c.
func (s kotlinShaper) bodyAfterDelegate(class *node) {
	delegation := class.first("delegation_specifiers/$/explicit_delegation")
	call := delegation.first("$")
	lambda := call.first("annotated_lambda/lambda_literal")
	if lambda == nil || !call.isKind("call_expression") || class.first("class_body") != nil {
		return
	}
	if call.children = call.children[:len(call.children)-1]; len(call.children) == 1 {
		delegation.children[len(delegation.children)-1] = call.children[0]
	}
	class.children = append(class.children, s.retag(lambda, "class_body"))
}

// bareClass returns the annotated class, with no body, that the grammar has read as the infix call "annotation class A", or nil.
func (s kotlinShaper) bareClass(n *node) *node {
	modifiers, call := s.made("modifiers", n), n
	for call.isKind("annotated_expression") {
		modifiers.children, call = append(modifiers.children, call.find("annotation")...), call.first("$")
	}
	kind := map[string]string{"class": "class_declaration", "object": "object_declaration"}[call.first("1").String()]
	name := call.first("2")
	if name.isKind("call_expression") && name.first("1").String() == "()" {
		name = name.first("0")
	}
	if !call.isKind("infix_expression") || kind == "" || !name.isKind("identifier") {
		return nil
	}
	modifiers.children = append(modifiers.children, s.made("member_modifier", call.children[0], call.children[0]))
	modifiers.text = n.text[:call.children[0].end()-n.start]
	return s.made(kind, n, modifiers, s.made("member_modifier", call.children[1]), name)
}

// genericCall returns the call that the grammar has read as two comparisons, as in f<T>(a) and f<T> { a }, or nil.
func (s kotlinShaper) genericCall(n *node) *node {
	less, argument := n.part("left"), n.part("right")
	callee, typ := less.part("left"), less.part("right")
	if n.part("operator").String() != ">" || less.part("operator").String() != "<" || !typ.isKind("identifier", "navigation_expression") ||
		!argument.isKind("parenthesized_expression", "lambda_literal") || callee == nil || callee.end()+1 != typ.start {
		return nil
	}
	arguments := as("", s.made("annotated_lambda", argument, as("", argument)))
	if argument.name != "lambda_literal" {
		arguments = as("", s.made("value_arguments", argument, argument.children...))
	}
	var call func(callee *node) *node
	call = func(callee *node) *node {
		if last := len(callee.children) - 1; callee.isKind("binary_expression") { // a + f<T>(b)
			return s.made(callee.name, callee, append(slices.Clip(callee.children[:last]), call(callee.children[last]))...)
		}
		return s.made("call_expression", callee, as("", callee), as("", s.made("type_arguments", typ, as("", typ))), arguments)
	}
	whole := call(callee)
	whole.field, whole.text = n.field, n.text
	return whole
}

// interpolate finds each $name, which the grammar leaves as text in a string of one line.
func (s kotlinShaper) interpolate(n *node) {
	for i, part := range n.children[:max(0, len(n.children)-1)] {
		next := n.children[i+1]
		if name := lex(next.text[:min(len(next.text), nearby)], next.start, false); part.text == "$" && next.name == "string_content" && len(name) > 0 && name[0].isWord() && name[0].start == next.start {
			s.retag(part, "interpolation").children = []*node{s.leaf("identifier", name[0].text, next)}
		}
	}
}

func (s kotlinShaper) userType(n *node, in kotlinPlace) (typ *node) {
	for _, part := range n.operands() {
		switch {
		case part.name == "identifier" && typ == nil:
			typ = s.retag(s.code(part, in), "type_identifier")
		case part.name == "identifier":
			typ = s.made("scoped_type", n, as("object", typ), as("name", part))
		case part.name == "type_arguments" && typ != nil:
			typ = s.made("generic_type", n, as("name", typ), as("arguments", s.code(part, in)))
		}
	}
	if typ == nil {
		return n
	}
	if modifiers := n.first("type_modifiers"); modifiers != nil {
		typ = s.made("parenthesized_type", n, s.code(modifiers, in), as("", typ))
	}
	return as(n.field, typ)
}

// parameters moves each one's modifiers and default into it.
func (kotlinShaper) parameters(list *node) {
	var kept, before []*node
	var last *node
	for _, child := range list.children {
		switch {
		case child.name == "parameter_modifiers":
			before = []*node{child}
		case child.name == "parameter":
			child.children, before, last = append(before, child.children...), nil, child
			kept = append(kept, child)
		case last != nil && child.text != "," && child.text != ")":
			last.children = append(last.children, child)
		default:
			kept = append(kept, child)
		}
	}
	list.children = kept
}

func (s kotlinShaper) property(n *node, in kotlinPlace) {
	s.label(n)
	if at := slices.IndexFunc(n.children, func(child *node) bool { return child.name == "variable_declaration" }); at >= 0 {
		s.label(n.children[at])
		n.children = slices.Concat(n.children[:at], n.children[at].children, n.children[at+1:])
	}
	if in.local || n.part("name") == nil {
		s.retag(n, "local")
	} else if n.part("receiver") != nil {
		s.retag(n, "extension_property")
	}
}

// companionHeading returns a companion without its members. One with a name is a type, which hides any that is inherited.
func (s kotlinShaper) companionHeading(companion *node) *node {
	heading := slices.DeleteFunc(slices.Clone(companion.children), func(part *node) bool { return part.field == "body" })
	if companion.part("name") == nil {
		return s.made("companion_heading", companion, heading...)
	}
	if body := companion.part("body"); body != nil {
		heading = append(heading, body.children[len(body.children)-1])
	}
	return s.made("object_declaration", companion, heading...)
}

// members gives a class the properties of its constructor, and the members of its companion as its own.
func (s kotlinShaper) members(class *node) {
	if body := class.part("body"); body != nil {
		var flattened []*node
		for _, member := range body.children {
			if member.name != "companion_object" || member.broken {
				flattened = append(flattened, member)
				continue
			}
			flattened = append(flattened, s.companionHeading(member))
			for _, shared := range member.part("body").operands() {
				if shared.isKind("function_declaration", "property_declaration") {
					shared.children = slices.Insert(shared.children, 1, s.leaf("member_modifier", "companion", as("", shared.children[1])))
				}
				flattened = append(flattened, shared)
			}
		}
		body.children = flattened
	}
	constructor := class.first("primary_constructor")
	if constructor == nil {
		return
	}
	properties := as("body", s.made("group", constructor))
	for _, parameter := range constructor.find("class_parameters/class_parameter") {
		if parameter.says("val") || parameter.says("var") {
			properties.children = append(properties.children, s.made("constructor_property", parameter, parameter.children...))
		}
	}
	class.children = slices.Insert(class.children, slices.Index(class.children, constructor), properties)
}

func finishKotlin(r *reader) {
	doubtConstructorParameters(r)
	walk(r.file.Syntax, func(s *outline.Syntax) bool {
		if s.Op == outline.Func {
			smartCasts{}.forget(s)
		}
		return s.Op != outline.Func
	})
}

// smartCasts has the names whose type a function has tested so far.
type smartCasts map[string]bool

// forget makes a value's type unknown after a type test, since a smart cast may give it other members and select
// another overload.
func (tested smartCasts) forget(s *outline.Syntax) {
	name := func(s *outline.Syntax) string {
		switch {
		case s == nil || s.Flags&outline.Typed != 0:
		case s.Op == outline.Self:
			return "this"
		case s.Op == outline.Name || s.Op == outline.Select:
			return s.Text
		}
		return ""
	}
	if s.Op == outline.Name && s.Flags&(outline.Typed|outline.Implicit) == 0 && tested["this"] {
		s.Flags |= outline.Unsure
	}
	for i, part := range s.Kids {
		if part == nil {
			continue
		}
		tested.forget(part)
		switch word := name(part); {
		case word == "":
		case i == 0 && (s.Op == outline.Is || s.Op == outline.Switch && testsTypes(s)):
			tested[word] = true
		case tested[word] && (s.Op == outline.Select || s.Op == outline.Call && i > 0 || s.Op == outline.Pair):
			s.Kids[i] = &outline.Syntax{Op: outline.Cast, Line: part.Line, Kids: []*outline.Syntax{part, {Op: outline.Other, Line: part.Line}}}
		}
	}
}

func testsTypes(when *outline.Syntax) bool {
	return slices.ContainsFunc(when.Kids[1:], func(c *outline.Syntax) bool {
		return slices.ContainsFunc(members(c, 0), func(test *outline.Syntax) bool {
			return test != nil && (test.Op == outline.Is || test.Op == outline.Unary)
		})
	})
}

// doubtConstructorParameters marks as Unsure the names in a class's initialisers that may refer to a constructor
// parameter which is not a property.
func doubtConstructorParameters(r *reader) {
	walk(r.file.Syntax, func(class *outline.Syntax) bool {
		if class.Op != outline.Class {
			return true
		}
		all, parameters := members(class, outline.ClassMembers), map[string]bool{}
		for _, member := range all {
			if member.Op == outline.Func && member.Flags&outline.Implicit != 0 {
				for _, parameter := range members(member, outline.FuncParams) {
					parameters[kid(parameter, outline.LetPattern).Text] = parameter.Flags&outline.Mutable == 0
				}
			}
		}
		for _, member := range slices.Concat(all, members(class, outline.ClassBases)) {
			walk(member, func(s *outline.Syntax) bool {
				if r.visits--; s.Op == outline.Name && parameters[s.Text] {
					s.Flags |= outline.Unsure
				}
				return len(parameters) > 0 && (s != member || s.Op != outline.Func)
			})
		}
		return true
	})
}
