// Package strictjson refuses JSON that package encoding/json would read with a loss.
package strictjson

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
)

// CheckKeys refuses JSON in which one object has a key twice, in any letter case, since
// decoding would keep only the last. It leaves faults of syntax for the decoder to report.
func CheckKeys(data []byte) error {
	type container struct {
		keys  map[string]bool // nil for an array
		value bool            // the next token is a key's value
	}
	open := []*container{{}}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	for token, err := decoder.Token(); err == nil; token, err = decoder.Token() {
		inside := open[len(open)-1]
		if key, ok := token.(string); ok && inside.keys != nil && !inside.value {
			folded := strings.ToLower(strings.ToUpper(key))
			if inside.keys[folded] {
				return fmt.Errorf("the key %.80q is given twice in one object; give it once", key)
			}
			inside.keys[folded], inside.value = true, true
			continue
		}
		switch inside.value = false; token {
		case json.Delim('{'):
			open = append(open, &container{keys: map[string]bool{}})
		case json.Delim('['):
			open = append(open, &container{})
		case json.Delim('}'), json.Delim(']'):
			open = open[:len(open)-1]
		}
	}
	return nil
}
