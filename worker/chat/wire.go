package chat

import (
	"cmp"
	"encoding/json"
	"math"

	"github.com/needle/needle/claim"
)

// An object is a message or a part of one. Providers add fields of their own, such
// as a model's reasoning or its signature, and refuse a history that has lost them.
type object map[string]json.RawMessage

// text returns a field that is a string, or "".
func (o object) text(name string) (text string) {
	_ = json.Unmarshal(o[name], &text)
	return text
}

// set stores a string, or anything that is made of objects.
func (o object) set(name string, value any) { o[name], _ = json.Marshal(value) }

func message(role, content string) object {
	m := object{}
	m.set("role", role)
	m.set("content", content)
	return m
}

type request struct {
	Model     string   `json:"model"`
	Reasoning string   `json:"reasoning_effort,omitempty"`
	Messages  []object `json:"messages"`
	Tools     []tool   `json:"tools"`
}

type tool struct {
	Type     string   `json:"type"`
	Function function `json:"function"`
}

type function struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Parameters  json.RawMessage `json:"parameters"`
}

type completion struct {
	Choices []struct {
		Message      object
		FinishReason string `json:"finish_reason"`
		Error        any
	}
	Usage map[string]any
	Error any
}

func (c *completion) usage() claim.Usage {
	number := func(name string) float64 {
		value, _ := c.Usage[name].(float64)
		return min(max(value, 0), math.MaxInt32)
	}
	return claim.Usage{
		InputTokens: int(number("prompt_tokens")), OutputTokens: int(number("completion_tokens")),
		CostMicros: int64(math.Round(number("cost") * 1e6)),
	}
}

// failure returns the error in a reply whose status is 200, as OpenRouter's is once a model has begun.
func (c *completion) failure() (said string, failed bool) {
	said = errorText(c.Error)
	if len(c.Choices) > 0 {
		said, failed = cmp.Or(said, errorText(c.Choices[0].Error)), c.Choices[0].FinishReason == "error"
	}
	return cmp.Or(said, `finish_reason "error"`), failed || said != ""
}

// errorText returns the words of an error field, which is a string or an object, or "" if there is none.
func errorText(field any) string {
	switch field := field.(type) {
	case string:
		return field
	case map[string]any:
		said, _ := field["message"].(string)
		if said == "" && len(field) > 0 {
			whole, _ := json.Marshal(field) // it was JSON
			return string(whole)
		}
		// OpenRouter keeps the words of the provider behind it here.
		metadata, _ := field["metadata"].(map[string]any)
		if raw, _ := metadata["raw"].(string); raw != "" {
			said += ": " + raw
		}
		return said
	default:
		return ""
	}
}
