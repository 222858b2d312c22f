package claim

import (
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/needle/needle/internal/claim/symbol"
	"github.com/needle/needle/internal/folders"
	"github.com/needle/needle/internal/limits"
	"github.com/needle/needle/internal/lists"
)

// Normalize returns the one spelling of s that identities use, or says why s
// names nothing. It splits PATH:NAME, infers a missing kind, and turns
// (*Type).Name and Type::name into Type.Name.
func (s Subject) Normalize() (Subject, error) {
	s.Name = strings.TrimSpace(s.Name)
	if len(s.Name) > limits.MaxText {
		return s, fmt.Errorf("the subject has %d bytes; the limit is %d", len(s.Name), limits.MaxText)
	}
	var err error
	if s.Kind != "" {
		if s.Kind, err = lists.OneOf("subject kind", s.Kind, Kinds()); err != nil {
			return s, err
		}
	}
	if s.Kind == "" && strings.Contains(s.Name, " ") && !strings.Contains(symbol.Normalize(s.Name), " ") && !strings.Contains(s.Name, "/") && s.Name[0] != '-' {
		s.Kind = Symbol // its spaces are all inside brackets
	}
	if s.Kind == "" && strings.Contains(s.Name, " ") && isProse(s.Name) {
		s.Kind = Behavior
	}
	if file := strings.TrimRight(s.Name, "0123456789:-"); s.Kind == "" && strings.HasPrefix(s.Name[len(file):], ":") && isFileEnding(path.Ext(file)) {
		s.Kind = File // PATH:LINE, as compilers print it
	}
	s.Within, s.Name = s.splitScope()
	if s.Within, err = folders.Clean(s.Within); err != nil {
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
		return symbol.Normalize(name), nil
	case CLIOption:
		bare, _, _ := strings.Cut(strings.TrimLeft(name, "-"), "=")
		if len(bare) > 1 {
			return "--" + bare, nil
		}
		return strings.Repeat("-", len(bare)) + bare, nil
	case File, Module:
		clean, err := folders.Clean(name)
		return path.Clean(clean), err
	case Behavior:
		return strings.Join(strings.Fields(name), " "), nil
	default:
		return name, nil
	}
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

// isProse reports whether a name is a sentence, even one that starts with an option or has a colon or a path in it.
// A path with spaces is not, nor is PATH:NAME.
func isProse(name string) bool {
	fields := strings.Fields(name)
	if len(fields) < 3 {
		return false
	}
	scope, _, scoped := strings.Cut(name, ":")
	if scoped && (!strings.Contains(scope, " ") || strings.Contains(fields[0], "/")) && isFileEnding(path.Ext(scope)) {
		return strings.HasPrefix(name[len(scope):], ": ")
	}
	return !strings.Contains(fields[0], "/") || !isFileEnding(path.Ext(name))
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
		".cpp", ".cxx", ".hpp", ".hh", ".kt", ".kts", ".rb", ".php", ".sh", ".sql", ".proto", ".md", ".txt", ".json", ".yaml", ".yml", ".toml", ".xml", ".html":
		return true
	}
	return false
}
