package query

import (
	"fmt"
	"slices"
	"strings"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/graph"
	"github.com/needle/needle/internal/lists"
	"github.com/needle/needle/internal/snapshot/facts"
	"github.com/needle/needle/internal/snapshot/parsed"
	"github.com/needle/needle/internal/words"
)

func identifySymbol(g *graph.Graph, subject claim.Subject) *Meaning {
	found := g.Declarations(subject)
	show := newLeadMaker(g.Source)
	var names []string
	var leads []claim.Lead
	for _, site := range found.Sites {
		if names = append(names, site.Ref().String()); len(leads) < maxCandidates {
			leads = append(leads, show.declaration(site, "declares "+site.Name))
		}
	}
	var unparsed []string
	for _, unread := range found.Unread {
		if len(leads) < maxCandidates {
			leads = append(leads, show.line(parsed.Site{Unit: unread.Unit}, max(1, unread.Line), unread.Why))
		}
		// To name the file is to choose the declaration that is read in it.
		if len(found.Sites) == 1 && subject.Within == found.Sites[0].Unit.Path {
			unparsed = lists.AppendNew(unparsed, unread.Unit.Path)
		} else if len(found.Sites) > 0 {
			names = append(names, claim.Ref{Path: unread.Unit.Path, Line: unread.Line}.String())
		}
	}
	switch {
	case len(names) == 0:
		return noSymbol(g, subject, found, leads)
	case len(found.Sites) < len(names):
		m := ambiguous(subject, "possible declarations", slices.Compact(names), leads)
		m.Reason = fmt.Sprintf("%s is at %s, but %s %s; name the file that you mean", subject, names[0], found.Unread[0].Unit.Path, found.Unread[0].Why)
		return m
	case len(names) > 1:
		return ambiguous(subject, "declarations", names, leads)
	}
	site := found.Sites[0]
	m := known(claim.Subject{Kind: subject.Kind, Name: site.Symbol(), Within: site.Unit.Path}, Primary{Place: Place{Site: site}, Focus: site.Start})
	m.Unparsed, m.Leads = unparsed, append(m.Leads, leads[1:]...)
	for _, other := range found.Namesakes[:min(len(found.Namesakes), maxCandidates)] {
		m.Leads = append(m.Leads, show.declaration(other, "is also named "+other.Name))
	}
	if len(m.Leads) > 0 {
		m.Meanings = len(leads) + len(found.Namesakes)
	}
	if origin, line := g.Origin(site); line > 0 {
		m.Leads = append(m.Leads, show.line(parsed.Site{Unit: origin}, line, "is the source that "+site.Unit.Path+" is generated from"))
	}
	return m
}

// noSymbol takes a name that nothing declares for a key, or else gives the likeliest cause of its not being found.
func noSymbol(g *graph.Graph, subject claim.Subject, found graph.Declared, leads []claim.Lead) (m *Meaning) {
	defer func() { m.Leads = append(leads, m.Leads...) }()
	switch {
	case found.Unbuilt != nil:
		return nothing("%s is declared in %s, which is not built for this platform and these tags; ask for one that builds it",
			subject.Name, found.Unbuilt.Path)
	case len(found.Unread) > 0:
		return nothing("no parsed code declares %s, but %s %s", subject.Name, found.Unread[0].Unit.Path, found.Unread[0].Why)
	case subject.Kind == claim.Symbol && !strings.ContainsAny(subject.Name, "#<"):
		key := identifySetting(g, claim.Subject{Kind: claim.ConfigurationKey, Name: subject.Name, Within: subject.Within})
		if key.Known() || key.Candidates != nil {
			return key
		}
	}
	return nothing("nothing%s declares the %s %s%s", inScope(subject), subject.Kind, subject.Name, Because(unreadFile(g.Source, subject)))
}

// unreadFile names a file of code that has the subject's word and that no language reads, or gives "".
func unreadFile(source *facts.Source, subject claim.Subject) string {
	for _, file := range source.FilesIn(subject.Within, subject.Word()) {
		if why := facts.MissingParser(source.Describe(file)); why != "" && words.Occurs(source.Text(file), subject.Word()) {
			return file.Path + " has the word, but " + why
		}
	}
	return ""
}
