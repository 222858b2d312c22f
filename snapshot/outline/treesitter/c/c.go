//go:build cgo

// Package c outlines C. It is a package of its own so that only a host that names it links its grammar.
package c

import (
	grammar "github.com/tree-sitter/tree-sitter-c/bindings/go"

	"github.com/needle/needle/snapshot/outline"
	"github.com/needle/needle/snapshot/outline/treesitter/internal/engine"
)

// Language returns C.
func Language() outline.Language { return engine.C(grammar.Language) }
