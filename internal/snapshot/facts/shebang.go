package facts

import (
	"cmp"
	"errors"
	"path"
	"regexp"

	"github.com/needle/needle/internal/snapshot"
	"github.com/needle/needle/snapshot/outline"
)

// interpreter finds the program that a script's first line names, directly or through env.
var interpreter = regexp.MustCompile(`\A#![^\n]*?[/ ](python|pypy|node|bun|deno|tsx|ts-node|ruby|php)[0-9.]*(?:\s|\z)`)

var endings = map[string]string{
	"python": ".py", "pypy": ".py", "node": ".js", "bun": ".ts", "deno": ".ts", "tsx": ".ts", "ts-node": ".ts", "ruby": ".rb", "php": ".php",
}

// language returns the index of the language that reads a file, or -1 for plain text. A file with no ending may say in its first line.
func (s *Source) language(file snapshot.File) int {
	i := s.library.language(file)
	if i >= 0 || path.Ext(file.Path) != "" || file.Mode == snapshot.Symlink || file.Size > outline.MaxParsed {
		return i
	}
	ending, known := s.library.scripts.Load(file.Digest)
	if !known {
		text, given := s.given[file.Digest]
		if !given {
			var err error
			if text, err = s.Read(file); errors.Is(err, snapshot.ErrChanged) {
				s.err = cmp.Or(s.err, err)
			}
		}
		if ending = ""; text == nil {
			return -1
		} else if match := interpreter.FindSubmatch(text[:min(len(text), 256)]); match != nil {
			ending = endings[string(match[1])]
		}
		s.library.scripts.Store(file.Digest, ending)
	}
	file.Path += ending.(string)
	return s.library.language(file)
}
