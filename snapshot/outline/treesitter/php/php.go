//go:build cgo

// Package php outlines PHP. It is a package of its own so that only a host that names it links its grammar.
package php

import (
	grammar "github.com/tree-sitter/tree-sitter-php/bindings/go"

	"github.com/needle/needle/snapshot/outline"
	"github.com/needle/needle/snapshot/outline/treesitter/internal/engine"
)

// Language returns PHP, with the conventions of Composer and PHPUnit.
func Language() outline.Language { return engine.PHP(grammar.LanguagePHP) }
