// Package claim is Needle's vocabulary: what can be asked (a [Need] about a
// [Subject] in a [World]), what can be offered (a [Proposal]), what is kept (an
// [Artifact] and its [Claim] values) and how it came about (an [Attempt]).
//
// Identities depend on meaning alone. Line numbers, notes, models and costs are
// outside them. The package reads no files.
package claim

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/needle/needle/internal/digest"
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
	Behavior         Kind = "behavior"
)

// Kinds lists every kind of subject.
func Kinds() []Kind {
	return []Kind{Symbol, CLIOption, ConfigurationKey, Test, File, Module, Behavior}
}

// MaxText is the most bytes that a subject's name, a path or a constraint may have.
const MaxText = 4096

// A Subject is what evidence is about.
type Subject struct {
	// Kind may be left empty, for the name's shape to decide.
	Kind Kind   `json:"kind,omitempty"`
	Name string `json:"name"`
	// Within is a file or folder, from the root, that narrows the search.
	Within string `json:"within,omitempty"`
}

// Normalize returns the one spelling of s that identities use, or says why s
// names nothing. It splits PATH:NAME, infers a missing kind, and turns
// (*Type).Name and Type::name into Type.Name.
func (s Subject) Normalize() (Subject, error) {
	s.Name = strings.TrimSpace(s.Name)
	if len(s.Name) > MaxText {
		return s, fmt.Errorf("the subject has %d bytes; the limit is %d", len(s.Name), MaxText)
	}
	var err error
	if s.Kind != "" {
		if s.Kind, err = oneOf("subject kind", s.Kind, Kinds()); err != nil {
			return s, err
		}
	}
	s.Within, s.Name = s.splitScope()
	if s.Within, err = CleanPath(s.Within); err != nil {
		return s, err
	}
	if s.Kind == "" {
		s.Kind = kindOfShape(s.Name)
	}
	for before := ""; s.Name != before; { // one rewriting can uncover another spelling
		before = s.Name
		if s.Name, err = normalName(s.Kind, strings.TrimSpace(s.Name)); err != nil {
			return s, err
		}
	}
	if s.Name == "" {
		return s, errors.New("the subject has no name")
	}
	if _, rest := s.splitScope(); rest != s.Name {
		s.Within = "." // so that a name such as db:migrate is not split when it is read again
	}
	return s, nil
}

func normalName(kind Kind, name string) (string, error) {
	if name == "" {
		return "", nil
	}
	switch kind {
	case Test:
		return name, nil // it may be a title, in which no sign means anything
	case Symbol:
		if strings.Trim(name, "0123456789:") == "" {
			return "", fmt.Errorf("%s is a line, and a subject is a name: give the declaration that is there", name)
		}
		return SymbolName(name), nil
	case CLIOption:
		bare, _, _ := strings.Cut(strings.TrimLeft(name, "-"), "=")
		if len(bare) > 1 {
			return "--" + bare, nil
		}
		return strings.Repeat("-", len(bare)) + bare, nil
	case File, Module:
		clean, err := CleanPath(name)
		return path.Clean(clean), err
	case Behavior:
		return strings.Join(strings.Fields(name), " "), nil
	default:
		return name, nil
	}
}

// SymbolName rewrites each accepted spelling of a symbol as dotted names.
func SymbolName(name string) string {
	if !strings.ContainsAny(name, "(*:[#<!") && !strings.Contains(name, ".prototype.") || strings.Contains(strings.TrimSpace(name), " ") {
		return name
	}
	if class, method, ok := strings.Cut(name, "#"); ok && strings.Trim(method, "0123456789") != "" {
		name = strings.TrimPrefix(strings.TrimSuffix(class, ".")+"."+method, ".")
	}
	name = strings.NewReplacer("::<", "<", "::", ".", ".prototype.", ".").Replace(name)
	var dotted []byte
	depth := 0 // inside type parameters or a list of parameters
	for _, b := range []byte(name) {
		afterName := len(dotted) > 0 && dotted[len(dotted)-1] != '.'
		switch {
		case b == '[' || (b == '<' || b == '(') && afterName:
			depth++
		case depth > 0 && (b == ']' || b == '>' || b == ')'):
			depth--
		case depth == 0 && b != '(' && b != ')' && b != '*' && b != '!':
			dotted = append(dotted, b)
		}
	}
	return string(dotted)
}

// splitScope cuts PATH:NAME at the first colon that is not half of "::".
func (s Subject) splitScope() (within, rest string) {
	within, rest, ok := strings.Cut(s.Name, ":")
	if path.Ext(within) == ".py" {
		rest = strings.TrimPrefix(rest, ":") // as pytest prints it
	}
	inTitle := s.Kind == Test && strings.Contains(s.Name, " ") && !isFileEnding(path.Ext(within))
	if !ok || inTitle || s.Within != "" || s.Kind == Behavior || s.Kind == File ||
		within == "" || rest == "" || within[0] == '-' || rest[0] == ':' || rest[0] == ' ' {
		return s.Within, s.Name
	}
	return within, rest
}

func kindOfShape(name string) Kind {
	words := len(strings.Fields(name))
	switch {
	case strings.HasPrefix(name, "-"):
		return CLIOption
	case strings.HasSuffix(name, "/") || name == ".":
		return Module
	case words < 3 && (strings.Contains(name, "/") || isFileEnding(path.Ext(name))):
		return File
	case words > 1 && strings.Contains(name, "/") && isFileEnding(path.Ext(name)):
		return File
	case words > 1:
		return Behavior
	default:
		return Symbol
	}
}

func isFileEnding(ext string) bool {
	switch ext {
	case ".go", ".mod", ".rs", ".py", ".ts", ".tsx", ".js", ".jsx", ".mjs", ".cjs", ".java", ".c", ".h", ".cc",
		".cpp", ".sh", ".sql", ".proto", ".md", ".txt", ".json", ".yaml", ".yml", ".toml", ".xml", ".html":
		return true
	}
	return false
}

// CleanPath returns a path from the repository's root in its shortest form,
// with "" for the root itself. It refuses one that leads outside.
func CleanPath(name string) (string, error) {
	if len(name) > MaxText {
		return "", fmt.Errorf("a path has %d bytes; the limit is %d", len(name), MaxText)
	}
	if name == "" {
		return "", nil
	}
	clean := path.Clean(name)
	if path.IsAbs(clean) || clean == ".." || strings.HasPrefix(clean, "../") {
		return "", fmt.Errorf("path %q is outside the repository: give it from the repository's root", name)
	}
	if clean == "." {
		return "", nil
	}
	return clean, nil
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
		name := SymbolName(s.Name)
		word, _, _ := strings.Cut(name[strings.LastIndexByte(name, '.')+1:], "#")
		return word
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

// Fields adds the subject to an identity.
func (s Subject) Fields(f digest.Fields) digest.Fields {
	return f.Text(string(s.Kind), s.Name, s.Within)
}

// oneOf reads a word of a closed set, in any letter case and with dashes for underscores.
func oneOf[T ~string](what string, word T, allowed []T) (T, error) {
	folded := T(strings.ReplaceAll(strings.ToLower(strings.TrimSpace(string(word))), "-", "_"))
	if slices.Contains(allowed, folded) {
		return folded, nil
	}
	return word, fmt.Errorf("unknown %s %q: use one of %s", what, word, Join(allowed))
}

// Join lists words for a message.
func Join[T ~string](words []T) string {
	plain := make([]string, len(words))
	for i, word := range words {
		plain[i] = string(word)
	}
	return strings.Join(plain, ", ")
}
