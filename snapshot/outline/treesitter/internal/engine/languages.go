//go:build cgo

// Package engine outlines every language that has a tree-sitter grammar. A language is a table that gives each kind of
// syntax node a role and a template, a file of built-in declarations, and its conventions for modules and test commands.
//
// It imports no grammar. Each language's own package hands it one, so a host links only those that it names.
package engine

import (
	"unsafe"

	"github.com/needle/needle/snapshot/outline"
)

// A Grammar is the function that a grammar's Go bindings export.
type Grammar = func() unsafe.Pointer

// Rust returns Rust.
func Rust(g Grammar) outline.Language {
	return newLanguage("rust", ".rs", "rust", dialect{imports: rustImports, test: rustTest, finish: finishRust}, newCargo, g)
}

// Python returns Python.
func Python(g Grammar) outline.Language {
	return newLanguage("python", ".py .pyi", "python", dialect{imports: pythonImports, test: pythonTest, finish: finishPython}, newPython, g)
}

// Notebooks returns the Python cells of notebooks.
func Notebooks(g Grammar) outline.Language {
	return newLanguage("notebook", ".ipynb", "python", dialect{imports: pythonImports, finish: finishPython, extract: cells}, newPython, g)
}

// TypeScript returns TypeScript and TSX.
func TypeScript(typescript, tsx Grammar) outline.Language {
	return newLanguage("typescript", ".ts .mts .cts .tsx", "script", dialect{imports: scriptImports, finish: finishScript}, newPackages(typescript), typescript, tsx)
}

// JavaScript returns JavaScript and JSX.
func JavaScript(typescript, tsx Grammar) outline.Language {
	return newLanguage("javascript", ".js .mjs .cjs .jsx", "script", dialect{imports: scriptImports, finish: finishScript}, newPackages(typescript), tsx)
}

// Components returns the scripts of Vue and Svelte components.
func Components(typescript, tsx Grammar) outline.Language {
	d := dialect{imports: scriptImports, finish: finishComponent, extract: scripts}
	return newLanguage("component", ".vue .svelte", "script", d, newPackages(typescript), typescript, tsx)
}

// Java returns Java.
func Java(g Grammar) outline.Language {
	return newLanguage("java", ".java", "java", dialect{imports: javaImports, test: javaTest, finish: finishJava}, newMaven, g)
}

// C returns C.
func C(g Grammar) outline.Language {
	return preprocessed{newLanguage("c", ".c .h", "c", dialect{}, newHeaders(false), g), false}
}

// CPP returns C++.
func CPP(g Grammar) outline.Language {
	return preprocessed{newLanguage("cpp", ".cc .cpp .cxx .c++ .h .hh .hpp .hxx .h++ .inl .ipp .tpp", "c", dialect{}, newHeaders(true), g), true}
}

// Kotlin returns Kotlin.
func Kotlin(g Grammar) outline.Language {
	d := dialect{imports: kotlinImports, test: kotlinTest, reshape: reshapeKotlin, finish: finishKotlin}
	return newLanguage("kotlin", ".kt", "kotlin", d, newKotlin, g)
}

// PHP returns PHP.
func PHP(g Grammar) outline.Language {
	d := dialect{imports: noImports, test: phpTest, repair: respellEnums, reshape: reshapePHP, finish: func(*reader) {}}
	return newLanguage("php", ".php", "php", d, newComposer, g)
}

// Ruby returns Ruby.
func Ruby(g Grammar) outline.Language {
	d := dialect{imports: noImports, test: rubyTest, reshape: reshapeRuby, finish: func(*reader) {}}
	return newLanguage("ruby", ".rb .rake .gemspec .ru Rakefile Gemfile", "ruby", d, newGems, g)
}
