package resolver

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/needle/needle/internal/snapshot/public"

	"github.com/needle/needle/certificate"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/store"
)

// A candidate is a stored certificate that is about a need's subject, and whether it is still true.
type candidate struct {
	*store.Entry
	verdict certificate.Verdict
}

// survey identifies the subject, and judges what is stored about it. Of an
// artifact's certificates, one for each revision, it stops at the first that is fresh.
func (r *Standard) survey(ctx context.Context, d *decision, proof *certificate.Proof) (err error) {
	if d.identity, err = r.validator.Identify(ctx, public.Of(d.snap), d.need.Subject, d.need.World); err != nil {
		return err
	}
	word := d.need.Subject.Word()
	if d.identity.Known() {
		word = d.identity.Subject.Word()
	}
	if len(d.need.Obligations) == 0 {
		return nil // only uses are wanted
	}
	if d.entries, err = r.store.Candidates(ctx, r.repository, word); err != nil {
		return err
	}
	var settled []claim.ArtifactID
	for _, entry := range d.entries {
		// A replayed proof, or an answer to a constraint, is about one certificate in particular.
		if !d.concerns(entry) || proof == nil && d.need.Constraint == "" && slices.Contains(settled, entry.Artifact) {
			continue
		}
		c := &candidate{Entry: entry}
		if c.verdict, err = r.judge(ctx, d, entry.Certificate); err != nil {
			return err
		}
		if d.candidates = append(d.candidates, c); c.verdict.Fresh {
			settled = append(settled, entry.Artifact)
		}
	}
	return nil
}

// concerns reports whether an entry is about what the need means, or what it used to.
func (d *decision) concerns(entry *store.Entry) bool {
	asked, stored := d.need.Subject, entry.Certificate.Artifact.Subject
	switch {
	case !entry.Certificate.Artifact.World.Equal(d.need.World):
		return false
	case stored == d.identity.Subject || slices.ContainsFunc(entry.Origins, func(o store.Origin) bool { return o.Subject == asked }):
		return true
	case stored.Kind != asked.Kind || !asked.Covers(stored.Within):
		return false
	case d.identity.Known():
		// It has moved, unless the question named a package, or only has a wider scope.
		now := d.identity.Subject
		return stored.Name == now.Name && len(asked.Name) <= len(stored.Name) && !now.Covers(stored.Within)
	default:
		return strings.HasSuffix("."+stored.Name, "."+asked.Name)
	}
}

// judge checks a certificate's definitions, then its freshness.
func (r *Standard) judge(ctx context.Context, d *decision, c *certificate.Certificate) (certificate.Verdict, error) {
	if current := r.validator.Definition(); c.Validator != current || c.Artifact.Contract != claim.Contract || c.Artifact.Repository != r.repository {
		return certificate.Verdict{Reason: fmt.Sprintf("it was certified under %s and %s, and the rules are now %s and %s",
			c.Validator, c.Artifact.Contract, current, claim.Contract)}, nil
	}
	return r.validator.Replay(ctx, public.Of(d.snap), d.identity, c)
}
