// Package display makes untrusted text safe to show on one line.
package display

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Text escapes what a terminal or a reader would take for more than text:
// control characters, line breaks, direction overrides and invalid UTF-8.
// A tab becomes two spaces.
func Text(s string) string {
	plain := 0
	for plain < len(s) && s[plain] >= ' ' && s[plain] <= '~' {
		plain++
	}
	if plain == len(s) {
		return s
	}
	var out strings.Builder
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		switch {
		case r == '\t':
			out.WriteString("  ")
		case unicode.IsGraphic(r) && (r != utf8.RuneError || size > 1):
			out.WriteString(s[:size])
		default:
			quoted := strconv.QuoteToASCII(s[:size])
			out.WriteString(quoted[1 : len(quoted)-1])
		}
		s = s[size:]
	}
	return out.String()
}
