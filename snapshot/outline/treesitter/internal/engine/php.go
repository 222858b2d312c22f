//go:build cgo

package engine

import (
	"bytes"
	"cmp"
	_ "embed"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/snapshot/parsed"
	"github.com/needle/needle/internal/words"
	"github.com/needle/needle/snapshot/outline"
	"github.com/needle/needle/snapshot/outline/internal/testplan"
)

type composer struct {
	project
	*testplan.PHPUnit
}

func newComposer(files parsed.Files, world claim.World) outline.Project {
	return composer{project{files, world}, testplan.NewPHPUnit(files)}
}

//go:embed builtins/php.txt
var phpBuiltins string

func (composer) Traits() outline.Traits {
	return outline.Traits{Family: "php", Global: true, Untyped: true, Builtins: phpBuiltins, Index: "offsetGet", Call: "__invoke"}
}

func (composer) Name(file string) string           { return dotted(file, "") }
func (composer) Import(_, _ string) (string, bool) { return "", false }

func (composer) IsTest(file string) bool {
	return inFolder(file, "test tests Tests") || strings.HasSuffix(file, "Test.php") && !inFolder(file, "src lib app")
}

// phpTest follows PHPUnit.
func phpTest(r *reader, it item, in *scope) (is bool, skipped string) {
	if !in.is(aClass) || in.first("base_clause") == nil || in.says("abstract") || it.says("private") || it.says("protected") || it.says("abstract") {
		return false, ""
	}
	above := r.source[max(0, it.start-4*nearby):it.start]
	comment := above[strings.LastIndexAny(above, ";}")+1:]
	marked := slices.ContainsFunc(it.find("attributes/*/*/0"), func(n *node) bool { return n.lastName() == "Test" })
	return marked || strings.HasPrefix(it.part("name").String(), "test") || words.Occurs([]byte(comment), "@test"), ""
}

// respellEnums applies the table's respellings to each enum, up to the next type.
func respellEnums(t *table, source []byte) []byte {
	source = bytes.Clone(source)
	headings := phpHeading().FindAllSubmatchIndex(source, -1)
	for i, at := range headings {
		end := len(source)
		if i+1 < len(headings) {
			end = headings[i+1][0]
		}
		if string(source[at[2]:at[3]]) == "enum" {
			t.respell(source[at[0]:end], "enum")
		}
	}
	return source
}

