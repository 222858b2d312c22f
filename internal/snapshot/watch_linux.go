package snapshot

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sys/unix"
)

const (
	nameEvents = unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVED_FROM | unix.IN_MOVED_TO
	selfEvents = unix.IN_DELETE_SELF | unix.IN_MOVE_SELF
	// IN_CLOSE_WRITE is the only trace of a write through a memory map.
	allEvents = nameEvents | selfEvents | unix.IN_MODIFY | unix.IN_ATTRIB | unix.IN_CLOSE_WRITE
)

// watcher is an inotify queue that is read only on demand. The kernel queues
// an event before the call that caused it returns, so an empty queue proves
// that nothing has changed.
type watcher struct {
	fd       int
	folders  map[int][]*folder // bind mounts and renames give one watch several
	buffer   []byte
	addWatch func(fd int, path string, mask uint32) (int, error)
}

func newWatcher(root string) (*watcher, error) {
	if err := checkLocal(root); err != nil {
		return nil, err
	}
	fd, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	if err != nil {
		return nil, fmt.Errorf("cannot start inotify (see fs.inotify.max_user_instances): %w", err)
	}
	return &watcher{fd: fd, folders: map[int][]*folder{}, buffer: make([]byte, 16<<10), addWatch: unix.InotifyAddWatch}, nil
}

// checkLocal accepts only file systems whose every write goes through this
// kernel. Network and FUSE file systems take watches, and then stay silent.
func checkLocal(dir string) error {
	const zfs, ntfs3 = 0x2fc12fc1, 0x7366746e
	var st unix.Statfs_t
	if err := unix.Statfs(dir, &st); err != nil {
		return err
	}
	switch uint32(st.Type) {
	case unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC,
		unix.BCACHEFS_SUPER_MAGIC, unix.TMPFS_MAGIC, unix.RAMFS_MAGIC, unix.OVERLAYFS_SUPER_MAGIC, zfs, ntfs3:
		return nil
	default:
		return fmt.Errorf("%s is on a file system (type %#x) that may not report every change", dir, st.Type)
	}
}

func (w *watcher) add(dir string, mask uint32) (int, error) {
	wd, err := w.addWatch(w.fd, dir, mask|unix.IN_ONLYDIR|unix.IN_MASK_ADD)
	if errors.Is(err, unix.ENOSPC) {
		err = errors.New("the limit on watches is reached: raise fs.inotify.max_user_watches")
	}
	return wd, err
}

// follow reports the events of the folder that is now at dir as those of f.
func (w *watcher) follow(f *folder, dir string) error {
	wd, err := w.add(dir, allEvents|unix.IN_DONT_FOLLOW)
	if err != nil || wd == f.watch {
		return err
	}
	w.forget(f)
	f.watch, w.folders[wd] = wd, append(w.folders[wd], f)
	return checkLocal(dir)
}

// listen makes any change in dir queue an event.
func (w *watcher) listen(dir string) error {
	_, err := w.add(dir, allEvents)
	return err
}

// anchor reports a move of any folder above root, which raises no event on root.
// It does nothing on a nil watcher.
func (w *watcher) anchor(root string) {
	if w == nil {
		return
	}
	for dir := range upwards(root) {
		// If the limit is the cause, the next watch meets it too.
		_, _ = w.add(dir, selfEvents)
	}
}

// forget undoes follow. It does nothing on a nil watcher.
func (w *watcher) forget(f *folder) {
	if w == nil || f.watch == 0 {
		return
	}
	wd := f.watch
	f.watch, w.folders[wd] = 0, slices.DeleteFunc(w.folders[wd], func(other *folder) bool { return other == f })
	if len(w.folders[wd]) == 0 {
		delete(w.folders, wd)
		_, _ = unix.InotifyRmWatch(w.fd, uint32(wd)) // fails if the folder was deleted
	}
}

func (w *watcher) queued() (int, error) {
	n, err := unix.IoctlGetUint32(w.fd, unix.TIOCINQ) // another name for FIONREAD
	return int(n), err
}

func (w *watcher) quiet() bool {
	n, err := w.queued()
	return n == 0 && err == nil
}

// drain reports the events that are queued now, so that a busy writer cannot
// delay it. It returns false if events were lost.
func (w *watcher) drain(report func(event)) (complete bool) {
	left, err := w.queued()
	complete = err == nil
	for left > 0 {
		n, err := unix.Read(w.fd, w.buffer)
		if err != nil {
			return false
		}
		left -= n
		for rest := w.buffer[:n]; len(rest) > 0; {
			wd, mask := int32(binary.NativeEndian.Uint32(rest)), binary.NativeEndian.Uint32(rest[4:])
			end := unix.SizeofInotifyEvent + binary.NativeEndian.Uint32(rest[12:])
			name := unix.ByteSliceToString(rest[unix.SizeofInotifyEvent:end])
			rest = rest[end:]
			folders := w.folders[int(wd)]
			// A folder's parent reports its move or removal, but the root's parent is not watched.
			orphan := len(folders) == 0 || folders[0].parent == nil
			if mask&(unix.IN_Q_OVERFLOW|unix.IN_UNMOUNT) != 0 || mask&selfEvents != 0 && orphan {
				complete = false
			}
			for _, f := range folders {
				report(event{folder: f, name: name, named: mask&nameEvents != 0})
			}
		}
	}
	return complete
}

func (w *watcher) close() error { return unix.Close(w.fd) }
