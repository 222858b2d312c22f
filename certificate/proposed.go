package certificate

import (
	"cmp"
	"slices"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/certificate/query"
	"github.com/needle/needle/internal/claim/evidence"
	"github.com/needle/needle/internal/graph"
	"github.com/needle/needle/internal/lists"
	"github.com/needle/needle/internal/snapshot/facts"
)

// proposed is an artifact whose citations have been found, but not yet checked.
type proposed struct {
	claim.Artifact
	rule  *rule
	parts []proposedPart
}

type proposedPart struct {
	claim.Part
	at query.Place
	// label and index say where in the proposal it came from.
	label, note string
	index       int
	// doubt says why it cannot be proved, though it exists.
	doubt error
}

func (d *proposed) set(parts []proposedPart) {
	d.parts, d.Parts = parts, nil
	for _, part := range parts {
		d.Parts = append(d.Parts, part.Part)
	}
}

// proposeArtifacts spells a proposal canonically, so that proposers who cite the same declarations
// make the same artifacts. If a citation settles what the subject means, that becomes the proposal's.
func proposeArtifacts(g *graph.Graph, repository string, p *claim.Proposal, doubted *doubts) (artifacts []*proposed, err error) {
	m := identifyCited(g, p)
	cited := map[*rule][]proposedPart{}
	for _, r := range rules {
		if cited[r], err = r.citeAll(g.Source, m, *p); err != nil && !m.Known() && m.Leads == nil && !query.IsSetting(p.Subject.Kind) {
			return nil, &Rejection{m.Reason}
		} else if err != nil {
			return nil, err
		}
	}
	for _, r := range rules {
		if err := r.arrange(cited[r]); err != nil {
			return nil, err
		}
	}
	base := claim.Artifact{Contract: claim.Contract, Repository: repository, Subject: m.Subject, World: p.World}
	if base.Primary, err = choosePrimary(g.Source, m, p.Subject, cited[locationRule], cited[flowRule]); err != nil {
		return nil, err
	}
	if len(p.Absent) > 0 {
		base.Absent, base.AbsentWithin = slices.Compact(slices.Sorted(slices.Values(p.Absent))), p.Subject.Within
	}
	for _, r := range rules {
		parts := lists.Filter(cited[r], func(part proposedPart) bool { return part.doubt == nil })
		for _, part := range cited[r] {
			if part.doubt != nil {
				doubted.add(r, part, part.doubt.Error())
			}
		}
		if len(parts) > 0 && (!r.indivisible || len(parts) == len(cited[r])) {
			a := &proposed{Artifact: base, rule: r}
			a.Type = r.Predicate
			a.set(parts)
			artifacts = append(artifacts, a)
		}
	}
	return artifacts, nil
}

// identifyCited identifies a proposal's subject. Of several meanings, it takes the one that the proposal cites.
func identifyCited(g *graph.Graph, p *claim.Proposal) *query.Meaning {
	m := query.Identify(g, p.Subject)
	for _, c := range slices.Concat(p.Locations, p.Flow) {
		places, err := query.Cite(g.Source, c.Path, c.Symbol, c.Line)
		if m.Candidates == nil || err != nil || c.Role == claim.Supporting {
			continue
		}
		narrowed := p.Subject
		if narrowed.Within = places[0].Unit.Path; narrowed.Kind == claim.Symbol && places[0].Decl != nil && places[0].Name == narrowed.Word() {
			narrowed.Name = places[0].Symbol()
		}
		if one := query.Identify(g, narrowed); one.Known() && p.Subject.Covers(narrowed.Within) {
			p.Subject = narrowed
			return one
		}
	}
	return m
}

// sortParts orders a list whose order means nothing, with any primary first.
func sortParts(parts []proposedPart) error {
	for i, part := range parts {
		for _, earlier := range parts[:i] {
			if earlier.Ref == part.Ref {
				return reject("%s: %s is already cited, in %s", part.label, part.Ref, earlier.label)
			}
		}
	}
	slices.SortFunc(parts, func(a, b proposedPart) int {
		return cmp.Or(cmp.Compare(a.Role, b.Role), evidence.CompareRefs(a.Ref, b.Ref))
	})
	return nil
}

// choosePrimary returns the definition that the proposal depends on. Tests need no choice.
func choosePrimary(source *facts.Source, m *query.Meaning, asked claim.Subject, locations, steps []proposedPart) (claim.Ref, error) {
	if len(locations) > 0 && m.IsPrimary(locations[0].at) || len(locations) > 0 && m.Known() && !query.IsSetting(m.Subject.Kind) {
		return locations[0].Ref, nil
	}
	// A definition that is not recognised may still be one. Its own package's recognised one shows that it is not.
	cited := slices.Concat(locations[:min(1, len(locations))], steps)
	if !m.Known() || len(locations) > 0 {
		key := asked
		if !query.IsSetting(key.Kind) {
			key.Kind = claim.ConfigurationKey
		}
		switch {
		case len(locations) > 0 && m.Known() && (locations[0].at.Unit.Package == m.Primaries[0].Unit.Package || !query.Mentions(source, locations[0].at, key)):
			return claim.Ref{}, reject("%s: %s is not the definition of %s, which is at %s", cited[0].label, cited[0].Ref, asked.Name, m.PrimaryNames())
		case len(locations) > 0 && query.IsSetting(asked.Kind) && !query.Mentions(source, locations[0].at, key):
			return claim.Ref{}, reject("%s: %s is not the definition of %s: its code does not have that name, other than in a message or a list of completions", cited[0].label, cited[0].Ref, asked.Name)
		case !query.IsSetting(asked.Kind) && m.Leads == nil && (len(cited) == 0 || cited[0].at.Decl != nil && !query.MentionsKey(source, cited[0].at, key)):
			return claim.Ref{}, &Rejection{m.Reason}
		}
		return claim.Ref{}, nothingProved(asked, "subject: "+cmp.Or(m.Reason, "the definition of "+asked.Name+" that is recognised is at "+m.PrimaryNames()))
	}
	for _, step := range steps {
		if m.IsPrimary(step.at) {
			return step.Ref, nil
		}
	}
	if only, one := m.Only(); one {
		return only.Ref(), nil
	}
	if len(steps) > 0 {
		return claim.Ref{}, nothingProved(asked, "flow[0]: "+asked.Name+" has several definitions, and no step is one of them: "+m.PrimaryNames())
	}
	return claim.Ref{}, nil
}
