package cli

import (
	"github.com/needle/needle/snapshot/outline"
	"github.com/needle/needle/snapshot/outline/treesitter"
)

// languages returns those that are read beside Go. A build without cgo has none.
func languages() []outline.Language { return treesitter.All() }
