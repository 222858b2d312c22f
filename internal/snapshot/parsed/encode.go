package parsed

import (
	"embed"
	"encoding/binary"
	"unsafe"

	"github.com/needle/needle/internal/digest"
	"github.com/needle/needle/snapshot/outline"
)

//go:embed *.go
var code embed.FS

// Revision changes whenever what [Encode] writes for some file may.
func Revision() string { return digest.Code(code) + outline.Revision() }

// Encode parses a file, and returns its outline in the form in which it is cached.
// A file that is too large, or on which the language panics, is one unparsed span.
func Encode(language outline.Language, source []byte) []byte {
	f := parse(language, source)
	c := coder{data: make([]byte, 0, len(f.tree)*3/2)}
	c.file(f)
	return c.data
}

// Decode reads, in place, what [Encode] of the same [Revision] wrote.
func Decode(data []byte) *Outline {
	f := new(Outline)
	(&coder{data: data, reading: true}).file(f)
	return f
}

// parse recovers from a panic, which on a goroutine of ours no host could survive.
func parse(language outline.Language, source []byte) (file *Outline) {
	defer func() {
		if recover() != nil || file == nil {
			file = &Outline{File: *outline.PlainText(source)}
			file.complete()
		}
	}()
	if len(source) <= outline.MaxParsed {
		file = &Outline{File: *language.Outline(source)}
		file.complete()
	}
	return file
}

// A coder writes an outline or reads one, so that its fields are listed once. What it reads
// has passed the cache's checksum, and is not copied.
type coder struct {
	data    []byte
	reading bool
}

func (c *coder) file(f *Outline) {
	c.texts(&f.Package, &f.Build)
	list(c, &f.Imports, func(i *outline.Import) {
		c.texts(&i.Name, &i.Path, &i.Member, &i.Within)
		c.ints(&i.Start, &i.End)
		c.bools(&i.Guessed, &i.Local)
	})
	list(c, &f.Submodules, func(s *outline.Submodule) {
		c.texts(&s.Name, &s.Path, &s.Build)
		c.bools(&s.Macros)
	})
	list(c, &f.Unparsed, func(s *outline.Span) { c.ints(&s.Start, &s.End) })
	list(c, &f.Decls, c.decl)
	list(c, &f.nodes, func(at *int) { c.ints(at) })
	list(c, &f.strings, func(s *string) { c.texts(s) })
	c.bytes((*[]byte)(&f.tree))
}

func (c *coder) decl(d *outline.Decl) {
	kind, sum := int(d.Kind), d.Digest[:]
	c.ints(&kind, &d.Index, &d.Repeat, &d.Start, &d.End, &d.Lead)
	c.texts(&d.Owner, &d.Name, &d.Build, &d.Selector, &d.Skipped)
	c.bools(&d.Test, &d.Testing, &d.Inner, &d.Assigned)
	list(c, &d.Titles, func(s *string) { c.texts(s) })
	if c.bytes(&sum); c.reading {
		d.Kind, d.Digest = outline.Kind(kind), [32]byte(sum)
	}
}

func list[T any](c *coder, items *[]T, each func(*T)) {
	count := len(*items)
	if c.ints(&count); c.reading && count > 0 {
		*items = make([]T, count)
	}
	for i := range *items {
		each(&(*items)[i])
	}
}

func (c *coder) ints(values ...*int) {
	for _, value := range values {
		if !c.reading {
			c.data = binary.AppendVarint(c.data, int64(*value))
			continue
		}
		read, size := binary.Varint(c.data)
		*value, c.data = int(read), c.data[size:]
	}
}

func (c *coder) bools(values ...*bool) {
	bits := 0
	for i, value := range values {
		if *value {
			bits |= 1 << i
		}
	}
	c.ints(&bits)
	for i := 0; c.reading && i < len(values); i++ {
		*values[i] = bits&(1<<i) != 0
	}
}

func (c *coder) bytes(value *[]byte) {
	size := len(*value)
	if c.ints(&size); c.reading {
		*value, c.data = c.data[:size:size], c.data[size:]
	} else {
		c.data = append(c.data, *value...)
	}
}

func (c *coder) texts(values ...*string) {
	for _, value := range values {
		text := unsafe.Slice(unsafe.StringData(*value), len(*value))
		if c.bytes(&text); c.reading {
			*value = unsafe.String(unsafe.SliceData(text), len(text))
		}
	}
}
