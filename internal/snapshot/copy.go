package snapshot

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/needle/needle/internal/nofollow"
)

// copyBuffer is a worker's scratch space.
type copyBuffer [128 << 10]byte

// copyTo writes the files of s into a folder that has none of them. Nothing is
// overwritten, so names that a file system takes for one give ErrChanged.
func (s *Snapshot) copyTo(ctx context.Context, target string) error {
	made := map[string]bool{".": true}
	var mkdir func(folder string) error
	mkdir = func(folder string) error {
		if made[folder] {
			return nil
		}
		made[folder] = true
		if err := mkdir(path.Dir(folder)); err != nil {
			return err
		}
		return os.Mkdir(filepath.Join(target, folder), 0o755)
	}
	var err error
	batches := byFolder(s.entries)
	for i := 0; i < len(batches) && err == nil; i++ {
		err = mkdir(path.Dir(batches[i][0].Path))
	}
	if err == nil {
		err = s.copyFiles(ctx, batches, target)
	}
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("two names are one on this file system (%w), so the source has %w", err, ErrChanged)
	}
	return err
}

// copyFiles needs the folders to be there.
func (s *Snapshot) copyFiles(ctx context.Context, batches [][]*entry, target string) error {
	return parallel(ctx, batches, 1, func(buffer *copyBuffer, batch []*entry) error { return s.copyBatch(buffer, batch, target) })
}

// byFolder splits entries into runs that share a folder.
func byFolder(entries []*entry) [][]*entry {
	const longest = 256
	var batches [][]*entry
	for len(entries) > 0 {
		folder, _ := path.Split(entries[0].Path)
		n := 1
		for ; n < min(len(entries), longest); n++ {
			if next, _ := path.Split(entries[n].Path); next != folder {
				break
			}
		}
		batches, entries = append(batches, entries[:n]), entries[n:]
	}
	return batches
}

func (s *Snapshot) copyBatch(buffer *copyBuffer, batch []*entry, target string) error {
	folder, _ := path.Split(batch[0].Path)
	from, err := nofollow.Folder(s.source(), folder)
	if err != nil {
		return s.uncopied(batch[0].Path, err)
	}
	defer func() { _ = from.Close() }()
	to, err := os.OpenRoot(filepath.Join(target, folder))
	if err != nil {
		return err
	}
	defer func() { _ = to.Close() }()
	for _, e := range batch {
		if err := s.copyFile(buffer, from, to, e.File); err != nil {
			return err
		}
	}
	return nil
}

// uncopied reports a file that cannot be read as the snapshot has it.
func (s *Snapshot) uncopied(path string, cause error) error {
	if cause = s.failed(path, cause); errors.Is(cause, ErrChanged) {
		return fmt.Errorf("%q has %w", path, cause)
	}
	return fmt.Errorf("%q cannot be read (%w), and may have %w", path, cause, ErrChanged)
}

func (s *Snapshot) copyFile(buffer *copyBuffer, from, to *os.Root, f File) error {
	name := path.Base(f.Path)
	content, info, err := nofollow.Content(from, name)
	if err != nil {
		return s.uncopied(f.Path, err)
	}
	defer func() { _ = content.Close() }()
	if modeOf(info.Mode()) != f.Mode {
		return s.uncopied(f.Path, ErrChanged)
	}
	if f.Mode == Symlink {
		link, _ := io.ReadAll(content) // it is in memory
		if sha256.Sum256(link) != f.Digest {
			return s.uncopied(f.Path, ErrChanged)
		}
		return to.Symlink(string(link), name)
	}
	perm := fs.FileMode(0o644)
	if f.Mode == Executable {
		perm = 0o755
	}
	file, err := to.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return err
	}
	sum := sha256.New()
	_, err = io.CopyBuffer(io.MultiWriter(sum, file), io.LimitReader(content, f.Size), buffer[:])
	if err = errors.Join(err, file.Close()); err == nil && (info.Size() != f.Size || Digest(sum.Sum(nil)) != f.Digest) {
		return s.uncopied(f.Path, ErrChanged)
	}
	return err
}
