package facts

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"github.com/needle/needle/internal/snapshot"
	"github.com/needle/needle/internal/snapshot/parsed"
	"github.com/needle/needle/internal/words"
)

// Origin returns the file that a generated declaration is made from, and the first line there that
// has the declaration's name in any style. The line is 0 if there is none.
func (s *Source) Origin(site parsed.Site) (*parsed.Unit, int) {
	if !s.generated(site.Unit) {
		return nil, 0
	}
	for _, file := range slices.Concat(s.namedInHeader(site.Unit), s.schemasBeside(site.Unit)) {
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
	return nil, 0
}

// namedInHeader returns the other files whose paths a file has near its start.
func (s *Source) namedInHeader(unit *parsed.Unit) (files []snapshot.File) {
	text := s.Text(unit.File)
	for field := range strings.FieldsSeq(string(text[:min(len(text), 2048)])) {
		name := strings.Trim(field, `"'.,:;()`+"`")
		if path.Ext(name) == "" {
			continue
		}
		for _, file := range s.Named(path.Base(name)) {
			if file.Path != unit.Path && strings.HasSuffix("/"+file.Path, "/"+strings.TrimLeft(name, "./")) {
				files = append(files, file)
			}
		}
	}
	return files
}

// schemasBeside returns the files of a generated file's folder that it is named for, as order.pb.go and order_pb2.py
// are for order.proto. They are in no language that is parsed.
func (s *Source) schemasBeside(unit *parsed.Unit) (files []snapshot.File) {
	for _, file := range s.FilesIn(folder(unit.Path)) {
		rest, named := strings.CutPrefix(unit.Path, strings.TrimSuffix(file.Path, path.Ext(file.Path)))
		if named && strings.IndexAny(rest, "._-") == 0 && !strings.Contains(rest, "/") {
			if other := s.Describe(file); !other.Parsed() && !IsProse(other) {
				files = append(files, file)
			}
		}
	}
	return files
}
