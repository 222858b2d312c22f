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
	"sync"

	"github.com/needle/needle/internal/snapshot/nofollow"
)

// Checkout is a disposable copy of a snapshot: its files, in a private git
// repository that has none of the user's settings, remotes, branches or hooks.
type Checkout struct {
	// RunDir is the real path of a folder that only the user can enter. It is
	// the place for caches, temporary files and output.
	RunDir string
	// Dir is RunDir/tree, which holds the files.
	Dir string
	// Borrowed lists the folders outside Dir that git reads objects from. A
	// sandbox must show them at the same paths, read-only. They are private too.
	Borrowed []string

	origin   *Snapshot
	snapshot *Snapshot
	close    func() error

	committing sync.Mutex
	committed  bool
}

// Checkout copies s into a new run folder under runsDir, and checks each file
// against its digest on the way. The error is [ErrChanged] if s cannot be
// reproduced exactly. It also removes the run folders that were abandoned.
func (s *Snapshot) Checkout(ctx context.Context, runsDir string) (*Checkout, error) {
	_, _ = RemoveAbandoned(runsDir) // one that cannot be removed must not stop all later work
	run, err := newRunFolder(runsDir)
	if err != nil {
		return nil, fmt.Errorf("make a run folder: %w", err)
	}
	s.recorder.note(question{Kind: askID})
	c := &Checkout{RunDir: run.dir, Dir: filepath.Join(run.dir, "tree"), origin: s, close: sync.OnceValue(run.remove)}
	c.snapshot = &Snapshot{version: s.version, copied: c.Dir}
	if err = c.initRepository(); err == nil {
		err = c.fill(ctx)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("check out %s: %w", s.tree.root, err), c.Close())
	}
	return c, nil
}

func (c *Checkout) fill(ctx context.Context) error {
	if err := c.origin.copyTo(ctx, c.Dir); err != nil {
		return err
	}
	root, err := os.OpenRoot(c.Dir)
	if err != nil {
		return err
	}
	c.origin.tree.repositories().each(func(r *repository) {
		_ = root.MkdirAll("./"+r.prefix, 0o755) // as git leaves a submodule that is not cloned, unless a file has taken its place
	})
	return root.Close()
}

// Snapshot returns the snapshot that was checked out, reading from the
// checkout. Edits to the worktree do not affect it. A file that has been
// edited in the checkout, or any after Close, reads as [ErrChanged].
func (c *Checkout) Snapshot() *Snapshot { return c.snapshot }

// Origin returns the snapshot as it was given, which reads from where the
// checkout was copied. It may still have a file that the checkout has lost.
func (c *Checkout) Origin() *Snapshot { return c.origin }

// Verify reads every file, and returns [ErrChanged] if one was edited, removed
// or added. New files that the user's repository ignores do not count.
func (c *Checkout) Verify(ctx context.Context) error {
	changes, err := c.Changes(ctx)
	if err == nil && len(changes) > 0 {
		err = fmt.Errorf("%q in the checkout has %w", changes[0].Path, ErrChanged)
	}
	return err
}

// Close removes the run folder, and fails unless it is gone. Later calls
// return the same result.
func (c *Checkout) Close() error { return c.close() }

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
		return s.copyError(batch[0].Path, err)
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

// copyError reports a file that cannot be read as the snapshot has it.
func (s *Snapshot) copyError(path string, cause error) error {
	if cause = s.failed(path, cause); errors.Is(cause, ErrChanged) {
		return fmt.Errorf("%q has %w", path, cause)
	}
	return fmt.Errorf("%q cannot be read (%w), and may have %w", path, cause, ErrChanged)
}

func (s *Snapshot) copyFile(buffer *copyBuffer, from, to *os.Root, f File) error {
	name := path.Base(f.Path)
	content, info, err := nofollow.Content(from, name)
	if err != nil {
		return s.copyError(f.Path, err)
	}
	defer func() { _ = content.Close() }()
	if modeOf(info.Mode()) != f.Mode {
		return s.copyError(f.Path, ErrChanged)
	}
	if f.Mode == Symlink {
		link, _ := io.ReadAll(content) // it is in memory
		if sha256.Sum256(link) != f.Digest {
			return s.copyError(f.Path, ErrChanged)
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
		return s.copyError(f.Path, ErrChanged)
	}
	return err
}
