package golang

import (
	"bytes"
	"cmp"
	_ "embed"
	"go/build"
	"go/version"
	"io"
	"path"
	"strconv"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/snapshot/parsed"
	"github.com/needle/needle/snapshot/outline"
)

// project applies the go command's conventions to one snapshot.
type project struct {
	files   parsed.Files
	context build.Context
	modules []module // read when first needed
	listed  bool
}

type module struct {
	folder, path string
	exists       bool
	// release is N of the Go 1.N that builds it, or 0 if it names none.
	release int
}

// Project returns Go's conventions. Every world has cgo, and the release tags of the Go
// version that a file's go.mod asks for, so that none depends on the environment.
func (Language) Project(files outline.Files, world claim.World) outline.Project {
	return &project{files: parsed.FilesOf(files), context: build.Context{
		GOOS: world.OS, GOARCH: world.Arch, BuildTags: world.Tags,
		Compiler: "gc", CgoEnabled: true,
	}}
}

//go:embed builtins.txt
var builtins string

// Traits returns Go's rules.
func (*project) Traits() outline.Traits {
	return outline.Traits{
		Family: "go", OpenTypes: true, PackageTypes: true, Structural: true, Builtins: builtins, List: "slice", Index: indexMethod,
		Standard: func(importPath string) bool {
			first, _, _ := strings.Cut(importPath, "/")
			return !strings.Contains(first, ".")
		},
	}
}

// Name returns a file's folder, with dots.
func (p *project) Name(file string) string { return strings.ReplaceAll(p.Package(file), "/", ".") }

func (*project) Enabled(_, _ string) bool           { return true }
func (*project) Child(_, _ string) (string, bool)   { return "", false }
func (*project) Prelude(_, _ string) (string, bool) { return "", false }

// Package returns a file's folder.
func (*project) Package(file string) string { return file[:max(0, strings.LastIndexByte(file, '/'))] }

// IsTest reports whether only go test compiles a file.
func (*project) IsTest(file string) bool { return strings.HasSuffix(file, "_test.go") }

// Builds applies a file's name and its build constraints.
func (p *project) Builds(file string, outlined *outline.File) bool {
	name := path.Base(file)
	if outlined.Build == "" && !strings.Contains(strings.TrimSuffix(name, "_test.go"), "_") && name[0] != '.' {
		return true
	}
	context := p.context
	for minor := 0; strings.Contains(outlined.Build, "go1.") && minor < cmp.Or(p.moduleOf(file).release, maxRelease); minor++ {
		context.ReleaseTags = append(context.ReleaseTags, "go1."+strconv.Itoa(minor+1))
	}
	context.OpenFile = func(string) (io.ReadCloser, error) {
		return io.NopCloser(strings.NewReader(outlined.Build + "\npackage p\n")), nil
	}
	ok, err := context.MatchFile("", name)
	return ok && err == nil
}

// Import finds the folder of an import path: in a module of the repository, or else vendored.
func (p *project) Import(from, importPath string) (string, bool) {
	own := p.moduleOf(from)
	if !own.exists {
		return p.importWithoutModule(importPath)
	}
	var best module
	for _, m := range p.modules {
		// Of two copies of one module, a file means its own.
		if isUnder(importPath, m.path) && m.path != "" && (len(m.path) > len(best.path) || m.path == best.path && m == own) {
			best = m
		}
	}
	first, _, _ := strings.Cut(importPath, "/")
	switch {
	case best.exists:
		return join(best.folder, importPath[len(best.path):]), true
	case !strings.Contains(first, "."):
		for _, m := range p.modules {
			if m.path == "std" {
				return join(m.folder, importPath), true
			}
		}
	case len(p.files.FilesIn(join(own.folder, "vendor/"+importPath))) > 0:
		return join(own.folder, "vendor/"+importPath), true
	}
	return "", false
}

// importWithoutModule takes the longest end of an import path that is a folder.
func (p *project) importWithoutModule(importPath string) (string, bool) {
	for rest := importPath; ; {
		var ok bool
		if _, rest, ok = strings.Cut(rest, "/"); !ok {
			return "", false
		}
		if rest != "" && len(p.files.FilesIn(rest)) > 0 {
			return rest, true
		}
	}
}

// moduleOf returns the nearest module above a file.
func (p *project) moduleOf(file string) module {
	if !p.listed {
		p.listed = true
		for _, manifest := range p.files.Named("go.mod") {
			text := bytes.TrimPrefix(p.files.Text(manifest), []byte("\uFEFF"))
			p.modules = append(p.modules, module{p.Package(manifest.Path), modfile.ModulePath(text), true, release(text)})
		}
	}
	var nearest module
	for _, m := range p.modules {
		if isUnder(file, m.folder) && len(m.folder) >= len(nearest.folder) {
			nearest = m
		}
	}
	return nearest
}

// maxRelease is the Go release that is assumed for a module that names none.
const maxRelease = 99

// release returns the later of the versions in a go.mod's go and toolchain lines.
func release(manifest []byte) (minor int) {
	for line := range strings.Lines(string(manifest)) {
		if fields := strings.Fields(line); len(fields) > 1 && (fields[0] == "go" || fields[0] == "toolchain") {
			n, _ := strconv.Atoi(strings.TrimPrefix(version.Lang("go"+strings.TrimPrefix(fields[1], "go")), "go1."))
			minor = max(minor, min(n, maxRelease))
		}
	}
	return minor
}

func isUnder(name, folder string) bool { return claim.Subject{Within: folder}.Covers(name) }

func join(folder, below string) string { return strings.Trim(path.Join("/", folder, below), "/") }
