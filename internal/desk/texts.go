package desk

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/needle/needle/internal/display"
)

// maxText bounds what is kept of a summary or a finding.
const maxText = 2000

// texts is a list of strings, which a model may also give as one string, or as objects.
type texts []string

func (t *texts) UnmarshalJSON(data []byte) error {
	var value any
	if err := json.Unmarshal(data, &value); err != nil {
		return err
	}
	items, isList := value.([]any)
	if !isList {
		items = []any{value}
	}
	for _, item := range items {
		if text := spell(item); strings.TrimSpace(text) != "" {
			*t = append(*t, text)
		}
	}
	return nil
}

func spell(value any) string {
	switch value := value.(type) {
	case nil:
		return ""
	case string:
		return value
	case map[string]any:
		var fields []string
		for _, name := range slices.Sorted(maps.Keys(value)) {
			if len(value) == 1 {
				return spell(value[name])
			}
			fields = append(fields, name+": "+spell(value[name]))
		}
		return strings.Join(fields, "; ")
	default:
		text, _ := json.Marshal(value) // it was decoded from JSON
		return string(text)
	}
}

func clip(text string) string { return display.Clip(strings.TrimSpace(text), maxText) }
