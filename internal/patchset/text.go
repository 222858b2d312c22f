package patchset

import (
	"strings"
	"unicode/utf8"

	"github.com/needle/needle/snapshot/patch"
)

const bom = "\uFEFF"

func checkText(path string, texts ...string) error {
	for _, text := range texts {
		if strings.Contains(text, "\x00") || !utf8.ValidString(text) {
			return refuse(patch.Binary, path, "is binary, or is not UTF-8")
		}
	}
	return nil
}

func withLF(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

// styled gives text the BOM, line endings and missing final newline of the
// text that it replaces.
func styled(text, old string) string {
	if strings.HasPrefix(old, bom) && !strings.HasPrefix(text, bom) {
		text = bom + text
	}
	if strings.Contains(old, "\r\n") {
		text = withEndings(withLF(text), old)
	} else if strings.Contains(old, "\n") {
		text = withLF(text)
	}
	if body, ends := strings.CutSuffix(text, "\n"); ends && strings.TrimPrefix(old, bom) != "" && !strings.HasSuffix(old, "\n") {
		text = strings.TrimSuffix(body, "\r")
	}
	return text
}

// withEndings gives each line that old has too the ending that it has there,
// and the others the ending that is the more common in old.
func withEndings(text, old string) string {
	ending := "\n"
	if 2*strings.Count(old, "\r\n") >= strings.Count(old, "\n") {
		ending = "\r\n"
	}
	edits, at := lineEdits(withLF(old), text), 0
	// take cuts off old as far as an offset in its form with LF.
	take := func(offset int) string {
		n := 0
		for ; at < offset; at, n = at+1, n+1 {
			if strings.HasPrefix(old[n:], "\r\n") {
				n++
			}
		}
		taken := old[:n]
		old = old[n:]
		return taken
	}
	var result strings.Builder
	for _, edit := range edits {
		result.WriteString(take(edit.Start))
		result.WriteString(strings.ReplaceAll(edit.New, "\n", ending))
		take(edit.End)
	}
	return result.String() + old
}
