package snapshot

import (
	"slices"
)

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
