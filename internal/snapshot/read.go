package snapshot

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"

	"github.com/needle/needle/internal/snapshot/nofollow"
)

// MaxRead is the size of the largest file that [Snapshot.Read] returns. Larger
// files are still part of a snapshot, and [Snapshot.FilesIn] still finds them.
const MaxRead = 32 << 20

var (
	// ErrChanged means that a file is no longer what the snapshot recorded.
	// The next snapshot has it as it is now.
	ErrChanged = errors.New("changed since the snapshot was taken")
	// ErrTooLarge means that a file is larger than [MaxRead].
	ErrTooLarge = errors.New("larger than the 32 MiB that can be read")
)

// Read returns exactly the bytes that f's digest names, or an error. It follows
// no symlink: the bytes of one are its target path.
func (s *Snapshot) Read(f File) ([]byte, error) { return s.ReadInto(nil, f) }

// ReadInto is Read, into the memory of a buffer if that is large enough.
func (s *Snapshot) ReadInto(buffer []byte, f File) ([]byte, error) {
	recorded, ok := s.File(f.Path)
	if !ok || recorded.Digest != f.Digest {
		return nil, fmt.Errorf("read %s: %w", f.Path, ErrChanged)
	}
	if recorded.Size > MaxRead {
		return nil, fmt.Errorf("read %s: %w", f.Path, ErrTooLarge)
	}
	if data, ok := s.retained.get(f.Digest); ok {
		return data, nil
	}
	data, err := readVerified(buffer, s.source(), recorded)
	if err == nil {
		s.retained.keep(recorded, data)
		return data, nil
	}
	return nil, fmt.Errorf("read %s: %w", f.Path, s.failed(f.Path, err))
}

// source returns the folder that the bytes of s are read from.
func (s *Snapshot) source() string { return cmp.Or(s.copied, s.tree.root) }

// failed notes that a file could not be read, and returns the error to report.
func (s *Snapshot) failed(path string, err error) error {
	s.recorder.invalidate()
	if s.copied == "" {
		s.tree.markStale(path)
	}
	if gone(err) {
		return ErrChanged
	}
	return err
}

func readVerified(buffer []byte, root string, f File) ([]byte, error) {
	content, info, err := nofollow.File(root, f.Path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = content.Close() }()
	data := bytes.NewBuffer(slices.Grow(buffer[:0], int(f.Size)+bytes.MinRead))
	if _, err := data.ReadFrom(io.LimitReader(content, f.Size+1)); err != nil {
		return nil, err
	}
	if sha256.Sum256(data.Bytes()) != f.Digest || (modeOf(info.Mode()) == Symlink) != (f.Mode == Symlink) {
		return nil, ErrChanged
	}
	return data.Bytes(), nil
}

func modeOf(mode fs.FileMode) Mode {
	switch {
	case mode.Type() == fs.ModeSymlink:
		return Symlink
	case mode&0o100 != 0:
		return Executable
	default:
		return Regular
	}
}
