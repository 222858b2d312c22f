package snapshot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/needle/needle/internal/lru"
)

// Options configures a [Tree]. The zero value watches, and caches nothing on disk.
type Options struct {
	// CacheDir holds disposable caches. It is never scanned.
	CacheDir string
	// Sweep stats every file for each snapshot, and never watches. It suits a
	// process that asks once, as watches are slow to set up and to close.
	Sweep bool
	// Exclude lists absolute folders inside the tree that are never scanned.
	Exclude []string
	// History gives checkouts the latest 1,000 commits, with every credential
	// file in them emptied. Without it they have one commit, of the snapshot.
	History bool
	// MaxFiles replaces [DefaultMaxFiles].
	MaxFiles int
	// Progress is called while files are being read, one call at a time. It
	// must not call the Tree or its snapshots.
	Progress func(done, total int)
	// Logger is told of faults that cost only time, and of unreadable files.
	Logger *slog.Logger
}

// DefaultMaxFiles is the most files and folders that a tree may have. A larger
// one, such as a home folder named by mistake, is refused before any file is read.
const DefaultMaxFiles = 1_000_000

// Status tells how a [Tree] follows its source.
type Status struct {
	// Git is whether the root is a git worktree.
	Git bool
	// Watching is whether the kernel reports changes. If not, Why is the reason
	// that each snapshot costs a sweep.
	Watching bool
	Why      string
}

// Tree follows the source of one worktree. It is safe for concurrent use.
// Between calls it only looks for the changes that the kernel does not report.
type Tree struct {
	root, repository string
	maxFiles         int
	gitHistory       bool
	cache            cache
	memos            *lru.Cache[[32]byte, *memo]
	progress         func(done, total int)
	log              *slog.Logger
	// editOf is set for the tree of an edited checkout, which follows no folder of its own.
	editOf *Tree
	// saved reads the stat cache, for the first snapshot.
	saved func() *saved
	// loadWords gives filters to the entries that the stat cache has none for.
	// It is set before the first snapshot is handed out.
	loadWords func()

	begun   atomic.Uint64 // refreshes so far
	altered atomic.Bool   // the records may differ from current
	unsaved atomic.Bool   // the records differ from the stat cache
	repack  atomic.Bool   // the cache's words file lacks filters

	// mu is held from the draining of events until their snapshot is published,
	// so that a reader who finds no event queued has the newest one.
	mu       sync.RWMutex
	top      *folder // nil until the first snapshot is asked for
	rules    rules
	current  *Snapshot
	finished uint64   // the last refresh, if it succeeded, and otherwise 0
	watcher  *watcher // nil when sweeping
	auditor  auditor
	why      string
	closed   bool
}

// Open returns the tree that dir is in: its git worktree, or else dir itself.
// It scans nothing. A nil opts means the defaults.
func Open(ctx context.Context, dir string, opts *Options) (*Tree, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if opts == nil {
		opts = &Options{}
	}
	dir, err := realFolder(dir)
	if err != nil {
		return nil, err
	}
	t := &Tree{root: dir, repository: dir, progress: opts.Progress, log: opts.Logger, memos: newMemos(), loadWords: func() {}}
	t.rules.top, t.gitHistory = &repository{}, opts.History
	t.maxFiles = cmp.Or(opts.MaxFiles, DefaultMaxFiles)
	if t.log == nil {
		t.log = slog.New(slog.DiscardHandler)
	}
	for dir := range upwards(dir) {
		if g := gitAt(dir); g.exists() {
			t.root, t.repository, t.rules.top.git = dir, g.common, g
			break
		}
	}
	t.cache = openCache(opts.CacheDir, t.root, t.log)
	for _, dir := range append([]string{opts.CacheDir}, opts.Exclude...) {
		t.exclude(dir)
	}
	t.saved = sync.OnceValue(func() *saved { return decodeStatCache(t.cache.get(statFile)) })
	if opts.Sweep {
		t.why = "sweeping was asked for"
		go t.saved() // while the caller opens whatever else it needs
	} else if t.watcher, err = newWatcher(t.root); err != nil {
		t.why = err.Error()
	}
	return t, nil
}

