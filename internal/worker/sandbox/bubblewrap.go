package sandbox

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"runtime"

	"github.com/needle/needle/internal/worker/proctree"
)

// Errors that say why there is no sandbox.
var (
	ErrUnsupported  = errors.New("Needle has a sandbox only for Linux") //nolint:staticcheck // a name
	ErrNotInstalled = errors.New("bubblewrap (bwrap) is not installed")
)

// ErrNotStarted means that the sandbox or its program could not start. Standard error says why.
var ErrNotStarted = errors.New("it could not start in the sandbox")

// Bubblewrap is the [Sandbox] for Linux. A command gets its own namespaces,
// for the network too, and no capabilities or terminal.
type Bubblewrap struct{}

// Run implements [Sandbox].
func (Bubblewrap) Run(ctx context.Context, spec Spec) (int, error) {
	if runtime.GOOS != "linux" {
		return 0, ErrUnsupported
	}
	program, err := exec.LookPath("bwrap")
	if err != nil {
		return 0, ErrNotInstalled
	}
	reports, reporter, err := os.Pipe()
	if err != nil {
		return 0, err
	}
	defer reports.Close()
	cmd := exec.Command(program, arguments(spec)...)
	// The command can read the environment of bubblewrap's own first process.
	cmd.Env, cmd.Dir = []string{}, "/"
	cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = spec.Stdout, spec.Stderr, []*os.File{reporter}

	// --die-with-parent watches the thread that started it, so that must last.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	limits := newMeter(spec)
	tree, err := proctree.Start(ctx, cmd)
	if _ = reporter.Close(); err != nil {
		return 0, err
	}
	status := follow(reports, func(pid int) { go limits.enforce(ctx, pid, stop) })
	err = tree.Wait()
	// Anything but a bare exit status is the context's cause, or a process that would not end.
	if _, exited := err.(*exec.ExitError); err != nil && !exited { //nolint:errorlint // see above
		return 0, err
	}
	if status == nil {
		return 0, ErrNotStarted
	}
	return *status, nil
}

// follow reads bubblewrap's reports. It gives an exit status only for a command that it did start.
func follow(reports io.Reader, started func(pid int)) (status *int) {
	for decoder := json.NewDecoder(reports); status == nil; {
		var report struct {
			Child  int  `json:"child-pid"`
			Status *int `json:"exit-code"`
		}
		if decoder.Decode(&report) != nil {
			break
		}
		if status = report.Status; report.Child != 0 {
			started(report.Child)
		}
	}
	return status
}
