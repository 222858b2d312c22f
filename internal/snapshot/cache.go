package snapshot

import (
	"bufio"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/needle/needle/internal/digest"
)

// cacheFormat seeds every checksum, so that files of another format read as
// damaged.
const cacheFormat = 3

// The files in a worktree's cache folder.
const (
	folderPrefix = "tree-"
	rootFile     = "root"
	statFile     = "stat"
	wordsFile    = "words"
	memoPrefix   = "memo-"
	tempPrefix   = "temp-"
)

// cache is one worktree's folder of checksummed files. They are replaced by
// rename and never synced: one that a crash tears counts as absent.
type cache struct {
	dir  string // "" keeps nothing
	root string
	log  *slog.Logger
}

func openCache(cacheDir, root string, log *slog.Logger) cache {
	abs, err := filepath.Abs(cacheDir)
	if cacheDir == "" || err != nil {
		return cache{}
	}
	name := digest.New("needle/worktree/1").Text(root).Sum()
	return cache{dir: filepath.Join(abs, fmt.Sprintf("%s%x", folderPrefix, name[:16])), root: root, log: log}
}

// checksum covers the name, so that no file can stand in for another.
func checksum(name string) *xxhash.Digest {
	sum := xxhash.NewWithSeed(cacheFormat)
	_, _ = sum.WriteString(name)
	return sum
}

// get returns what put stored, or nil.
func (c cache) get(name string) []byte {
	if c.dir == "" {
		return nil
	}
	data, err := os.ReadFile(filepath.Join(c.dir, name))
	end := len(data) - 8
	if err != nil || end < 0 {
		return nil
	}
	sum := checksum(name)
	if _, _ = sum.Write(data[:end]); sum.Sum64() != binary.LittleEndian.Uint64(data[end:]) {
		return nil
	}
	return data[:end]
}

// put reports whether data was stored.
func (c cache) put(name string, data []byte) bool { return c.putParts(name, whole(data)) }

func whole(data []byte) iter.Seq[[]byte] { return slices.Values([][]byte{data}) }

// putParts is put for data that is too large to be worth holding at once.
func (c cache) putParts(name string, parts iter.Seq[[]byte]) bool {
	if c.dir == "" {
		return false
	}
	err := os.MkdirAll(c.dir, 0o700)
	if err == nil && string(c.get(rootFile)) != c.root {
		err = c.write(rootFile, whole([]byte(c.root)))
	}
	if err == nil {
		err = c.write(name, parts)
	}
	if err != nil {
		c.log.Warn("cannot write to the cache", "error", err)
	}
	return err == nil
}

// table returns what putTable stored, which has about size items.
func (c cache) table(name string, size int) map[Digest][]byte {
	table := make(map[Digest][]byte, size)
	for d := (decoder{data: c.get(name)}); len(d.data) > 0; {
		if sum, value := d.sum(), d.bytes(); !d.failed {
			table[sum] = value
		}
	}
	return table
}

// putTable stores a value for each of some contents, and reports whether it could.
func putTable[V ~[]byte | ~string](c cache, name string, items iter.Seq2[Digest, V]) bool {
	return c.putParts(name, func(yield func([]byte) bool) {
		var e encoder
		for sum, value := range items {
			e = e[:0]
			e.sum(sum)
			if e.bytes([]byte(value)); !yield(e) {
				return
			}
		}
	})
}

func (c cache) write(name string, parts iter.Seq[[]byte]) error {
	file, err := os.CreateTemp(c.dir, tempPrefix)
	if err != nil {
		return err
	}
	out, sum := bufio.NewWriterSize(file, 32<<10), checksum(name)
	both := io.MultiWriter(sum, out)
	for part := range parts {
		_, _ = both.Write(part) // Flush reports any fault
	}
	if err = errors.Join(binary.Write(out, binary.LittleEndian, sum.Sum64()), out.Flush(), file.Close()); err == nil {
		err = os.Rename(file.Name(), filepath.Join(c.dir, name))
	}
	if err != nil {
		_ = os.Remove(file.Name())
	}
	return err
}

// sharedFolder, beside the worktrees' cache folders, has what depends only on content.
const sharedFolder = "shared"

// shared returns the cache that all worktrees share.
func (c cache) shared() cache {
	if c.dir != "" {
		c.dir = filepath.Join(filepath.Dir(c.dir), sharedFolder)
		c.root = c.dir
	}
	return c
}

// Keep stores a value that depends only on its key, for every worktree and process that has the same cache.
func (s *Snapshot) Keep(key [32]byte, value []byte) {
	s.tree.worktree().cache.shared().put(keptFile(key), value)
}

// Kept returns what Keep stored, or nil.
func (s *Snapshot) Kept(key [32]byte) []byte {
	shared, name := s.tree.worktree().cache.shared(), keptFile(key)
	value := shared.get(name)
	if value != nil {
		shared.touch(name)
	}
	return value
}

func keptFile(key [32]byte) string { return memoPrefix + hex.EncodeToString(key[:]) }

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
