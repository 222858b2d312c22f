package facts

import (
	"bytes"
	"path"
	"strings"

	"github.com/needle/needle/internal/parsed"

	"github.com/needle/needle/internal/words"
)

// Origin returns the file that a generated declaration's header names as its source, and the first
// line there that has the declaration's name in any style. The line is 0 if there is none.
func (s *Source) Origin(site parsed.Site) (*parsed.Unit, int) {
	if !s.Derived(site.Unit) {
		return nil, 0
	}
	text := s.Text(site.Unit.File)
	for field := range strings.FieldsSeq(string(text[:min(len(text), 2048)])) {
		name := strings.Trim(field, `"'.,:;()`+"`")
		if path.Ext(name) == "" {
			continue
		}
		for _, file := range s.Named(path.Base(name)) {
			if file.Path == site.Unit.Path || !strings.HasSuffix("/"+file.Path, "/"+strings.TrimLeft(name, "./")) {
				continue
			}
			number := 0
			for line := range bytes.Lines(s.Text(file)) {
				number++
				for word := range strings.FieldsFuncSeq(string(line), func(r rune) bool { return r != '_' && words.Fold(string(r)) == "" }) {
					if words.Fold(word) == words.Fold(site.Name) {
						return s.Describe(file), number
					}
				}
			}
		}
	}
	return nil, 0
}
