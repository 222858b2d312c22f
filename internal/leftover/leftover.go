// Package leftover removes what a command has left behind.
package leftover

import (
	"io/fs"
	"os"
	"path/filepath"
)

// Remove is [os.RemoveAll], which also removes the read-only folders that toolchains leave.
func Remove(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	_ = filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error {
		if err == nil && d.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	return os.RemoveAll(dir)
}
