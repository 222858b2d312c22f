package patchset

import (
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/aymanbagabas/go-udiff"
)

func (f File) diff() (string, error) {
	from, to, mode := "a/"+f.Path, "b/"+f.Path, "100644"
	if strings.Contains(f.Path, `"`) {
		from, to = strconv.Quote(from), strconv.Quote(to)
	}
	if f.Executable {
		mode = "100755"
	}
	header := "diff --git " + from + " " + to + "\n"
	switch f.Operation {
	case Create:
		header, from = header+"new file mode "+mode+"\n", "/dev/null"
	case Delete:
		header, to = header+"deleted file mode "+mode+"\n", "/dev/null"
	case Update:
	}
	hunks, err := udiff.ToUnified(from, to, f.Before, lineEdits(f.Before, f.After), udiff.DefaultContextLines)
	return header + hunks, err
}

// lineEdits compares two texts piece by piece, between their anchors. Given
// them whole, udiff stops looking after about 50 changed lines, and shows all
// the rest as rewritten.
func lineEdits(before, after string) []udiff.Edit {
	var edits []udiff.Edit
	var from anchor
	for _, to := range append(anchors(before, after), anchor{before: len(before), after: len(after)}) {
		if a, b := before[from.before:to.before], after[from.after:to.after]; a != b {
			for _, edit := range udiff.Lines(a, b) {
				edits = append(edits, udiff.Edit{Start: from.before + edit.Start, End: from.before + edit.End, New: edit.New})
			}
		}
		from = to
	}
	return edits
}

// anchor is the offsets of a line that each text has exactly once.
type anchor struct {
	before, after int
	previous      *anchor
}

// anchors returns the longest chain of anchors that is in order in both texts.
func anchors(before, after string) []anchor {
	inBefore, inAfter := uniqueLines(before), uniqueLines(after)
	var ends []*anchor // of the best chain of each length
	for line := range strings.Lines(before) {
		if at, ok := inAfter[line]; ok && at >= 0 && inBefore[line] >= 0 {
			next := &anchor{before: inBefore[line], after: at}
			n := sort.Search(len(ends), func(i int) bool { return ends[i].after > at })
			if n > 0 {
				next.previous = ends[n-1]
			}
			if n == len(ends) {
				ends = append(ends, nil)
			}
			ends[n] = next
		}
	}
	if len(ends) == 0 {
		return nil
	}
	var chain []anchor
	for a := ends[len(ends)-1]; a != nil; a = a.previous {
		chain = append(chain, *a)
	}
	slices.Reverse(chain)
	return chain
}

// uniqueLines returns the offset of each line, or -1 for one that is repeated.
func uniqueLines(text string) map[string]int {
	offsets, at := map[string]int{}, 0
	for line := range strings.Lines(text) {
		if _, seen := offsets[line]; seen {
			offsets[line] = -1
		} else {
			offsets[line] = at
		}
		at += len(line)
	}
	return offsets
}
