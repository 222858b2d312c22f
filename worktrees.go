package needle

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"github.com/needle/needle/internal/snapshot"
)

// maxWorktrees bounds the other worktrees that one Needle follows at once.
const maxWorktrees = 64

// worktrees has the Needles of one repository that were opened through the first.
type worktrees struct {
	options Options
	first   *Needle

	mu     sync.Mutex
	others map[string]*Needle // by root
	closed bool
}

// Worktree returns the Needle of the worktree that contains a folder: n itself, or one for another
// worktree of the same repository, which has the same options and is closed with the first.
// A relative path starts from [Needle.Root]. Trust in one worktree's tests does not extend to another's.
func (n *Needle) Worktree(ctx context.Context, dir string) (*Needle, error) {
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(n.Root(), dir)
	}
	if known := n.worktrees.opened(filepath.Clean(dir)); known != nil {
		return known, nil
	}
	root, err := n.worktreeOf(ctx, dir)
	if err != nil {
		return nil, err
	}
	return n.worktrees.open(ctx, root)
}

// worktreeOf returns the root of the repository's worktree that contains a folder.
func (n *Needle) worktreeOf(ctx context.Context, dir string) (string, error) {
	for from := dir; ; {
		tree, err := snapshot.Open(ctx, from, &snapshot.Options{Sweep: true})
		if err != nil {
			return "", err
		}
		root, repository := tree.Root(), tree.Repository()
		if err := tree.Close(); err != nil || repository == n.tree.Repository() {
			return root, err
		}
		// The folder may be in a submodule, or the repository may be a plain folder above it.
		if from = filepath.Dir(root); from == root {
			return "", fmt.Errorf("%s %w at %s", dir, ErrOtherRepository, n.worktrees.first.Root())
		}
	}
}

// opened returns the open Needle that has a root, if that folder is still there.
func (w *worktrees) opened(root string) *Needle {
	if root == w.first.Root() {
		return w.first
	}
	if _, err := os.Stat(root); err != nil {
		return nil
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.others[root]
}

func (w *worktrees) open(ctx context.Context, root string) (*Needle, error) {
	if root == w.first.Root() {
		return w.first, nil
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		return nil, os.ErrClosed
	}
	if other, ok := w.others[root]; ok {
		return other, nil
	}
	if err := w.dropRemoved(); err != nil {
		return nil, err
	}
	if len(w.others) >= maxWorktrees {
		return nil, fmt.Errorf("%d other worktrees are open, which is the limit; remove those that are done with", maxWorktrees)
	}
	options := w.options
	options.StateDir, options.TrustTests = w.first.stateDir, false
	other, err := Open(ctx, root, &options)
	if err != nil {
		return nil, err
	}
	if w.others == nil {
		w.others = map[string]*Needle{}
	}
	other.worktrees, w.others[root] = w, other
	return other, nil
}

// dropRemoved closes the Needles whose worktrees are gone.
func (w *worktrees) dropRemoved() (err error) {
	for root, other := range w.others {
		if _, missing := os.Stat(root); errors.Is(missing, os.ErrNotExist) {
			delete(w.others, root)
			err = errors.Join(err, other.close())
		}
	}
	return err
}

func (w *worktrees) close() (err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, other := range w.others {
		err = errors.Join(err, other.close())
	}
	w.others, w.closed = nil, true
	return err
}