func (t *Tree) exclude(dir string) {
	abs, err := filepath.Abs(dir)
	if dir == "" || err != nil {
		return
	}
	if rel, err := filepath.Rel(t.root, realPath(abs)); err == nil && filepath.IsLocal(rel) {
		t.rules.excluded = append(t.rules.excluded, filepath.ToSlash(rel)+"/")
	}
}

// abs has no final slash, with which the system would follow a symlink.
func (t *Tree) abs(path string) string {
	if path == "" {
		return t.root
	}
	return t.root + string(filepath.Separator) + filepath.FromSlash(strings.TrimSuffix(path, "/"))
}

// Root returns the real path of the worktree's root.
func (t *Tree) Root() string { return t.root }

// Repository returns the real path of git's common directory, which linked
// worktrees share. Without git it is the root.
func (t *Tree) Repository() string { return t.repository }

// Status tells how the tree follows its source at present.
func (t *Tree) Status() Status {
	t.mu.RLock()
	defer t.mu.RUnlock()
	return Status{Git: t.rules.top.git.exists(), Watching: t.watcher != nil, Why: t.why}
}

// Snapshot returns the source as it is now: the same pointer for as long as
// the content is the same.
//
// A watching tree gets no event for writes through a memory map, or through a
// hard link in another place. [Tree.Confirm] finds those at once. Otherwise they
// count after 3 seconds, or on a large tree 1 second and 2 more per 10,000 files.
func (t *Tree) Snapshot(ctx context.Context) (*Snapshot, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	asked := t.begun.Load()
	if s := t.unchanged(); s != nil {
		return s, nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.closed {
		return nil, fmt.Errorf("snapshot of %s: %w", t.root, fs.ErrClosed)
	}
	if t.finished > asked { // a refresh that began during this call serves it too
		return t.current, nil
	}
	if t.top == nil {
		t.load()
	}
	err := t.refresh(ctx)
	// Git refuses a path whose folder has become a symlink since it was listed.
	for retry := 0; retry < 2 && errors.As(err, new(*exec.ExitError)); retry++ {
		err = t.refresh(ctx)
	}
	if err != nil {
		return nil, err
	}
	return t.current, nil
}

// unchanged returns the current snapshot if the kernel has reported no change.
func (t *Tree) unchanged() *Snapshot {
	t.mu.RLock()
	defer t.mu.RUnlock()
	if t.watcher != nil && t.finished != 0 && t.top.work == 0 && t.auditor.current() && t.watcher.quiet() {
		return t.current
	}
	return nil
}

// Close stops watching, and saves the stat cache if it changed. Snapshots that
// were handed out stay usable.
func (t *Tree) Close() error {
	t.auditor.running.Lock()
	defer t.auditor.running.Unlock()
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.closed {
		return nil
	}
	if t.closed = true; t.auditor.timer != nil {
		t.auditor.timer.Stop()
	}
	if t.finished != 0 {
		t.save()
	}
	return t.stopWatching("the tree is closed")
}

// Confirm reports whether the files at paths are still as s has them, at the
// cost of one lstat each. If one is not, the next snapshot has it as it is now.
// Paths that s does not have are skipped.
func (t *Tree) Confirm(s *Snapshot, paths ...string) bool {
	confirmed := true
	for _, path := range paths {
		if found := s.at(path); found != nil && !t.stillValid(found[0].File) && !t.recheck(found[0].File) {
			confirmed = false
		}
	}
	return confirmed
}

func (t *Tree) stillValid(f File) bool {
	now, _ := lstat(t.abs(f.Path))
	t.mu.RLock()
	defer t.mu.RUnlock()
	_, r := t.top.find(f.Path)
	return r != nil && !r.stale && r.stamp.stillValid(now) && r.entry != nil && r.entry.File == f
}

// recheck lets the content decide where the stamp cannot.
func (t *Tree) recheck(f File) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	parent, r := t.top.find(f.Path)
	if r == nil {
		return false
	}
	if t.read(new(hasher), []*record{r}); t.altered.Load() {
		parent.schedule(reread)
	}
	return r.entry != nil && r.entry.File == f
}

// markStale makes the next snapshot read a file again.
func (t *Tree) markStale(path string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if parent, r := t.top.find(path); r != nil {
		r.stale = true
		parent.schedule(reread)
	}
}
