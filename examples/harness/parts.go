package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/needle/needle/certificate"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/snapshot"
	"github.com/needle/needle/worker"
)

// conventions is a worker that knows where this project defines its options.
// It need not be sure: whatever it proposes is validated.
type conventions struct{}

func (conventions) Work(_ context.Context, task worker.Task) (worker.Report, error) {
	if task.Need.Subject.Kind != claim.CLIOption {
		return worker.Report{Declined: "this worker locates only options"}, nil
	}
	location := claim.Citation{Role: claim.Primary, Path: "flags.go", Symbol: "parseFlags"}
	return worker.Report{Proposal: claim.Proposal{Locations: []claim.Citation{location}}}, nil
}

// Describe is optional. With it, the worker is never run for a flow or for tests.
func (conventions) Describe() worker.Description {
	return worker.Description{Profile: claim.Profile{Worker: "conventions"}, Finds: []claim.Predicate{claim.ImplementationLocation}}
}

// noLegacy adds a rule to a validator: no flow may lead through code that is being retired.
type noLegacy struct{ certificate.Validator }

// Definition differs from the inner one, so that evidence certified without the rule is not served.
func (v noLegacy) Definition() claim.Definition { return v.Validator.Definition() + "+no-legacy/1" }

func (v noLegacy) Validate(ctx context.Context, snap *snapshot.Snapshot, repository string, p claim.Proposal) ([]*certificate.Certificate, error) {
	for i, step := range p.Flow {
		if strings.HasSuffix(step.Path, "_legacy.go") {
			return nil, &certificate.Rejection{Reason: fmt.Sprintf("flow[%d]: %s is being retired; cite the code that replaces it", i, step.Path)}
		}
	}
	return v.Validator.Validate(ctx, snap, repository, p)
}
