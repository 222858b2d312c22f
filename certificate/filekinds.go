package certificate

import (
	"path"
	"strings"

	"github.com/needle/needle/internal/words"
	"github.com/needle/needle/snapshot/outline"
)

// isProse reports whether a file talks about code, and so can be no evidence of it.
func isProse(file string) bool {
	name := strings.ToLower(path.Base(file))
	ending := strings.TrimPrefix(path.Ext(name), ".")
	if name == "cmakelists.txt" || name == "requirements.txt" {
		return false
	}
	return words.In(ending, "md mdx markdown rst adoc asciidoc txt org tex pod man ronn 1 5 7 8 html htm po pot log patch diff") ||
		ending == "" && words.In(name, "readme changelog changes news license copying notice authors contributing todo history")
}

// isCompletion reports whether a file lists options for a shell to complete.
func isCompletion(file string) bool {
	file = strings.ToLower(file)
	name := path.Base(file)
	if isCode(file) {
		return false
	}
	return strings.Contains(file, "complet") || strings.HasPrefix(name, "_") && words.In(path.Ext(name)+".", ". .zsh. .ps1.") ||
		path.Ext(name) == ".fish"
}

// isCode reports whether a file is in a language that has declarations.
func isCode(file string) bool {
	return words.In(path.Ext(file), optionalCode+" .go .kt .scala .c .h .cc .cpp .hpp .cs .rb .php .swift")
}

// optionalCode has the endings of the files that package treesitter reads.
const optionalCode = ".rs .py .pyi .ts .tsx .mts .cts .js .jsx .mjs .cjs .java"

// missingParser says that no language reads a file of code, and how to get one that does. It is "" for any other file.
func missingParser(unit *outline.Unit) string {
	ending := path.Ext(unit.Path)
	switch {
	case unit.Parsed() || !isCode(unit.Path):
		return ""
	case words.In(ending, optionalCode):
		return "this build has no parser for " + ending + " files: build needle with cgo (CGO_ENABLED=1 and a C compiler), " +
			"or pass treesitter.All() as Options.Languages"
	default:
		return "this build has no parser for " + ending + " files"
	}
}
