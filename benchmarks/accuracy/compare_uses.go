package main

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"text/tabwriter"

	"github.com/needle/needle"
	"github.com/needle/needle/claim"
)

// A usesTally counts uses. A use is a line: two on one line are one.
type usesTally struct {
	// Of the declarations, unknown are those that Needle could not be asked about.
	declarations, unknown int
	// Of the true uses, some are proved and some are only leads.
	uses, proved, leads int
	// The oracle contradicts what is false, and has no opinion of what is unconfirmed.
	falseProved, unconfirmedProved, falseLeads, unconfirmedLeads int
}

// A usesScore has a tally for each kind of declaration, and one of them all.
type usesScore map[string]*usesTally

const allKinds = "all"

func (s usesScore) total() usesTally { return *s[allKinds] }

func (s usesScore) add(kind string, more usesTally) {
	for _, row := range []string{kind, allKinds} {
		if s[row] == nil {
			s[row] = &usesTally{}
		}
		t := s[row]
		t.declarations += more.declarations
		t.unknown += more.unknown
		t.uses += more.uses
		t.proved += more.proved
		t.leads += more.leads
		t.falseProved += more.falseProved
		t.unconfirmedProved += more.unconfirmedProved
		t.falseLeads += more.falseLeads
		t.unconfirmedLeads += more.unconfirmedLeads
	}
}

func (s usesScore) print(out io.Writer, repo string) {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "%s: uses\tdeclarations\tunknown\tproved but false\tunconfirmed\ttrue uses proved\tproved or leads\tfalse leads per true use\twith unconfirmed\n", repo)
	for _, kind := range slices.Sorted(maps.Keys(s)) {
		t := s[kind]
		perUse := func(leads int) float64 { return float64(leads) / float64(max(t.uses, 1)) }
		fmt.Fprintf(table, "  %s\t%d\t%d\t%s\t%d\t%s\t%s\t%.2f\t%.2f\n", kind, t.declarations, t.unknown, share(t.falseProved, t.proved+t.falseProved),
			t.unconfirmedProved, share(t.proved, t.uses), share(t.proved+t.leads, t.uses), perUse(t.falseLeads), perUse(t.falseLeads+t.unconfirmedLeads))
	}
	table.Flush()
}

func (d declaration) label() string { return d.Path + ":" + d.Name }

// silent reports whether the oracle has no opinion on whether a place, which is not among a declaration's uses, is one.
func (t *usesTruth) silent(d declaration, at place) bool {
	_, covered := slices.BinarySearch(t.Files, at.path)
	initialises := (d.Kind == kindField || d.Kind == kindVariable) && at.path == d.Path && slices.Contains(d.Lines, at.line)
	return !covered || initialises || has(d.Possible, at) || has(t.Unresolved[d.Name], at) || (d.Kind == kindType && has(t.Unresolved[anyType], at))
}

// meaning says which other declaration of the same name is used at a place.
func (t *usesTruth) meaning(name string, at place) string {
	for _, d := range t.Declarations {
		if d.Name == name && has(d.Uses, at) {
			return fmt.Sprintf("it is the %s at %s", d.Kind, place{d.Path, d.Lines[0]})
		}
	}
	return ""
}

func has(sorted []place, at place) bool {
	_, found := slices.BinarySearchFunc(sorted, at, place.compare)
	return found
}

func (j *judge) uses(ctx context.Context, t *usesTruth) (usesScore, error) {
	score := usesScore{allKinds: {}}
	for _, d := range draw(j.sampling, t.Declarations, declaration.label) {
		tally, err := j.usesOf(ctx, t, d)
		if err != nil {
			return nil, err
		}
		score.add(d.Kind, tally)
	}
	return score, nil
}

func (j *judge) usesOf(ctx context.Context, t *usesTruth, d declaration) (usesTally, error) {
	tally := usesTally{declarations: 1, uses: len(d.Uses)}
	subject, refusal, identified := d.label(), "not in the file's outline", false
	proved, leads := map[place]bool{}, map[place]string{}
	for _, subject = range j.subjects(d.Path, d.Name, d.Lines...) {
		need := needle.Uses(subject)
		need.Subject.Kind = claim.Symbol // a name may look like a file's, an option's or a question
		result, err := j.ask(ctx, need)
		if err != nil {
			return tally, err
		}
		if !result.Succeeded() && len(result.Evidence) == 0 {
			refusal = outcome(result)
			continue
		}
		identified = true
		for _, e := range result.Evidence {
			if e.Type == claim.Uses {
				proved[place{e.Path, e.Line}] = true
			}
		}
		for _, lead := range result.Leads {
			leads[place{lead.Path, lead.Line}] = lead.Why
		}
	}
	if !identified {
		tally.unknown++
		j.miss("unknown", subject, place{d.Path, d.Lines[0]}, fmt.Sprintf("%d uses; %s", len(d.Uses), refusal))
		return tally, nil
	}

	places := slices.Concat(d.Uses, slices.Collect(maps.Keys(proved)), slices.Collect(maps.Keys(leads)))
	slices.SortFunc(places, place.compare)
	for _, at := range slices.Compact(places) {
		why, led := leads[at]
		switch isUse, silent := has(d.Uses, at), t.silent(d, at); {
		case isUse && proved[at]:
			tally.proved++
		case isUse && led:
			tally.leads++
			j.miss("only-lead", subject, at, why)
		case isUse:
			j.miss("missed", subject, at, "")
		case proved[at] && silent:
			tally.unconfirmedProved++
			j.miss("unconfirmed", subject, at, "")
		case proved[at]:
			tally.falseProved++
			j.miss("FALSE", subject, at, t.meaning(d.Name, at))
		case silent:
			tally.unconfirmedLeads++
		default:
			tally.falseLeads++
			j.miss("false-lead", subject, at, why)
		}
	}
	return tally, nil
}
