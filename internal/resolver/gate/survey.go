package gate

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/needle/needle/certificate"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/snapshot/public"
	"github.com/needle/needle/store"
)

// A Candidate is a stored certificate that is about a need's subject, and whether it is still true.
type Candidate struct {
	*store.Entry
	Verdict certificate.Verdict
}

// loadCandidates identifies the subject, and checks what is stored about it. Of an
// artifact's certificates, one for each revision, it stops at the first that is fresh.
func (g *Gate) loadCandidates(ctx context.Context, d *Decision, proof *certificate.Proof) (err error) {
	if d.Identity, err = g.Checker.Identify(ctx, public.Of(d.Snap), d.Need.Subject, d.Need.World); err != nil {
		return err
	}
	word := d.Need.Subject.Word()
	if d.Identity.Known() {
		word = d.Identity.Subject.Word()
	}
	if len(d.Need.Obligations) == 0 {
		return nil // only uses are wanted
	}
	if d.Entries, err = g.Store.Candidates(ctx, g.Repository(), word); err != nil {
		return err
	}
	var settled []claim.ArtifactID
	for _, entry := range d.Entries {
		// A replayed proof, or an answer to a constraint, is about one certificate in particular.
		if !d.Concerns(entry) || proof == nil && d.Need.Constraint == "" && slices.Contains(settled, entry.Artifact) {
			continue
		}
		c := &Candidate{Entry: entry}
		if c.Verdict, err = g.Check(ctx, d, entry.Certificate); err != nil {
			return err
		}
		if d.Candidates = append(d.Candidates, c); c.Verdict.Fresh {
			settled = append(settled, entry.Artifact)
		}
	}
	return nil
}

// Concerns reports whether an entry is about what the need means, or what it used to.
func (d *Decision) Concerns(entry *store.Entry) bool {
	asked, stored := d.Need.Subject, entry.Certificate.Artifact.Subject
	switch {
	case !entry.Certificate.Artifact.World.Equal(d.Need.World):
		return false
	case stored == d.Identity.Subject || slices.ContainsFunc(entry.Origins, func(o store.Origin) bool { return o.Subject == asked }):
		return true
	case stored.Kind != asked.Kind || !asked.Covers(stored.Within):
		return false
	case d.Identity.Known():
		// It has moved, unless the question named a package, or only has a wider scope.
		now := d.Identity.Subject
		return stored.Name == now.Name && len(asked.Name) <= len(stored.Name) && !now.Covers(stored.Within)
	default:
		return strings.HasSuffix("."+stored.Name, "."+asked.Name)
	}
}

// Check checks a certificate's definitions, then its freshness.
func (g *Gate) Check(ctx context.Context, d *Decision, c *certificate.Certificate) (certificate.Verdict, error) {
	if current := g.Checker.Definition(); c.Validator != current || c.Artifact.Contract != claim.Contract || c.Artifact.Repository != g.Repository() {
		return certificate.Verdict{Reason: fmt.Sprintf("it was certified under %s and %s, and the rules are now %s and %s",
			c.Validator, c.Artifact.Contract, current, claim.Contract)}, nil
	}
	return g.Checker.Replay(ctx, public.Of(d.Snap), d.Identity, c)
}
