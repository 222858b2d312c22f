package worker

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/needle/needle/internal/display"
	"github.com/needle/needle/internal/snapshot"
	"github.com/needle/needle/internal/snapshot/facts"
	"github.com/needle/needle/snapshot/outline"
)

// files is all that a model's tools can see. A name is only ever looked up in
// the snapshot, so no spelling of one reaches an ignored file, a credential file, .git or anything outside.
type files struct {
	snap *snapshot.Snapshot
	// dir is the snapshot's checkout. Nothing else writes there, so a search need not hash it again.
	dir string
	// edited overrides the snapshot. Nil content is a deleted file.
	edited map[string][]byte
}

// within returns the file or folder that a model means by a name, and the sorted paths in it.
func (f *files) within(name string) (scope string, paths []string, err error) {
	// What the model has written is not in the snapshot, and comes first.
	if scope = path.Clean(filepath.ToSlash(name)); scope == "." {
		scope = ""
	}
	if paths = f.list(scope); len(paths) > 0 {
		return scope, paths, nil
	}
	meant, err := f.snap.FindPath(name)
	if err != nil {
		return "", nil, err
	}
	if paths = f.list(meant.Path); len(paths) == 0 {
		return "", nil, fmt.Errorf("the repository has no files at %q now", name)
	}
	return meant.Path, paths, nil
}

func (f *files) list(scope string) []string {
	found := map[string]bool{}
	if scope != "/" {
		for _, file := range f.snap.FilesIn(scope) {
			found[file.Path] = true
		}
	}
	for file, content := range f.edited {
		if content == nil {
			delete(found, file)
		} else if scope == "" || strings.HasPrefix(file+"/", scope+"/") {
			found[file] = true
		}
	}
	return slices.Sorted(maps.Keys(found))
}

// text returns the content of a file that within has listed.
func (f *files) text(name string) ([]byte, error) {
	if content, ok := f.edited[name]; ok {
		return content, nil
	}
	file, _ := f.snap.File(name)
	if file.Mode == snapshot.Symlink {
		return nil, fmt.Errorf("%s is a symbolic link, which is not followed", name)
	}
	if file.Size > snapshot.MaxRead {
		return nil, fmt.Errorf("%s is %w", name, snapshot.ErrTooLarge)
	}
	content, err := os.ReadFile(filepath.Join(f.dir, filepath.FromSlash(file.Path)))
	if snapshot.IsBinary(content) {
		return nil, fmt.Errorf("%s is a binary file", name)
	}
	return content, err
}

// show returns what a view makes of a file, or the listing of a folder.
func (f *files) show(name string, view func(name string, content []byte) (string, error)) (string, error) {
	name, paths, err := f.within(name)
	if err != nil {
		return "", err
	}
	if paths[0] != name {
		return listing(name, paths), nil
	}
	content, err := f.text(name)
	if err != nil {
		return "", err
	}
	return view(name, content)
}

func listing(folder string, paths []string) string {
	entries := make([]string, len(paths))
	for i, file := range paths {
		entries[i] = strings.SplitAfter(strings.TrimPrefix(file, folder+"/"), "/")[0]
	}
	return strings.Join(slices.Compact(entries), "\n")
}

// numbered yields the lines of a file from 1, without its BOM or their endings.
func numbered(content []byte) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		number := 0
		for line := range bytes.Lines(bytes.TrimPrefix(content, []byte("\uFEFF"))) {
			if number++; !yield(number, bytes.TrimRight(line, "\r\n")) {
				return
			}
		}
	}
}

// The bounds of one search. A search of one file may fill the whole reply.
const (
	maxMatches        = 80
	maxMatchesPerFile = 10
	maxMatchLine      = 200
)

func (f *files) searchTool() Tool {
	return NewTool("search", "Lines that match an RE2 pattern, in all files or under path.",
		`{"type":"object","properties":{"pattern":{"type":"string"},"path":{"type":"string"}},"required":["pattern"]}`,
		func(ctx context.Context, _ Call, a struct{ Pattern, Path string }) (string, error) {
			return f.search(ctx, a.Pattern, a.Path)
		})
}

func (f *files) search(ctx context.Context, pattern, within string) (string, error) {
	if pattern == "" {
		return "", errors.New("give a pattern")
	}
	expression, err := regexp.Compile(pattern)
	if err != nil {
		return "", err
	}
	_, paths, err := f.within(within)
	if err != nil {
		return "", err
	}
	filter, perFile := newPrefilter(pattern), maxMatchesPerFile
	if len(paths) == 1 {
		perFile = maxMatches
	}
	// Files are started in order, so stopping early leaves the same first matches every time.
	found := make([][]string, len(paths))
	var total atomic.Int64
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := 0; i < len(paths) && total.Load() <= maxMatches && ctx.Err() == nil; i++ {
		group.Go(func() error {
			if content, _ := f.text(paths[i]); filter.passes(content) { // what is not text has no lines
				found[i] = matches(ctx, expression, paths[i], content, perFile)
			}
			total.Add(int64(len(found[i])))
			return nil
		})
	}
	if err := cmp.Or(group.Wait(), ctx.Err()); err != nil {
		return "", err
	}
	lines := slices.Concat(found...)
	if len(lines) > maxMatches {
		lines = append(lines[:maxMatches], "(there are more: narrow the pattern, or give a path)")
	}
	return cmp.Or(strings.Join(lines, "\n"), "No line matches."), nil
}

func matches(ctx context.Context, expression *regexp.Regexp, name string, content []byte, limit int) (found []string) {
	for number, line := range numbered(content) {
		if ctx.Err() != nil {
			return nil
		}
		if !expression.Match(line) {
			continue
		}
		if len(found) == limit {
			return append(found, "(more in "+name+")")
		}
		found = append(found, fmt.Sprintf("%s:%d: %s", name, number, display.Clip(string(bytes.TrimSpace(line)), maxMatchLine)))
	}
	return found
}

func (f *files) outlineTool(library *facts.Library) Tool {
	return NewTool("outline", "A file's declarations with their lines, or a folder's entries.",
		`{"type":"object","properties":{"path":{"type":"string"}},"required":["path"]}`,
		func(_ context.Context, _ Call, a struct{ Path string }) (string, error) {
			return f.show(a.Path, func(name string, content []byte) (string, error) {
				if file := library.Outline(name, content); file != nil {
					return declarations(file), nil
				}
				return name + " has no outline: read it, and cite it by line.", nil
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
		return "", fmt.Errorf("there are no lines from %d to %d: %s has %d lines", first, last, name, lines)
	case shown < lines:
		fmt.Fprintf(&page, "(%d more lines)", lines-shown)
	}
	return page.String(), nil
}
