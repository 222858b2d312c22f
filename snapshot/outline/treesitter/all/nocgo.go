//go:build !cgo

package all

import "github.com/needle/needle/snapshot/outline"

// Languages returns nothing, since this build has no cgo.
func Languages() []outline.Language { return nil }
