// Package storefixture makes certificates, attempts and proofs for the tests of stores.
package storefixture

import (
	"fmt"
	"time"

	"github.com/needle/needle/certificate"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/claim/evidence"
	"github.com/needle/needle/internal/claim/ids"
	"github.com/needle/needle/internal/digest"
)

// Certificate returns a certificate of a symbol's location. Each revision is
// another certificate of the same artifact.
func Certificate(repository, symbol string, revision int) *certificate.Certificate {
	ref := claim.Ref{Path: "pkg/source.go", Symbol: symbol}
	artifact := claim.Artifact{
		Contract:   claim.Contract,
		Repository: repository,
		Subject:    claim.Subject{Kind: claim.Symbol, Name: symbol, Within: ref.Path},
		World:      claim.World{OS: "linux", Arch: "amd64"},
		Type:       claim.ImplementationLocation,
		Primary:    ref,
		Parts:      []claim.Part{{Role: claim.Primary, Ref: ref}},
	}
	return &certificate.Certificate{
		Artifact:  artifact,
		Validator: "validator/1",
		Coverage:  claim.ImplementationLocation.Obligation(),
		Freshness: certificate.WorktreeSemantic,
		Closure: []certificate.Dependency{
			{Question: certificate.Content, About: ref.String(), Answer: []certificate.Fact{{Ref: ref, Digest: Sum(revision)}}},
			{Question: certificate.Primaries, About: symbol, Answer: []certificate.Fact{{Ref: ref}}},
		},
		Claims: []certificate.ClaimCertificate{{Claim: artifact.Claims()[0], Closure: []int{0, 1}}},
	}
}

// Attempt returns an attempt of 30 tokens, made long ago, whose request and key follow from a name.
func Attempt(repository, name string) claim.Attempt {
	need := evidence.NeedFor(claim.LocateRoute, name)
	return claim.Attempt{
		Repository: repository,
		Request:    ids.Request(need, repository),
		Route:      need.Route,
		Subject:    need.Subject,
		Snapshot:   Sum("snapshot"),
		Key:        Sum(repository, name),
		Profile:    claim.Profile{Worker: "static"},
		Usage:      claim.Usage{InputTokens: 20, OutputTokens: 10},
		Started:    time.Date(2020, time.March, 4, 5, 6, 7, 123456789, time.UTC),
		Duration:   1234567 * time.Nanosecond,
		Outcome:    claim.Accepted,
	}
}

// Proof returns a proof that selects one certificate.
func Proof(cert *certificate.Certificate) *certificate.Proof {
	artifact := cert.Artifact
	return &certificate.Proof{
		Engine:         "engine/1",
		Repository:     artifact.Repository,
		Need:           evidence.NeedFor(claim.LocateRoute, artifact.Subject.Name),
		Subject:        artifact.Subject,
		Selected:       []certificate.Selection{{Certificate: cert.ID(), Artifact: artifact.ID(), Freshness: cert.Freshness}},
		Steps:          []int{0},
		Uncontradicted: true,
	}
}

// Sum returns a digest that stands for some values.
func Sum(values ...any) [32]byte {
	return digest.New("needle fixture").Text(fmt.Sprintf("%q", fmt.Sprintln(values...))).Sum()
}
