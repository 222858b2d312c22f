//go:build cgo

package engine

import (
	"cmp"
	_ "embed"
	"slices"
	"strconv"
	"strings"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/snapshot/parsed"
	"github.com/needle/needle/internal/words"
	"github.com/needle/needle/snapshot/outline"
	"github.com/needle/needle/snapshot/outline/internal/testplan"
)

type gems struct {
	project
	*testplan.Ruby
}

func newGems(files parsed.Files, world claim.World) outline.Project {
	return gems{project{files, world}, testplan.NewRuby(files)}
}

//go:embed builtins/ruby.txt
var rubyBuiltins string

func (gems) Traits() outline.Traits {
	return outline.Traits{Family: "ruby", Global: true, Reopened: true, Untyped: true, Builtins: rubyBuiltins, RootType: "Object", Index: "[]"}
}

func (gems) Name(file string) string           { return dotted(file, "") }
func (gems) Import(_, _ string) (string, bool) { return "", false }

func (gems) IsTest(file string) bool {
	return strings.HasSuffix(file, "_spec.rb") || strings.HasSuffix(file, "_test.rb") || !inFolder(file, "lib app") && inFolder(file, "test tests spec")
}

// rubyTest follows Minitest.
func rubyTest(_ *reader, it item, in *scope) (is bool, skipped string) {
	return it.name == "method" && strings.HasPrefix(it.part("name").String(), "test_") && in.is(aClass) && in.part("superclass") != nil, ""
}

// The kinds of node that stand for self.
const (
	selfValue   = "self"
	selfClass   = "self_class"
	selfMain    = "self_main"
	selfUnknown = "self_unknown"
)

// A frame is the context of one Ruby body: its local variables and its self.
type frame struct {
	// outer is the frame whose variables a block shares.
	outer  *frame
	locals map[string]bool
	self   string
	// class is the one whose body this is, and method the one that it is in.
	class, method *node
	// static marks the body of class << self, and unsure one whose methods may be any class's.
	static, unsure bool
	// described is the class that the examples around it are about.
	described *node
}

func (f *frame) has(name string) bool {
	for ; f != nil; f = f.outer {
		if f.locals[name] {
			return true
		}
	}
	return false
}

// rubyShaper resolves each identifier to a variable or a call, and gives each call an explicit
// receiver.
type rubyShaper struct{ *reader }

func reshapeRuby(r *reader) {
	// The text of a here document follows the statement that has it, and belongs in that statement's digest.
	var open []*node
	var gather func(n *node)
	gather = func(n *node) {
		kept := n.children[:0]
		for _, child := range n.children {
			if child.name == "heredoc_beginning" {
				open = append(open, child)
			}
			if child.name == "heredoc_body" && len(open) > 0 && !child.broken {
				open[0].children, open = []*node{r.leaf("heredoc_end", open[0].text, open[0]), child}, open[1:]
			} else {
				kept = append(kept, child)
			}
			if child.name != "heredoc_beginning" {
				gather(child)
			}
		}
		n.children = kept
	}
	gather(r.root)
	rubyShaper{r}.all(r.root, &frame{locals: map[string]bool{}, self: selfMain})
}

// all reshapes a node's children, each of which may become several.
func (s rubyShaper) all(n *node, in *frame) {
	if n == nil {
		return
	}
	var shaped []*node
	for _, child := range n.children {
		switch {
		case !child.named || child.name == "ERROR":
			shaped = append(shaped, child)
		case n.isKind("body_statement") && in.class != nil && !child.broken:
			shaped = append(shaped, s.member(child, in)...)
		default:
			shaped = append(shaped, s.code(child, in))
		}
	}
	// What precedes a rescue or an ensure is a block of its own, since an exception may leave it at any statement.
	handler := slices.IndexFunc(shaped, func(child *node) bool { return child.named && child.isKind("rescue", "ensure") })
	if handler > 0 && !n.broken && in.class == nil {
		shaped = slices.Replace(shaped, 0, handler, s.made("try_body", shaped[0], shaped[:handler]...))
	}
	n.children = shaped
}

