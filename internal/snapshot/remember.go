package snapshot

import (
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/needle/needle/internal/codec"
	"github.com/needle/needle/internal/digest"
	"github.com/needle/needle/internal/lru"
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
		if value, ok := m.value.(*T); ok && m.validOn(s.version) {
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
	questions, invalid := view.recorder.result()
	s.recorder.note(questions...)
	if err != nil || invalid {
		s.recorder.invalidate()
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
	invalid bool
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

// invalidate notes a failure, which the same source need not give again.
func (r *recorder) invalidate() {
	if r == nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.invalid = true
}

func (r *recorder) result() (questions []question, invalid bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Collect(maps.Keys(r.asked)), r.invalid
}

const (
	// maxMemoBytes bounds the memos in memory, by their encoded size.
	maxMemoBytes = 8 << 20
	memoOverhead = 512
)

// memo is a remembered value and what it rests on. It names the snapshot that
// it was last verified on by generation, and so keeps none alive.
type memo struct {
	value     any // *T
	questions []question
	answers   [32]byte
	size      int
	verified  atomic.Uint64
}

func (m *memo) validOn(v *version) bool {
	since := m.verified.Load()
	if since == v.generation {
		return true
	}
	if !v.unaffected(since, m.questions) && v.answers(m.questions) != m.answers {
		return false
	}
	m.verified.Store(v.generation)
	return true
}

// storedMemo is a memo's file.
type storedMemo[T any] struct {
	Value     T
	Questions []question
	Answers   [32]byte
	// Verified lets a new process skip the questions if nothing at all has changed.
	Verified ID
}

func (s *storedMemo[T]) memo(v *version, size int) *memo {
	m := &memo{value: &s.Value, questions: s.Questions, answers: s.Answers, size: size + memoOverhead}
	m.verified.Store(v.generation)
	return m
}

func memoFile[T any](key [32]byte) string {
	name := digest.New("needle/memo/1").ID(key).Text(reflect.TypeFor[T]().String()).Sum()
	return memoPrefix + hex.EncodeToString(name[:])
}

// loadMemo returns the stored memo if it is still valid on v.
func loadMemo[T any](v *version, key [32]byte) *memo {
	cache, name := v.tree.cache, memoFile[T](key)
	var stored storedMemo[T]
	data := cache.get(name)
	if data == nil || codec.Unmarshal(data, &stored) != nil {
		return nil
	}
	switch {
	case stored.Verified == v.id():
		cache.touch(name)
	case stored.Answers == v.answers(stored.Questions):
		stored.Verified = v.id()
		if data, err := codec.Marshal(&stored); err == nil {
			cache.put(name, data)
		}
	default:
		return nil
	}
	return stored.memo(v, len(data))
}

// saveMemo makes a memo, and stores it if a new process would get the same value.
func saveMemo[T any](v *version, key [32]byte, value T, questions []question) *memo {
	cache := v.tree.cache
	stored := &storedMemo[T]{Value: value, Questions: questions, Answers: v.answers(questions)}
	if cache.dir != "" {
		stored.Verified = v.id()
	}
	data, err := codec.Marshal(stored)
	if cache.dir != "" {
		var back storedMemo[T]
		if err == nil && codec.Unmarshal(data, &back) == nil && reflect.DeepEqual(back.Value, value) {
			cache.put(memoFile[T](key), data)
		} else {
			cache.log.Warn("a memo does not survive encoding, so it is kept in memory only", "type", reflect.TypeFor[T]().String())
		}
	}
	return stored.memo(v, len(data))
}

func newMemos() *lru.Cache[[32]byte, *memo] { return lru.New[[32]byte, *memo](maxMemoBytes) }

// questionKind is stored in memos: a change to these values needs a new
// cacheFormat.
type questionKind uint8

const (
	askID questionKind = iota
	askLen
	askFile
	askNamed
	askWithin
	askWords
	askAbsent
)

// question is one call on a snapshot, in a form that can be asked again.
type question struct {
	Kind  questionKind
	Path  string
	Words string
}

// maxSelectionBytes bounds the selections that one version keeps.
const maxSelectionBytes = 2 << 20

// A selection is the entries that answer a question.
type selection struct {
	entries     []*entry
	fingerprint func() [sha256.Size]byte
}

// answer returns the entries that q selects. The result must not be modified.
func (v *version) answer(q question) []*entry {
	if (q.Kind == askNamed || q.Kind == askWords) && v.selections != nil { // these look at every file
		return v.selection(q).entries
	}
	return v.find(q)
}

// selection answers a question once, since checking a memo, working it out again and storing it all ask the same.
func (v *version) selection(q question) *selection {
	s, known := v.selections.Get(q)
	if !known {
		entries := v.find(q)
		s = &selection{entries, sync.OnceValue(func() [sha256.Size]byte { return fingerprint("needle/answer/1", entries) })}
		v.selections.Add(q.clone(), s, 256+8*cap(entries))
	}
	return s
}

// clone copies the texts, which may be parts of something large that a cache would keep in memory.
func (q question) clone() question {
	return question{q.Kind, strings.Clone(q.Path), strings.Clone(q.Words)}
}

func (v *version) find(q question) []*entry {
	switch q.Kind {
	case askFile:
		return v.at(q.Path)
	case askWithin:
		return v.within(q.Path)
	case askNamed:
		return keep(v.entries, func(e *entry) bool {
			return strings.HasSuffix(e.Path, q.Path) && path.Base(e.Path) == q.Path
		})
	case askWords:
		v.tree.loadWords()
		probes := probesFor(q.Words)
		return keep(v.mayHold(q), func(e *entry) bool { return e.words.passes(probes) })
	case askAbsent:
		return v.absent.list()
	default:
		return v.entries
	}
}

// mayHold narrows a search for several words to the files that have one of them, which many searches share.
func (v *version) mayHold(q question) []*entry {
	first, _, several := strings.Cut(q.Words, " ")
	if !several || v.selections == nil {
		return v.within(q.Path)
	}
	for word := range strings.FieldsSeq(q.Words) {
		if s, known := v.selections.Get(question{askWords, q.Path, word}); known {
			return s.entries
		}
	}
	return v.answer(question{askWords, q.Path, first})
}

func keep(entries []*entry, wanted func(*entry) bool) []*entry {
	var kept []*entry
	for _, e := range entries {
		if wanted(e) {
			kept = append(kept, e)
		}
	}
	return kept
}

// answers returns one fingerprint of the answers to all of the questions.
func (v *version) answers(questions []question) [sha256.Size]byte {
	fields := digest.New("needle/answers/1")
	for _, q := range questions {
		switch q.Kind {
		case askID:
			fields = fields.ID(v.id())
		case askLen:
			fields = fields.Int(len(v.entries))
		case askNamed, askWords:
			fields = fields.ID(v.selection(q).fingerprint())
		default:
			fields = fields.ID(fingerprint("needle/answer/1", v.answer(q)))
		}
	}
	return fields.Sum()
}

// maxHistory bounds the file versions that a snapshot keeps of its past.
const maxHistory = 256

// history lets a memo be checked against what changed since it was last
// verified, at a cost that does not grow with the tree.
type history struct {
	generation uint64     // counts the snapshots of one Tree
	steps      [][]*entry // what came or went in each recent generation, oldest first
}

// next returns the history of the snapshot that follows.
func (h history) next(changed []*entry) history {
	steps := append(slices.Clone(h.steps), changed)
	first, size := len(steps), 0
	for first > 0 && size+len(steps[first-1]) <= maxHistory {
		first--
		size += len(steps[first])
	}
	return history{generation: h.generation + 1, steps: slices.Delete(steps, 0, first)}
}

// unaffected reports whether the questions are known to have had the same
// answers in an earlier generation.
func (v *version) unaffected(since uint64, questions []question) bool {
	if since > v.generation || v.generation-since > uint64(len(v.steps)) {
		return false
	}
	for _, step := range v.steps[len(v.steps)-int(v.generation-since):] {
		for i := range step {
			alone := version{tree: v.tree, content: content{entries: step[i : i+1]}}
			if slices.ContainsFunc(questions, func(q question) bool { return len(alone.answer(q)) > 0 }) {
				return false
			}
		}
	}
	return true
}

// difference returns the entries that only one of two sorted lists has.
func difference(a, b []*entry) []*entry {
	var changed []*entry
	for len(a) > 0 && len(b) > 0 {
		switch {
		case a[0] == b[0] || a[0].File == b[0].File:
			a, b = a[1:], b[1:]
		case a[0].Path < b[0].Path:
			changed, a = append(changed, a[0]), a[1:]
		default:
			changed, b = append(changed, b[0]), b[1:]
		}
	}
	return slices.Concat(changed, a, b)
}
