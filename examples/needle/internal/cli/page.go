package cli

import (
	"bytes"
	"fmt"
	"io"
	"strings"

	"github.com/needle/needle/internal/display"
)

// A page is plain output. Line breaks and terminal control codes in what is written to it are escaped.
type page struct{ text bytes.Buffer }

func (p *page) line(format string, args ...any) {
	p.text.WriteString(display.Text(fmt.Sprintf(format, args...)))
	p.text.WriteByte('\n')
}

// lines writes text that the library has already laid out.
func (p *page) lines(text string) {
	for line := range strings.Lines(text) {
		p.line("%s", strings.TrimSuffix(line, "\n"))
	}
}

// heading starts a paragraph.
func (p *page) heading(format string, args ...any) {
	p.line("")
	p.line(format, args...)
}

// section writes a paragraph of indented items, if there are any.
func (p *page) section(title string, items ...string) {
	if len(items) > 0 {
		p.heading("%s", title)
	}
	for _, item := range items {
		p.line("  %s", item)
	}
}

func (p *page) writeTo(w io.Writer) error {
	_, err := p.text.WriteTo(w)
	return err
}

// count writes a number with its noun, which must have a regular plural.
func count[N int | int64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func each[T any](items []T, text func(T) string) []string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = text(item)
	}
	return texts
}
