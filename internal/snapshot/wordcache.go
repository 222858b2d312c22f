package snapshot

import (
	"context"
	"path"

	"github.com/needle/needle/internal/nofollow"
)

// maxLoose bounds the bytes of filters that the stat cache carries itself. The
// rest are in the words file, which is several times larger, and so is read
// only when a word is asked for and is not rewritten for every edit.
const maxLoose = 128 << 10

// packWords rewrites the words file if too many filters are outside it.
func (t *Tree) packWords() {
	var records []*record
	loose := 0
	t.top.each(func(f *folder) {
		for _, r := range f.files {
			if r.entry == nil || r.credential {
				continue
			}
			if records = append(records, r); !r.packed {
				loose += len(r.entry.words)
			}
		}
	})
	if loose <= maxLoose && !t.repack.Load() {
		return
	}
	t.loadWords()
	filters := func(yield func([]byte) bool) {
		var e encoder
		for _, r := range records {
			if e = e[:0]; r.entry.Mode != Symlink {
				e.sum(r.entry.Digest)
				e.bytes(r.entry.words)
			}
			if !yield(e) {
				return
			}
		}
	}
	if t.cache.putParts(wordsFile, filters) {
		t.repack.Store(false)
		for _, r := range records {
			r.packed = r.entry.Mode != Symlink
		}
	}
}

// unpackWords gives entries their filters. The words file is keyed by digest,
// so one that another process wrote does as well; what it lacks is read again.
func (t *Tree) unpackWords(entries []*entry) {
	if len(entries) == 0 {
		return
	}
	filters := t.cache.filters(wordsFile)
	missing := keep(entries, func(e *entry) bool {
		var found bool
		e.words, found = filters[e.Digest]
		return !found
	})
	if len(missing) > 0 {
		t.repack.Store(true)
	}
	_ = parallel(context.Background(), missing, batchSize, func(h *hasher, e *entry) error {
		e.words = t.remakeWords(h, e.File)
		return nil
	})
}

func (t *Tree) remakeWords(h *hasher, f File) filter {
	parent, _ := path.Split(f.Path)
	dir, err := nofollow.Folder(t.root, parent)
	if err != nil {
		return everyWord()
	}
	defer func() { _ = dir.Close() }()
	if e, err := h.hash(dir, f.Path); err == nil && e.File == f {
		return e.words
	}
	return everyWord()
}
