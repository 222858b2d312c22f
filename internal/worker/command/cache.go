package command

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/needle/needle/internal/codec"
	"github.com/needle/needle/internal/digest"
	"github.com/needle/needle/internal/leftover"
	"github.com/needle/needle/internal/lockfile"
	"github.com/needle/needle/internal/snapshot"
	"github.com/needle/needle/internal/worker/sandbox"
)

// A cache is the folder that keeps one runner's builds. A command sees only the
// folders inside its "mounts", so it cannot turn one of them into a link to another place.
type cache string

func (c cache) path(names ...string) string {
	return filepath.Join(append([]string{string(c)}, names...)...)
}

// cacheFor returns the slot's shared cache only when the user runs tests of their own source.
// A patch or a model gets a copy, which is removed with the session, so it cannot poison a later run.
func (s *Session) cacheFor(at *slot, use purpose, runner string) (cache, error) {
	name := string(use) + "-" + runner
	shared := filepath.Join(at.dir, name)
	if s.keepsBuilds {
		return cache(shared), os.MkdirAll(shared, 0o700)
	}
	own := filepath.Join(s.folder, name)
	if _, err := os.Stat(own); err != nil && copyTree(shared, own) != nil {
		_ = leftover.Remove(own) // there is none yet, or a part of one is worse than none
	}
	return cache(own), os.MkdirAll(own, 0o700)
}

// mountCaches gives the toolchain the folders that it asked for.
func (st *stage) mountCaches(c cache) (err error) {
	for name, target := range st.toolchain.Caches {
		err = errors.Join(err, st.addWritable(c.path("mounts", name), target))
	}
	return err
}

// A fileTime is the digest of a file or a folder, and the time at which the cache first saw that content.
type fileTime struct {
	Digest [32]byte
	Since  int64
}

// restoreTimes gives each file of a new copy the time that it had in the last, unless it differs. Cargo and Maven
// detect edits by modification time: new times would rebuild everything, and the worktree's own could hide an undo.
func (c cache) restoreTimes(tree string, source *snapshot.Snapshot) error {
	var last map[string]fileTime
	if text, err := os.ReadFile(c.path("times")); err == nil && codec.Unmarshal(text, &last) != nil {
		last = nil
	}
	contents, now := map[string][32]byte{}, time.Now().UnixNano()
	for _, f := range source.FilesIn("") {
		if f.Mode != snapshot.Symlink {
			contents[f.Path] = f.Digest
		}
		for dir := f.Path; dir != "."; { // a folder is as new as the list of all that is below it
			dir = path.Dir(dir)
			names := contents[dir]
			contents[dir] = sha256.Sum256(append(names[:], f.Path...))
		}
	}
	times := make(map[string]fileTime, len(contents))
	for name, digest := range contents {
		d, known := last[name]
		if !known || d.Digest != digest {
			d = fileTime{digest, now}
		}
		times[name] = d
		if err := os.Chtimes(filepath.Join(tree, name), time.Time{}, time.Unix(0, d.Since)); err != nil {
			return err
		}
	}
	text, err := codec.Marshal(times)
	if err != nil {
		return err
	}
	return os.WriteFile(c.path("times"), text, 0o600)
}

// restoreOutputs moves into the copy what was built from the same source by the same toolchain, and drops
// the rest. Call save to move them back after a command that ran to its end.
func (c cache) restoreOutputs(st *stage, source snapshot.ID) (save func(), err error) {
	place := func(output string) string {
		return c.path("outputs", fmt.Sprintf("%x", sha256.Sum256(fmt.Append(source[:], output, stamp(st.toolchain.Files)))))
	}
	var restored []string
	for _, output := range st.toolchain.Outputs {
		if _, err := os.Lstat(filepath.Join(st.Tree, output)); err != nil { // else it is part of the source
			restored = append(restored, output)
			_ = os.Rename(place(output), filepath.Join(st.Tree, output)) // the first run has none
		}
	}
	return func() {
		for _, output := range restored {
			// The command may have put a link on the way.
			built := filepath.Join(st.Tree, output)
			if resolved, err := filepath.EvalSymlinks(built); err == nil && resolved == built {
				_ = os.Rename(built, place(output)) // losing it costs only time
			}
		}
	}, errors.Join(leftover.Remove(c.path("outputs")), os.Mkdir(c.path("outputs"), 0o700))
}

const (
	// defaultCacheLimit bounds the build caches of all repositories together.
	defaultCacheLimit = 10 << 30
	// sizeFile has a slot's size, and the time of its last use.
	sizeFile   = "size"
	lockSuffix = ".lock"
)

// A slot is a folder in which one repository's tests run, one command at a time. It has the stage, whose
// path is then the same for each run, as build caches need; and beside that a cache for each runner.
type slot struct {
	dir  string
	lock *lockfile.Lock
}

// takeSlot never waits: a run beside another gets the next slot, with caches of its own.
func (r *Runner) takeSlot(repository string) (*slot, error) {
	name := digest.New("needle builds 1").Text(repository).Sum()
	for i := 0; ; i++ {
		dir := filepath.Join(r.buildsDir(), fmt.Sprintf("%x-%d", name[:8], i))
		lock, err := lockfile.Try(dir + lockSuffix)
		if err != nil {
			return nil, err
		} else if lock == nil {
			continue
		}
		if err = os.MkdirAll(dir, 0o700); err == nil {
			dir, err = filepath.EvalSymlinks(dir) // runners report real paths
		}
		if err != nil {
			return nil, errors.Join(err, lock.Unlock())
		}
		return &slot{dir, lock}, nil
	}
}

func (r *Runner) buildsDir() string { return filepath.Join(filepath.Dir(r.opts.RunsDir), "builds") }

// release unlocks a slot, and keeps the caches bounded if this one may have grown.
func (r *Runner) release(s *slot, grown bool) error {
	if !grown {
		return s.lock.Unlock()
	}
	err := errors.Join(os.WriteFile(filepath.Join(s.dir, sizeFile), strconv.AppendInt(nil, sandbox.Size(s.dir), 10), 0o600), s.lock.Unlock())
	_, pruneErr := r.Prune(time.Time{})
	return errors.Join(err, pruneErr)
}

// Prune removes the build caches that were last used before a time, and then
// the least recently used of those that exceed the size limit. It returns how many.
func (r *Runner) Prune(before time.Time) (removed int, err error) {
	entries, err := os.ReadDir(r.buildsDir())
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	}
	type usage struct {
		dir  string
		size int64
		last time.Time
	}
	var slots []usage
	for _, entry := range entries {
		u := usage{dir: filepath.Join(r.buildsDir(), entry.Name())}
		if info, err := os.Stat(filepath.Join(u.dir, sizeFile)); err == nil {
			text, _ := os.ReadFile(filepath.Join(u.dir, sizeFile)) // it may just have been removed
			u.size, _ = strconv.ParseInt(string(text), 10, 64)
			u.last = info.ModTime()
		}
		if entry.IsDir() {
			slots = append(slots, u)
		}
	}
	slices.SortFunc(slots, func(a, b usage) int { return b.last.Compare(a.last) })
	room := r.opts.CacheLimit
	for _, u := range slots {
		if u.size <= room && u.last.After(before) {
			room -= u.size
		} else if lock, lockErr := lockfile.Try(u.dir + lockSuffix); lock != nil {
			err, removed = errors.Join(err, leftover.Remove(u.dir), lock.Remove()), removed+1
		} else {
			err = errors.Join(err, lockErr)
		}
	}
	return removed, err
}
