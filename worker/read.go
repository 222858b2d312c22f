package worker

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/needle/needle/internal/display"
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
	for number, line := range numbered(content) {
		if lines = number; first <= lines && lines <= last && page.Len() < maxReply-2*maxLine {
			fmt.Fprintf(&page, "%d\t%s\n", lines, display.Clip(string(line), maxLine))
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
