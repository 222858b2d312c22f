package snapshot

import (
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

// load starts from the stat cache, or from nothing if there is no sound one.
func (t *Tree) load() {
	d := statDecoder{decoder: decoder{data: t.cache.get(statFile)}}
	id, state, top := d.sum(), d.rules(), d.folder(nil)
	if d.failed {
		t.top = &folder{}
		return
	}
	t.top, t.rules.rulesState = top, state
	t.current = newSnapshot(t, top.appendEntries(make([]*entry, 0, d.files)), history{})
	t.current.id = func() ID { return id }
	t.loadWords = sync.OnceFunc(func() { t.unpackWords(d.packed) })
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
	for _, r := range f.files {
		e.record(r)
	}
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
	files  int
	packed []*entry // those whose filters are in the words file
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
	files := make([]struct {
		record
		entry
	}, d.count())
	f.files, d.files = make([]*record, len(files)), d.files+len(files)
	for i := range files {
		f.files[i] = &files[i].record
		if d.record(f.files[i], &files[i].entry); !f.holds(f.files[i].path) {
			d.fail()
		}
	}
	for n := d.count(); n > 0 && !d.failed; n-- {
		f.folders = append(f.folders, d.folder(f))
	}
	return f
}

func (d *statDecoder) record(r *record, e *entry) {
	if r.path, r.stamp = d.text(), d.stamp(); !d.flag() {
		return
	}
	r.entry = e
	e.File = File{Path: r.path, Mode: Mode(d.number(int(Symlink))), Size: int64(d.word() << 1 >> 1), Digest: d.sum()}
	if r.packed = d.flag(); r.packed {
		d.packed = append(d.packed, e)
	} else {
		e.words = d.bytes()
	}
}

// holds reports whether path is a name directly in f.
func (f *folder) holds(path string) bool {
	name, ok := strings.CutPrefix(path, f.path)
	return ok && name != "" && name != "." && name != ".." && !strings.Contains(name, "/")
}
