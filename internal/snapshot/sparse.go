package snapshot

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/needle/needle/internal/digest"
)

// absentWordsFile keeps the word filters of absent files, by digest.
const absentWordsFile = blobPrefix + "words"

// Absent is [Snapshot.FilesIn] for the tracked files that a sparse checkout
// leaves off the disk. Those are no files of the snapshot: they have no Size,
// their Digest is derived from git's ID of their content, and only
// [Snapshot.ReadAbsent] reads them. One that git has not fetched may have any word.
//
// It costs nothing without a sparse checkout. With one, the first call with
// words reads each absent file once. Nothing is ever fetched.
func (s *Snapshot) Absent(ctx context.Context, words ...string) ([]File, error) {
	files := s.ask(question{Kind: askAbsent})
	if len(files) == 0 || len(words) == 0 {
		return files, nil
	}
	filters, err := s.absent.loadFilters(ctx, s.tree)
	if err != nil {
		s.recorder.invalidate()
		return nil, err
	}
	probes := probesFor(strings.Join(words, " "))
	return slices.DeleteFunc(files, func(f File) bool {
		words, known := filters[f.Digest]
		return f.Mode == Symlink || known && !words.passes(probes)
	}), nil
}

// ReadAbsent returns, by path, the content of files that [Snapshot.Absent]
// listed. It omits any that git has not fetched, or that is larger than [MaxRead].
func (s *Snapshot) ReadAbsent(ctx context.Context, files []File) (map[string][]byte, error) {
	s.recorder.note(question{Kind: askAbsent})
	contents := make(map[string][]byte, len(files))
	err := s.absent.read(ctx, s.tree, files, func(f File, data []byte) { contents[f.Path] = data })
	if err != nil {
		s.recorder.invalidate()
		return nil, err
	}
	return contents, nil
}

// absentSet is the tracked files that a sparse checkout leaves off the disk. A
// nil one is empty. Snapshots share it for as long as it stays the same.
type absentSet struct {
	blobs   []blob // sorted by path, which is from the tree's root
	entries func() []*entry

	mu      sync.Mutex
	filters map[Digest]filter // nil until words are asked for
}

// absentFiles returns the skipped files of all repositories, less those that
// are present anyway and the credential files.
func absentFiles(top *repository, present []*entry) *absentSet {
	on := version{content: content{entries: present}}
	var blobs []blob
	top.each(func(r *repository) {
		for _, b := range r.skipped {
			if b.path = r.prefix + b.path; on.at(b.path) == nil && !credential(b.path) {
				blobs = append(blobs, b)
			}
		}
	})
	if len(blobs) == 0 {
		return nil
	}
	slices.SortFunc(blobs, func(a, b blob) int { return strings.Compare(a.path, b.path) })
	return &absentSet{blobs: blobs, entries: sync.OnceValue(func() []*entry {
		entries := make([]*entry, len(blobs))
		for i, b := range blobs {
			entries[i] = &entry{File: File{Path: b.path, Mode: b.mode, Digest: digest.New("needle/blob/1").Text(b.id).Sum()}}
		}
		return entries
	})}
}

func (a *absentSet) equal(other *absentSet) bool {
	if a == nil || other == nil {
		return a == other
	}
	return slices.Equal(a.blobs, other.blobs)
}

func (a *absentSet) list() []*entry {
	if a == nil {
		return nil
	}
	return a.entries()
}

func (a *absentSet) at(path string) (blob, bool) {
	if a == nil {
		return blob{}, false
	}
	i, ok := slices.BinarySearchFunc(a.blobs, path, func(b blob, path string) int { return strings.Compare(b.path, path) })
	if !ok {
		return blob{}, false
	}
	return a.blobs[i], true
}

// read calls found for each of the files whose content git can give.
func (a *absentSet) read(ctx context.Context, t *Tree, files []File, found func(File, []byte)) error {
	if a == nil {
		return nil
	}
	top, ids, byID := t.repositories(), map[*repository][]string{}, map[string][]File{}
	for _, f := range files {
		if b, ok := a.at(f.Path); ok {
			owner := top.owner(f.Path)
			ids[owner], byID[b.id] = append(ids[owner], b.id), append(byID[b.id], f)
		}
	}
	for owner, ids := range ids {
		err := owner.git.readBlobs(ctx, ids, func(id string, data []byte) {
			for _, f := range byID[id] {
				if data != nil {
					found(f, data)
				}
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// loadFilters returns the filter of each file whose content git can give.
func (a *absentSet) loadFilters(ctx context.Context, t *Tree) (map[Digest]filter, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.filters != nil {
		return a.filters, nil
	}
	cached, filters := t.cache.table(absentWordsFile, len(a.blobs)), map[Digest]filter{}
	var unknown []File
	for _, e := range a.list() {
		if words, ok := cached[e.Digest]; ok {
			filters[e.Digest] = words
		} else {
			unknown = append(unknown, e.File)
		}
	}
	var words tokenizer
	reused := len(filters)
	err := a.read(ctx, t, unknown, func(f File, data []byte) {
		if filters[f.Digest] = nil; !IsBinary(data) {
			words.reset(int64(len(data)))
			for part := range slices.Chunk(data, readSize) {
				words.write(part)
			}
			filters[f.Digest] = words.finish()
		}
	})
	if err != nil {
		return nil, err
	}
	if a.filters = filters; len(filters) > reused {
		putTable(t.cache, absentWordsFile, maps.All(filters))
	}
	return filters, nil
}
