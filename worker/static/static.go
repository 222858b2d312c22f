// Package static is the worker that needs no model and no network. It locates symbols,
// options, keys, files and packages, finds tests, and traces a value where the reference
// graph proves its flow. Where it would have to guess, it declines.
package static

import (
	"cmp"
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

// Describe says that the worker finds every type of evidence.
func (*Worker) Describe() worker.Description {
	return worker.Description{Profile: claim.Profile{Worker: "static"}, Finds: claim.Predicates()}
}

// Work proposes what it can find.
func (w *Worker) Work(ctx context.Context, task worker.Task) (report worker.Report, err error) {
	subject, proposal := task.Need.Subject, &report.Proposal
	if subject.Kind == claim.Behavior {
		report.Declined = "free text is no evidence; ask it as a question"
		return report, nil
	}
	decline := func(format string) { report.Declined = cmp.Or(report.Declined, fmt.Sprintf(format, subject.Name)) }
	primary, sure := task.Identity.Only()
	switch ref := primary.Ref; {
	case !sure && (task.Wants(claim.ImplementationLocation) || task.Wants(claim.RuntimeFlow)):
		report.Declined = undecided(task.Identity)
	case task.Wants(claim.ImplementationLocation):
		proposal.Locations = []claim.Citation{{Role: claim.Primary, Path: ref.Path, Symbol: ref.Symbol, Line: ref.Line}}
	}
	if sure && task.Wants(claim.RuntimeFlow) {
		if proposal.Flow, err = w.rules.FindFlow(ctx, task.Snapshot, subject, task.Need.World); err != nil {
			return report, err
		}
		if len(proposal.Flow) == 0 {
			decline("no certain references lead from %s to code that acts on its value")
		}
	}
	if task.Wants(claim.FocusedTests) {
		tests, err := w.rules.TestLeads(ctx, task.Snapshot, subject, task.Need.World)
		if err != nil {
			return report, err
		}
		for _, test := range tests.Proved[:min(len(tests.Proved), maxTests)] {
			proposal.Tests = append(proposal.Tests, claim.TestCitation{Path: test.Path, Name: test.Symbol})
		}
		if len(proposal.Tests) == 0 {
			decline("no test built for this platform is proved to use %s, itself or through one helper")
		}
	}
	return report, nil
}

func undecided(identity *certificate.Identity) string {
	var places []string
	for _, h := range identity.Holders {
		if len(places) < 8 && h.Likely {
			places = append(places, fmt.Sprintf("%s:%d", h.Ref.Path, h.Line))
		}
	}
	remedy := "submit the one that you mean"
	if identity.Subject.Within != identity.Holders[0].Ref.Path {
		remedy = "narrow it to one file, or " + remedy
	}
	return fmt.Sprintf("%s has more than one definition in one package, at %s; %s", identity.Subject.Name, claim.Join(places), remedy)
}
