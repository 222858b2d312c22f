//go:build cgo

// Package ruby outlines Ruby. It is a package of its own so that only a host that names it links its grammar.
package ruby

import (
	grammar "github.com/tree-sitter/tree-sitter-ruby/bindings/go"

	"github.com/needle/needle/snapshot/outline"
	"github.com/needle/needle/snapshot/outline/treesitter/internal/engine"
)

// Language returns Ruby, with the conventions of RSpec and Minitest.
func Language() outline.Language { return engine.Ruby(grammar.Language) }
