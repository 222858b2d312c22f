package snapshot

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path"

	"github.com/needle/needle/internal/digest"
	"github.com/needle/needle/internal/snapshot/nofollow"
)

// IsBinary reports, as git does, whether the first 8,000 bytes of a file contain a NUL.
func IsBinary(content []byte) bool { return bytes.IndexByte(content[:min(len(content), 8000)], 0) >= 0 }

// readSize is how much of a file is hashed and split into words at a time.
const readSize = 32 << 10

// hasher makes entries, with one pass over each file. One goroutine uses it.
type hasher struct {
	words  tokenizer
	buffer []byte
	// digestsOnly leaves the entries without filters.
	digestsOnly bool
}

func (h *hasher) hash(dir *os.Root, file string) (*entry, error) {
	content, info, err := nofollow.Content(dir, path.Base(file))
	if err != nil {
		return nil, err
	}
	defer func() { _ = content.Close() }()
	if h.buffer == nil {
		h.buffer = make([]byte, readSize)
	}
	e := &entry{File: File{Path: file, Mode: modeOf(info.Mode())}}
	sum, text := sha256.New(), e.Mode != Symlink && !h.digestsOnly
	if text {
		h.words.reset(info.Size())
	}
	// The limit ends the read of a file that grows as fast as it is hashed.
	limited := io.LimitReader(content, info.Size())
	if e.Mode == Symlink {
		limited = content
	}
	for n := len(h.buffer); n == len(h.buffer); e.Size += int64(n) {
		n, err = io.ReadFull(limited, h.buffer)
		if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
			return nil, err
		}
		if e.Size == 0 && IsBinary(h.buffer[:n]) {
			text = false
		}
		sum.Write(h.buffer[:n])
		if text {
			h.words.write(h.buffer[:n])
		}
	}
	sum.Sum(e.Digest[:0])
	if text {
		e.words = h.words.finish()
	}
	return e, nil
}

// unreadable stands in for a file whose content is unknown. It may contain any
// word, and its digest changes whenever the file may have.
func unreadable(file string, st stamp) *entry {
	sum := digest.New("needle/unreadable/1").Text(file, fmt.Sprint(st.size, st.mtime, st.ctime, st.inode)).Sum()
	return &entry{File: File{Path: file, Mode: modeOf(st.mode), Size: st.size, Digest: sum}, words: everyWord()}
}
