//go:build cgo

package engine

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/needle/needle/internal/folders"
)

// A crate is a Cargo package.
type crate struct {
	folder  string
	Package *struct {
		Name                         string
		Autolib, Autobins, Autotests *bool
	}
	Lib       target
	Bin, Test []target
	Features  map[string][]string

	targets []target
	enabled map[string]bool
}

// A target is one thing that Cargo compiles.
type target struct {
	kind       string
	Name, Path string
	Harness    *bool
	Required   []string `toml:"required-features"`
}

// crateOf returns the nearest package above a file, which has no targets if there is none.
func (c *cargo) crateOf(file string) *crate {
	for folder := range folders.Above(file) {
		k, known := c.crates[folder]
		if !known {
			k = &crate{folder: folder}
			if !c.readTOML(path.Join(folder, "Cargo.toml"), k) || k.Package == nil {
				k = nil
			} else {
				c.complete(k)
			}
			c.crates[folder] = k
		}
		if k != nil {
			return k
		}
	}
	return &crate{folder: "."}
}

// complete adds the targets that Cargo discovers, and the features that are on.
func (c *cargo) complete(k *crate) {
	add := func(kind string, t target, defaults ...string) {
		if t.Path != "" {
			defaults = []string{t.Path}
		}
		for i := range defaults {
			defaults[i] = path.Join(k.folder, defaults[i])
		}
		file, ok := c.existing(defaults...)
		if ok && !slices.ContainsFunc(k.targets, func(o target) bool { return o.Path == file || o.kind == kind && o.Name == t.Name }) {
			t.kind, t.Path = kind, file
			k.targets = append(k.targets, t)
		}
	}
	on := func(auto *bool) bool { return auto == nil || *auto }
	if on(k.Package.Autolib) || k.Lib.Name+k.Lib.Path != "" {
		k.Lib.Name = cmp.Or(k.Lib.Name, k.Package.Name)
		add("lib", k.Lib, "src/lib.rs")
	}
	for _, t := range k.Bin {
		add("bin", t, "src/bin/"+t.Name+".rs", "src/bin/"+t.Name+"/main.rs", "src/main.rs")
	}
	for _, t := range k.Test {
		add("test", t, "tests/"+t.Name+".rs", "tests/"+t.Name+"/main.rs")
	}
	discover := func(kind, folder string) {
		for _, file := range c.files.FilesIn(path.Join(k.folder, folder)) {
			name := strings.TrimSuffix(strings.TrimSuffix(folders.Below(path.Join(k.folder, folder), file.Path), "/main.rs"), ".rs")
			if path.Ext(file.Path) == ".rs" && !strings.Contains(name, "/") {
				add(kind, target{Name: name}, folders.Below(k.folder, file.Path))
			}
		}
	}
	if on(k.Package.Autobins) {
		add("bin", target{Name: k.Package.Name}, "src/main.rs")
		discover("bin", "src/bin")
	}
	if on(k.Package.Autotests) {
		discover("test", "tests")
	}
	k.enabled = map[string]bool{}
	for queue := append([]string{"default"}, c.world.Tags...); len(queue) > 0; queue = queue[1:] {
		if feature, _, _ := strings.Cut(queue[0], "/"); !k.enabled[feature] {
			k.enabled[feature], queue = true, append(queue, k.Features[feature]...)
		}
	}
}
