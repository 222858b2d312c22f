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
	if plain(s) == len(s) {
		return s
	}
	return string(Append(nil, s))
}

// Append appends what [Text] returns.
func Append(out []byte, s string) []byte {
	for {
		n := plain(s)
		if out, s = append(out, s[:n]...), s[n:]; s == "" {
			return out
		}
		r, size := utf8.DecodeRuneInString(s)
		switch {
		case r == '\t':
			out = append(out, "  "...)
		case unicode.IsGraphic(r) && (r != utf8.RuneError || size > 1):
			out = append(out, s[:size]...)
		default:
			quoted := strconv.QuoteToASCII(s[:size])
			out = append(out, quoted[1:len(quoted)-1]...)
		}
		s = s[size:]
	}
}

// plain returns how many bytes at the start are printable ASCII.
func plain(s string) (n int) {
	for n < len(s) && s[n] >= ' ' && s[n] <= '~' {
		n++
	}
	return n
}

// Clip cuts text of more than limit bytes at a whole character, and marks the cut.
func Clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}
