package snapshot

import (
	"context"
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// maxWorkers is where more goroutines only contend for the kernel's locks.
const maxWorkers = 16

// parallel calls do for each item, and returns the first error. Every worker
// has scratch space S of its own, and is only started for grain items or more.
func parallel[S, T any](ctx context.Context, items []T, grain int, do func(scratch *S, item T) error) error {
	var next atomic.Int64
	work := func() error {
		var scratch S
		for {
			i := next.Add(1) - 1
			if i >= int64(len(items)) {
				return nil
			}
			err := ctx.Err()
			if err == nil {
				err = do(&scratch, items[i])
			}
			if err != nil {
				next.Store(int64(len(items)))
				return err
			}
		}
	}
	var others errgroup.Group
	for range min(runtime.GOMAXPROCS(0), maxWorkers, len(items)/grain) - 1 {
		others.Go(work)
	}
	err := work()
	if other := others.Wait(); err == nil {
		err = other
	}
	return err
}
