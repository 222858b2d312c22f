// Package tools reads the arguments that a model gives Needle's tools, and writes what it should do next.
package tools

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/needle/needle/internal/display"
	"github.com/needle/needle/internal/limits"
	"github.com/needle/needle/internal/lists"
	"github.com/needle/needle/internal/strictjson"
)

// Arguments are those of one call, by name.
type Arguments map[string]any

// A Schema is what a tool's schema expects of a value.
type Schema struct {
	Type       string
	Enum       []string
	Items      *Schema
	Properties map[string]*Schema
}

// Read decodes a call's arguments, and corrects those of a model's mistakes that have one meaning.
func (s *Schema) Read(raw json.RawMessage) (Arguments, error) {
	if len(raw) > limits.MaxProposalBytes {
		return nil, fmt.Errorf("they have %d bytes; the limit is %d", len(raw), limits.MaxProposalBytes)
	}
	if err := strictjson.CheckKeys(raw); err != nil {
		return nil, err
	}
	var value any
	if len(bytes.TrimSpace(raw)) > 0 {
		if err := json.Unmarshal(raw, &value); err != nil {
			return nil, fmt.Errorf("they are not valid JSON: %w", err)
		}
	}
	switch value := s.fit(value).(type) {
	case nil:
		return Arguments{}, nil
	case map[string]any:
		return value, nil
	default:
		return nil, errors.New("they must be one JSON object")
	}
}

// fit returns value in this shape where that is plain, as it was where it is
// not, and nil if it says nothing: null, blank, or made only of such values.
func (s *Schema) fit(value any) any {
	if s == nil {
		s = &Schema{}
	}
	if text, ok := value.(string); ok {
		value = s.unquote(text)
	}
	if _, isList := value.([]any); s.Type == "array" && !isList {
		value = []any{value}
	}
	switch v := value.(type) {
	case []any:
		for i := range v {
			v[i] = s.Items.fit(v[i])
		}
		if v = slices.DeleteFunc(v, func(item any) bool { return item == nil }); len(v) == 0 {
			return nil
		}
		return v
	case map[string]any:
		for name := range v {
			if v[name] = s.Properties[name].fit(v[name]); v[name] == nil {
				delete(v, name)
			}
		}
		if len(v) == 0 {
			return nil
		}
	}
	return value
}

// unquote reads text that was sent in place of a number, a list or an object.
func (s *Schema) unquote(text string) any {
	trimmed := strings.TrimSpace(text)
	switch {
	case trimmed == "":
		return nil
	case s.Type == "integer":
		if number, err := strconv.Atoi(trimmed); err == nil {
			return number
		}
	case s.Type != "array" && s.Type != "object":
	case trimmed[0] == '[' || trimmed[0] == '{':
		var value any
		if strictjson.CheckKeys([]byte(trimmed)) == nil && json.Unmarshal([]byte(trimmed), &value) == nil {
			return value
		}
	case s.Items != nil && s.Items.Enum != nil:
		var words []any
		for word := range strings.SplitSeq(trimmed, ",") {
			words = append(words, word)
		}
		return words
	}
	return text
}

// nestSubject makes the subject an object, as it may already be, with the kind and the scope that are beside it.
func (a Arguments) nestSubject() error {
	if a["subject"] == nil {
		return errors.New(`"subject" is required: give a question, or the name of a symbol, an --option or a key`)
	}
	if text, ok := a["subject"].(string); ok && strings.HasPrefix(text, `{"`) {
		a["subject"] = (&Schema{Type: "object"}).fit(text)
	}
	subject, nested := a["subject"].(map[string]any)
	if !nested {
		subject = map[string]any{"name": a["subject"]}
	}
	for _, name := range []string{"kind", "within"} {
		if value, ok := a[name]; ok {
			if subject[name] != nil {
				return fmt.Errorf("%q is given twice, in the subject and beside it", name)
			}
			subject[name] = value
			delete(a, name)
		}
	}
	for name, value := range subject {
		if _, ok := value.(string); !ok {
			return fmt.Errorf("the subject's %s must be one string", name)
		}
	}
	a["subject"] = subject
	return nil
}

func (a Arguments) json() *bytes.Reader {
	data, _ := json.Marshal(a) // it was decoded from JSON
	return bytes.NewReader(data)
}

// Decode fills a struct that has a field for each argument.
func (a Arguments) Decode(into any) error {
	decoder := json.NewDecoder(a.json())
	decoder.DisallowUnknownFields()
	err := decoder.Decode(into)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("%q has a JSON %s where a %s belongs", wrong.Field, wrong.Value, wrong.Type.Kind())
	}
	return err
}

// BadArguments marks an error as the model's mistake, and not a fault.
type BadArguments struct{ Err error }

func (b BadArguments) Error() string { return b.Err.Error() }

// Refusal tells the model what is wrong with a call.
func (s *Schema) Refusal(err error) string {
	// A message may quote a huge argument. The advice is at its two ends.
	const most = 300
	text := strings.TrimPrefix(err.Error(), "json: ")
	if len(text) > 2*most {
		text = strings.ToValidUTF8(text[:most]+"…"+text[len(text)-most:], "")
	}
	return "Bad arguments: " + display.Text(text) + "\nThe tool takes: " + lists.Join(slices.Sorted(maps.Keys(s.Properties)))
}
