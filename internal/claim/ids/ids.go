// Package ids adds the values of package claim to digests, and names requests and attempts.
// Stores keep these identities, so what each function writes must never change.
package ids

import (
	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/digest"
)

// Ref adds a ref to an identity.
func Ref(f digest.Fields, r claim.Ref) digest.Fields { return f.Text(r.Path, r.Symbol).Int(r.Line) }

// Subject adds a subject to an identity.
func Subject(f digest.Fields, s claim.Subject) digest.Fields {
	return f.Text(string(s.Kind), s.Name, s.Within)
}

// World adds a world to an identity.
func World(f digest.Fields, w claim.World) digest.Fields { return f.Text(w.OS, w.Arch).List(w.Tags) }

// Obligations adds obligations to an identity.
func Obligations(f digest.Fields, obligations ...claim.Obligation) digest.Fields {
	for _, o := range obligations {
		f = f.Text(string(o.Predicate)).Int(int(o.Facets))
	}
	return f
}

// Request returns the identity of a normalised need in a repository.
func Request(n claim.Need, repository string) claim.RequestID {
	f := digest.New("needle request 1").Text(repository, n.Constraint)
	return Obligations(World(Subject(f, n.Subject), n.World), n.Obligations...).Sum()
}

// Attempt returns the key of an attempt at some of a request's obligations.
// The validator is part of it, since other rules may accept what these refused.
func Attempt(request claim.RequestID, missing []claim.Obligation, snapshot [32]byte, p claim.Profile, validator claim.Definition) claim.AttemptKey {
	f := digest.New("needle attempt 1").ID(request).ID(snapshot).Text(p.Worker, p.Model, p.Reasoning, p.Prompt, p.Provider, string(validator))
	return Obligations(f, missing...).Sum()
}
