package snapshot

import (
	"os"
	"path/filepath"
)

// event is a report from the kernel about one name in a folder of the tree.
type event struct {
	folder *folder
	name   string
	named  bool // the name came or went, as opposed to a change behind it
}

// drain turns the queued events into work.
func (t *Tree) drain() {
	if t.watcher != nil && !t.watcher.drain(event.schedule) {
		t.top.schedule(sweep)
	}
}

func (e event) schedule() {
	f, path := e.folder, e.folder.path+e.name
	if e.named {
		f.schedule(relist)
	}
	if e.name == ".gitignore" {
		f.schedule(rejudge)
	}
	if r := f.file(path); r != nil {
		r.stale = true
		f.schedule(reread)
	}
	if child := f.child(path + "/"); child != nil {
		child.schedule(sweep) // another folder may have taken its place
	}
}

// watchFolder must be called before the folder is looked at.
func (t *Tree) watchFolder(f *folder) {
	if t.watcher == nil {
		return
	}
	dir := t.abs(f.path)
	if err := t.watcher.follow(f, dir); err != nil && !unreachable(dir, err) {
		t.fallBack(err)
	}
}

// unreachable reports whether a watch failed on a folder that cannot be listed
// either. It then needs none: its parent's watch reports when that changes.
func unreachable(dir string, err error) bool {
	if !os.IsPermission(err) {
		return gone(err)
	}
	_, err = os.ReadDir(dir) // a security policy may forbid only the watch
	return err != nil
}

// watchRule makes a change to a rule file raise an event, wherever the file is
// and whether or not it exists. Any event has all of the rule files checked.
func (t *Tree) watchRule(file string) {
	if t.watcher == nil {
		return
	}
	if st, _ := lstat(file); st.mode&os.ModeSymlink != 0 {
		t.watchAbove(realPath(file))
	}
	t.watchAbove(file)
}

// watchAbove watches the nearest folder above file that can be watched.
func (t *Tree) watchAbove(file string) {
	for dir := range upwards(filepath.Dir(file)) {
		if t.watcher == nil {
			return
		}
		err := t.watcher.listen(dir)
		if err == nil {
			return
		}
		if !unreachable(dir, err) {
			t.fallBack(err)
		}
	}
}

// fallBack sweeps from the next refresh on. The one in progress is still correct: it
// has drained every event that came before it.
func (t *Tree) fallBack(cause error) {
	t.log.Warn("sweeping instead of watching", "root", t.root, "error", cause)
	_ = t.stopWatching(cause.Error())
}

func (t *Tree) stopWatching(why string) error {
	w := t.watcher
	if w == nil {
		return nil
	}
	t.watcher, t.why = nil, why
	return w.close()
}
