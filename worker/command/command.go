// Package command has what a host implements to confine commands with something other than bubblewrap.
package command

import "github.com/needle/needle/internal/sandbox"

type (
	// A Sandbox confines commands. Its one method is
	// Run(context.Context, Spec) (status int, err error).
	Sandbox = sandbox.Sandbox
	// A Spec is a command, and all that a [Sandbox] may show it.
	Spec = sandbox.Spec
	// A Mount is a file or folder that a [Spec] shows.
	Mount = sandbox.Mount
)
