package snapshot

import "sync"

// maxRetained bounds the bytes that one retaining view keeps.
const maxRetained = 16 << 20

// Retaining returns a view of s that keeps the bytes of some files, and of any
// that are read through it, so that they can still be read after an edit. It
// keeps as many as fit in 16 MiB.
func (s *Snapshot) Retaining(files ...File) *Snapshot {
	view := *s
	view.retained = &retained{content: map[Digest][]byte{}}
	for _, file := range files {
		if view.retained.size+file.Size <= maxRetained {
			_, _ = view.Read(file) // whoever needs the file meets the error again
		}
	}
	return &view
}

// retained holds content by digest. A nil one holds nothing.
type retained struct {
	mu      sync.Mutex
	content map[Digest][]byte
	size    int64
}

func (r *retained) get(digest Digest) ([]byte, bool) {
	if r == nil {
		return nil, false
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	data, ok := r.content[digest]
	return append([]byte{}, data...), ok
}

func (r *retained) keep(file File, data []byte) {
	if r == nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.size+file.Size <= maxRetained {
		r.content[file.Digest], r.size = append([]byte{}, data...), r.size+file.Size
	}
}
