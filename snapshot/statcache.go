package snapshot

import (
	"context"
	"io/fs"
	"strings"
	"sync"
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
	e.rules(t.rules.rulesState)
	e.folder(t.top)
	t.unsaved.Store(!t.cache.put(statFile, e))
}

// saved is what a stat cache holds.
type saved struct {
	id      ID
	rules   rulesState
	top     *folder
	entries []*entry
}

// decodeStatCache returns nil unless data is sound.
func decodeStatCache(data []byte) *saved {
	d := statDecoder{decoder: decoder{data: data}}
	s := &saved{id: d.sum(), rules: d.rules(), top: d.folder(nil)}
	if d.failed || d.records() != nil {
		return nil
	}
	s.entries = s.top.appendEntries(make([]*entry, 0, d.files))
	return s
}

// load starts from the stat cache, or from nothing if there is no sound one.
func (t *Tree) load() {
	s := t.saved()
	if t.saved = nil; s == nil {
		t.top = &folder{}
		return
	}
	id, entries := s.id, s.entries
	t.top, t.rules.rulesState, t.current = s.top, s.rules, newSnapshot(t, entries, history{})
	t.current.id = func() ID { return id }
	t.loadWords = sync.OnceFunc(func() { t.unpackWords(keep(entries, func(e *entry) bool { return e.words == nil })) })
}

func (e *encoder) rules(r rulesState) {
	e.sum(r.setting)
	e.sum(r.trackedSum)
	e.ruleFile(r.index)
	e.number(len(r.paths))
	for i, path := range r.paths {
		e.text(path)
		e.ruleFile(r.files[i])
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
	st.young = st.young || r.stale
	e.text(r.path)
	e.stamp(st)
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

func (d *statDecoder) rules() rulesState {
	r := rulesState{setting: d.sum(), trackedSum: d.sum(), index: d.ruleFile()}
	for range d.count() {
		r.paths, r.files = append(r.paths, d.text()), append(r.files, d.ruleFile())
	}
	return r
}

func (d *statDecoder) folder(parent *folder) *folder {
	f := &folder{parent: parent, path: d.text(), stamp: d.stamp(), ignore: d.ruleFile(), tracked: d.flag()}
	path, slash := strings.CutSuffix(f.path, "/")
	if parent == nil && f.path != "" || parent != nil && (!slash || !parent.holds(path)) {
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
			if s.record(r, &files[i].entry); s.failed || !s.folder.holds(r.path) {
				return fs.ErrInvalid
			}
			s.folder.files[i] = r
		}
		return nil
	})
}

// record leaves a filter nil if it is in the words file.
func (d *decoder) record(r *record, e *entry) {
	if r.path, r.stamp = d.text(), d.stamp(); !d.flag() {
		return
	}
	r.entry = e
	e.File = File{Path: r.path, Mode: Mode(d.number(int(Symlink))), Size: int64(d.word() << 1 >> 1), Digest: d.sum()}
	if r.packed = d.flag(); !r.packed {
		e.words = d.bytes()
	}
}

// holds reports whether path is a name directly in f.
func (f *folder) holds(path string) bool {
	name, ok := strings.CutPrefix(path, f.path)
	return ok && name != "" && name != "." && name != ".." && !strings.Contains(name, "/")
}
