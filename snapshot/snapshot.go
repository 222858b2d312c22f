// Package snapshot tells what the source is now.
//
// A [Tree] follows one worktree and hands out snapshots of it. A [Snapshot] is
// only content: the path, mode and digest of every file that git tracks or
// does not ignore, whatever is staged or committed. It reflects every write
// that returned before it was asked for. It includes the submodules that are
// checked out, and no other nested repository.
//
// Credential files, tracked or not, are not among its files, so code that
// reads through a snapshot cannot show one to anybody.
//
// Nothing is ever written to the worktree or to git's folders.
package snapshot

import (
	"context"

	"github.com/needle/needle/internal/snapshot"
)

type (
	// An ID names the content of a whole snapshot, wherever its worktree is.
	ID = snapshot.ID
	// A File has a Path from the root, with slashes, a Mode, a Size, and the SHA-256 Digest of its bytes.
	File = snapshot.File
	// Options adjusts [Open]. The zero value watches the worktree, and caches nothing on disk. CacheDir
	// names a folder for caches, and Sweep looks at every file for each snapshot in place of watching.
	Options = snapshot.Options
)

// The modes of a [File].
const (
	Regular    = snapshot.Regular
	Executable = snapshot.Executable
	Symlink    = snapshot.Symlink
)

// Errors of [Snapshot.Read].
var (
	// ErrChanged means that a file is no longer as the snapshot has it. Take a new snapshot.
	ErrChanged = snapshot.ErrChanged
	// ErrTooLarge means that a file is larger than 32 MiB.
	ErrTooLarge = snapshot.ErrTooLarge
)

// A Tree follows the source of one worktree. It is safe for concurrent use.
type Tree snapshot.Tree

// Open returns the tree that dir is in: its git worktree, or else dir itself. It scans nothing. Options may be nil.
func Open(ctx context.Context, dir string, opts *Options) (*Tree, error) {
	tree, err := snapshot.Open(ctx, dir, opts)
	return (*Tree)(tree), err
}

// Snapshot returns the source as it is now.
func (t *Tree) Snapshot(ctx context.Context) (*Snapshot, error) {
	snap, err := (*snapshot.Tree)(t).Snapshot(ctx)
	return (*Snapshot)(snap), err
}

// Close stops watching, and saves the caches.
func (t *Tree) Close() error { return (*snapshot.Tree)(t).Close() }

// A Snapshot is the source at one moment. It is immutable, and safe for concurrent use.
type Snapshot snapshot.Snapshot

// ID returns the identity of the content.
func (s *Snapshot) ID() ID { return (*snapshot.Snapshot)(s).ID() }

// File returns the file at a path, if there is one.
func (s *Snapshot) File(path string) (File, bool) { return (*snapshot.Snapshot)(s).File(path) }

// FilesIn returns, sorted by path, the files that may contain all of some words, without reading any. It looks
// within one file or folder, or everywhere if within is "". With no words it returns every file there.
func (s *Snapshot) FilesIn(within string, words ...string) []File {
	return (*snapshot.Snapshot)(s).FilesIn(within, words...)
}

// Read returns a file's bytes, or [ErrChanged] if they are no longer the snapshot's.
func (s *Snapshot) Read(file File) ([]byte, error) { return (*snapshot.Snapshot)(s).Read(file) }
