package claim

import (
	"encoding/json"
	"slices"
)

// A schema is the part of JSON Schema that the function calling of OpenAI,
// Anthropic and Gemini all accept: no references, alternatives or type unions.
type schema struct {
	Type        string            `json:"type"`
	Description string            `json:"description,omitempty"`
	Enum        any               `json:"enum,omitempty"`
	Items       *schema           `json:"items,omitempty"`
	MaxItems    int               `json:"maxItems,omitempty"`
	Properties  map[string]schema `json:"properties,omitempty"`
	Required    []string          `json:"required,omitempty"`
}

func textSchema(description string) schema { return schema{Type: "string", Description: description} }

func enumSchema[T ~string](words ...T) schema { return schema{Type: "string", Enum: words} }

func listSchema(description string, most int, item schema) schema {
	return schema{Type: "array", Description: description, MaxItems: most, Items: &item}
}

func objectSchema(properties map[string]schema, required ...string) schema {
	return schema{Type: "object", Properties: properties, Required: required}
}

func (s schema) json() json.RawMessage {
	data, _ := json.Marshal(s) // it holds only strings and numbers
	return data
}

// ProposalSchema returns the JSON Schema of what [ReadProposal] reads, for a
// model's tool. It has the lists of the given types of evidence, or all three.
func ProposalSchema(withSubject bool, types ...Predicate) json.RawMessage {
	wants := func(p Predicate) bool { return len(types) == 0 || slices.Contains(types, p) }
	path, symbol := textSchema("File, from the repository's root"), textSchema("A declaration in it: Name or Type.Name")
	line := schema{Type: "integer", Description: "Or a line inside it"}

	s := objectSchema(map[string]schema{
		"absent": listSchema("Rarely needed: words that occur nowhere in the subject's scope", MaxStatements, textSchema("")),
		"gaps":   listSchema("Rarely needed: what you could not establish. With a gap, any edit makes the evidence stale", MaxStatements, textSchema("")),
	})
	if withSubject {
		s.Required = []string{"subject"}
		s.Properties["subject"] = objectSchema(map[string]schema{
			"name": textSchema("The symbol, --option or key"), "kind": enumSchema(Kinds()...),
			"within": textSchema("File or folder, if the name alone is ambiguous"),
		}, "name")
	}
	if wants(ImplementationLocation) {
		s.Properties["locations"] = listSchema("One primary, which declares the subject, and any supporting code", MaxLocations,
			objectSchema(map[string]schema{
				"role": enumSchema(Primary, Supporting), "path": path, "symbol": symbol, "line": line,
			}, "role", "path"))
	}
	if wants(RuntimeFlow) {
		s.Properties["flow"] = listSchema("The value's path in order: a producer first, a consumer last", MaxSteps,
			objectSchema(map[string]schema{
				"role": enumSchema(Producer, Carrier, Transformation, Precedence, Consumer), "path": path, "symbol": symbol, "line": line,
				"via":  textSchema("On every step but the first: the field, variable, parameter or function name that ties it to an earlier step"),
				"note": textSchema("What the step does with the value, in a few words"),
			}, "role", "path"))
	}
	if wants(FocusedTests) {
		s.Properties["tests"] = listSchema("Tests that use the subject, directly or through one helper", MaxTests,
			objectSchema(map[string]schema{"path": path, "name": textSchema("The test's name"), "line": line}, "path"))
	}
	return s.json()
}

// NeedSchema returns the JSON Schema of a need as a model's tool takes it.
func NeedSchema() json.RawMessage {
	kind := enumSchema(Kinds()...)
	kind.Description = "Give it for a configuration key, an environment variable (configuration_key) or a test. Others are told by shape"
	return objectSchema(map[string]schema{
		"subject":    textSchema("One name as the code spells it: Name, Type.Name, --option, a key or a path"),
		"kind":       kind,
		"within":     textSchema("File or folder to look in, from the repository's root"),
		"want":       listSchema("Default: location", 0, enumSchema(Predicates()...)),
		"constraint": textSchema("Rarely needed: free text that the answer must meet. It prevents reuse"),
	}, "subject").json()
}
