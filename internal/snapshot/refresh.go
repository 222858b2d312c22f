package snapshot

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/needle/needle/internal/snapshot/nofollow"
)

const (
	// batchSize is how many files of one folder a worker reads in a row.
	batchSize = 32
	// saveAfter is how many files must be read for the cache to be saved at
	// once, so that a process that is killed does not lose that much work.
	saveAfter = 1000
)

// refresh finds what changed, and publishes a new snapshot if the content
// differs. One that fails leaves the next to sweep.
func (t *Tree) refresh(ctx context.Context) error {
	turn := t.begun.Add(1)
	t.auditor.used.Store(true)
	if t.watcher == nil || t.finished == 0 || !t.auditor.current() {
		t.top.schedule(sweep)
	}
	t.finished = 0
	t.drain()
	start, whole := time.Now(), t.top.work&sweep != 0
	if whole {
		t.watcher.anchor(t.root)
	}
	if err := t.checkRules(ctx); err != nil {
		return err
	}
	if err := t.sweep(ctx); err != nil {
		return err
	}
	folders, err := t.walk(ctx)
	if err != nil {
		t.rules.reset()
		return err
	}
	read, err := t.readStale(ctx, folders)
	if err != nil {
		return err
	}
	if t.altered.Swap(false) || t.current == nil {
		t.publish()
	}
	if read >= saveAfter {
		t.save()
	}
	if t.finished = turn; whole {
		t.audited(start)
	}
	return nil
}

func (t *Tree) checkRules(ctx context.Context) error {
	check := ruleCheck{root: t.root, excluded: t.rules.excluded, watch: t.watchRule}
	if err := check.visit(ctx, t.rules.top, nil); err != nil {
		t.rules.reset()
		return err
	}
	if check.changed {
		t.top.schedule(rejudge)
	}
	if check.reindexed {
		t.altered.Store(true)
	}
	if check.changed || check.restamped {
		t.unsaved.Store(true)
	}
	return nil
}

// readStale reads the stale files of the folders, and returns their number.
func (t *Tree) readStale(ctx context.Context, folders []*folder) (int, error) {
	var batches [][]*record
	total := 0
	for _, f := range folders {
		var stale []*record
		for _, r := range f.files {
			if r.stale {
				stale = append(stale, r)
			}
		}
		f.work = 0
		total += len(stale)
		batches = slices.AppendSeq(batches, slices.Chunk(stale, batchSize))
	}
	var progress sync.Mutex
	done := 0
	return total, parallel(ctx, batches, 1, func(h *hasher, batch []*record) error {
		t.read(h, batch)
		if t.progress != nil {
			progress.Lock()
			defer progress.Unlock()
			done += len(batch)
			t.progress(done, total)
		}
		return nil
	})
}

// read brings records of one folder up to date. A stamp is taken before its
// file is read, so a write that the read misses makes the stamp differ.
func (t *Tree) read(h *hasher, batch []*record) {
	parent, _ := path.Split(batch[0].path)
	dir, dirErr := nofollow.Folder(t.root, parent)
	if dirErr == nil {
		defer func() { _ = dir.Close() }()
	}
	for _, r := range batch {
		now, _ := lstat(t.abs(r.path))
		now = now.withRacy()
		var e *entry
		err := dirErr
		if err == nil {
			h.digestsOnly = r.credential
			e, err = h.hash(dir, r.path)
		}
		if gone(err) {
			now = stamp{}
		} else if err != nil {
			t.log.Warn("cannot read a source file", "path", r.path, "error", err)
			e = unreadable(r.path, now)
			now.racy = true // the cause may pass without a trace in the stamp
		}
		if r.stale = false; r.stamp != now {
			r.stamp = now
			t.unsaved.Store(true)
		}
		if e != r.entry && (e == nil || r.entry == nil || e.File != r.entry.File) {
			r.entry, r.packed = e, false
			t.altered.Store(true)
			t.unsaved.Store(true)
		}
	}
}

func (t *Tree) publish() {
	if t.current == nil {
		t.current = newSnapshot(t, contentOf(t.top, t.rules.top, 0), history{})
		return
	}
	old := t.current
	now := contentOf(t.top, t.rules.top, len(old.entries)+batchSize)
	changed := slices.Concat(difference(old.entries, now.entries), difference(old.credentials, now.credentials))
	switch {
	case !now.absent.equal(old.absent): // with no steps, every memo's questions are asked again
		t.current = newSnapshot(t, now, history{generation: old.generation + 1})
	case len(changed) > 0:
		now.absent = old.absent
		t.current = newSnapshot(t, now, old.next(changed))
	default:
		return
	}
	t.unsaved.Store(true)
}

// contentOf sorts the records into what a snapshot shows and what it withholds.
func contentOf(top *folder, rules *repository, capacity int) content {
	c := content{entries: make([]*entry, 0, capacity)}
	top.appendTo(&c)
	c.absent = absentFiles(rules, c.entries)
	return c
}

// manyFiles is where it becomes cheaper to open a folder than to name it again for each of its files.
const manyFiles = 8

// sweep compares stamps wherever no event can be relied on, and turns each
// difference into the work that an event would have given.
func (t *Tree) sweep(ctx context.Context) error {
	due := t.top.appendToSweep(nil)
	if len(due) == 0 {
		return nil
	}
	for _, f := range due {
		t.watchFolder(f)
	}
	root := openStamper(t.root)
	defer root.close()
	return parallel(ctx, due, 8, func(_ *struct{}, f *folder) error {
		f.work = f.work&^sweep | descend | t.compareStamps(root, f)
		return nil
	})
}

// appendToSweep appends the folders that are to be swept.
func (f *folder) appendToSweep(due []*folder) []*folder {
	switch {
	case f.work&sweep != 0:
		f.each(func(below *folder) { due = append(due, below) })
	case f.work&descend != 0:
		for _, child := range f.folders {
			due = child.appendToSweep(due)
		}
	}
	return due
}

// compareStamps takes whatever cannot be stamped to differ.
func (t *Tree) compareStamps(root stamper, f *folder) (due work) {
	dir, prefix, self := root, "", cmp.Or(strings.TrimSuffix(f.path, "/"), ".")
	if len(f.files) >= manyFiles {
		dir, prefix, self = root.open(self), f.path, "."
		defer dir.close()
	}
	if now, _ := dir.lstat(self); !f.stamp.stillValid(now) {
		due |= relist
	} else if f.ignore != (ruleFile{}) && t.ignoreChanged(f) {
		due |= rejudge
	}
	for _, r := range f.files {
		now, _ := dir.lstat(r.path[len(prefix):])
		if r.stale = r.stale || !r.stamp.stillValid(now); r.stale {
			due |= reread
		}
	}
	return due
}
