package facts

import (
	"bytes"
	"cmp"
	"path"
	"strings"

	"github.com/needle/needle/internal/snapshot"
	"github.com/needle/needle/internal/snapshot/parsed"
	"github.com/needle/needle/internal/words"
)

// place marks the files that are not the program's own source, by where they are kept.
func place(u *parsed.Unit) {
	// Declarations of what another file defines, and bundles of it, count only where nothing else does.
	for _, ending := range [...]string{".d.ts", ".pyi", ".min.js"} {
		u.Foreign = u.Foreign || strings.HasSuffix(u.Path, ending)
	}
	for name := range strings.SplitSeq(folder(u.Path), "/") {
		switch name {
		case "testdata", "__fixtures__", "test-d":
			u.Test, u.Foreign = true, true
		case "vendor", "_vendor", "vendored", "third_party", "node_modules", ".yarn", "site-packages":
			u.Foreign = true
		}
	}
}

// Derived reports whether a file is generated, built or vendored, so that the program's own source wins over it.
// What the repository's attributes say of it comes first.
func (s *Source) Derived(unit *parsed.Unit) bool {
	said, err := s.Linguist(unit.Path)
	s.err = cmp.Or(s.err, err)
	return said.Vendored == snapshot.Set || unit.Foreign && said.Vendored != snapshot.Unset || s.generated(unit)
}

func (s *Source) generated(unit *parsed.Unit) bool {
	said, err := s.Linguist(unit.Path)
	if s.err = cmp.Or(s.err, err); said.Generated != snapshot.Unspecified {
		return said.Generated == snapshot.Set
	}
	text := s.Text(unit.File)
	head := bytes.ToLower(text[:min(len(text), 2048)])
	return unit.Untyped && unit.Structural && strings.Contains("/"+unit.Path, "/dist/") || bytes.Contains(head, []byte("@generated")) ||
		bytes.Contains(head, []byte("generated")) && bytes.Contains(head, []byte("do not edit"))
}

// IsTestSupport reports whether the file is a test, or is in a package of helpers for tests, such as testutil or httptest.
func IsTestSupport(u *parsed.Unit) bool {
	name := path.Base(folder(u.Path))
	return u.Test || strings.HasPrefix(name, "test") || strings.HasSuffix(name, "test") && name != "latest"
}

// IsProse reports whether the file talks about code, and so can be no evidence of it.
func IsProse(u *parsed.Unit) bool {
	name := strings.ToLower(path.Base(u.Path))
	ending := strings.TrimPrefix(path.Ext(name), ".")
	if name == "cmakelists.txt" || strings.HasPrefix(name, "requirements") {
		return false
	}
	return words.In(ending, "md mdx markdown rst adoc asciidoc txt org tex pod man ronn 1 5 7 8 html htm po pot log patch diff") ||
		ending == "" && words.In(name, "readme changelog changes news license copying notice authors contributing todo history")
}

// IsCompletion reports whether the file lists options for a shell to complete.
func IsCompletion(u *parsed.Unit) bool {
	file := strings.ToLower(u.Path)
	name := path.Base(file)
	return !u.Parsed() && MissingParser(u) == "" && (strings.Contains(file, "complet") || path.Ext(name) == ".fish" ||
		strings.HasPrefix(name, "_") && words.In(path.Ext(name)+".", ". .zsh. .ps1."))
}

// optionalCode has the endings of the files that package treesitter and those below it read.
const optionalCode = ".rs .py .pyi .ts .tsx .mts .cts .js .jsx .mjs .cjs .java .c .h .cc .cpp .cxx .hh .hpp .hxx .kt .rb .php"

// MissingParser says that no language reads a file of code, and how to get one that does. It is "" for any other file.
func MissingParser(u *parsed.Unit) string {
	switch ending := path.Ext(u.Path); {
	case u.Parsed():
	case words.In(ending, optionalCode):
		return "this build has no parser for " + ending + " files: build needle with cgo (CGO_ENABLED=1 and a C compiler), " +
			"or pass the language, from package treesitter or one below it, in Options.Languages"
	case words.In(ending, ".scala .cs .swift"):
		return "this build has no parser for " + ending + " files"
	}
	return ""
}
