package certificate

import (
	"bytes"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/words"
)

// spells reports whether a name is the subject's, in any style.
func spells(name string, subject claim.Subject) bool {
	folded := words.Fold(name)
	return folded != "" && folded == words.Fold(subject.Word())
}

// holdsWord reports whether text has a word, other than inside a longer one.
func holdsWord(text []byte, word string) bool {
	return findWord(text, word, func(_, _ []byte) bool { return true })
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
