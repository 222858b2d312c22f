package snapshot

import "context"

// sweep compares stamps wherever no event can be relied on, and turns each
// difference into the chore that an event would have given.
func (t *Tree) sweep(ctx context.Context) error {
	due := t.top.appendUnheard(nil)
	for _, f := range due {
		t.watchFolder(f)
	}
	return parallel(ctx, due, 8, func(_ *struct{}, f *folder) error {
		f.chores = f.chores&^sweep | descend | t.compareStamps(f)
		return nil
	})
}

// appendUnheard appends the folders that are to be swept.
func (f *folder) appendUnheard(due []*folder) []*folder {
	switch {
	case f.chores&sweep != 0:
		f.each(func(below *folder) { due = append(due, below) })
	case f.chores&descend != 0:
		for _, child := range f.folders {
			due = child.appendUnheard(due)
		}
	}
	return due
}

func (t *Tree) compareStamps(f *folder) (due chores) {
	dir, err := openStamper(t.abs(f.path))
	var own stamp
	if err == nil {
		defer dir.close()
		own, _ = dir.lstat(".")
	}
	if !f.stamp.vouches(own) {
		due |= relist
	} else if f.ignore != (ruleFile{}) && t.ignoreChanged(f) {
		due |= rejudge
	}
	for _, r := range f.files {
		if r.stale = r.stale || err != nil; !r.stale {
			now, _ := dir.lstat(r.path[len(f.path):])
			r.stale = !r.stamp.vouches(now)
		}
		if r.stale {
			due |= reread
		}
	}
	return due
}
