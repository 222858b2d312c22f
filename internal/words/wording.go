package words

import "strings"

// Wording returns a question without its letter case, its spacing and the punctuation that ends it.
func Wording(question string) string {
	return strings.TrimRight(strings.Join(strings.Fields(strings.ToLower(question)), " "), "?.! ")
}
