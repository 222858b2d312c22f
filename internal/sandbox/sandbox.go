// Package sandbox runs a command that can see only what it is shown, and has no network.
package sandbox

import (
	"context"
	"io"
	"path/filepath"
)

// A Sandbox confines commands. It must be safe for concurrent use.
type Sandbox interface {
	// Run returns the command's exit status once all of its processes have
	// ended. An error means that it did not start, or was stopped.
	Run(ctx context.Context, spec Spec) (status int, err error)
}

// A Spec is a command, and all that it may see besides the system's programs and libraries.
type Spec struct {
	// Argv's program is looked for on the PATH of Env.
	Argv []string
	Dir  string
	// Env is the whole environment.
	Env    []string
	Mounts []Mount
	// Hidden lists files and folders that stay unseen though a folder above them is shown.
	Hidden         []string
	Stdout, Stderr io.Writer
}

// A Mount shows a file or folder of this machine. One that does not exist is left out.
type Mount struct {
	Source string
	// Target is where the command finds it.
	Target   string
	Writable bool
}

// Show returns read-only mounts of some paths, each at its own place.
func Show(paths ...string) []Mount {
	mounts := make([]Mount, len(paths))
	for i, path := range paths {
		mounts[i] = Mount{Source: path, Target: path}
	}
	return mounts
}

// Below returns the way from a folder to a path, if the path is in it or is the folder itself.
func Below(folder, path string) (string, bool) {
	rest, err := filepath.Rel(folder, path)
	return rest, err == nil && filepath.IsLocal(rest)
}
