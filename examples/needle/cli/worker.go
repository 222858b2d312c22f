package cli

import (
	"fmt"
	"slices"

	"github.com/needle/needle/claim"
)

// A workerName is a flag for one of [workerNames].
type workerName string

// staticWorker is the library's default.
const staticWorker workerName = "static"

func workerNames() []workerName { return []workerName{staticWorker} }

func (w *workerName) Set(text string) error {
	if !slices.Contains(workerNames(), workerName(text)) {
		return fmt.Errorf("unknown worker %q (available: %s)", text, claim.Join(workerNames()))
	}
	*w = workerName(text)
	return nil
}

func (w *workerName) Type() string { return "worker" }

func (w *workerName) String() string { return string(*w) }
