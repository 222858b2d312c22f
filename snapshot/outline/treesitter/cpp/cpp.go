//go:build cgo

// Package cpp outlines C++. It is a package of its own so that only a host that names it links its grammar.
package cpp

import (
	grammar "github.com/tree-sitter/tree-sitter-cpp/bindings/go"

	"github.com/needle/needle/snapshot/outline"
	"github.com/needle/needle/snapshot/outline/treesitter/internal/engine"
)

// Language returns C++. It also reads the files that end in .h, so it goes before C where a host has both.
func Language() outline.Language { return engine.CPP(grammar.Language) }
