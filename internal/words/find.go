package words

import "bytes"

// Occurs reports whether text has a word, other than inside a longer one.
func Occurs(text []byte, word string) bool {
	return Find(text, word, func(_, _ []byte) bool { return true })
}

// Find reports whether a test passes for the text round some whole occurrence of a word.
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
