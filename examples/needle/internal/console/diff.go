package console

import (
	"fmt"
	"strings"
)

// A fileDiff is one file's part of a unified diff, numbered for reading.
type fileDiff struct {
	Path string
	// Note is "new file" or "deleted file", or empty.
	Note string
	// CRLF is set if every line ends in CRLF. The CRs are then removed from Lines.
	CRLF           bool
	Added, Removed int
	Lines          []diffLine
}

// A diffLine has the number 0 on a side that lacks it.
type diffLine struct {
	Kind     string
	Old, New int
	Text     string
}

// splitDiff reads a patch's diff, whose files are in the order of its paths.
func splitDiff(diff string, paths []string) []fileDiff {
	sections := strings.Split("\n"+strings.TrimSuffix(diff, "\n"), "\ndiff --git ")[1:]
	files := make([]fileDiff, len(sections))
	for i, section := range sections {
		files[i].Path = paths[i]
		files[i].read(section)
		files[i].trimCRLF()
	}
	return files
}

// trimCRLF leaves a file of mixed line endings as it is, since there they may be what changed.
func (f *fileDiff) trimCRLF() {
	for i, line := range f.Lines {
		noFinalNewline := i+1 < len(f.Lines) && strings.HasPrefix(f.Lines[i+1].Text, `\`)
		if strings.HasSuffix(line.Text, "\r") {
			f.CRLF = true
		} else if line.Kind != "hunk" && !noFinalNewline {
			f.CRLF = false
			return
		}
	}
	for i := range f.Lines {
		f.Lines[i].Text = strings.TrimSuffix(f.Lines[i].Text, "\r")
	}
}

func (f *fileDiff) read(section string) {
	var before, after int
	for text := range strings.SplitSeq(section, "\n") {
		line := diffLine{Text: text}
		switch {
		case strings.HasPrefix(text, "@@ -"):
			_, rest, _ := strings.Cut(text, "+")
			_, _ = fmt.Sscanf(text, "@@ -%d", &before) // Needle wrote the header
			_, _ = fmt.Sscanf(rest, "%d", &after)
			line.Kind = "hunk"
		case f.Lines == nil:
			if note, _, _ := strings.Cut(text, " mode "); note == "new file" || note == "deleted file" {
				f.Note = note
			}
			continue
		case strings.HasPrefix(text, "+"):
			line.Kind, line.New = "added", after
			f.Added, after = f.Added+1, after+1
		case strings.HasPrefix(text, "-"):
			line.Kind, line.Old = "removed", before
			f.Removed, before = f.Removed+1, before+1
		case strings.HasPrefix(text, " "):
			line.Old, line.New = before, after
			before, after = before+1, after+1
		default:
			line.Kind = "hunk"
		}
		f.Lines = append(f.Lines, line)
	}
}
