package claim

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
)

// ReadProposal decodes one proposal from JSON. An unknown field is an error,
// since a misspelt list would otherwise be dropped in silence.
func ReadProposal(r io.Reader) (Proposal, error) {
	var p Proposal
	data, err := io.ReadAll(io.LimitReader(r, MaxProposalBytes+1))
	if err != nil {
		return p, fmt.Errorf("reading the proposal: %w", err)
	}
	if len(data) > MaxProposalBytes {
		return p, fmt.Errorf("the proposal is larger than the limit of %d bytes", MaxProposalBytes)
	}
	data = bytes.TrimPrefix(data, []byte("\uFEFF"))
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&p); err != nil {
		return p, fmt.Errorf("malformed proposal: %s", explainJSON(err, data))
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return p, errors.New("malformed proposal: more follows the closing brace; submit one JSON object at a time")
	}
	return p, nil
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
