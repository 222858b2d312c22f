package certificate

import (
	"fmt"
	"slices"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/certificate/query"
	"github.com/needle/needle/internal/claim/evidence"
	"github.com/needle/needle/internal/snapshot/facts"
)

// A rule is how one type of evidence is validated and replayed. Each has a file of its own.
type rule struct {
	*evidence.Type
	// cite finds what one citation of a proposal points at.
	cite func(*facts.Source, *query.Meaning, claim.Citation) (proposedPart, error)
	// arrange gives the parts their canonical order and roles.
	arrange func([]proposedPart) error
	// derive works out what the source says of each part, its facets, and what it depends on.
	derive func(*deriver)
	// complete, if set, adds to an artifact what deriving it has found, and reports whether that changed it.
	complete func(*proposed, *derivation) bool
	// indivisible is set if no part is evidence without all the others.
	indivisible bool
}

var rules = []*rule{locationRule, flowRule, testsRule}

// ruleFor returns nil for what is no type of stored evidence.
func ruleFor(p claim.Predicate) *rule {
	if i := slices.IndexFunc(rules, func(r *rule) bool { return r.Predicate == p }); i >= 0 {
		return rules[i]
	}
	return nil
}

// citeAll finds each of a proposal's citations of this type.
func (r *rule) citeAll(source *facts.Source, m *query.Meaning, p claim.Proposal) (parts []proposedPart, _ error) {
	for i, citation := range r.Cited(p) {
		part, err := r.cite(source, m, citation)
		if part.label, part.index = fmt.Sprintf("%s[%d]", r.Field, i), i; err != nil {
			return nil, reject("%s: %v", part.label, err)
		}
		parts = append(parts, part)
	}
	return parts, nil
}

// doubts gathers the parts of a proposal that are neither proved nor disproved.
type doubts struct {
	links []string
	// indexes has their places in each of the proposal's lists.
	indexes map[*rule][]int
}

func (d *doubts) add(r *rule, part proposedPart, why string) {
	d.links, d.indexes[r] = append(d.links, part.label+": "+why), append(d.indexes[r], part.index)
}

// outcome returns the doubts, with what is left of the proposal without them.
func (d *doubts) outcome(p claim.Proposal) *Unproved {
	for r, doubted := range d.indexes {
		var proved []claim.Citation
		for i, citation := range r.Cited(p) {
			if !r.indivisible && !slices.Contains(doubted, i) {
				proved = append(proved, citation)
			}
		}
		r.Set(&p, proved)
	}
	return &Unproved{Links: d.links, Proved: p}
}
