// Package command runs a model's commands for a host that calls worker.Perform or worker.Supervise
// itself, and has what a host implements to confine them with something other than bubblewrap.
package command

import (
	"path/filepath"

	"github.com/needle/needle/approval"
	"github.com/needle/needle/internal/worker/command"
	"github.com/needle/needle/internal/worker/sandbox"
)

// Options says which commands a [Runner] may run. The zero value allows only those that read the checkout.
type Options struct {
	// Approver asks a person about any other command.
	Approver approval.Approver
	// TrustTests runs a role's declared tests without asking.
	TrustTests bool
	// Sandbox defaults to bubblewrap.
	Sandbox Sandbox
}

// A Runner is what worker.Options takes as Commands. A host need not call its methods.
type Runner = command.Runner

// New returns a runner for the worktree at root, where it looks for installed dependencies.
func New(root string, opts Options) (*Runner, error) {
	root, err := filepath.Abs(root)
	if err == nil {
		root, err = filepath.EvalSymlinks(root)
	}
	if err != nil {
		return nil, err
	}
	return command.New(command.Options{Root: root, Approver: opts.Approver, TrustTests: opts.TrustTests, Sandbox: opts.Sandbox}), nil
}

type (
	// A Sandbox confines commands. Its one method is
	// Run(context.Context, Spec) (status int, err error).
	Sandbox = sandbox.Sandbox
	// A Spec is a command, and all that a [Sandbox] may show it.
	Spec = sandbox.Spec
	// A Mount is a file or folder that a [Spec] shows.
	Mount = sandbox.Mount
)
