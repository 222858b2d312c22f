package command

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/needle/needle/internal/digest"
	"github.com/needle/needle/internal/leftover"
	"github.com/needle/needle/internal/lockfile"
	"github.com/needle/needle/internal/sandbox"
)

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

// release lets go of a slot, and keeps the caches bounded if this one may have grown.
func (r *Runner) release(s *slot, grown bool) error {
	if !grown {
		return s.lock.Unlock()
	}
	err := errors.Join(os.WriteFile(filepath.Join(s.dir, sizeFile), strconv.AppendInt(nil, sandbox.Size(s.dir), 10), 0o600), s.lock.Unlock())
	_, unpruned := r.Prune(time.Time{})
	return errors.Join(err, unpruned)
}

// Prune removes the build caches that were last used before a time, and then
// the least recently used of those that are past the limit. It returns how many.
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
		} else if lock, unlocked := lockfile.Try(u.dir + lockSuffix); lock != nil {
			err, removed = errors.Join(err, leftover.Remove(u.dir), lock.Remove()), removed+1
		} else {
			err = errors.Join(err, unlocked)
		}
	}
	return removed, err
}
