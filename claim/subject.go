// Package claim is Needle's vocabulary: what can be asked (a [Need] about a
// [Subject] in a [World]), what can be offered (a [Proposal]), what is kept (an
// [Artifact] and its claims) and how it came about (an [Attempt]).
//
// Identities depend on meaning alone. Line numbers, notes, models and costs are
// outside them. The package reads no files.
package claim

import (
	"bytes"
	"encoding/json"
	"path"
	"strings"

	"github.com/needle/needle/internal/claim/symbol"
	"github.com/needle/needle/internal/words"
)

// Kind says what sort of thing a subject is.
type Kind string

// The kinds of subject.
const (
	Symbol           Kind = "symbol"
	CLIOption        Kind = "cli_option"
	ConfigurationKey Kind = "configuration_key"
	Test             Kind = "test"
	File             Kind = "file"
	Module           Kind = "module"
	// Behavior is a question in free text. It has findings and leads, and never evidence.
	Behavior Kind = "behavior"
)

// Kinds lists every kind of subject.
func Kinds() []Kind {
	return []Kind{Symbol, CLIOption, ConfigurationKey, Test, File, Module, Behavior}
}

// A Subject is what evidence is about.
type Subject struct {
	// Kind may be left empty, for the name's shape to decide.
	Kind Kind   `json:"kind,omitempty"`
	Name string `json:"name"`
	// Within is a file or folder, from the root, that narrows the search.
	Within string `json:"within,omitempty"`
}

// Covers reports whether a path lies in the subject's scope.
func (s Subject) Covers(file string) bool {
	rest, ok := strings.CutPrefix(file, s.Within)
	return s.Within == "" || s.Within == "." || ok && (rest == "" || rest[0] == '/')
}

// Word returns the last part of the name: what the source must spell, and what
// every spelling of one subject has in common.
func (s Subject) Word() string {
	switch s.Kind {
	case Symbol, Test:
		return symbol.Word(s.Name)
	case CLIOption:
		return strings.TrimLeft(s.Name, "-")
	case File, Module:
		return path.Base(s.Name)
	default:
		return s.Name
	}
}

// String returns the subject as it is typed: NAME, or PATH:NAME.
func (s Subject) String() string {
	if s.Within == "" || s.Within == s.Name {
		return s.Name
	}
	return s.Within + ":" + s.Name
}

// Key is what all the ways to ask for one subject have in common, whatever kind or scope
// they state: the last part of a name, or a question without its letter case, spacing and last punctuation.
func (s Subject) Key() string {
	if s.Kind == Behavior {
		return words.Wording(s.Name)
	}
	name, _, _ := strings.Cut(s.Name[strings.LastIndexAny(s.Name, "./")+1:], "#")
	if s.Kind == File {
		name = path.Base(s.Name)
	}
	return strings.ToLower(strings.TrimLeft(name, "-"))
}

// UnmarshalJSON reads an object, or a bare string as the name.
func (s *Subject) UnmarshalJSON(data []byte) error {
	if bytes.HasPrefix(data, []byte(`"`)) {
		*s = Subject{}
		return json.Unmarshal(data, &s.Name)
	}
	type fields Subject
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	return decoder.Decode((*fields)(s))
}
