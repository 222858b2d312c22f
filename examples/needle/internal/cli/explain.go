package cli

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/needle/needle"
	"github.com/needle/needle/certificate"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/lists"
	"github.com/needle/needle/resolver"
)

func (a *app) explain() *cobra.Command {
	return a.subjectCommand(needle.Locate, &cobra.Command{
		Use:   "explain SUBJECT",
		Short: "Show what is stored about a subject, and why it is fresh or stale",
		Long:  "The first line is the resolution for its location, plus any --with. Nothing new is looked up.",
		Example: `  needle explain Client.Do
  needle explain --with flow -- --retries`,
	}, func(ctx context.Context, n *needle.Needle, need claim.Need) (report, error) {
		explanation, err := n.Explain(ctx, need)
		return report{value: explanation, plain: func(p *page) { a.showExplanation(p, explanation) }}, err
	})
}

func (a *app) showExplanation(p *page, e *resolver.Explanation) {
	p.line("%s: %s", e.Subject.Name, e.Resolution)
	if e.Reason != "" {
		p.line("why: %s", e.Reason)
	}
	for _, c := range e.Candidates {
		state := freshness(c)
		if c.Type == resolver.FindingType && c.Fresh {
			state += ", unverified"
		} else if c.Selected {
			state += ", selected"
		}
		p.heading("%s %s: %s", c.Type, c.ID, state)
		if c.Reason != "" {
			p.line("  why: %s", c.Reason)
		}
		if c.Type == resolver.FindingType {
			p.line("  Q: %s", c.Subject)
			showAnswer(p, c.Answer)
		}
		p.line("  cites %s", lists.Join(each(c.Cites, claim.Ref.String)))
		p.line("  found by %s, for %s; claims still true: %d of %d",
			cmp.Or(lists.Join(c.Workers), "an unknown worker"), c.World, c.FreshClaims, len(c.Cites))
		if c.Freshness == certificate.SnapshotExact {
			p.line("  it goes stale when any file changes")
		}
		for _, d := range c.Dependencies {
			switch {
			case d.Change == "":
				p.line("  [ok] %s", d.On)
			case strings.Contains(d.Change, d.On):
				p.line("  [!!] %s", d.Change)
			default:
				p.line("  [!!] %s: %s", d.On, d.Change)
			}
		}
	}
	a.adviseAmbiguous(p, "explain", e.Subject, e.Meanings)
}

func freshness(c resolver.Candidate) string {
	if c.Fresh {
		return "fresh"
	}
	return "stale"
}