// member reshapes a statement of a class's body.
func (s rubyShaper) member(n *node, in *frame) []*node {
	verb, arguments := n.part("method").String(), n.part("arguments").operands()
	switch {
	case n.name == "singleton_class" && n.part("value").text == "self":
		s.all(n.part("body"), &frame{locals: map[string]bool{}, self: selfUnknown, class: in.class, static: true, unsure: in.unsure})
		return append(n.part("body").operands(), s.retag(n.children[len(n.children)-1], "empty_statement"))
	case n.text == "module_function" || verb == "module_function":
		s.mix(in.class, "extend", s.leaf(selfClass, "self", n))
		if len(arguments) == 0 {
			return []*node{s.retag(n, "empty_statement")}
		}
	case n.name == "identifier" && words.In(n.text, "private protected public"):
		return []*node{s.retag(n, "empty_statement")}
	case n.name != "call" || n.part("receiver") != nil:
	case words.In(verb, "include extend prepend") && len(arguments) > 0:
		if in.static {
			verb = "extend"
		}
		for _, argument := range slices.Backward(arguments) {
			s.mix(in.class, verb, s.code(argument, in))
		}
		return []*node{s.retag(n, "empty_statement")}
	case words.In(verb, "attr attr_reader attr_writer attr_accessor") && !slices.ContainsFunc(arguments, func(n *node) bool { return n.name != "simple_symbol" }):
		var methods []*node
		for _, symbol := range arguments {
			self := s.leaf(selfValue, "self", symbol)
			if in.static {
				self = s.leaf(selfClass, "class", symbol)
			}
			methods = append(methods, s.made("attribute", symbol, as("verb", s.leaf("empty_statement", verb, symbol)), as("self", self),
				as("variable", s.leaf("method_name", "@"+symbol.text[1:], symbol)), as("name", s.leaf("method_name", symbol.text[1:], symbol))))
		}
		return methods
	}
	if n = s.code(n, in); n.is(aName) { // alone, the engine would take it for a variant
		n = s.made("parenthesized_statements", n, n)
	}
	return []*node{n}
}

func (s rubyShaper) mix(class *node, way string, module *node) {
	class.children = slices.Insert(class.children, len(class.children)-1, as("mixin", s.made(way, module, as("", module))))
}

func (s rubyShaper) code(n *node, in *frame) *node {
	if s.visits--; n == nil || s.visits < 0 {
		return n
	}
	switch n.name {
	case "identifier":
		if in.has(n.text) {
			return n
		}
		return s.call(s.made("call", n, as("method", n)), in)
	case "self":
		return s.retag(n, in.self)
	case "super":
		return s.call(s.made("call", n, as("method", n)), in)
	case "instance_variable", "class_variable":
		self := s.leaf(in.self, in.self, n)
		return s.made("variable", n, as("object", self), as("name", s.made("method_name", n)))
	case "call":
		return s.call(n, in)
	case "class", "module":
		return s.class(n, in)
	case "method", "singleton_method":
		return s.method(n, in)
	case "singleton_class":
		s.all(n, &frame{locals: map[string]bool{}, self: selfUnknown, unsure: true})
		return n
	case "alias":
		if name := n.part("name"); name.name != "global_variable" && in.class != nil && !in.static {
			for _, part := range n.operands() {
				s.retag(part, "method_name").text, part.children = strings.TrimPrefix(part.text, ":"), nil
			}
			return n
		}
		return s.retag(n, "empty_statement")
	case "assignment", "operator_assignment", "for":
		target := cmp.Or(n.part("left"), n.part("pattern"))
		if n.name == "assignment" && target.isKind("constant") && in.method == nil {
			s.retag(n, "constant_assignment")
		}
		for i, child := range n.children {
			if child == target {
				n.children[i] = s.target(child, in)
			} else if child.named {
				n.children[i] = s.code(child, in)
			}
		}
		return n
	case "exception_variable", "match_pattern", "test_pattern", "in_clause":
		for name := range cmp.Or(n.part("pattern"), n).below() {
			if name.name == "identifier" {
				s.target(name, in)
			} else if name.name == "keyword_pattern" && name.part("value") == nil {
				name.children = append(name.children, s.target(s.made("identifier", name.part("key")), in))
			}
		}
	case "block", "do_block", "lambda":
		return s.block(n, in, in.self)
	case "pair":
		if key := n.part("key"); n.part("value") == nil && key.name == "hash_key_symbol" {
			n.children = append(n.children, as("value", s.made("identifier", key)))
		}
	case "simple_symbol":
		n.children = []*node{s.leaf("method_name", n.text[1:], n)}
		return n
	case "return":
		if in.outer != nil && in.method != nil { // it leaves the method, from a block
			in.method.children = slices.Insert(in.method.children, 1, as("escapes", s.leaf("empty_statement", "", in.method)))
			s.visits -= len(in.method.children)
		}
	}
	s.all(n, in)
	return n
}

