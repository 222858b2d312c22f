package certificate

import (
	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/claim/ids"
	"github.com/needle/needle/internal/digest"
)

// A Proof is a sufficiency certificate: it says that a plan satisfies a need,
// or part of one. It contains no line numbers, so it lasts as long as its
// certificates do, and checking it again takes no model.
type Proof struct {
	Engine     claim.Definition `json:"engine"`
	Repository string           `json:"repository"`
	// Need has the required obligations, and the world that every selection shares.
	Need claim.Need `json:"need"`
	// Subject is the canonical subject that the need was found to mean.
	Subject  claim.Subject `json:"subject"`
	Selected []Selection   `json:"selected"`
	// Steps gives, for each of the need's obligations, the index of the
	// selection that satisfies it, or -1 where none does.
	Steps []int `json:"steps"`
	// Uncontradicted records that no fresh evidence conflicted with the plan.
	Uncontradicted bool `json:"uncontradicted"`
	// Residual is set while the need's free-text constraint is unanswered.
	Residual bool `json:"residual"`
	// Snapshot is the source on which a model answered the constraint, if one did.
	Snapshot [32]byte `json:"snapshot"`
}

// A Selection is one artifact of a plan, or some claims from one.
type Selection struct {
	Certificate ID               `json:"certificate"`
	Artifact    claim.ArtifactID `json:"artifact"`
	Freshness   Freshness        `json:"freshness"`
	// Claims lists the parts that are served as claims. It is empty when the whole artifact is served.
	Claims []int `json:"claims,omitempty"`
}

// ProofID names a proof by its content.
type ProofID = digest.ID[Proof]

// ID returns the proof's identity.
func (p *Proof) ID() ProofID {
	f := digest.New("needle proof 1").Text(string(p.Engine)).ID(ids.Request(p.Need, p.Repository)).ID(p.Snapshot)
	f = ids.Subject(f, p.Subject).Int(bit(p.Uncontradicted)).Int(bit(p.Residual)).Int(len(p.Selected))
	for _, s := range p.Selected {
		f = f.ID(s.Certificate).ID(s.Artifact).Text(string(s.Freshness)).Int(len(s.Claims))
		for _, part := range s.Claims {
			f = f.Int(part)
		}
	}
	for _, step := range p.Steps {
		f = f.Int(step)
	}
	return f.Sum()
}

func bit(set bool) int {
	if set {
		return 1
	}
	return 0
}
