package nofollow

import (
	"os"

	"golang.org/x/sys/unix"
)

// openDirect has the kernel refuse every symlink on a path, which takes one call at any depth. It returns nil if that fails.
func openDirect(path string) *os.File {
	fd, err := unix.Openat2(unix.AT_FDCWD, path, &unix.OpenHow{Flags: uint64(ReadFlags | unix.O_CLOEXEC), Resolve: unix.RESOLVE_NO_SYMLINKS})
	if err != nil {
		return nil
	}
	return os.NewFile(uintptr(fd), path)
}
