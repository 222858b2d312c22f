package resolver

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/needle/needle/internal/words"
)

const (
	maxRelated      = 8
	maxRelatedWords = 12
)

// related names the stored subjects that share the most words with one that was
// missed, so that the caller can ask for one of them exactly.
func (r *Standard) related(ctx context.Context, d *decision) ([]string, error) {
	asked := filter(slices.Collect(words.Split(d.need.Subject.Name)), func(word string) bool {
		return len(word) > 2 && !words.In(word, "the and for how are does what where when which with from that this")
	})
	shared := map[string]int{}
	for _, word := range asked[:min(len(asked), maxRelatedWords)] {
		// A stem finds "retries" from "retry".
		entries, err := r.store.List(ctx, r.repository, []string{word[:max(min(4, len(word)), len(word)-3)]}, 8*maxRelated)
		if err != nil {
			return nil, err
		}
		counted := map[string]bool{}
		for _, entry := range entries {
			subject := entry.Certificate.Artifact.Subject
			if !counted[subject.Name] && subject != d.identity.Subject && !d.concerns(entry) {
				counted[subject.Name] = true
				shared[subject.Name]++
			}
		}
	}
	names := slices.SortedFunc(maps.Keys(shared), func(a, b string) int { return cmp.Or(shared[b]-shared[a], cmp.Compare(a, b)) })
	return names[:min(len(names), maxRelated)], nil
}
