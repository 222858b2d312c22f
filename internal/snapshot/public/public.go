// Package public converts between a snapshot and the narrower type as which a host sees it. Both are one value.
package public

import (
	isnapshot "github.com/needle/needle/internal/snapshot"
	"github.com/needle/needle/snapshot"
)

// A Snapshot is the type that a host sees.
type Snapshot = snapshot.Snapshot

// Of returns a snapshot as a host's validator or worker is given it.
func Of(snap *isnapshot.Snapshot) *Snapshot { return (*Snapshot)(snap) }

// Unwrap undoes [Of].
func Unwrap(snap *Snapshot) *isnapshot.Snapshot { return (*isnapshot.Snapshot)(snap) }

// TreeOf returns a tree as a host sees it.
func TreeOf(tree *isnapshot.Tree) *snapshot.Tree { return (*snapshot.Tree)(tree) }
