//go:build !linux

package sandbox

import (
	"context"
	"io/fs"
)

// A meter has nothing to measure where bubblewrap does not run.
type meter struct{}

func newMeter(Spec) *meter { return nil }

func (*meter) enforce(context.Context, int, context.CancelCauseFunc) {}

func sizeOf(info fs.FileInfo) int64 { return info.Size() }
