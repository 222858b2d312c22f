package cli

import (
	"fmt"
	"slices"

	"github.com/needle/needle/claim"
)

// staticWorker is the library's default.
const staticWorker = "static"

func workerNames() []string { return []string{staticWorker} }

// A workerName is one of [workerNames].
type workerName struct{ name string }

func (w workerName) MarshalText() ([]byte, error) { return []byte(w.name), nil }

func (w *workerName) UnmarshalText(text []byte) error {
	if !slices.Contains(workerNames(), string(text)) {
		return fmt.Errorf("unknown worker %q (available: %s)", text, claim.Join(workerNames()))
	}
	w.name = string(text)
	return nil
}
