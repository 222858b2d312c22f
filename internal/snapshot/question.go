package snapshot

import (
	"crypto/sha256"
	"path"
	"strings"
	"sync"

	"github.com/needle/needle/internal/digest"
)

// questionKind is stored in memos: a change to these values needs a new
// cacheFormat.
type questionKind uint8

const (
	askID questionKind = iota
	askLen
	askFile
	askNamed
	askWithin
	askHolding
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
	if (q.Kind == askNamed || q.Kind == askHolding) && v.selections != nil { // these look at every file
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
	case askHolding:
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
		if s, known := v.selections.Get(question{askHolding, q.Path, word}); known {
			return s.entries
		}
	}
	return v.answer(question{askHolding, q.Path, first})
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
		case askNamed, askHolding:
			fields = fields.ID(v.selection(q).fingerprint())
		default:
			fields = fields.ID(fingerprint("needle/answer/1", v.answer(q)))
		}
	}
	return fields.Sum()
}
