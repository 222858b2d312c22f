package snapshot

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/needle/needle/internal/leftover"
	"github.com/needle/needle/internal/lockfile"
)

const (
	runPrefix  = "run-"
	runLetters = 12
	lockSuffix = ".lock"
)

// runFolder is a folder that one process holds. Its lock lies beside it, out
// of the reach of what runs inside, and is taken before the folder is made.
type runFolder struct {
	dir  string
	lock *lockfile.Lock
}

func newRunFolder(runsDir string) (*runFolder, error) {
	runsDir, err := filepath.Abs(runsDir)
	var run *runFolder
	for err == nil && run == nil { // a new lock can be taken for an abandoned one
		run, err = lockRunFolder(filepath.Join(realPath(runsDir), runPrefix+strings.ToLower(rand.Text()[:runLetters])))
	}
	if err != nil {
		return nil, err
	}
	if err := os.Mkdir(run.dir, 0o700); err != nil {
		return nil, errors.Join(err, run.lock.Remove())
	}
	return run, nil
}

// lockRunFolder returns nil if another holds the folder.
func lockRunFolder(dir string) (*runFolder, error) {
	lock, err := lockfile.Try(dir + lockSuffix)
	if lock == nil {
		return nil, err
	}
	return &runFolder{dir: dir, lock: lock}, nil
}

// remove deletes the folder, and unlocks it even if that fails, so that
// RemoveAbandoned can try again.
func (r *runFolder) remove() error {
	err := leftover.Remove(r.dir)
	if _, left := os.Lstat(r.dir); err == nil && !errors.Is(left, fs.ErrNotExist) {
		err = errors.New("it is still there")
	}
	if err = errors.Join(err, r.lock.Remove()); err != nil {
		return fmt.Errorf("remove the run folder %s: %w", r.dir, err)
	}
	return nil
}

// RemoveAbandoned removes the run folders under runsDir whose process has
// died, and returns their number. It touches nothing else there.
func RemoveAbandoned(runsDir string) (int, error) {
	entries, err := os.ReadDir(runsDir)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	}
	var names []string
	for _, entry := range entries {
		name := strings.TrimSuffix(entry.Name(), lockSuffix)
		if strings.HasPrefix(name, runPrefix) && len(name) == len(runPrefix)+runLetters {
			names = append(names, name)
		}
	}
	removed := 0
	for _, name := range slices.Compact(names) {
		run, runErr := lockRunFolder(filepath.Join(runsDir, name))
		if run != nil {
			_, missing := os.Lstat(run.dir)
			if runErr = run.remove(); runErr == nil && missing == nil {
				removed++
			}
		}
		err = errors.Join(err, runErr)
	}
	return removed, err
}

// Scratch makes an empty, private run folder under runsDir, separate from any
// checkout. remove deletes it, and fails unless it is gone. If the process dies
// first, [RemoveAbandoned] does.
func Scratch(runsDir string) (dir string, remove func() error, err error) {
	run, err := newRunFolder(runsDir)
	if err != nil {
		return "", nil, err
	}
	return run.dir, run.remove, nil
}
