//go:build cgo

// Package typescript outlines TypeScript and JavaScript. It is a package of its own so that only a host that names it links its grammar.
package typescript

import (
	grammar "github.com/tree-sitter/tree-sitter-typescript/bindings/go"

	"github.com/needle/needle/snapshot/outline"
	"github.com/needle/needle/snapshot/outline/treesitter/internal/engine"
)

// Language returns TypeScript and TSX, with the conventions of Vitest and Jest.
func Language() outline.Language {
	return engine.TypeScript(grammar.LanguageTypescript, grammar.LanguageTSX)
}

// JavaScript returns JavaScript and JSX, with the same conventions.
func JavaScript() outline.Language {
	return engine.JavaScript(grammar.LanguageTypescript, grammar.LanguageTSX)
}

// Components returns the scripts of Vue and Svelte components. Each word of a template may be a use of its name.
func Components() outline.Language {
	return engine.Components(grammar.LanguageTypescript, grammar.LanguageTSX)
}
