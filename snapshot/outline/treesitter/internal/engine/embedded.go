//go:build cgo

package engine

import (
	"bytes"
	"encoding/json"
	"regexp"
	"slices"

	"github.com/needle/needle/internal/digest"
	"github.com/needle/needle/snapshot/outline"
)

// blank replaces every byte of a text but its newlines with a space.
func blank(text []byte) []byte {
	spaces := bytes.Repeat([]byte(" "), len(text))
	for i, b := range text {
		if b == '\n' {
			spaces[i] = b
		}
	}
	return spaces
}

// scripts keeps what is in a component's script elements.
func scripts(source []byte) []byte {
	code := blank(source)
	element := regexp.MustCompile(`(?s)<!--.*?(?:-->|$)|<script(?:\s(?:"[^"]*"|[^">])*)?>(.*?)(?:</script\s*>|$)`)
	for _, match := range element.FindAllSubmatchIndex(source, -1) {
		if match[2] >= 0 {
			copy(code[match[2]:], source[match[2]:match[3]])
		}
	}
	return code
}

// finishComponent declares a component's template. A template has its own scopes, so its names are left
// unresolved.
func finishComponent(r *reader) {
	finishScript(r)
	for i, d := range r.file.Decls { // the template sees what the script does not export
		if d.Owner == "" && r.lowered[i] != nil {
			r.lowered[i].Flags &^= outline.Private
		}
	}
	rest := slices.Clone(r.whole)
	for i := range rest {
		if r.source[i] != ' ' && r.source[i] != '\n' {
			rest[i] = ' '
		}
	}
	template := flat(1)
	for _, match := range regexp.MustCompile(`[\pL_$][\pL\d_$]*`).FindAllIndex(rest, -1) {
		line := r.line(match[0])
		template.Kids = append(template.Kids, &outline.Syntax{Op: outline.Select, Line: line, Text: string(rest[match[0]:match[1]]),
			Kids: []*outline.Syntax{implied(outline.Other, line, "")}})
	}
	r.file.Decls = append(r.file.Decls, outline.Decl{Kind: outline.Statements, Name: label("template", ""), Start: 1, End: r.line(max(0, len(rest)-1)),
		Digest: digest.New("template").Text(string(bytes.Join(bytes.Fields(rest), []byte(" ")))).Sum()})
	template.Decl = len(r.file.Decls)
	r.file.Syntax.Kids = append(r.file.Syntax.Kids, template)
}

// cells keeps the lines of a notebook's code cells, except magics and shell commands. Each must be
// on its own line of the file, as Jupyter writes them.
func cells(source []byte) []byte {
	var notebook struct {
		Cells []struct {
			Type   string `json:"cell_type"`
			Source json.RawMessage
		}
	}
	if json.Unmarshal(bytes.TrimPrefix(source, []byte("\uFEFF")), &notebook) != nil {
		return nil
	}
	code, at := blank(source), 0
	for _, cell := range notebook.Cells {
		var lines []json.RawMessage
		start := bytes.Index(source[at:], cell.Source)
		if start < 0 || json.Unmarshal(cell.Source, &lines) != nil {
			return nil
		}
		at += start
		for _, written := range lines {
			var line string
			gap := bytes.Index(source[at:], written)
			newline := bytes.LastIndexByte(source[at:at+gap], '\n')
			if json.Unmarshal(written, &line) != nil || newline < 0 {
				return nil
			}
			text := bytes.TrimRight([]byte(line), "\r\n")
			if bytes.HasPrefix(text, []byte("%%")) {
				cell.Type = "another language"
			}
			if magic := bytes.TrimLeft(text, " "); cell.Type == "code" && !bytes.HasPrefix(magic, []byte("%")) && !bytes.HasPrefix(magic, []byte("!")) {
				if len(text) > len(written) || bytes.Contains(text, []byte("\n")) {
					return nil
				}
				copy(code[at+newline+1:], text)
			}
			at += gap + len(written)
		}
	}
	return code
}
