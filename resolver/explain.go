package resolver

import (
	"cmp"
	"context"
	"slices"

	"github.com/needle/needle/certificate"
	"github.com/needle/needle/claim"
)

// An Explanation says what the cache would do for a need, and why.
type Explanation struct {
	Subject    claim.Subject `json:"subject"`
	Resolution Resolution    `json:"resolution"`
	Reason     string        `json:"reason,omitempty"`
	// Meanings has a name for each meaning of an ambiguous subject.
	Meanings []string `json:"meanings,omitempty"`
	// Candidates has each stored artifact, by its fresh certificate or else its latest.
	Candidates []Candidate `json:"candidates"`
}

// A Candidate is a stored artifact, and whether it is still true.
type Candidate struct {
	ID      string          `json:"id"`
	Type    claim.Predicate `json:"type"`
	Subject claim.Subject   `json:"subject"`
	World   claim.World     `json:"world"`
	Cites   []claim.Ref     `json:"cites"`
	Fresh   bool            `json:"fresh"`
	// Reason says why it is not fresh.
	Reason    string                `json:"reason,omitempty"`
	Freshness certificate.Freshness `json:"freshness"`
	// FreshClaims counts the claims that hold, out of one for each citation.
	FreshClaims int  `json:"fresh_claims"`
	Selected    bool `json:"selected,omitempty"`
	// Answer is that of a finding, if it is fresh. It is not verified.
	Answer       string       `json:"answer,omitempty"`
	Workers      []string     `json:"workers"`
	Dependencies []Dependency `json:"dependencies,omitempty"`
}

// A Dependency is one thing that a candidate rests on.
type Dependency struct {
	On string `json:"on"`
	// Change is empty if it is unchanged.
	Change string `json:"change,omitempty"`
}

// explainArtifacts reports on each stored artifact about a query's subject, of whatever type.
func (b *Browser) explainArtifacts(ctx context.Context, q request) (*Explanation, error) {
	d, err := b.gate.subjects.decide(ctx, q)
	if err != nil {
		return nil, err
	}
	return &Explanation{
		Subject: cmp.Or(d.identity.Subject, d.need.Subject), Resolution: d.resolution, Reason: d.reason,
		Meanings: slices.Clone(d.identity.Candidates), Candidates: d.report(),
	}, nil
}

func (d *decision) report() []Candidate {
	reports := []Candidate{}
	for _, c := range d.candidates {
		report := c.report()
		report.Selected = slices.ContainsFunc(d.plan.offers, func(o *offer) bool { return o.candidate == c })
		if i := slices.IndexFunc(reports, func(other Candidate) bool { return other.ID == report.ID }); i < 0 {
			reports = append(reports, report)
		} else if report.Fresh && !reports[i].Fresh || report.Selected {
			reports[i] = report
		}
	}
	return reports
}

func (c *candidate) report() Candidate {
	artifact := c.Certificate.Artifact
	report := Candidate{
		ID: c.Artifact.Short(), Type: artifact.Type, Subject: artifact.Subject, World: artifact.World,
		Fresh: c.verdict.Fresh, Reason: c.verdict.Reason, Freshness: c.Certificate.Freshness,
	}
	report.World.Tags = slices.Clone(report.World.Tags)
	for i, part := range artifact.Parts {
		if report.Cites = append(report.Cites, part.Ref); i < len(c.verdict.Claims) && c.verdict.Claims[i] {
			report.FreshClaims++
		}
	}
	for _, origin := range c.Origins {
		report.Workers = union(report.Workers, []string{origin.Profile.Worker})
	}
	for i, dependency := range c.Certificate.Closure {
		on := Dependency{On: dependency.String()}
		if i < len(c.verdict.Changes) {
			on.Change = c.verdict.Changes[i]
		} else if !c.verdict.Fresh {
			on.Change = "not checked"
		}
		report.Dependencies = append(report.Dependencies, on)
	}
	return report
}
