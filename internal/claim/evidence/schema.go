package evidence

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/limits"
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

var text, integer = schema{Type: "string"}, schema{Type: "integer"}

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

// ProposalSchema returns the JSON Schema of a proposal, for a model's tool. It has the lists
// of the given types of evidence, or all three. The subject's kind and scope are beside it.
func ProposalSchema(withSubject bool, types ...claim.Predicate) json.RawMessage {
	s := objectSchema(map[string]schema{
		"answer": textSchema(fmt.Sprintf("Complete by itself, in up to %d characters", limits.MaxAnswer)),
		"absent": listSchema("Rare: words that occur nowhere in the subject's scope", limits.MaxStatements, text),
		"gaps":   listSchema("Rare: what you could not establish. Any edit then makes it stale", limits.MaxStatements, text),
	})
	if withSubject {
		s.Required = []string{"subject"}
		s.Properties["subject"] = textSchema("The question, or a name")
		s.Properties["kind"], s.Properties["within"] = enumSchema(claim.Kinds()...), text
	}
	for _, t := range Stored {
		if len(types) == 0 || slices.Contains(types, t.Predicate) {
			s.Properties[t.Field] = t.schema
		}
	}
	return s.json()
}

// NeedSchema returns the JSON Schema of a need as a model's tool takes it.
func NeedSchema() json.RawMessage {
	kind := enumSchema(claim.Kinds()...)
	kind.Description = "Only where a name's shape misleads, as a key's does"
	return objectSchema(map[string]schema{
		"subject":    textSchema("A question in plain words, or one name"),
		"words":      listSchema("Guesses at identifiers and strings in the code that answers", limits.MaxWords, textSchema("")),
		"want":       listSchema("For a name: only these. uses is every caller, reader and writer. affected, with no subject, is the tests that uncommitted edits reach", 0, enumSchema(append(Wants(), "affected")...)),
		"kind":       kind,
		"within":     textSchema("File or folder that has the subject"),
		"budget":     {Type: "integer", Description: fmt.Sprintf("Most bytes in the reply. Default %d", limits.DefaultBudget)},
		"constraint": textSchema("Rare: text for a model worker to meet"),
	}).json()
}