var phpHeading = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\b(enum|class|interface|trait)\s+\w+\s*(?:[:{]|extends\b|implements\b)`)
})

// A phpShaper gives each name the namespace that it is in, which in PHP follows from its file alone.
type phpShaper struct {
	*reader
	namespace string
	// aliases has the dotted name of what each import stands for, by its sort and its name in lower case.
	aliases map[[2]string]string
	// parent is the base of the class around the code.
	parent *node
}

func reshapePHP(r *reader) {
	s := &phpShaper{reader: r, aliases: map[[2]string]string{}}
	several := len(r.root.find("namespace_definition")) > 1
	var top []*node
	into := &top
	for _, n := range r.root.children {
		if n.name != "namespace_definition" || n.broken {
			*into = append(*into, s.code(n, true))
			continue
		}
		s.namespace, s.aliases = strings.ReplaceAll(n.part("name").String(), `\`, "."), map[[2]string]string{}
		var inside []*node
		for _, item := range n.part("body").operands() {
			inside = append(inside, s.code(item, true))
		}
		if into = &top; !several || s.namespace == "" {
			r.file.Package, top = s.namespace, append(top, inside...)
			continue
		}
		body := as("body", s.made("group", n, inside...))
		top, into = append(top, s.made("namespace", n, as("name", s.leaf("name", s.namespace, n)), body)), &body.children
	}
	r.root.children = top
}

func (s *phpShaper) use(n *node) {
	prefix := n.first("namespace_name").String()
	for _, clause := range slices.Concat(n.find("namespace_use_clause"), n.find("body/namespace_use_clause")) {
		path := strings.Trim(strings.ReplaceAll(prefix+`\`+strings.TrimPrefix(clause.first("0").String(), `\`), `\`, "."), ".")
		last := strings.LastIndexByte(path, '.')
		name, sort := cmp.Or(clause.part("alias").String(), path[last+1:]), cmp.Or(clause.part("type"), n.part("type")).String()
		s.aliases[[2]string{sort, strings.ToLower(name)}] = path
		s.file.Imports = append(s.file.Imports, outline.Import{Name: outline.Include, Path: path, Local: true})
	}
}

// resolved returns a name of a class, a "function" or a "const" as a member of its namespace.
func (s *phpShaper) resolved(n *node, sort string) *node {
	if !n.isKind("name", "qualified_name", "relative_name", "relative_scope") {
		return s.code(n, false)
	}
	path := strings.ReplaceAll(n.text, `\`, ".")
	first, rest, qualified := strings.Cut(path, ".")
	lower := strings.ToLower(first)
	switch alias, imported := s.aliases[[2]string{sort, lower}]; {
	case sort == "" && !qualified && words.In(lower, "self static"):
		return s.made("self_class", n)
	case sort == "" && !qualified && lower == "parent":
		return s.made("parent", n, asOptional("class", s.parent))
	case first == "":
		path = rest
	case lower == "namespace" && qualified:
		path = qualify(s.namespace, rest)
	case qualified && s.aliases[[2]string{"", lower}] != "":
		path = qualify(s.aliases[[2]string{"", lower}], rest)
	case imported && !qualified:
		path = alias
	case sort != "" && !qualified: // it may be the namespace's or the root's
		return s.retag(n, cmp.Or(sort, "class")+"_name")
	default:
		path = qualify(s.namespace, path)
	}
	last := strings.LastIndexByte(path, '.')
	return s.made(cmp.Or(sort, "class")+"_path", n, as("object", s.leaf("path", path[:max(0, last)], n)), as("name", s.leaf("name", path[last+1:], n)))
}

// code reshapes a node. sure is set for a statement that runs whenever its file is loaded.
func (s *phpShaper) code(n *node, sure bool) *node {
	if s.visits--; n == nil || !n.named || n.name == "ERROR" || s.visits < 0 {
		return n
	}
	classes := "" // the field of the children that name classes, or "*" for all
	switch n.name {
	case "namespace_use_declaration":
		s.use(n)
		return n
	case "name", "qualified_name", "relative_name":
		return s.resolved(n, "const")
	case "function_definition":
		if !sure {
			s.retag(n, "conditional_function")
		}
	case "class_declaration", "anonymous_class", "trait_declaration", "enum_declaration":
		defer func(outer *node) { s.parent = outer }(s.parent)
		if s.parent = n.first("base_clause/0"); s.parent != nil {
			copied := *s.parent
			s.parent = s.resolved(&copied, "")
		}
	case "property_element", "property_promotion_parameter", "scoped_property_access_expression":
		if name := n.part("name"); name.isKind("variable_name") {
			at := slices.Index(n.children, name)
			n.children = slices.Insert(n.children, at+1, s.leaf("name", name.text[1:], name))
			name.field = "variable"
		}
		classes = "scope"
	case "enum_case":
		if name := n.part("name"); name != nil && !n.broken && !n.says("case") { // a constant, respelt
			heading := s.leaf("unread", strings.Join(strings.Fields(n.text[:name.start-n.start]), " "), n)
			return s.code(s.made("const_declaration", n, heading, s.made("const_element", n, n.children[slices.Index(n.children, name):]...)), false)
		}
	case "const_element":
		n.children[0].field = "name"
	case "argument":
		if len(n.children) == 1 {
			return s.code(n.children[0], false)
		}
	case "class_constant_access_expression":
		n.children[0].field, n.children[len(n.children)-1].field, classes = "scope", "name", "scope"
	case "scoped_call_expression":
		classes = "scope"
	case "binary_expression":
		if strings.EqualFold(n.part("operator").String(), "instanceof") {
			classes = "right"
		}
	case "named_type", "base_clause", "class_interface_clause", "use_declaration", "object_creation_expression", "attribute":
		classes = "*"
	case "use_list", "goto_statement", "named_label_statement", "declare_directive":
		return s.retag(n, "unread")
	}
	for i, child := range n.children {
		switch {
		case child.field == "name" && child.name == "name":
		case classes == "*" || classes != "" && child.field == classes:
			n.children[i] = s.resolved(child, "")
		case child.field == "function":
			n.children[i] = s.resolved(child, "function")
		default:
			n.children[i] = s.code(child, false)
		}
	}
	return n
}
