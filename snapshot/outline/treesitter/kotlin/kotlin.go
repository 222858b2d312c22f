//go:build cgo

// Package kotlin outlines Kotlin. It is a package of its own so that only a host that names it links its grammar.
package kotlin

import (
	grammar "github.com/tree-sitter-grammars/tree-sitter-kotlin/bindings/go"

	"github.com/needle/needle/snapshot/outline"
	"github.com/needle/needle/snapshot/outline/treesitter/internal/engine"
)

// Language returns Kotlin, with the conventions of Gradle and JUnit.
func Language() outline.Language { return engine.Kotlin(grammar.Language) }
