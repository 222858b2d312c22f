// Package installed detects when a folder of dependencies, such as node_modules, has changed.
//
// No file is read: a fingerprint covers the name and the status of each.
package installed

import (
	"crypto/sha256"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/needle/needle/internal/digest"
)

// maxAge is how long a watched fingerprint is reused. A watch misses a write through a hard link, as pnpm and uv make them.
const maxAge = 10 * time.Second

// Fingerprint returns a digest of a file or a folder, or zero if there is none.
func Fingerprint(path string) [32]byte { return fingerprint(path, func(string) {}) }

// fingerprint calls visit with each folder before it lists it, from several goroutines.
func fingerprint(path string, visit func(folder string)) [32]byte {
	info, err := os.Stat(path)
	if err != nil {
		return [32]byte{}
	}
	if !info.IsDir() {
		return sha256.Sum256(status(digest.New("needle installed 1"), info))
	}
	var group errgroup.Group
	group.SetLimit(4)
	var mu sync.Mutex
	var sum [32]byte
	var walk func(folder string)
	walk = func(folder string) {
		visit(folder)
		fields := digest.New("needle installed 1").Text(folder)
		entries, _ := os.ReadDir(folder) // one that cannot be listed is as empty to a test
		for _, entry := range entries {
			name := entry.Name()
			if isCache(name) {
				continue
			}
			if fields = fields.Text(name); entry.IsDir() {
				if below := filepath.Join(folder, name); !group.TryGo(func() error { walk(below); return nil }) {
					walk(below)
				}
			} else if info, err := entry.Info(); err == nil {
				fields = status(fields, info)
			}
		}
		own := sha256.Sum256(fields)
		mu.Lock()
		defer mu.Unlock()
		for i := range sum { // the order of the folders must not count
			sum[i] ^= own[i]
		}
	}
	walk(path)
	_ = group.Wait()
	return sum
}

// isCache reports whether a name is one that runners write under as they run.
func isCache(name string) bool {
	return name == "__pycache__" || name == ".cache" || name == ".tmp" || strings.HasPrefix(name, ".vite")
}

func status(fields digest.Fields, info fs.FileInfo) digest.Fields {
	return fields.Int(int(info.Size())).Int(int(info.Mode())).Int(int(info.ModTime().UnixNano())).Int(int(changed(info)))
}

// An Index keeps the fingerprints of the folders that it is asked about more than once, and
// watches those where the system can. Its zero value is ready, and it is safe for concurrent use.
type Index struct {
	mu      sync.Mutex
	watcher watcher
	// known has an entry for each folder that was asked about.
	known map[string]memo
}

type memo struct {
	sum [32]byte
	// folder is nil unless all of it is being watched.
	folder fs.FileInfo
	taken  time.Time
}

// Fingerprint returns what the function of that name would.
func (x *Index) Fingerprint(path string) [32]byte {
	info, err := os.Stat(path)
	if err != nil || !info.IsDir() {
		return Fingerprint(path)
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.watcher.sawChange() {
		for path := range x.known {
			x.known[path] = memo{}
		}
	}
	m, asked := x.known[path]
	switch {
	case !asked: // a process that asks once has no use for a watch
		if m.sum = Fingerprint(path); x.known == nil {
			x.known = map[string]memo{}
		}
	case m.folder == nil || !os.SameFile(m.folder, info) || time.Since(m.taken) > maxAge:
		m = memo{taken: time.Now()}
		if x.watcher.watch(func(add func(string)) { m.sum = fingerprint(path, add) }) {
			m.folder = info
		}
	}
	x.known[path] = m
	return m.sum
}
