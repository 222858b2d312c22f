package worker

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/needle/needle/internal/facts"
	"github.com/needle/needle/snapshot/outline"
)

func (f *files) outlineTool(library *facts.Library) Tool {
	return NewTool("outline", "A file's declarations with their lines, or a folder's entries.",
		`{"type":"object","properties":{"path":{"type":"string"}},"required":["path"]}`,
		func(_ context.Context, _ Call, a struct{ Path string }) (string, error) {
			return f.show(a.Path, func(name string, content []byte) (string, error) {
				if file := library.Outline(name, content); file != nil {
					return declarations(file), nil
				}
				return name + " is plain text to the validator: read it, and cite it by line.", nil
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
