package installed

import (
	"errors"
	"io/fs"
	"os"
	"runtime"
	"sync/atomic"
	"syscall"

	"golang.org/x/sys/unix"
)

// A watcher is an inotify instance, which the collector closes with its file.
type watcher struct {
	file *os.File
	fd   int
	// exhausted means that the user has no watches to spare.
	exhausted bool
}

// watch calls walk, and reports whether each folder that it added is now watched.
func (w *watcher) watch(walk func(add func(folder string))) bool {
	if w.file == nil && !w.exhausted {
		fd, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
		if w.exhausted = err != nil; err == nil {
			w.file, w.fd = os.NewFile(uintptr(fd), "inotify"), fd
		}
	}
	if w.exhausted {
		walk(func(string) {})
		return false
	}
	var failed, exhausted atomic.Bool
	walk(func(folder string) {
		const events = unix.IN_MODIFY | unix.IN_ATTRIB | unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVE | unix.IN_DELETE_SELF | unix.IN_MOVE_SELF
		if _, err := unix.InotifyAddWatch(w.fd, folder, events); err != nil {
			failed.Store(true) // an install may just have removed the folder
			exhausted.CompareAndSwap(false, errors.Is(err, unix.ENOSPC) || errors.Is(err, unix.ENOMEM))
		}
	})
	if w.exhausted = exhausted.Load(); w.exhausted {
		_ = w.file.Close() // editors need them more
	}
	return !failed.Load()
}

// sawChange reports whether anything that was watched may have changed since the last call.
func (w *watcher) sawChange() (sawChange bool) {
	if w.file == nil || w.exhausted {
		return true
	}
	defer runtime.KeepAlive(w.file)
	var events [4096]byte
	for {
		if n, err := unix.Read(w.fd, events[:]); n <= 0 {
			return sawChange || err != unix.EAGAIN
		}
		sawChange = true
	}
}

// changed returns the time of a file's last change, which no program can set back.
func changed(info fs.FileInfo) int64 { return info.Sys().(*syscall.Stat_t).Ctim.Nano() }
