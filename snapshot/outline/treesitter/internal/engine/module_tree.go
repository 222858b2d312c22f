//go:build cgo

package engine

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"github.com/needle/needle/internal/folders"
	"github.com/needle/needle/internal/snapshot/parsed"
	"github.com/needle/needle/internal/words"
	"github.com/needle/needle/snapshot/outline"
)

// A modulePosition is a file's position in a target's module tree.
type modulePosition struct {
	target     target
	parent     string
	module     []string
	build      string
	ownsFolder bool // its submodules are beside it, and not in a folder of its name
}

// modulePosition follows the mod lines from a file up to a target, and returns nil if they do not reach one.
func (c *cargo) modulePosition(file string) *modulePosition {
	if m, known := c.positions[file]; known {
		return m
	}
	c.positions[file] = nil
	k := c.crateOf(file)
	var parents []string
	for _, t := range k.targets {
		if t.Path == file {
			c.positions[file] = &modulePosition{target: t, ownsFolder: true}
			return c.positions[file]
		}
		if strings.HasPrefix(file, path.Dir(t.Path)+"/") || path.Dir(t.Path) == "." {
			parents = append(parents, t.Path)
		}
	}
	for folder := range folders.Above(file) {
		parents = slices.Insert(parents, 0, folder+".rs", folder+"/mod.rs")
	}
	if c.findParent(file, parents); c.positions[file] == nil && k.Package != nil {
		for _, other := range c.files.FilesIn(k.folder, "path", "mod", path.Base(file)) {
			c.findParent(file, []string{other.Path})
		}
	}
	return c.positions[file]
}

func (c *cargo) findParent(file string, parents []string) {
	for _, parent := range parents {
		if _, ok := c.existing(parent); !ok || parent == file || path.Ext(parent) != ".rs" {
			continue
		}
		for _, sub := range c.submodules(parent) {
			if sub.Path == "" && !strings.Contains(file, path.Base(strings.ReplaceAll(sub.Name, ".", "/"))) {
				continue
			}
			above, known := c.modulePosition(parent), c.positions[file]
			if found, _ := c.submodule(parent, sub); found == file && above != nil && (known == nil || !c.Enabled(file, known.build)) {
				c.positions[file] = &modulePosition{
					target: above.target, parent: parent, module: slices.Concat(above.module, strings.Split(sub.Name, ".")),
					build: bothConditions(above.build, sub.Build), ownsFolder: sub.Path != "" || stem(file) == "mod",
				}
			}
		}
	}
}

func (c *cargo) submodules(file string) []outline.Submodule {
	if unit := c.files.Unit(file); unit != nil && unit.Outline != nil {
		return unit.Outline.Submodules
	}
	return nil
}

// submodule returns the file that a mod line loads.
func (c *cargo) submodule(parent string, sub outline.Submodule) (string, bool) {
	folder, name := strings.TrimSuffix(parent, ".rs"), strings.ReplaceAll(sub.Name, ".", "/")
	m := c.modulePosition(parent)
	if m != nil && m.ownsFolder || m == nil && words.In(stem(parent), "mod lib main") || sub.Path != "" && name == sub.Name {
		folder = path.Dir(parent)
	}
	if sub.Path != "" {
		return c.existing(path.Join(folder, path.Dir(name), sub.Path))
	}
	return c.existing(path.Join(folder, name+".rs"), path.Join(folder, name, "mod.rs"))
}

// Loads is more lenient than modulePosition, which must give a test's exact path: it also follows
// examples, build scripts, include! and mod lines inside macros.
func (c *cargo) Loads(file string) bool {
	if loaded, known := c.loaded[file]; known {
		return loaded
	}
	c.loaded[file] = false // files may name each other
	c.loaded[file] = c.modulePosition(file) != nil || c.isRoot(file) || c.isNamed(file)
	return c.loaded[file]
}

func (c *cargo) isRoot(file string) bool {
	k := c.crateOf(file)
	if _, inCrate := c.Child(file, "crate"); k.Package == nil && !inCrate {
		return true // a script, or a program that is not Cargo's
	}
	manifest, _ := c.text(path.Join(k.folder, "Cargo.toml"))
	return words.In(stem(file), "lib main build") || words.In(path.Base(path.Dir(file)), "examples benches tests bin") ||
		bytes.Contains(manifest, []byte(folders.Below(k.folder, file)))
}

// isNamed reports whether some loaded file refers to this one.
func (c *cargo) isNamed(file string) bool {
	module := file[:len(file)-len(".rs")]
	if stem(file) == "mod" {
		module = path.Dir(file)
	}
	for _, other := range c.files.FilesIn("", path.Base(module)) {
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
	for n := range unit.Root().Walk() {
		if n.Op() == outline.String && path.Join(folder, n.Text()) == file || isParent && n.Op() == outline.Other && n.Text() == modLine(path.Base(module)) {
			return true
		}
	}
	return false
}

// Macro looks in each module above a file, and in those that they mark #[macro_use].
func (c *cargo) Macro(from, name string) (string, bool) {
	seen := map[string]bool{}
	var in func(file string) (string, bool)
	in = func(file string) (string, bool) {
		if seen[file] {
			return "", false
		}
		seen[file] = true
		if slices.ContainsFunc(c.files.Unit(file).Named(name), func(s parsed.Site) bool { return s.Owner == "" && s.Node().Has(outline.Macro) }) {
			return file, true
		}
		for _, sub := range slices.Backward(c.submodules(file)) {
			if !sub.Macros || !c.Enabled(file, sub.Build) {
				continue
			}
			if child, ok := c.submodule(file, sub); ok {
				if found, ok := in(child); ok {
					return found, true
				}
			}
		}
		return "", false
	}
	for file := from; file != ""; {
		if found, ok := in(file); ok {
			return found, true
		}
		m := c.modulePosition(file)
		if m == nil {
			break
		}
		file = m.parent
	}
	return "", false
}
