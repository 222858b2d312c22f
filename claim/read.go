package claim

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
)

// ReadProposal decodes one proposal from JSON, which may be in a Markdown fence. An unknown
// or repeated field is an error, since a list would otherwise be dropped in silence.
func ReadProposal(r io.Reader) (Proposal, error) {
	var p Proposal
	data, err := io.ReadAll(io.LimitReader(r, MaxProposalBytes+1))
	if err != nil {
		return p, fmt.Errorf("reading the proposal: %w", err)
	}
	if len(data) > MaxProposalBytes {
		return p, fmt.Errorf("the proposal is larger than the limit of %d bytes", MaxProposalBytes)
	}
	data = unfenced(bytes.TrimPrefix(data, []byte("\uFEFF")))
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&p); err != nil {
		return p, fmt.Errorf("malformed proposal: %s", explainJSON(err, data))
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return p, errors.New("malformed proposal: more follows the closing brace; submit one JSON object at a time")
	}
	if err := CheckKeys(data); err != nil {
		return p, fmt.Errorf("malformed proposal: %w", err)
	}
	return p, nil
}

// unfenced returns what is inside a Markdown fence that is the whole text, on the lines that it had.
func unfenced(text []byte) []byte {
	trimmed := bytes.TrimSpace(text)
	opening, rest, _ := bytes.Cut(trimmed, []byte("\n"))
	if len(opening) < 3 || opening[0] != '`' && opening[0] != '~' {
		return text
	}
	fence := opening[:len(opening)-len(bytes.TrimLeft(opening, string(opening[:1])))]
	if inside, closed := bytes.CutSuffix(rest, fence); closed && len(fence) >= 3 {
		return append([]byte("\n"), inside...)
	}
	return text
}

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

func explainJSON(err error, data []byte) string {
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		line := 1 + bytes.Count(data[:syntax.Offset], []byte("\n"))
		return fmt.Sprintf("line %d: %v (a proposal is JSON, in UTF-8)", line, err)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
		return fmt.Sprintf("%q cannot be a JSON %s", wrong.Field, wrong.Value)
	} else if ok {
		return "it must be a JSON object, not a JSON " + wrong.Value
	}
	switch {
	case errors.Is(err, io.EOF):
		return "it is empty"
	case errors.Is(err, io.ErrUnexpectedEOF):
		return "the JSON ends before its closing brace"
	}
	return strings.TrimPrefix(err.Error(), "json: ")
}
