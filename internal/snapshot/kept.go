package snapshot

import (
	"encoding/hex"
	"path/filepath"
)

// sharedFolder, beside the worktrees' cache folders, has what depends on content alone.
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
func (s *Snapshot) Keep(key [32]byte, value []byte) { s.tree.cache.shared().put(keptFile(key), value) }

// Kept returns what Keep stored, or nil.
func (s *Snapshot) Kept(key [32]byte) []byte {
	shared, name := s.tree.cache.shared(), keptFile(key)
	value := shared.get(name)
	if value != nil {
		shared.touch(name)
	}
	return value
}

func keptFile(key [32]byte) string { return memoPrefix + hex.EncodeToString(key[:]) }
