package snapshot

import (
	"io/fs"
	"os"
	"path/filepath"
	"unsafe"

	"golang.org/x/sys/windows"
)

// stamper stamps what is below one folder.
type stamper struct{ dir string }

func openStamper(dir string) stamper { return stamper{dir} }

func (s stamper) open(dir string) stamper { return stamper{filepath.Join(s.dir, dir)} }

func (stamper) close() {}

func (s stamper) lstat(name string) (stamp, error) { return lstat(filepath.Join(s.dir, name)) }

func lstat(path string) (stamp, error) {
	info, err := os.Lstat(path)
	if err != nil {
		return stamp{}, err
	}
	changed, err := changeTime(path)
	if err != nil {
		return stamp{}, &fs.PathError{Op: "lstat", Path: path, Err: err}
	}
	mtime := info.ModTime().UnixNano()
	if changed == (windows.Filetime{}) { // FAT keeps none
		changed = windows.NsecToFiletime(mtime)
	}
	return stamp{size: info.Size(), mtime: mtime, ctime: changed.Nanoseconds(), mode: info.Mode()}, nil
}

// changeTime returns the counterpart of ctime, which package os does not give.
func changeTime(path string) (windows.Filetime, error) {
	var info struct { // FILE_BASIC_INFO
		_                [0]uint64
		_, _, _, changed windows.Filetime
		_, _             uint32
	}
	name, err := windows.UTF16PtrFromString(path)
	if err != nil {
		return info.changed, err
	}
	const share = windows.FILE_SHARE_READ | windows.FILE_SHARE_WRITE | windows.FILE_SHARE_DELETE
	const flags = windows.FILE_FLAG_BACKUP_SEMANTICS | windows.FILE_FLAG_OPEN_REPARSE_POINT
	handle, err := windows.CreateFile(name, windows.FILE_READ_ATTRIBUTES, share, nil, windows.OPEN_EXISTING, flags, 0)
	if err != nil {
		return info.changed, err
	}
	defer func() { _ = windows.CloseHandle(handle) }()
	err = windows.GetFileInformationByHandleEx(handle, windows.FileBasicInfo, (*byte)(unsafe.Pointer(&info)), uint32(unsafe.Sizeof(info)))
	return info.changed, err
}
