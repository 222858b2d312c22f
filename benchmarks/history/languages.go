//go:build cgo

package main

import (
	"github.com/needle/needle/snapshot/outline"
	"github.com/needle/needle/snapshot/outline/treesitter"
)

func languages() []outline.Language { return treesitter.All() }
