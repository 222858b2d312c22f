package certificate

import (
	"bytes"
	"strings"
	"unicode"

	"github.com/needle/needle/claim"
)

// fold makes DryRun, dry_run and --dry-run equal.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

// spells reports whether a name is the subject's, in any style.
func spells(name string, subject claim.Subject) bool {
	folded := fold(name)
	return folded != "" && folded == fold(subject.Word())
}

// inTable reports whether a word is in a list of words with spaces between them.
func inTable(word, table string) bool {
	return word != "" && strings.Contains(" "+table+" ", " "+word+" ")
}

// hasWord reports whether one of the words of an identifier is in a table.
func hasWord(identifier, table string) bool {
	start := 0
	for i := 1; i <= len(identifier); i++ {
		if i < len(identifier) && !startsWord(identifier, i) {
			continue
		}
		if inTable(fold(identifier[start:i]), table) {
			return true
		}
		start = i
	}
	return false
}

func startsWord(identifier string, i int) bool {
	upper := func(i int) bool { return i < len(identifier) && 'A' <= identifier[i] && identifier[i] <= 'Z' }
	return identifier[i] == '_' || upper(i) && (!upper(i-1) || i+1 < len(identifier) && !upper(i+1) && identifier[i+1] != '_')
}

// holdsWord reports whether text has a word, other than inside a longer one.
func holdsWord(text []byte, word string) bool {
	return findWord(text, word, func(before, after []byte) bool { return true })
}

// findWord reports whether a test passes for the text round some whole occurrence of a word.
func findWord(text []byte, word string, test func(before, after []byte) bool) bool {
	for start := 0; word != ""; start++ {
		i := bytes.Index(text[start:], []byte(word))
		if i < 0 {
			break
		}
		start += i
		before, after := text[:start], text[start+len(word):]
		joined := len(before) > 0 && isWordByte(before[len(before)-1]) && isWordByte(word[0]) ||
			len(after) > 0 && isWordByte(after[0]) && isWordByte(word[len(word)-1])
		if !joined && test(before, after) {
			return true
		}
	}
	return false
}

func isWordByte(b byte) bool {
	return b == '_' || '0' <= b && b <= '9' || 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z'
}
