//go:build cgo

// Package python outlines Python. It is a package of its own so that only a host that names it links its grammar.
package python

import (
	grammar "github.com/tree-sitter/tree-sitter-python/bindings/go"

	"github.com/needle/needle/snapshot/outline"
	"github.com/needle/needle/snapshot/outline/treesitter/internal/engine"
)

// Language returns Python, with pytest's conventions.
func Language() outline.Language { return engine.Python(grammar.Language) }

// Notebooks returns the Python cells of Jupyter notebooks.
func Notebooks() outline.Language { return engine.Notebooks(grammar.Language) }
