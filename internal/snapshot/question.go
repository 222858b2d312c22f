package snapshot

import (
	"crypto/sha256"
	"path"
	"strings"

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

// answer returns the entries that q selects. The result must not be modified.
func (v *version) answer(q question) []*entry {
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
		return keep(v.within(q.Path), func(e *entry) bool { return e.words.passes(probes) })
	case askAbsent:
		return v.absent.list()
	default:
		return v.entries
	}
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
		default:
			fields = fields.ID(fingerprint("needle/answer/1", v.answer(q)))
		}
	}
	return fields.Sum()
}
