// Package sandbox runs a command that can see only what it is shown, and has no network.
package sandbox

import (
	"context"
	"io"
	"io/fs"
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
	// Memory bounds what all its processes use together, and Disk what they add to the
	// writable mounts. Both are in bytes, and zero leaves them to the sandbox.
	Memory, Disk int64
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

// Size returns the space that some folders take on disk.
func Size(folders ...string) (size int64) {
	for _, folder := range folders {
		_ = filepath.WalkDir(folder, func(_ string, entry fs.DirEntry, err error) error {
			if err != nil {
				return nil // it may have been deleted meanwhile
			}
			if info, err := entry.Info(); err == nil {
				size += sizeOf(info)
			}
			return nil
		})
	}
	return size
}
