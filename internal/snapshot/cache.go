package snapshot

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"iter"
	"log/slog"
	"os"
	"path/filepath"
	"slices"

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
