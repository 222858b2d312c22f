//go:build cgo

package treesitter

import (
	"bytes"
	"path"
	"slices"

	"github.com/needle/needle/internal/words"
	"github.com/needle/needle/snapshot/outline"
)

// Loads goes further than a mounting does, which must give a test's exact path:
// it also follows examples, build scripts, include! and mod lines inside macros.
func (c *cargo) Loads(file string) bool {
	if loaded, known := c.loaded[file]; known {
		return loaded
	}
	c.loaded[file] = false // files may name each other
	c.loaded[file] = c.mounting(file) != nil || c.isRoot(file) || c.isNamed(file)
	return c.loaded[file]
}

func (c *cargo) isRoot(file string) bool {
	k := c.crateOf(file)
	if _, inCrate := c.Child(file, "crate"); k.Package == nil && !inCrate {
		return true // a script, or a program that is not Cargo's
	}
	manifest, _ := c.text(path.Join(k.folder, "Cargo.toml"))
	return words.In(stem(file), "lib main build") || words.In(path.Base(path.Dir(file)), "examples benches tests bin") ||
		bytes.Contains(manifest, []byte(below(k.folder, file)))
}

// isNamed reports whether a file that is loaded names another.
func (c *cargo) isNamed(file string) bool {
	module := file[:len(file)-len(".rs")]
	if stem(file) == "mod" {
		module = path.Dir(file)
	}
	for _, other := range c.files.Holding("", path.Base(module)) {
		if path.Ext(other.Path) == ".rs" && other.Path != file && c.names(other.Path, file, module) && c.Loads(other.Path) {
			return true
		}
	}
	return false
}

func (c *cargo) names(parent, file, module string) bool {
	unit, folder := c.files.Unit(parent), path.Dir(parent)
	// A root keeps its modules beside it, and any other file in a folder of its name.
	beside := stem(parent) == "mod" || c.isRoot(parent)
	if slices.ContainsFunc(unit.Outline.Submodules, func(sub outline.Submodule) bool {
		found, _ := c.submodule(parent, sub)
		return found == file || beside && sub.Path == "" && path.Join(folder, sub.Name) == module
	}) {
		return true
	}
	isParent := beside && path.Dir(module) == folder || path.Dir(module)+".rs" == parent
	for site := range unit.Sites() {
		for _, use := range site.Uses {
			switch {
			case use.Form == outline.Literal && path.Join(folder, use.Name) == file:
				return true
			case isParent && use.Name == path.Base(module) && isModLine(c.files.Text(unit.File), use):
				return true
			}
		}
	}
	return false
}

// isModLine reports whether a name among a macro's tokens stands in "mod NAME;".
func isModLine(text []byte, use outline.Use) bool {
	number := int32(0)
	for line := range bytes.Lines(text) {
		if number++; number == use.Line {
			return bytes.Contains(line, []byte("mod "+use.Name+";"))
		}
	}
	return false
}
