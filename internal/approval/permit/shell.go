package permit

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/needle/needle/internal/words"
)

// maxCommand is the longest command line that is parsed, in bytes.
const maxCommand = 4096

// normalize returns the argv of a line that is one simple command, bare or in one shell wrapper.
func normalize(line string) ([]string, error) {
	if len(line) > maxCommand {
		return nil, fmt.Errorf("it has %d bytes, and the limit is %d", len(line), maxCommand)
	}
	if strings.Contains(line, "\x00") {
		return nil, errors.New("it contains a NUL byte")
	}
	argv, err := simpleCommand(line)
	if err == nil && len(argv) == 3 && isShell(argv[0]) && words.In(argv[1], "-c -lc -cl") {
		argv, err = simpleCommand(argv[2])
	}
	if err == nil && isShell(argv[0]) {
		return argv, errors.New("a shell may only wrap one command, once, with -c or -lc")
	}
	return argv, err
}

func isShell(program string) bool { return words.In(path.Base(program), "sh bash zsh dash ksh fish") }

func simpleCommand(line string) ([]string, error) {
	file, err := syntax.NewParser(syntax.Variant(syntax.LangBash)).Parse(strings.NewReader(line), "")
	if err != nil {
		return nil, fmt.Errorf("it does not parse: %w", err)
	}
	if len(file.Stmts) == 0 {
		return nil, errors.New("it is empty")
	}
	statement := file.Stmts[0]
	call, simple := statement.Cmd.(*syntax.CallExpr)
	switch {
	case len(statement.Redirs) > 0:
		return nil, errors.New("it redirects input or output")
	case len(file.Stmts) > 1 || !simple || statement.Background || statement.Negated || statement.Coprocess:
		return nil, errors.New("it is not one simple command: pipes, chains and compound commands are not run")
	case len(call.Assigns) > 0:
		return nil, errors.New("it changes the environment")
	}
	argv := make([]string, len(call.Args))
	for i, word := range call.Args {
		if argv[i], err = literal(word); err != nil {
			return nil, err
		}
	}
	return argv, nil
}

// literal removes the quoting of a word that no shell would expand.
func literal(word *syntax.Word) (string, error) {
	expansion := errors.New("it has a variable, a substitution or another expansion; put literal text in single quotes")
	if syntax.SplitBraces(word) && slices.ContainsFunc(word.Parts, isBraces) || strings.HasPrefix(firstLiteral(word), "~") {
		return "", expansion
	}
	var text strings.Builder
	for _, part := range word.Parts {
		switch part := part.(type) {
		case *syntax.Lit:
			if unescape(&text, part.Value, "") {
				return "", errors.New("it has a glob; name the files, or quote the pattern")
			}
		case *syntax.SglQuoted:
			if part.Dollar {
				return "", expansion
			}
			text.WriteString(part.Value)
		case *syntax.DblQuoted:
			for _, inner := range part.Parts {
				plain, ok := inner.(*syntax.Lit)
				if !ok || part.Dollar {
					return "", expansion
				}
				unescape(&text, plain.Value, "$`\"\\")
			}
		default:
			return "", expansion
		}
	}
	return text.String(), nil
}

func isBraces(part syntax.WordPart) bool {
	_, ok := part.(*syntax.BraceExp)
	return ok
}

func firstLiteral(word *syntax.Word) string {
	if first, ok := word.Parts[0].(*syntax.Lit); ok {
		return first.Value
	}
	return ""
}

// unescape writes source less each backslash that escapes one of some
// characters, or any if none is given. It reports whether a glob character was left unescaped.
func unescape(text *strings.Builder, source, escapable string) (glob bool) {
	for i := 0; i < len(source); i++ {
		if source[i] == '\\' && i+1 < len(source) && (escapable == "" || strings.IndexByte(escapable, source[i+1]) >= 0) {
			i++
		} else if strings.IndexByte("*?[", source[i]) >= 0 {
			glob = true
		}
		text.WriteByte(source[i])
	}
	return glob
}
