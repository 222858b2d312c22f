// Package words takes identifiers apart, whatever style they are written in.
package words

import (
	"bytes"
	"iter"
	"strings"
	"unicode"
)

// Fold makes DryRun, dry_run and --dry-run equal.
func Fold(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

// Split yields the words of a name in lower case: parseHTTPFlag gives parse, http and flag.
func Split(name string) iter.Seq[string] {
	is := func(i int, low, high byte) bool { return i < len(name) && low <= name[i] && name[i] <= high }
	return func(yield func(string) bool) {
		start := 0
		for i := 1; i <= len(name); i++ {
			inWord := is(i, 'a', 'z') || is(i, '0', '9') || is(i, 0x80, 0xff) ||
				is(i, 'A', 'Z') && is(i-1, 'A', 'Z') && !is(i+1, 'a', 'z')
			if inWord {
				continue
			}
			if word := Fold(name[start:i]); word != "" && !yield(word) {
				return
			}
			start = i
		}
	}
}

// In reports whether a word is in a table, which is words with spaces between them.
func In(word, table string) bool {
	for entry := range strings.SplitSeq(table, " ") {
		if entry == word {
			return true
		}
	}
	return false
}

// AnyIn reports whether any word of a name is in a table.
func AnyIn(name, table string) bool {
	for word := range Split(name) {
		if In(word, table) {
			return true
		}
	}
	return false
}

// Occurs reports whether text has a word, other than inside a longer one.
func Occurs(text []byte, word string) bool {
	return Find(text, word, func(_, _ []byte) bool { return true })
}

// Find reports whether a test passes for the text around some whole occurrence of a word.
func Find(text []byte, word string, test func(before, after []byte) bool) bool {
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
