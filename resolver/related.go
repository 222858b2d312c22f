package resolver

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/lists"
	"github.com/needle/needle/internal/resolver/gate"
	"github.com/needle/needle/internal/words"
)

const (
	maxRelated      = 8
	maxRelatedWords = 12
)

// addRelated names the stored subjects that share the most words with one that was
// missed, so that the caller can ask for one of them exactly.
func addRelated(ctx context.Context, g *gate.Gate, d *gate.Decision, result *Result) error {
	asked := lists.Filter(slices.Collect(words.Split(d.Need.Subject.Name)), func(word string) bool {
		return len(word) > 2 && !words.In(word, "the and for how are does what where when which with from that this")
	})
	shared := map[claim.Subject]int{}
	for _, word := range asked[:min(len(asked), maxRelatedWords)] {
		// A stem finds "retries" from "retry".
		stem := word[:max(min(4, len(word)), len(word)-3)]
		entries, err := g.Store.List(ctx, g.Repository(), []string{stem}, 8*maxRelated)
		if err != nil {
			return err
		}
		counted := map[claim.Subject]bool{}
		for _, entry := range entries {
			stored := entry.Certificate.Artifact.Subject
			subject := claim.Subject{Kind: stored.Kind, Name: stored.Name}
			// The store matches scopes too, but to be in one package is no resemblance.
			if strings.Contains(words.Fold(stored.Name), stem) && !counted[subject] && !d.Concerns(entry) && stored != d.Identity.Subject {
				counted[subject] = true
				shared[subject]++
			}
		}
	}
	subjects := slices.SortedFunc(maps.Keys(shared), func(a, b claim.Subject) int {
		return cmp.Or(shared[b]-shared[a], cmp.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind))
	})
	for _, subject := range subjects[:min(len(subjects), maxRelated)] {
		result.Related, result.RelatedKinds = append(result.Related, subject.Name), append(result.RelatedKinds, subject.Kind)
	}
	return nil
}
