package snapshot

import (
	"encoding/hex"
	"reflect"
	"sync/atomic"

	"github.com/needle/needle/internal/codec"
	"github.com/needle/needle/internal/digest"
	"github.com/needle/needle/internal/lru"
)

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

func (m *memo) holdsOn(v *version) bool {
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
	// Verified spares a new process the questions if nothing at all has changed.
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

// loadMemo returns the stored memo if it holds on v.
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
