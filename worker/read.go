package worker

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/needle/needle/snapshot/outline"
)

const (
	// pageLines is how much read returns when no end is given.
	pageLines = 200
	// maxLine bounds one line of a file, as read shows it.
	maxLine = 1000
)

type lineRange struct {
	Path      string
	StartLine int `json:"start_line"`
	EndLine   int `json:"end_line"`
	// Models often shorten the names.
	Start, End int
}

func (f *files) readTool() Tool {
	return NewTool("read", "Numbered lines of a file.",
		`{"type":"object","properties":{"path":{"type":"string"},"start_line":{"type":"integer"},"end_line":{"type":"integer"}},"required":["path"]}`,
		func(_ context.Context, _ Call, r lineRange) (string, error) { return f.show(r.Path, r.page) })
}

func (r lineRange) page(name string, content []byte) (string, error) {
	first := max(cmp.Or(r.StartLine, r.Start), 1)
	last := cmp.Or(max(cmp.Or(r.EndLine, r.End), 0), first+pageLines-1)
	var page strings.Builder
	lines, shown := 0, 0
	for line := range bytes.Lines(bytes.TrimPrefix(content, []byte("\uFEFF"))) {
		if lines++; first <= lines && lines <= last && page.Len() < maxReply-2*maxLine {
			fmt.Fprintf(&page, "%d\t%s\n", lines, clip(string(bytes.TrimRight(line, "\r\n")), maxLine))
			shown = lines
		}
	}
	switch {
	case lines == 0:
		return name + " is empty.", nil
	case shown == 0:
		return "", fmt.Errorf("nothing lies from line %d to %d: %s has %d lines", first, last, name, lines)
	case shown < lines:
		fmt.Fprintf(&page, "(%d more lines)", lines-shown)
	}
	return page.String(), nil
}

func (f *files) outlineTool(languages []outline.Language) Tool {
	return NewTool("outline", "A file's declarations with their lines, or a folder's entries.",
		`{"type":"object","properties":{"path":{"type":"string"}},"required":["path"]}`,
		func(_ context.Context, _ Call, a struct{ Path string }) (string, error) {
			return f.show(a.Path, func(name string, content []byte) (string, error) {
				i := slices.IndexFunc(languages, func(l outline.Language) bool { return l.Reads(name) })
				if i < 0 || len(content) > outline.MaxParsed {
					return name + " is plain text to the validator: read it, and cite it by line.", nil
				}
				return declarations(languages[i].Outline(content)), nil
			})
		})
}

func declarations(file *outline.File) string {
	var list strings.Builder
	for i := range file.Decls {
		if d := &file.Decls[i]; d.Kind != outline.Module {
			fmt.Fprintf(&list, "%d-%d %s %s\n", d.Start, d.End, kindOf(d), d.FullName())
		}
	}
	if len(file.Unparsed) > 0 {
		list.WriteString("Part of the file did not parse, and is not listed.")
	}
	return cmp.Or(list.String(), "It declares nothing.")
}

func kindOf(d *outline.Decl) string {
	switch {
	case d.Test:
		return "test"
	case d.Kind == outline.Type:
		return "type"
	case d.Kind == outline.Function:
		return "function"
	case d.Kind == outline.Constant:
		return "constant"
	case d.Owner != "":
		return "field"
	default:
		return "variable"
	}
}
