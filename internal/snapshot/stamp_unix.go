//go:build unix

package snapshot

import (
	"errors"
	"io/fs"

	"golang.org/x/sys/unix"
)

// stamper stamps what is below one folder, which it holds open so that the
// kernel need not walk the whole path for each. If the folder could not be
// opened, or is a symlink, every lstat fails.
type stamper struct{ fd int }

func openStamper(dir string) stamper { return stamper{unix.AT_FDCWD}.open(dir) }

func (s stamper) open(dir string) stamper {
	for {
		fd, err := unix.Openat(s.fd, dir, forLookups|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
		if err == nil {
			return stamper{fd}
		} else if !errors.Is(err, unix.EINTR) {
			return stamper{-1}
		}
	}
}

func (s stamper) close() { _ = unix.Close(s.fd) }

func (s stamper) lstat(name string) (stamp, error) {
	var st unix.Stat_t
	err := unix.Fstatat(s.fd, name, &st, unix.AT_SYMLINK_NOFOLLOW)
	for errors.Is(err, unix.EINTR) {
		err = unix.Fstatat(s.fd, name, &st, unix.AT_SYMLINK_NOFOLLOW)
	}
	if err != nil {
		return stamp{}, &fs.PathError{Op: "lstat", Path: name, Err: err}
	}
	mode := fs.FileMode(st.Mode) & fs.ModePerm
	switch st.Mode & unix.S_IFMT {
	case unix.S_IFREG:
	case unix.S_IFDIR:
		mode |= fs.ModeDir
	case unix.S_IFLNK:
		mode |= fs.ModeSymlink
	default:
		mode |= fs.ModeIrregular
	}
	return stamp{size: st.Size, mtime: st.Mtim.Nano(), ctime: st.Ctim.Nano(), inode: st.Ino, mode: mode}, nil
}

func lstat(path string) (stamp, error) { return stamper{unix.AT_FDCWD}.lstat(path) }
