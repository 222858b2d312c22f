package cli

import (
	"bytes"
	"fmt"
	"io"

	"github.com/needle/needle/internal/display"
)

// A page is plain output. Nothing written to it can start a line or steer a terminal.
type page struct{ text bytes.Buffer }

func (p *page) line(format string, args ...any) {
	p.text.WriteString(display.Text(fmt.Sprintf(format, args...)))
	p.text.WriteByte('\n')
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
