package snapshot

import (
	"context"
	"encoding/hex"
)

const (
	// maxUnsaved is how many bytes of source may be summarised again by each
	// call before it is cheaper to rewrite the file of summaries.
	maxUnsaved = 256 << 10
	// fileOverhead is the cost of opening a file, in bytes that could be read instead.
	fileOverhead = 2 << 10
	// largeFile is where asking the word filters whether a file is text is cheaper than reading it.
	largeFile = 256 << 10
)

// A Summarizer works out a few bytes from the content of a text file.
type Summarizer struct {
	// Version must change whenever a summary would.
	Version [32]byte
	// MaxSize is the size of the largest file that is summarised.
	MaxSize int64
	// New returns the function that does it, for use by one goroutine.
	New func() func(text []byte) []byte
}

// A Summary is what a [Summarizer] made of one file.
type Summary struct {
	File *File
	Data []byte
}

// Summaries returns the summary of every text file, sorted by path. They are
// kept on disk by content, so only new content is read. A file that cannot be
// read is left out. The result must not be modified.
func (s *Snapshot) Summaries(ctx context.Context, z Summarizer) ([]Summary, error) {
	s.recorder.note(question{Kind: askWithin})
	cache, name := s.tree.cache, memoPrefix+"summaries-"+hex.EncodeToString(z.Version[:8])
	known := cache.table(name, len(s.entries))

	entries := keep(s.entries, func(e *entry) bool { return e.Mode != Symlink && e.Size <= z.MaxSize })
	all := make([]Summary, len(entries)) // Data is nil if unknown, and empty for a binary file
	var missing []int
	for i, e := range entries {
		if all[i] = (Summary{&e.File, known[e.Digest]}); all[i].Data == nil {
			missing = append(missing, i)
		}
	}
	err := parallel(ctx, missing, 4, func(summarize *func([]byte) []byte, i int) error {
		if *summarize == nil {
			*summarize = z.New()
		}
		all[i].Data = s.summarize(entries[i], *summarize)
		return nil
	})
	if err != nil {
		return nil, err
	}

	var unsaved int64
	for _, i := range missing {
		if all[i].Data != nil {
			unsaved += entries[i].Size + fileOverhead
		}
	}
	if unsaved > maxUnsaved && s.tree.editOf == nil {
		saveSummaries(cache, name, all)
	} else if cache.dir != "" {
		cache.touch(name)
	}
	texts := all[:0]
	for _, summary := range all {
		if len(summary.Data) > 0 {
			texts = append(texts, summary)
		}
	}
	return texts, nil
}

func (s *Snapshot) summarize(e *entry, summarize func([]byte) []byte) []byte {
	if e.Size > largeFile {
		if s.tree.loadWords(); len(e.words) == 0 {
			return []byte{}
		}
	}
	text, err := s.Read(e.File)
	switch {
	case err != nil:
		return nil
	case IsBinary(text):
		return []byte{}
	default:
		return append([]byte{}, summarize(text)...)
	}
}

func saveSummaries(c cache, name string, all []Summary) {
	putTable(c, name, func(yield func(Digest, []byte) bool) {
		for _, summary := range all {
			if summary.Data != nil && !yield(summary.File.Digest, summary.Data) {
				return
			}
		}
	})
}
