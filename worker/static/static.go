// Package static is the worker that needs no model and no network. It locates
// symbols, options, keys, files and packages, and finds tests. It never invents
// a flow, and where it would have to guess, it declines.
package static

import (
	"context"
	"fmt"

	"github.com/needle/needle/certificate"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/worker"
)

// maxTests is how many tests are proposed. Each one more is another way for the evidence to go stale.
const maxTests = 3

// Worker finds evidence by syntax.
type Worker struct{ rules *certificate.Structural }

// New returns a worker that searches by a validator's own rules, and shares its outlines.
func New(rules *certificate.Structural) *Worker { return &Worker{rules} }

// Describe says that the worker finds locations and tests.
func (*Worker) Describe() worker.Description {
	return worker.Description{
		Profile: claim.Profile{Worker: "static"},
		Finds:   []claim.Predicate{claim.ImplementationLocation, claim.FocusedTests},
	}
}

// Work proposes what it can find.
func (w *Worker) Work(ctx context.Context, task worker.Task) (worker.Report, error) {
	var report worker.Report
	subject := task.Need.Subject
	if subject.Kind == claim.Behavior {
		report.Declined = "free text cannot be found without a model; name a symbol, an option or a key, or submit what you find"
		return report, nil
	}
	primary, sure := task.Identity.Only()
	switch {
	case !task.Wants(claim.ImplementationLocation):
	case sure:
		ref := primary.Ref
		report.Proposal.Locations = []claim.Citation{{Role: claim.Primary, Path: ref.Path, Symbol: ref.Symbol, Line: ref.Line}}
	default:
		report.Declined = undecided(task.Identity)
	}
	if task.Wants(claim.FocusedTests) {
		tests, err := w.rules.FindTests(ctx, task.Snapshot, subject, task.Need.World, maxTests)
		if err != nil {
			return report, err
		}
		if report.Proposal.Tests = tests; len(tests) == 0 && report.Declined == "" {
			report.Declined = fmt.Sprintf("no test built for this platform uses %s, itself or through one helper", subject.Name)
		}
	}
	return report, nil
}

func undecided(identity *certificate.Identity) string {
	var places []string
	for _, h := range identity.Holders {
		if len(places) < 8 && (h.Likely || !identity.Holders[0].Likely) {
			places = append(places, fmt.Sprintf("%s:%d", h.Ref.Path, h.Line))
		}
	}
	if first := identity.Holders[0]; first.Likely {
		remedy := "submit the one that you mean"
		if identity.Subject.Within != first.Ref.Path {
			remedy = "narrow it to one file, or " + remedy
		}
		return fmt.Sprintf("%s has more than one likely primary in one package, at %s; %s", identity.Subject.Name, claim.Join(places), remedy)
	}
	return fmt.Sprintf("%s is used at %s, but nothing there looks like its definition as a %s; if one is, submit it",
		identity.Subject.Name, claim.Join(places), identity.Subject.Kind)
}
