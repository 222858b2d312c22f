//go:build cgo

package testplan

import (
	"encoding/json"
	"path"
	"slices"
	"strings"

	sitter "github.com/tree-sitter/go-tree-sitter"
	"go.yaml.in/yaml/v3"
)

const (
	// maxScript is the size of the largest configuration script that is parsed.
	maxScript = 32 << 10
	// maxValues bounds the expressions evaluated in one script, since constants may refer to each
	// other.
	maxValues = 10_000
)

// Settings are represented as encoding/json represents values. A value that only running the script
// would give is computed{}.
type (
	object   = map[string]any
	computed struct{}
)

// spread is the key of an object that may have any key besides those that it lists.
const spread = "..."

// field returns a member of an object.
func field(value any, key string) any {
	if value == nil {
		return nil
	}
	o, isObject := value.(object)
	if member, ok := o[key]; ok || isObject && o[spread] == nil {
		return member
	}
	return computed{}
}

// listOf reads a setting that is a string or a list of them.
func listOf(value any) (p patterns) {
	items, isList := value.([]any)
	if isList {
		p.list = []string{}
	} else if value != nil {
		items = []any{value}
	}
	for _, item := range items {
		if text, ok := item.(string); ok {
			p.list = append(p.list, text)
		} else {
			p.partial = true
		}
	}
	return p
}

// settings returns the value in a file of JSON, YAML, JavaScript or TypeScript, or nil if there is no file.
func (p project) settings(file string) any {
	return parse(p, file, func(text []byte) (value any) {
		switch extension := path.Ext(file); {
		case extension == ".yml" || extension == ".yaml":
			if yaml.Unmarshal(text, &value) != nil {
				return computed{}
			}
		case strings.HasPrefix(extension, ".json"):
			if json.Unmarshal(text, &value) != nil { // it may have comments
				return p.exported(slices.Concat([]byte("export default ("), text, []byte("\n)")))
			}
		default:
			return p.exported(text)
		}
		return value
	})
}

// A script is a JavaScript or TypeScript configuration file.
type script struct {
	text      []byte
	constants map[string]*sitter.Node
	evaluated int
}

// exported returns what a module exports by default.
func (p project) exported(text []byte) any {
	parser := sitter.NewParser()
	defer parser.Close()
	if len(text) > maxScript || parser.SetLanguage(sitter.NewLanguage(p.typescript())) != nil {
		return computed{}
	}
	tree := parser.Parse(text, nil)
	defer tree.Close()
	s := &script{text: text, constants: map[string]*sitter.Node{}}
	var export *sitter.Node
	for _, statement := range operands(tree.RootNode()) {
		switch first := statement.NamedChild(0); {
		case statement.Kind() == "lexical_declaration":
			s.constants[s.source(first.ChildByFieldName("name"))] = first.ChildByFieldName("value")
		case statement.Kind() == "export_statement" && statement.ChildByFieldName("value") != nil:
			export = statement.ChildByFieldName("value")
		case statement.Kind() == "expression_statement" && s.source(first.ChildByFieldName("left")) == "module.exports":
			export = first.ChildByFieldName("right")
		case statement.Kind() != "import_statement": // it may change what is declared before it
			clear(s.constants)
			export = nil
		}
	}
	if tree.RootNode().HasError() {
		return computed{}
	}
	return s.value(export)
}

// operands returns the children that are neither punctuation nor comments.
func operands(n *sitter.Node) (nodes []*sitter.Node) {
	for i := range n.NamedChildCount() {
		if child := n.NamedChild(i); !child.IsExtra() {
			nodes = append(nodes, child)
		}
	}
	return nodes
}

func (s *script) source(n *sitter.Node) string {
	if n == nil {
		return ""
	}
	return n.Utf8Text(s.text)
}

func (s *script) value(n *sitter.Node) any {
	if s.evaluated++; n == nil || s.evaluated > maxValues {
		return computed{}
	}
	parts := operands(n)
	switch kind := n.Kind(); {
	case kind == "true" || kind == "false":
		return kind == "true"
	case kind == "string" || kind == "template_string":
		return s.literal(parts)
	case kind == "regex":
		return s.source(n.ChildByFieldName("pattern"))
	case kind == "identifier" || kind == "shorthand_property_identifier":
		return s.value(s.constants[s.source(n)])
	case kind == "array":
		items := []any{}
		for _, item := range parts {
			items = append(items, s.value(item))
		}
		return items
	case kind == "object":
		return s.object(parts)
	case len(parts) > 0 && slices.Contains([]string{"parenthesized_expression", "as_expression", "satisfies_expression"}, kind):
		return s.value(parts[0])
	case kind == "arrow_function":
		return s.value(n.ChildByFieldName("body"))
	case kind == "call_expression" && slices.Contains([]string{"defineConfig", "defineProject"}, s.source(parts[0])):
		if arguments := operands(parts[len(parts)-1]); len(arguments) == 1 {
			return s.value(arguments[0])
		}
	}
	return computed{}
}

func (s *script) object(members []*sitter.Node) object {
	o := object{}
	for _, member := range members {
		key := member.ChildByFieldName("key")
		switch {
		case member.Kind() == "shorthand_property_identifier":
			o[s.source(member)] = s.value(member)
		case member.Kind() == "method_definition":
			o[s.source(member.ChildByFieldName("name"))] = computed{}
		case key != nil && key.Kind() != "computed_property_name":
			o[strings.Trim(s.source(key), `"'`)] = s.value(member.ChildByFieldName("value"))
		default: // it may replace any member before it
			o = object{spread: computed{}}
		}
	}
	return o
}

// literal joins the parts of a string. The escapes that a pattern has stand for their own character.
func (s *script) literal(parts []*sitter.Node) any {
	var text strings.Builder
	for _, part := range parts {
		switch part.Kind() {
		case "string_fragment":
			text.WriteString(s.source(part))
		case "escape_sequence":
			text.WriteString(s.source(part)[1:])
		default:
			return computed{}
		}
	}
	return text.String()
}
