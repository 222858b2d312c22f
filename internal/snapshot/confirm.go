package snapshot

// Confirm reports whether the files at paths are still as s has them, at the
// cost of one lstat each. If one is not, the next snapshot has it as it is now.
// Paths that s does not have are passed over.
func (t *Tree) Confirm(s *Snapshot, paths ...string) bool {
	confirmed := true
	for _, path := range paths {
		if found := s.at(path); found != nil && !t.stillValid(found[0].File) && !t.recheck(found[0].File) {
			confirmed = false
		}
	}
	return confirmed
}

func (t *Tree) stillValid(f File) bool {
	now, _ := lstat(t.abs(f.Path))
	t.mu.RLock()
	defer t.mu.RUnlock()
	_, r := t.top.find(f.Path)
	return r != nil && !r.stale && r.stamp.stillValid(now) && r.entry != nil && r.entry.File == f
}

// recheck lets the content decide where the stamp cannot.
func (t *Tree) recheck(f File) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	parent, r := t.top.find(f.Path)
	if r == nil {
		return false
	}
	if t.read(new(hasher), []*record{r}); t.altered.Load() {
		parent.schedule(reread)
	}
	return r.entry != nil && r.entry.File == f
}

// markStale makes the next snapshot read a file again.
func (t *Tree) markStale(path string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if parent, r := t.top.find(path); r != nil {
		r.stale = true
		parent.schedule(reread)
	}
}
