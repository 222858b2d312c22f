package claim

import (
	"fmt"
	"slices"
	"strings"
)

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
