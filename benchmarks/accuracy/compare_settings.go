package main

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/needle/needle"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/resolver"
)

type settingsScore struct {
	kind claim.Kind
	// Of the settings with a known definition, some are proved rightly, some wrongly, and some have it among the first leads.
	defined, proved, wrong, led int
	// Of the others, unconfirmed are those for which Needle proves some place.
	undefined, unconfirmed int
}

func (s settingsScore) print(out io.Writer, repo string) {
	fmt.Fprintf(out, "%s: %s\n", repo, s.kind)
	fmt.Fprintf(out, "  served wrongly                           %s\n", share(s.wrong, s.defined))
	fmt.Fprintf(out, "  proved                                   %s\n", share(s.proved, s.defined))
	fmt.Fprintf(out, "  proved, or in the first three leads      %s\n", share(s.proved+s.led, s.defined))
	if s.undefined > 0 {
		fmt.Fprintf(out, "  proved, of those with no known line      %s\n", share(s.unconfirmed, s.undefined))
	}
}

func (s setting) defined() bool { return len(s.Definitions) > 0 }

// citedBy reports whether a declaration has one of the definitions. Its cited line may be an attribute above its start.
func (s setting) citedBy(path string, line, start, end int) bool {
	return slices.ContainsFunc(s.Definitions, func(d place) bool { return d.path == path && min(line, start) <= d.line && d.line <= end })
}

func (j *judge) settings(ctx context.Context, settings []setting) ([]*settingsScore, error) {
	var scores []*settingsScore
	for _, s := range draw(j.sampling, settings, func(s setting) string { return s.Name }) {
		i := slices.IndexFunc(scores, func(score *settingsScore) bool { return score.kind == s.Kind })
		if i < 0 {
			i, scores = len(scores), append(scores, &settingsScore{kind: s.Kind})
		}
		result, err := j.ask(ctx, needle.Locate(s.Name).OfKind(s.Kind))
		if err != nil {
			return nil, err
		}
		j.markSetting(s, result, scores[i])
	}
	return scores, nil
}

func (j *judge) markSetting(s setting, result *resolver.Result, score *settingsScore) {
	primaries := slices.DeleteFunc(slices.Clone(result.Evidence), func(e resolver.Evidence) bool { return e.Role != claim.Primary })
	if !s.defined() {
		score.undefined++
		if len(primaries) > 0 {
			score.unconfirmed++
			j.miss("unconfirmed", s.Name, place{primaries[0].Path, primaries[0].Line}, "")
		}
		return
	}
	score.defined++
	stray := slices.IndexFunc(primaries, func(e resolver.Evidence) bool { return !s.citedBy(e.Path, e.Line, e.StartLine, e.EndLine) })
	switch first := result.Leads[:min(firstFew, len(result.Leads))]; {
	case stray >= 0:
		score.wrong++
		j.miss("FALSE", s.Name, place{primaries[stray].Path, primaries[stray].Line}, fmt.Sprint("it is defined at ", s.Definitions))
	case len(primaries) > 0:
		score.proved++
	case slices.ContainsFunc(first, func(l claim.Lead) bool { return s.citedBy(l.Path, l.Line, l.StartLine, l.EndLine) }):
		score.led++
		j.miss("only-lead", s.Name, s.Definitions[0], outcome(result))
	default:
		j.miss("missed", s.Name, s.Definitions[0], outcome(result))
	}
}
