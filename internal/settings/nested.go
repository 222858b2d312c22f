package settings

import (
	"github.com/needle/needle/internal/facts"
	"github.com/needle/needle/internal/parsed"
	"github.com/needle/needle/internal/words"
	"github.com/needle/needle/snapshot/outline"
)

// inNestedTables returns the entries whose key, after the keys of the entries round it, spells the name, as
// broker=Group(url=Setting()) does broker_url. Only the program could tell how it joins them, so they are leads.
func (s *search) inNestedTables() (found []occurrence) {
	name, seen := s.subject.Name, map[*parsed.Unit]bool{}
	for i := range name {
		if i > 0 && name[i-1] != '_' && name[i-1] != '-' {
			continue
		}
		q := facts.Query{Within: s.subject.Within, Words: []string{name[i:]}, Keep: func(u *parsed.Unit) bool {
			return !seen[u] && tierOf(u, s.subject.Within) == own && s.merit(u, "") >= 2
		}}
		for unit := range s.Search(q) {
			seen[unit] = true
			for n := range unit.Root().Walk() {
				if n.Op() == outline.Pair && joinedKey(n) == words.Fold(name) {
					found = append(found, occurrence{Definition: Definition{At: n, Site: n.Within(), Line: n.Line()}, strength: plausible,
						merit: s.merit(unit, "") + 4, why: "it spells the key, with the keys of the tables round it"})
				}
			}
		}
	}
	return found
}

// joinedKey returns an entry's key after those of the entries that hold it, in no spelling.
func joinedKey(entry node) string {
	joined := keyOf(entry)
	for n := entry.Above(outline.Pair); n.Exists(); n = n.Above(outline.Pair) {
		joined = keyOf(n) + joined
	}
	return words.Fold(joined)
}