// target reshapes what is assigned to.
func (s rubyShaper) target(n *node, in *frame) *node {
	switch n.name {
	case "identifier":
		if !in.has(n.text) {
			in.locals[n.text] = true
			s.retag(n, "binding")
		}
		return n
	case "left_assignment_list", "destructured_left_assignment", "rest_assignment":
		for i, child := range n.children {
			if child.named {
				n.children[i] = s.target(child, in)
			}
		}
		return n
	case "call":
		if n = s.call(n, in); n.name == "send" {
			s.retag(n, "attribute_target")
		}
		return n
	}
	return s.code(n, in)
}

func (s rubyShaper) parameters(list *node, in *frame) {
	for _, parameter := range list.operands() {
		switch parameter.name {
		case "identifier":
			in.locals[parameter.text] = true
		case "destructured_parameter":
			s.parameters(parameter, in)
		}
		for i, part := range parameter.children {
			switch part.field {
			case "name":
				in.locals[part.text] = true
			case "value":
				parameter.children[i] = s.code(part, in)
			}
		}
	}
}

// block reshapes a block, which runs with the given self.
func (s rubyShaper) block(n *node, outer *frame, self string) *node {
	in := &frame{outer: outer, locals: map[string]bool{}, self: self, method: outer.method, unsure: true, described: outer.described}
	s.parameters(n.part("parameters"), in)
	if body := n.part("body"); n.name == "lambda" {
		s.all(body.part("body"), in)
	} else {
		s.all(body, in)
	}
	return n
}

func (s rubyShaper) class(n *node, outer *frame) *node {
	s.all(n.part("superclass"), outer)
	s.all(n.part("body"), &frame{locals: map[string]bool{}, self: selfClass, class: n})
	name := n.part("name")
	if !name.isKind("scope_resolution") || name.part("scope") == nil || name.broken {
		return n
	}
	path := s.leaf("method_name", strings.TrimPrefix(strings.ReplaceAll(name.part("scope").text, "::", "."), "."), n)
	return s.made("outside", n, as("type", path), as("scope", s.code(name.part("scope"), outer)), as("body", s.made("group", n, as("", n))))
}

func (s rubyShaper) method(n *node, outer *frame) *node {
	in, object := &frame{locals: map[string]bool{}, self: selfValue, method: n}, n.part("object")
	switch {
	case outer.unsure || outer.method != nil || object != nil && (outer.class == nil || outer.static || object.text != "self" && object.text != outer.class.part("name").String()):
		in.self = selfUnknown
		s.retag(n, "unsure_method")
	case outer.static || object != nil:
		in.self = selfClass
		s.retag(n, "singleton_method")
	case outer.class == nil:
		in.self = selfMain
	}
	if name := n.part("name"); name.isKind("setter") {
		n.children[slices.Index(n.children, name)] = s.made("setter", name, s.made("method_name", name.children[0]), name.children[1])
	} else if name != nil {
		s.retag(name, "method_name").children = nil
	}
	s.parameters(n.part("parameters"), in)
	if body := n.part("body"); body.isKind("body_statement") {
		s.all(body, in)
	} else if body != nil {
		shaped := s.code(body, in)
		n.children[slices.Index(n.children, body)] = s.made("body_statement", body, as("", shaped))
	}
	return n
}

