// Package nofollow opens the files of a tree without following any symlink.
package nofollow

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"
)

// ReadFlags keeps a file that has just become a FIFO from blocking its reader.
const ReadFlags = os.O_RDONLY | syscall.O_NONBLOCK | syscall.O_NOCTTY

// ErrInTheWay means that a name is there, but is not of the kind that was asked for.
var ErrInTheWay = errors.New("something of another kind is in the way")

// Folder opens a folder of the tree. It goes one step at a time, because
// os.Root by itself follows the symlinks that stay inside it.
func Folder(root, folder string) (*os.Root, error) {
	dir, err := os.OpenRoot(root)
	for name := range strings.SplitSeq(folder, "/") {
		if err != nil || name == "" {
			break
		}
		parent := dir
		dir, err = openChild(parent, name)
		_ = parent.Close()
	}
	return dir, err
}

func openChild(parent *os.Root, name string) (*os.Root, error) {
	info, err := parent.Lstat(name)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		return nil, ErrInTheWay
	}
	return parent.OpenRoot(name)
}

// File is [Content] for a path from the root of the tree.
func File(root, file string) (io.ReadCloser, fs.FileInfo, error) {
	if filepath.IsLocal(file) {
		if opened := openDirect(root + "/" + file); opened != nil {
			if info, err := opened.Stat(); err == nil && info.Mode().IsRegular() {
				return opened, info, nil
			}
			_ = opened.Close()
		}
	}
	folder, name := path.Split(file)
	dir, err := Folder(root, folder)
	if err != nil {
		return nil, nil, err
	}
	defer func() { _ = dir.Close() }()
	return Content(dir, name)
}

// Content opens a regular file, or the target path of a symlink.
func Content(dir *os.Root, name string) (io.ReadCloser, fs.FileInfo, error) {
	// A save by rename can come between the two looks at the file.
	for range 8 {
		seen, err := dir.Lstat(name)
		if err != nil {
			return nil, nil, err
		}
		if seen.Mode().Type() == fs.ModeSymlink {
			target, err := dir.Readlink(name)
			return io.NopCloser(strings.NewReader(target)), seen, err
		}
		if !seen.Mode().IsRegular() {
			return nil, nil, ErrInTheWay
		}
		file, err := dir.OpenFile(name, ReadFlags, 0)
		if err != nil {
			return nil, nil, err
		}
		if opened, err := file.Stat(); err == nil && opened.Mode().IsRegular() && os.SameFile(seen, opened) {
			return file, opened, nil
		}
		_ = file.Close()
	}
	return nil, nil, errors.New("the file keeps being replaced")
}
