package worker

import (
	"bytes"
	"fmt"
	"iter"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/needle/needle/internal/snapshot"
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
		for _, file := range f.snap.Holding(scope) {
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

// binaryPrefix is how much of a file is searched for a NUL, as by git.
const binaryPrefix = 8000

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
	if bytes.IndexByte(content[:min(len(content), binaryPrefix)], 0) >= 0 {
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
