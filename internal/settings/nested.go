package settings

import (
	"github.com/needle/needle/internal/snapshot/facts"
	"github.com/needle/needle/internal/snapshot/parsed"
	"github.com/needle/needle/internal/words"
	"github.com/needle/needle/snapshot/outline"
)

// inNestedTables returns the entries whose key, joined to those of the enclosing entries, gives the name, as
// broker=Group(url=Setting()) gives broker_url. How the program joins them is not known, so they are only leads.
func (s *search) inNestedTables() (found []occurrence) {
	name, seen := s.subject.Name, map[*parsed.Unit]bool{}
	for i := range name {
		if i > 0 && name[i-1] != '_' && name[i-1] != '-' {
			continue
		}
		q := facts.Query{Within: s.subject.Within, Words: []string{name[i:]}, Keep: func(u *parsed.Unit) bool {
			return !seen[u] && tierOf(u, s.subject.Within) == own && s.nameScore(u, "") >= 2
		}}
		for unit := range s.Search(q) {
			seen[unit] = true
			for n := range unit.Root().Walk() {
				if n.Op() == outline.Pair && joinedKey(n) == words.Fold(name) {
					found = append(found, occurrence{Definition: Definition{At: n, Site: n.Within(), Line: n.Line()}, strength: plausible,
						score: s.nameScore(unit, "") + 4, why: "its key, joined to those of the enclosing tables, gives the name"})
				}
			}
		}
	}
	return found
}

// joinedKey joins the keys of the enclosing entries and an entry's own, folding case and
// separators.
func joinedKey(entry node) string {
	joined := keyOf(entry)
	for n := entry.Above(outline.Pair); n.Exists(); n = n.Above(outline.Pair) {
		joined = keyOf(n) + joined
	}
	return words.Fold(joined)
}
