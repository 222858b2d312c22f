//go:build cgo

package treesitter

import (
	"github.com/needle/needle/snapshot/outline"
	"github.com/needle/needle/snapshot/outline/treesitter/java"
	"github.com/needle/needle/snapshot/outline/treesitter/python"
	"github.com/needle/needle/snapshot/outline/treesitter/rust"
	"github.com/needle/needle/snapshot/outline/treesitter/typescript"
)

// All returns Rust, Python, TypeScript, JavaScript and Java, with components and notebooks. Package all has five more.
func All() []outline.Language {
	return []outline.Language{Rust(), Python(), TypeScript(), JavaScript(), Java(), typescript.Components(), python.Notebooks()}
}

// Rust is [rust.Language].
func Rust() outline.Language { return rust.Language() }

// Python is [python.Language].
func Python() outline.Language { return python.Language() }

// TypeScript is [typescript.Language].
func TypeScript() outline.Language { return typescript.Language() }

// JavaScript is [typescript.JavaScript].
func JavaScript() outline.Language { return typescript.JavaScript() }

// Java is [java.Language].
func Java() outline.Language { return java.Language() }
