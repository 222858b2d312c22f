package snapshot

import (
	"context"
	"io/fs"
	"path"
	"strings"
	"sync"

	"github.com/needle/needle/internal/snapshot/nofollow"
)

// save writes the stat cache, if it is behind.
func (t *Tree) save() {
	if t.cache.dir == "" || !t.unsaved.Load() && !t.repack.Load() {
		return
	}
	if t.altered.Swap(false) {
		t.publish() // the stored ID must be that of the records
	}
	t.packWords()
	e := make(encoder, 0, 160*len(t.current.entries)+4096)
	e.sum(t.current.id())
	e.repository(t.rules.top)
	e.folder(t.top)
	t.unsaved.Store(!t.cache.put(statFile, e))
}

// saved is what a stat cache holds.
type saved struct {
	id      ID
	rules   *repository
	top     *folder
	content content
}

// decodeStatCache returns nil unless data is valid.
func decodeStatCache(data []byte) *saved {
	d := statDecoder{decoder: decoder{data: data}}
	s := &saved{id: d.sum(), rules: d.repository(""), top: d.folder(nil)}
	if d.failed || d.records() != nil {
		return nil
	}
	s.content = contentOf(s.top, s.rules, d.files)
	return s
}

// load starts from the stat cache, or from nothing if there is no valid one.
func (t *Tree) load() {
	s := t.saved()
	if t.saved = nil; s == nil {
		t.top = &folder{}
		return
	}
	id, entries := s.id, s.content.entries
	s.rules.git = t.rules.top.git
	t.top, t.rules.top, t.current = s.top, s.rules, newSnapshot(t, s.content, history{})
	t.current.id = func() ID { return id }
	t.loadWords = sync.OnceFunc(func() { t.unpackWords(keep(entries, func(e *entry) bool { return e.words == nil })) })
}

func (e *encoder) repository(r *repository) {
	e.sum(r.setting)
	e.sum(r.indexSum)
	e.ruleFile(r.index)
	e.text(r.config.excludes)
	e.number(len(r.files))
	for i, path := range r.config.files {
		e.text(path)
		e.ruleFile(r.files[i])
	}
	e.number(len(r.skipped))
	for _, b := range r.skipped {
		e.text(b.path)
		e.text(b.id)
		e.number(int(b.mode))
	}
	e.number(len(r.submodules))
	for _, submodule := range r.submodules {
		e.text(submodule.prefix)
		e.repository(submodule)
	}
}

func (e *encoder) folder(f *folder) {
	e.text(f.path)
	e.stamp(f.stamp)
	e.ruleFile(f.ignore)
	e.flag(f.tracked)
	e.number(len(f.leftOut))
	for _, path := range f.leftOut {
		e.text(path)
	}
	e.number(len(f.files))
	e.section(func() {
		for _, r := range f.files {
			e.record(r)
		}
	})
	e.number(len(f.folders))
	for _, child := range f.folders {
		e.folder(child)
	}
}

func (e *encoder) record(r *record) {
	st := r.stamp
	st.racy = st.racy || r.stale
	e.text(r.path)
	e.stamp(st)
	e.flag(r.credential)
	if e.flag(r.entry != nil); r.entry == nil {
		return
	}
	e.number(int(r.entry.Mode))
	e.word(uint64(r.entry.Size))
	e.sum(r.entry.Digest)
	if e.flag(r.packed); !r.packed {
		e.bytes(r.entry.words)
	}
}

type statDecoder struct {
	decoder
	files    int
	sections []fileSection
}

// A fileSection holds the records of one folder, still encoded.
type fileSection struct {
	decoder
	folder *folder
	count  int
}

func (d *statDecoder) repository(prefix string) *repository {
	r := &repository{prefix: prefix, setting: d.sum(), indexSum: d.sum(), index: d.ruleFile(), config: gitConfig{excludes: d.text()}}
	for range d.count() {
		r.config.files, r.files = append(r.config.files, d.text()), append(r.files, d.ruleFile())
	}
	for range d.count() {
		r.skipped = append(r.skipped, blob{path: d.text(), id: d.text(), mode: Mode(d.number(int(Symlink)))})
	}
	for n := d.count(); n > 0 && !d.failed; n-- {
		r.submodules = append(r.submodules, d.repository(d.text()))
	}
	return r
}

func (d *statDecoder) folder(parent *folder) *folder {
	f := &folder{parent: parent, path: d.text(), stamp: d.stamp(), ignore: d.ruleFile(), tracked: d.flag()}
	path, slash := strings.CutSuffix(f.path, "/")
	if parent == nil && f.path != "" || parent != nil && (!slash || !parent.isParentOf(path)) {
		d.fail()
	}
	for range d.count() {
		f.leftOut = append(f.leftOut, d.text())
	}
	section := fileSection{folder: f, count: d.count(), decoder: d.section()}
	if section.count > len(section.data) {
		d.fail()
	}
	d.files, d.sections = d.files+section.count, append(d.sections, section)
	for n := d.count(); n > 0 && !d.failed; n-- {
		f.folders = append(f.folders, d.folder(f))
	}
	return f
}

// records gives the folders their files. It is most of the work, so it is shared out.
func (d *statDecoder) records() error {
	return parallel(context.Background(), d.sections, 64, func(_ *struct{}, s fileSection) error {
		files := make([]struct {
			record
			entry
		}, s.count)
		s.folder.files = make([]*record, len(files))
		for i := range files {
			r := &files[i].record
			if s.record(r, &files[i].entry); s.failed || !s.folder.isParentOf(r.path) {
				return fs.ErrInvalid
			}
			s.folder.files[i] = r
		}
		return nil
	})
}

// record leaves a filter nil if it is in the words file.
func (d *decoder) record(r *record, e *entry) {
	if r.path, r.stamp, r.credential = d.text(), d.stamp(), d.flag(); !d.flag() {
		return
	}
	r.entry = e
	e.File = File{Path: r.path, Mode: Mode(d.number(int(Symlink))), Size: int64(d.word() << 1 >> 1), Digest: d.sum()}
	if r.packed = d.flag(); !r.packed {
		e.words = d.bytes()
	}
}

// isParentOf reports whether path is a name directly in f.
func (f *folder) isParentOf(path string) bool {
	name, ok := strings.CutPrefix(path, f.path)
	return ok && name != "" && name != "." && name != ".." && !strings.Contains(name, "/")
}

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
	filters := func(yield func(Digest, filter) bool) {
		for _, r := range records {
			if r.entry.Mode != Symlink && !yield(r.entry.Digest, r.entry.words) {
				return
			}
		}
	}
	if putTable(t.cache, wordsFile, filters) {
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
	filters := t.cache.table(wordsFile, len(entries))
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
