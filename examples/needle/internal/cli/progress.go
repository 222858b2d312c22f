package cli

import (
	"fmt"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// progressDelay is how long a command may take before it shows progress.
const progressDelay = 300 * time.Millisecond

// A progress draws a bar for a slow scan, if standard error is a terminal.
type progress struct {
	terminal bool
	started  time.Time
	bar      *progressbar.ProgressBar
}

func newProgress() *progress {
	return &progress{terminal: term.IsTerminal(int(os.Stderr.Fd())), started: time.Now()}
}

func (p *progress) update(done, total int) {
	if done >= total {
		p.clear()
		return
	}
	if !p.terminal || time.Since(p.started) < progressDelay {
		return
	}
	if p.bar == nil {
		p.bar = progressbar.NewOptions(total,
			progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetDescription("Reading files"),
			progressbar.OptionSetWidth(20), progressbar.OptionShowCount(), progressbar.OptionSetPredictTime(false),
			progressbar.OptionSetElapsedTime(false), progressbar.OptionThrottle(50*time.Millisecond))
	}
	_ = p.bar.Set(done) // a bar that cannot be drawn is no reason to stop
}

func (p *progress) clear() {
	if p.bar != nil {
		_ = p.bar.Clear()
		p.bar = nil
	}
}

// showActivity prints what a model is doing. It is a line even on a terminal,
// so that it stays in view above a request for approval.
func showActivity(line string) { fmt.Fprintln(os.Stderr, "worker:", line) }
