package claim

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"

	"github.com/needle/needle/internal/limits"
	"github.com/needle/needle/internal/strictjson"
)

// ReadProposal decodes one proposal from JSON, which may be in a Markdown fence. An unknown
// or repeated field is an error, since a list would otherwise be dropped in silence.
func ReadProposal(r io.Reader) (Proposal, error) {
	var p Proposal
	data, err := io.ReadAll(io.LimitReader(r, limits.MaxProposalBytes+1))
	if err != nil {
		return p, fmt.Errorf("reading the proposal: %w", err)
	}
	if len(data) > limits.MaxProposalBytes {
		return p, fmt.Errorf("the proposal is larger than the limit of %d bytes", limits.MaxProposalBytes)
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
	if err := strictjson.CheckKeys(data); err != nil {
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

func explainJSON(err error, data []byte) string {
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		line := 1 + bytes.Count(data[:syntax.Offset], []byte("\n"))
		return fmt.Sprintf("line %d: %v (a proposal is JSON, in UTF-8)", line, err)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
		return fmt.Sprintf("%q cannot be a JSON %s: it must be %s", wrong.Field, wrong.Value, expected(wrong.Type))
	} else if ok {
		return "it must be a JSON object, not a JSON " + wrong.Value
	}
	switch {
	case errors.Is(err, io.EOF):
		return "it is empty"
	case errors.Is(err, io.ErrUnexpectedEOF):
		return "the JSON ends before its closing brace"
	}
	text := strings.TrimPrefix(err.Error(), "json: ")
	if strings.HasPrefix(text, "unknown field") {
		text += ": a proposal has subject, answer, locations, flow, tests, absent, gaps and world; " +
			"a subject has name, kind and within; a citation has path, symbol, line, role, via and note"
	}
	return text
}

// expected says what JSON a field of a proposal takes.
func expected(t reflect.Type) string {
	switch t {
	case reflect.TypeFor[int]():
		return "a whole number"
	case reflect.TypeFor[[]string]():
		return "a list of strings"
	case reflect.TypeFor[Citation](), reflect.TypeFor[[]Citation](), reflect.TypeFor[TestCitation](), reflect.TypeFor[[]TestCitation]():
		return `a list of objects such as {"path": "a.go", "line": 50}`
	}
	if t.Kind() == reflect.String {
		return "a string"
	}
	return "an object"
}
