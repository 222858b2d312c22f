package browse

import (
	"cmp"
	"context"
	"slices"

	"github.com/needle/needle/internal/lists"
	"github.com/needle/needle/internal/resolver/gate"
	"github.com/needle/needle/resolver"
)

// explainArtifacts reports on each stored artifact about a request's subject, of whatever type.
func (b *Browser) explainArtifacts(ctx context.Context, q gate.Request) (*resolver.Explanation, error) {
	d, err := b.gate.Lookup(ctx, q)
	if err != nil {
		return nil, err
	}
	return &resolver.Explanation{
		Subject: cmp.Or(d.Identity.Subject, d.Need.Subject), Resolution: resolver.Resolution(d.Resolution), Reason: d.Reason,
		Meanings: slices.Clone(d.Identity.Candidates), Candidates: candidatesOf(d),
	}, nil
}

func candidatesOf(d *gate.Decision) []resolver.Candidate {
	reports := []resolver.Candidate{}
	for _, c := range d.Candidates {
		report := candidateOf(c)
		report.Selected = slices.ContainsFunc(d.Plan.Offers, func(o *gate.Offer) bool { return o.Candidate == c })
		if i := slices.IndexFunc(reports, func(other resolver.Candidate) bool { return other.ID == report.ID }); i < 0 {
			reports = append(reports, report)
		} else if report.Fresh && !reports[i].Fresh || report.Selected {
			reports[i] = report
		}
	}
	return reports
}

func candidateOf(c *gate.Candidate) resolver.Candidate {
	artifact := c.Certificate.Artifact
	report := resolver.Candidate{
		ID: c.Artifact.Short(), Type: artifact.Type, Subject: artifact.Subject, World: artifact.World,
		Fresh: c.Verdict.Fresh, Reason: c.Verdict.Reason, Freshness: c.Certificate.Freshness,
	}
	report.World.Tags = slices.Clone(report.World.Tags)
	for i, part := range artifact.Parts {
		if report.Cites = append(report.Cites, part.Ref); i < len(c.Verdict.Claims) && c.Verdict.Claims[i] {
			report.FreshClaims++
		}
	}
	for _, origin := range c.Origins {
		report.Workers = lists.AppendNew(report.Workers, origin.Profile.Worker)
	}
	for i, dependency := range c.Certificate.Closure {
		on := resolver.Dependency{On: dependency.String()}
		if i < len(c.Verdict.Changes) {
			on.Change = c.Verdict.Changes[i]
		} else if !c.Verdict.Fresh {
			on.Change = "not checked"
		}
		report.Dependencies = append(report.Dependencies, on)
	}
	return report
}
