package query

import (
	"fmt"
	"slices"
	"strings"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/graph"
	"github.com/needle/needle/internal/lists"
	"github.com/needle/needle/internal/settings"
	"github.com/needle/needle/internal/snapshot/facts"
	"github.com/needle/needle/internal/snapshot/parsed"
	"github.com/needle/needle/internal/words"
	"github.com/needle/needle/snapshot/outline"
)

// identifySetting finds the definitions of an option or a key. Where one package has several, a proposer may choose.
func identifySetting(g *graph.Graph, subject claim.Subject) *Meaning {
	definitions, guesses := settings.Find(g, subject)
	show := newLeadMaker(g.Source)
	var names []string
	var leads []claim.Lead
	for _, d := range definitions {
		names = lists.AppendNew(names, claim.Subject{Name: subject.Name, Within: d.Site.Unit.Path}.String())
		leads = append(leads, show.line(d.Site, d.Line, "defines "+subject.Name))
	}
	if len(definitions) == 0 {
		m := nothing("nothing%s is recognised as the definition of %s%s", inScope(subject), subject.Name, Because(unreadFile(g.Source, subject)))
		for _, guess := range guesses[:min(len(guesses), maxCandidates)] {
			m.Leads = append(m.Leads, show.line(guess.Site, guess.Line, guess.Why))
		}
		return m
	}
	first := definitions[0].Site.Unit
	if slices.ContainsFunc(definitions, func(d settings.Definition) bool { return d.Site.Unit.Package != first.Package }) {
		return ambiguous(subject, "definitions in several packages", names, leads[:min(len(leads), maxCandidates)])
	}
	if unread := unreadDefinition(g, subject, first); unread.Path != "" && subject.Within != first.Path {
		m := ambiguous(subject, "possible definitions", append(names, claim.Ref{Path: unread.Path, Line: unread.Line}.String()), append(leads, unread))
		m.Reason = fmt.Sprintf("%s is defined in %s, but %s %s; name the file that you mean", subject, first.Path, unread.Path, unread.Why)
		return m
	}
	if subject.Within = first.Path; len(names) > 1 {
		subject.Within = first.Package
	}
	m := known(subject, settingPrimaries(g, definitions)...)
	if _, one := m.Only(); !one {
		m.Leads, m.Meanings = leads[:min(len(leads), maxCandidates)], len(leads)
	}
	return m
}

// settingPrimaries returns the declarations that have definitions, and then the types that those are written in.
func settingPrimaries(g *graph.Graph, definitions []settings.Definition) (primaries []Primary) {
	add := func(h Primary) {
		if i := slices.IndexFunc(primaries, func(other Primary) bool { return other.Site == h.Site }); i < 0 {
			primaries = append(primaries, h)
		} else if !h.Container {
			primaries[i].definitions = append(primaries[i].definitions, h.definitions...)
		}
	}
	for _, d := range definitions {
		h := Primary{Place: Place{Site: d.Site}, Focus: d.Line, Group: len(primaries), definitions: []settings.Definition{d}}
		// Definitions that fill one field or variable define one setting.
		for _, other := range primaries {
			if slices.ContainsFunc(other.definitions[0].Storage, func(def graph.Node) bool { return slices.Contains(d.Storage, def) }) {
				h.Group = other.Group
			}
		}
		add(h)
	}
	for i := 0; i < len(primaries); i++ {
		h := primaries[i]
		if owner := g.Owner(h.Node()).Site(); owner.Decl != nil && owner.Kind != outline.Namespace && owner.Contains(h.Site) {
			h.Site, h.Container = owner, true
			add(h)
		}
	}
	return primaries
}

// unreadDefinition returns a place where code that is not read has a setting's name as a whole string, or the zero Lead.
func unreadDefinition(g *graph.Graph, subject claim.Subject, defining *parsed.Unit) claim.Lead {
	show, word := newLeadMaker(g.Source), subject.Word()
	quotes := func(text []byte) bool {
		return words.Find(text, word, func(before, after []byte) bool {
			before = []byte(strings.TrimRight(string(before[max(0, len(before)-3):]), "-"))
			return len(before) > 0 && len(after) > 0 && before[len(before)-1] == after[0] && (after[0] == '"' || after[0] == '\'')
		})
	}
	keep := func(u *parsed.Unit) bool { return u.Family == defining.Family && !u.Aside() }
	for unit := range g.Search(facts.Query{Within: subject.Within, Words: []string{word}, Keep: keep}) {
		for _, line := range graph.UnparsedLines(g.Source, unit, word) {
			if quotes(show.text(unit, line)) {
				return show.line(unit.At(line), line, "may define it, in code that does not parse")
			}
		}
	}
	for _, unit := range g.Unchecked(subject.Within, word) {
		if keep(unit) && (unit.Outline == nil || quotes(g.Text(unit.File))) {
			return show.line(parsed.Site{Unit: unit}, 1, "may define it, and is outside the sparse checkout")
		}
	}
	return claim.Lead{}
}

// Mentions reports whether the code at a place has a subject's name, other than inside a message or a longer name.
func Mentions(source *facts.Source, at Place, subject claim.Subject) bool {
	word := subject.Word()
	if subject.Kind == claim.ConfigurationKey {
		word = word[strings.LastIndexByte(word, '.')+1:]
	}
	if at.Decl == nil {
		return !facts.IsCompletion(at.Unit) && words.Occurs(lineAt(source.Text(at.Unit.File), at.line), word)
	}
	folded := words.Fold(word)
	for n := range at.Node().Walk() {
		text := n.Text()
		switch {
		case n.Op() == outline.String && IsSetting(subject.Kind):
			// It may be a declaration such as "-r, --retries <n>", or a tag's value.
			parts := strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" ,|=<>[]${}:/", r) })
			if len(parts) <= 4 && slices.ContainsFunc(parts, func(part string) bool {
				return words.Fold(part) == folded || words.Fold(part) == words.Fold(subject.Word())
			}) &&
				(len(parts) == 1 || strings.ContainsAny(text[:1], "-$") || !strings.Contains(text, " ")) {
				return true
			}
		case IsSetting(subject.Kind) && text != "" && strings.HasSuffix(words.Fold(text), folded):
			return true
		}
	}
	return false
}

// MentionsKey reports whether a name that nothing declares is a string in some code, as a key that is given no kind is.
func MentionsKey(source *facts.Source, at Place, key claim.Subject) bool {
	for n := range at.Node().Walk() {
		if n.Op() == outline.String && strings.Contains(n.Text(), key.Name[strings.LastIndexByte(key.Name, '.')+1:]) {
			return Mentions(source, at, key)
		}
	}
	return strings.ContainsAny(key.Name, "._-") && Mentions(source, at, key)
}
