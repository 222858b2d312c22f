package snapshot

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// touch tells Prune that a file is in use, with at most one write an hour.
func (c cache) touch(name string) {
	file := filepath.Join(c.dir, name)
	if info, err := os.Stat(file); err == nil && time.Since(info.ModTime()) > time.Hour {
		_ = os.Chtimes(file, time.Time{}, time.Now())
	}
}

// Prune removes from cacheDir the memos that were last loaded or written
// before unusedSince (to within an hour), and the caches of worktrees that are
// gone. It returns the number of files removed. It is safe while trees are open.
func Prune(cacheDir string, unusedSince time.Time) (removed int, err error) {
	folders, err := os.ReadDir(cacheDir)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	}
	for _, folder := range folders {
		if folder.IsDir() && (strings.HasPrefix(folder.Name(), folderPrefix) || folder.Name() == sharedFolder) {
			n, pruneErr := cache{dir: filepath.Join(cacheDir, folder.Name())}.prune(unusedSince)
			removed, err = removed+n, errors.Join(err, pruneErr)
		}
	}
	return removed, err
}

func (c cache) prune(unusedSince time.Time) (removed int, err error) {
	_, err = os.Stat(string(c.get(rootFile)))
	orphaned := gone(err)
	files, err := os.ReadDir(c.dir)
	if gone(err) {
		return 0, nil
	}
	for _, file := range files {
		name := file.Name()
		expires := strings.HasPrefix(name, memoPrefix) || strings.HasPrefix(name, blobPrefix) || strings.HasPrefix(name, tempPrefix)
		info, infoErr := file.Info()
		expired := expires && infoErr == nil && info.ModTime().Before(unusedSince)
		ours := expires || name == rootFile || name == statFile || name == wordsFile
		if !expired && (!orphaned || !ours) {
			continue
		}
		if removeErr := os.Remove(filepath.Join(c.dir, name)); removeErr == nil {
			removed++
		} else if !gone(removeErr) {
			err = errors.Join(err, removeErr)
		}
	}
	if orphaned {
		_ = os.Remove(c.dir) // fails if it has come into use again
	}
	return removed, err
}