func (s rubyShaper) call(n *node, in *frame) *node {
	method, receiver, block := n.part("method"), n.part("receiver"), n.part("block")
	verb := method.String()
	if example := s.example(n, in); example != nil {
		return example
	}
	if receiver == nil && verb == "described_class" && in.described != nil {
		return s.made("described", n, as("class", in.described), as("", s.made("empty_statement", n)))
	}
	for i, child := range n.children {
		switch {
		case child == block && (s.has("plain-blocks", verb) || strings.HasPrefix(verb, "each") || strings.HasPrefix(verb, "assert") || s.definesOptions(receiver, verb)):
			s.block(child, in, in.self)
		case child == block && in.class != nil && s.has("instance-blocks", verb) && receiver == nil && !in.static:
			s.block(child, in, selfValue)
		case child == block:
			s.block(child, in, selfUnknown)
		case child != method && child.named:
			n.children[i] = s.code(child, in)
		}
	}
	if method == nil {
		return n
	}
	if method.name == "super" {
		name := cmp.Or(in.method.part("name").lastName(), "super")
		n.children[slices.Index(n.children, method)] = s.leaf("method_name", name, method)
		n.children = slices.Insert(n.children, 0, as("receiver", s.leaf(selfUnknown, "", n)))
		return s.retag(n, "send")
	}
	s.retag(method, "method_name").children = nil
	if path := n.first("arguments/0"); receiver == nil && verb == "require" && path.is(aText) {
		s.file.Imports = append(s.file.Imports, outline.Import{Name: outline.Include, Path: path.value(), Local: true})
	}
	if receiver == nil {
		n.children = slices.Insert(n.children, 0, as("receiver", s.leaf(in.self, "", n)))
	}
	switch to := n.part("receiver"); {
	case verb == "new" && to.isKind("constant", "scope_resolution", "described", selfClass):
		return s.retag(n, "construction")
	case verb == "class" && to.name == selfValue:
		return s.retag(n, selfClass)
	}
	return s.retag(n, "send")
}

// definesOptions reports whether a call is one of OptionParser's, which do not change their block's
// self.
func (s rubyShaper) definesOptions(receiver *node, verb string) bool {
	return verb == "new" && receiver.String() == "OptionParser" || receiver != nil && words.In(verb, "on on_head on_tail") &&
		slices.ContainsFunc(s.file.Imports, func(i outline.Import) bool { return i.Path == "optparse" })
}

// example gives a suite or a test the shape of a call with a title and a closure. It returns nil for any other call.
func (s rubyShaper) example(n *node, outer *frame) *node {
	method, receiver, block := n.part("method"), n.part("receiver"), n.part("block")
	verb, arguments := method.String(), n.part("arguments").operands()
	isSuite := s.has("suites", verb)
	if block == nil || n.broken || outer.method != nil || receiver != nil && receiver.text != "RSpec" || !isSuite && !s.has("tests", verb) ||
		isSuite && (len(arguments) == 0 || block.part("body") == nil) {
		return nil
	}
	in, self := *outer, selfUnknown
	var titles []string
	for i, argument := range arguments {
		if argument.isKind("constant", "scope_resolution") && i == 0 && isSuite {
			in.described = argument
		}
		if argument.is(aText) && i < 2 && (isSuite || i == 0) {
			titles = append(titles, argument.value())
		} else if i == 0 {
			titles = append(titles, strings.TrimLeft(argument.text, ":"))
		}
	}
	if len(titles) == 0 { // RSpec then describes it by its expectation
		titles = strings.Fields(block.text[:min(len(block.text), nearby/4)])
	}
	if verb == "test" && outer.class != nil {
		self = selfValue
	}
	s.all(n.part("arguments"), outer)
	title := s.leaf("title", strconv.Quote(strings.Join(titles, " ")), method)
	if slices.ContainsFunc(arguments, func(n *node) bool { return n.text == ":skip" || strings.HasPrefix(n.text, "skip:") }) {
		method = s.leaf("method_name", "x"+strings.TrimPrefix(verb, "x"), method)
	}
	list := s.made("group", n, slices.Concat([]*node{title}, n.part("arguments").operands(), []*node{as("", s.block(block, &in, self))})...)
	return s.made("example", n, as("function", s.made("method_name", method)), as("arguments", list))
}
