//go:build cgo

// Package java outlines Java. It is a package of its own so that only a host that names it links its grammar.
package java

import (
	grammar "github.com/tree-sitter/tree-sitter-java/bindings/go"

	"github.com/needle/needle/snapshot/outline"
	"github.com/needle/needle/snapshot/outline/treesitter/internal/engine"
)

// Language returns Java, with the conventions of Maven, Gradle and JUnit.
func Language() outline.Language { return engine.Java(grammar.Language) }
