//go:build !cgo

package treesitter

import "github.com/needle/needle/snapshot/outline"

// All returns nothing, since this build has no cgo.
func All() []outline.Language { return nil }
