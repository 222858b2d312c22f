// Package folders walks the folders of a path that has slashes and starts at a repository's root, which is ".".
package folders

import (
	"iter"
	"path"
	"strings"
)

// Above yields a file's folder and each above it, ending with ".".
func Above(file string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for file != "." && file != "/" {
			if file = path.Dir(file); !yield(file) {
				return
			}
		}
	}
}

// Below returns the path of a file from a folder above it.
func Below(folder, file string) string {
	if folder == "." {
		return file
	}
	return strings.TrimPrefix(file, folder+"/")
}
