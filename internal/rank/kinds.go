package rank

import (
	"path"
	"strings"

	"github.com/needle/needle/internal/words"
)

// A fileKind says how likely a file is to decide what the program does. It is
// a guess from the path, which orders leads and proves nothing.
type fileKind uint8

// The kinds from sampleFile on are secondary: their leads are listed last.
const (
	codeFile fileKind = iota
	dataFile          // settings, markup, and whatever is not known to be code
	sampleFile
	testFile
	proseFile
	generatedFile
	vendoredFile
	fileKinds
)

func (k fileKind) secondary() bool { return k >= sampleFile }

// share is the weight of a file in document frequencies, so that thousands of fixtures do not make
// a word look common.
func (k fileKind) share() float64 {
	if k == codeFile {
		return 1
	}
	return 0.1
}

// explain prefixes a lead's reason with the kind of its file, if that is secondary.
func (k fileKind) explain(why string) string {
	if !k.secondary() {
		return why
	}
	return [fileKinds]string{sampleFile: "example", testFile: "test", proseFile: "docs", generatedFile: "generated", vendoredFile: "vendored"}[k] + "; " + why
}

func kindOfFile(file string, generated bool) fileKind {
	folders, name := path.Split(file)
	kind := kindOfName(name)
	if generated {
		kind = generatedFile
	}
	for folder := range strings.SplitSeq(strings.ToLower(folders), "/") {
		switch strings.Trim(folder, "_.") {
		case "java", "kotlin", "scala":
			if strings.Contains(folders, "main/"+folder+"/") {
				return kind // the rest names a package, such as com/example
			}
		case "vendor", "vendored", "third_party", "third-party", "thirdparty", "node_modules", "site-packages", "yarn":
			return vendoredFile
		case "test", "tests", "testdata", "testsuite", "fixtures", "spec", "e2e", "mocks", "snapshots", "test-d", "testing":
			kind = max(kind, testFile)
		case "example", "examples", "samples", "demo", "demos", "playground", "bench", "benches", "benchmarks", "fuzz":
			kind = max(kind, sampleFile)
		case "doc", "docs", "documentation", "changelog", "changelogs", "locale", "locales":
			if kind != codeFile || strings.HasPrefix(folders, folder+"/") {
				kind = max(kind, proseFile)
			}
		case "generated", "dist":
			kind = max(kind, generatedFile)
		default:
			if strings.HasSuffix(folder, ".tests") || strings.HasSuffix(folder, "-tests") || strings.HasSuffix(folder, "_tests") {
				kind = max(kind, testFile)
			}
		}
	}
	return kind
}

func kindOfName(name string) fileKind {
	ending := path.Ext(name)
	base := strings.TrimSuffix(name, ending)
	switch strings.ToLower(ending) {
	case ".md", ".mdx", ".markdown", ".rst", ".adoc", ".asciidoc", ".rdoc", ".org", ".tex", ".pod", ".po", ".pot", ".1", ".5", ".log", ".patch", ".diff":
		return proseFile
	case ".txt", "":
		if words.In(strings.ToLower(base), "readme changelog changes news license copying notice authors contributing history") {
			return proseFile
		}
		return dataFile
	case ".lock", ".sum", ".map", ".svg":
		return generatedFile
	case ".snap", ".golden", ".txtar":
		return testFile
	case ".go", ".py", ".rs", ".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs", ".vue", ".svelte", ".java", ".kt", ".scala", ".groovy",
		".c", ".h", ".cc", ".cpp", ".cxx", ".hpp", ".m", ".mm", ".cs", ".fs", ".rb", ".php", ".swift", ".dart", ".ex", ".erl", ".hs", ".ml", ".clj",
		".lua", ".pl", ".pm", ".r", ".jl", ".zig", ".sh", ".bash", ".zsh", ".ps1", ".sql":
	default:
		if strings.HasSuffix(base, "-lock") {
			return generatedFile
		}
		return dataFile
	}
	for _, suffix := range [...]string{"_test", "_tests", "_spec", ".test", ".spec", ".test-d", "Test", "Tests"} {
		if strings.HasSuffix(base, suffix) {
			return testFile
		}
	}
	switch {
	case strings.HasPrefix(base, "test_"), base == "tests", base == "test", base == "conftest":
		return testFile
	case strings.HasSuffix(base, ".min"), strings.HasSuffix(base, ".pb"), strings.HasSuffix(base, "_pb2"):
		return generatedFile
	}
	return codeFile
}
