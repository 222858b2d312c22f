package certificate

import (
	"slices"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/claim/ids"
	"github.com/needle/needle/internal/digest"
)

// Freshness says what must be unchanged for a certificate to stay true.
type Freshness string

// The two freshness requirements.
const (
	// WorktreeSemantic needs only the closure to be unchanged.
	WorktreeSemantic Freshness = "WorktreeSemantic"
	// SnapshotExact needs every file to be unchanged. It is the fallback for
	// evidence whose dependencies cannot be named.
	SnapshotExact Freshness = "SnapshotExact"
)

// A Certificate says that a validator found an artifact true, and what in the
// source that depends on.
type Certificate struct {
	Artifact  claim.Artifact   `json:"artifact"`
	Validator claim.Definition `json:"validator"`
	// Coverage is derived by the validator. No proposer has a say in it.
	Coverage  claim.Obligation `json:"coverage"`
	Freshness Freshness        `json:"freshness"`
	Closure   []Dependency     `json:"closure"`
	// Claims has one entry for each of the artifact's parts.
	Claims []ClaimCertificate `json:"claims"`
	// Notes, one for each part, and Gaps are the proposer's unverified words.
	// They are outside the identity.
	Notes []string `json:"notes,omitempty"`
	Gaps  []string `json:"gaps,omitempty"`
}

// A ClaimCertificate certifies one part of an artifact by itself. It has the
// subject, world and freshness requirement of the certificate that contains it,
// which is its origin.
type ClaimCertificate struct {
	Claim claim.ID `json:"claim"`
	// Facets are what the claim adds to the coverage.
	Facets claim.Facets `json:"facets"`
	// Closure selects, by index, the dependencies of the origin that this claim depends on.
	Closure []int `json:"closure"`
	// After lists, by index, the earlier steps of a flow that this one is certified to follow.
	After []int `json:"after,omitempty"`
}

// CoverageOf returns what some of the certificate's claims cover together, or all of them if parts is nil.
func (c *Certificate) CoverageOf(parts []int) claim.Obligation {
	coverage, everywhere := claim.Obligation{Predicate: c.Artifact.Type}, claim.InPackage|claim.ContractComplete
	for i, certified := range c.Claims {
		if parts != nil && !slices.Contains(parts, i) {
			// A flow that lacks any step is not a flow.
			everywhere &^= claim.ContractComplete
			continue
		}
		coverage.Facets |= certified.Facets
		everywhere &= certified.Facets
	}
	coverage.Facets &^= (claim.InPackage | claim.ContractComplete) &^ everywhere
	return coverage
}

// ID names a certificate by all that it binds.
type ID = digest.ID[Certificate]

// ID returns the certificate's identity.
func (c *Certificate) ID() ID {
	f := digest.New("needle certificate 1").ID(c.Artifact.ID()).Text(string(c.Validator), string(c.Freshness))
	inputs := inputsOf(c.Artifact)
	f = ids.Obligations(f, c.Coverage).Int(len(inputs))
	for _, input := range inputs {
		f = f.ID(input)
	}
	f = f.Int(len(c.Closure))
	for _, dependency := range c.Closure {
		f = dependency.fields(f)
	}
	for _, certified := range c.Claims {
		f = f.ID(certified.Claim).Int(int(certified.Facets))
		for _, indexes := range [][]int{certified.Closure, certified.After} {
			f = f.Int(len(indexes))
			for _, i := range indexes {
				f = f.Int(i)
			}
		}
	}
	return f.Sum()
}

// inputsOf returns the artifacts that one is derived from: a flow and tests
// both depend on the location of the subject's primary.
func inputsOf(a claim.Artifact) []claim.ArtifactID {
	if a.Type == claim.ImplementationLocation || a.Primary == (claim.Ref{}) {
		return nil
	}
	a.Type, a.Parts, a.Absent, a.AbsentWithin = claim.ImplementationLocation, []claim.Part{{Role: claim.Primary, Ref: a.Primary}}, nil, ""
	return []claim.ArtifactID{a.ID()}
}
