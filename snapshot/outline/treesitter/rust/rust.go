//go:build cgo

// Package rust outlines Rust. It is a package of its own so that only a host that names it links its grammar.
package rust

import (
	grammar "github.com/tree-sitter/tree-sitter-rust/bindings/go"

	"github.com/needle/needle/snapshot/outline"
	"github.com/needle/needle/snapshot/outline/treesitter/internal/engine"
)

// Language returns Rust, with Cargo's conventions.
func Language() outline.Language { return engine.Rust(grammar.Language) }
