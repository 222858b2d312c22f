package snapshot

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// An audit takes about 2µs for each file, so these keep it to 1% of a core.
	minAuditInterval     = 2 * time.Second
	auditIntervalPerFile = 200 * time.Microsecond
	// auditGrace is how late the timer may be before a call does the audit itself.
	auditGrace = time.Second
	// auditIdle is how long after the last call the timer stops.
	auditIdle = 5 * time.Minute
	// Each audit also reads this many files, or fewer if they come to this many bytes.
	auditFiles = 256
	auditBytes = 2 << 20
)

// auditor bounds how long a watching tree can miss a change that raises no
// event: a write through a hard link or a memory map, or a new mount.
//
// While the tree is in use a timer compares every stamp, so that calls need
// not. A call that finds the latest comparison too old makes one itself.
type auditor struct {
	used atomic.Bool // a snapshot has been asked for since the last audit

	// Tree.mu guards these.
	due      time.Time // when the latest audit stops counting
	lastUsed time.Time
	timer    *time.Timer

	running sync.Mutex // held by the timer's function, and taken before Tree.mu
	next    int        // the position of the file to read next
}

// current notes a call, and reports whether the latest audit still counts.
func (a *auditor) current() bool {
	if !a.used.Load() {
		a.used.Store(true)
	}
	return time.Until(a.due) > 0
}

// audited notes that every stamp was compared, no earlier than start, and sets the timer.
func (t *Tree) audited(start time.Time) {
	if t.watcher == nil {
		return
	}
	a := &t.auditor
	interval := max(minAuditInterval, time.Duration(len(t.current.entries))*auditIntervalPerFile)
	if a.due = start.Add(interval + auditGrace); a.used.Swap(false) {
		a.lastUsed = start
	}
	switch wait := max(time.Until(start.Add(interval)), interval/2); {
	case start.Sub(a.lastUsed) > auditIdle:
	case a.timer == nil:
		a.timer = time.AfterFunc(wait, t.audit)
	default:
		a.timer.Reset(wait)
	}
}

// audit schedules the work for changes that raised no event.
func (t *Tree) audit() {
	a := &t.auditor
	a.running.Lock()
	defer a.running.Unlock()
	s := t.auditStamps()
	if s == nil {
		return
	}
	// Only the first write to a mapped page changes a stamp, so the files are also read in turn.
	for files, size := 0, int64(0); files < min(auditFiles, len(s.entries)) && size < auditBytes; files++ {
		a.next = (a.next + 1) % len(s.entries)
		if file := s.entries[a.next].File; file.Size <= MaxRead {
			_, _ = s.Read(file) // one that differs is read again for the next snapshot
			size += file.Size
		}
	}
}

// auditStamps returns the current snapshot, or nil if the next call sweeps anyway.
func (t *Tree) auditStamps() *Snapshot {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.watcher == nil || t.finished == 0 {
		return nil
	}
	start := time.Now()
	var folders []*folder
	t.top.each(func(f *folder) { folders = append(folders, f) })
	root := openStamper(t.root)
	defer root.close()
	_ = parallel(context.Background(), folders, 8, func(_ *struct{}, f *folder) error {
		f.work |= t.compareStamps(root, f)
		return nil
	})
	for _, f := range folders {
		if f.work != 0 {
			f.schedule(f.work)
		}
	}
	t.top.schedule(descend) // any refresh checks the rule files
	t.audited(start)
	return t.current
}
