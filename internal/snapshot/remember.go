package snapshot

import (
	"maps"
	"slices"
	"sync"
)

// Remember returns the value of compute, a pure function of the source, and
// calls it only if no earlier call had the same key and the same answers.
//
// compute gets a view of s that notes what is asked of it, from any goroutine
// and through any nested Remember. The value is reused on each later snapshot
// of the tree that answers those questions alike. The key must cover every
// other input, the version of compute's own logic included.
//
// Callers share the value, so they must not modify it, and it must not hold on
// to the view. It also outlives the process if there is a CacheDir and the
// stored encoding gives it back whole, which takes exported fields. Nothing is
// kept if compute fails, or if a file could not be read for it.
func Remember[T any](s *Snapshot, key [32]byte, compute func(*Snapshot) (T, error)) (T, error) {
	m, held := s.tree.memos.Get(key)
	if held {
		if value, ok := m.value.(*T); ok && m.holdsOn(s.version) {
			s.recorder.note(m.questions...)
			return *value, nil
		}
	} else if m = loadMemo[T](s.version, key); m != nil {
		s.tree.memos.Add(key, m, m.size)
		s.recorder.note(m.questions...)
		return *m.value.(*T), nil
	}

	view := *s
	view.recorder = &recorder{asked: map[question]struct{}{}}
	value, err := compute(&view)
	questions, spoiled := view.recorder.result()
	s.recorder.note(questions...)
	if err != nil || spoiled {
		s.recorder.spoil()
		return value, err
	}
	m = saveMemo(s.version, key, value, questions)
	s.tree.memos.Add(key, m, m.size)
	return value, nil
}

// recorder notes what is asked of a view. A nil recorder notes nothing.
type recorder struct {
	mu      sync.Mutex
	asked   map[question]struct{}
	spoiled bool
}

func (r *recorder) note(questions ...question) {
	if r == nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, q := range questions {
		if _, known := r.asked[q]; !known {
			r.asked[q.clone()] = struct{}{}
		}
	}
}

// spoil notes a failure, which the same source need not give again.
func (r *recorder) spoil() {
	if r == nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.spoiled = true
}

func (r *recorder) result() (questions []question, spoiled bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Collect(maps.Keys(r.asked)), r.spoiled
}
