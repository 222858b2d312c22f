// Package checker puts before the host's validator all that is served without a stored
// certificate: uses, callees, further tests, affected tests and the citations of findings.
//
// The reference graph finds those, by the built-in validator's own rules, so that validator is
// not asked again. Any other is: about each test, and about each file that the rest are in.
package checker

import (
	"cmp"
	"context"
	"errors"

	"github.com/needle/needle/certificate"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/certificate/query"
	"github.com/needle/needle/internal/lists"
	"github.com/needle/needle/internal/snapshot"
	"github.com/needle/needle/internal/snapshot/public"
	"github.com/needle/needle/snapshot/outline"
)

// A Checker is a validator, together with the index in which evidence is found for it.
type Checker struct {
	certificate.Validator
	Index *query.Index
	// Repository is the name under which proposals are validated and stored.
	Repository string
	builtin    bool
	// edition stands in for that of a validator which has none.
	edition func() string
}

// indexed is the built-in validator. A wrapper of it is not one.
type indexed interface {
	certificate.Validator
	Index() *query.Index
	Edition() string
}

// New returns the checker of a validator, which is the built-in one if v is nil.
// The languages count unless v has its own, as the built-in validator and a Checker do.
func New(v certificate.Validator, repository string, languages ...outline.Language) *Checker {
	switch v := v.(type) {
	case nil:
		return New(certificate.New(languages...), repository)
	case *Checker:
		c := *v
		c.Repository = cmp.Or(repository, c.Repository)
		return &c
	case indexed:
		return &Checker{Validator: v, Index: v.Index(), Repository: repository, builtin: true, edition: v.Edition}
	}
	return New(nil, repository, languages...).Wrapped(func(certificate.Validator) certificate.Validator { return v })
}

// Wrapped returns the checker of what a wrapper, if there is one, makes of the validator.
func (c *Checker) Wrapped(wrap func(certificate.Validator) certificate.Validator) *Checker {
	if wrap == nil {
		return c
	}
	return &Checker{Validator: wrap(c.Validator), Index: c.Index, Repository: c.Repository, edition: c.edition}
}

// Version names the rules more closely than their definition does, since later ones may accept what
// these refuse. A refusal is remembered only for one version. A validator may have its own Edition.
func (c *Checker) Version() claim.Definition {
	if v, ok := c.Validator.(interface{ Edition() string }); ok {
		return c.Definition() + " " + claim.Definition(v.Edition())
	}
	return c.Definition() + " " + claim.Definition(c.edition())
}

// IsRefusal reports whether an error of a validator is its answer, and no fault.
func IsRefusal(err error) bool {
	_, rejected := errors.AsType[*certificate.Rejection](err)
	_, unproved := errors.AsType[*certificate.Unproved](err)
	return rejected || unproved
}

// Check returns nil if the validator would serve something that the index has found, and else its refusal or a fault.
func (c *Checker) Check(ctx context.Context, snap *snapshot.Snapshot, p claim.Proposal) error {
	if c.builtin {
		return nil
	}
	certificates, err := c.Validate(ctx, public.Of(snap), c.Repository, p)
	if err != nil {
		return err
	}
	if len(certificates) == 0 {
		return &certificate.Unproved{Links: []string{"the validator gave no certificate"}}
	}
	for _, made := range certificates {
		identity, err := c.Identify(ctx, public.Of(snap), made.Artifact.Subject, made.Artifact.World)
		if err != nil {
			return err
		}
		if verdict, err := c.Replay(ctx, public.Of(snap), identity, made); err != nil || !verdict.Fresh {
			return cmp.Or[error](err, &certificate.Rejection{Reason: verdict.Reason})
		}
	}
	return nil
}

// fileCheck returns a function that is [Checker.Check] for the location of a file, and asks about each only once.
func (c *Checker) fileCheck(ctx context.Context, snap *snapshot.Snapshot, world claim.World) func(path string) error {
	answers := map[string]error{}
	return func(path string) error {
		err, asked := answers[path]
		if !asked {
			err = c.Check(ctx, snap, claim.Proposal{
				Subject: claim.Subject{Kind: claim.File, Name: path, Within: path}, World: world,
				Locations: []claim.Citation{{Role: claim.Primary, Path: path}},
			})
			answers[path] = err
		}
		return err
	}
}

// sift returns the first of some leads that pass a check, up to most, and those before them that were refused.
func sift(leads []claim.Lead, most int, check func(claim.Lead) error) (accepted, refused []claim.Lead, _ error) {
	for _, lead := range leads {
		if len(accepted) == most {
			break
		}
		switch err := check(lead); {
		case err == nil:
			accepted = append(accepted, lead)
		case IsRefusal(err):
			lead.Why = "the validator refuses it: " + err.Error()
			refused = append(refused, lead)
		default:
			return nil, nil, err
		}
	}
	return accepted, refused, nil
}

// Accepted returns the first of some uses or callees, up to most, whose files the validator accepts, and those before them whose files it refuses.
func (c *Checker) Accepted(ctx context.Context, snap *snapshot.Snapshot, world claim.World, found []claim.Lead, most int) (accepted, refused []claim.Lead, _ error) {
	if c.builtin {
		return lists.First(found, most), nil, nil
	}
	check := c.fileCheck(ctx, snap, world)
	return sift(found, most, func(lead claim.Lead) error { return check(lead.Path) })
}

// AcceptedTests returns the first of a subject's proved tests, up to most, that the validator accepts, and those before them that it refuses.
func (c *Checker) AcceptedTests(ctx context.Context, snap *snapshot.Snapshot, subject claim.Subject, world claim.World, proved []claim.Lead, most int) (accepted, refused []claim.Lead, _ error) {
	if c.builtin {
		return lists.First(proved, most), nil, nil
	}
	return sift(proved, most, func(test claim.Lead) error {
		return c.Check(ctx, snap, claim.Proposal{Subject: subject, World: world, Tests: []claim.TestCitation{{Path: test.Path, Name: test.Symbol}}})
	})
}

// Affected is [query.Index.Affected], less the tests in files that the validator rejects.
func (c *Checker) Affected(ctx context.Context, snap *snapshot.Snapshot, world claim.World, before map[string][]byte) (*query.Affected, error) {
	var fault error
	check := c.fileCheck(ctx, snap, world)
	affected, err := c.Index.Affected(ctx, snap, world, before, func(path string) bool {
		rejection, err := rejectionIn(check(path))
		fault = cmp.Or(fault, err)
		return rejection == nil
	})
	return affected, cmp.Or(fault, err)
}

// rejectionIn sorts an error of a validator into a rejection or a fault. What is merely not proved is neither.
func rejectionIn(err error) (*certificate.Rejection, error) {
	if rejection, ok := errors.AsType[*certificate.Rejection](err); ok || IsRefusal(err) {
		return rejection, nil
	}
	return nil, err
}
