// Package static is the worker that needs no model and no network. It locates symbols,
// options, keys, files and packages, finds tests, and traces a value where the reference
// graph proves its flow. Where it would have to guess, it declines.
package static

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/needle/needle/certificate"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/certificate/checker"
	"github.com/needle/needle/internal/claim/evidence"
	"github.com/needle/needle/internal/lists"
	"github.com/needle/needle/internal/snapshot/public"
	"github.com/needle/needle/snapshot/outline"
	"github.com/needle/needle/worker"
)

// maxTests is how many tests are proposed. Each one more is another way for the evidence to go stale.
const maxTests = 3

type static struct{ checker *checker.Checker }

// New returns a worker that proposes only flows and tests that a validator accepts. It reads
// the languages of the built-in validator, if v is that, and else Go and any others given.
func New(v certificate.Validator, languages ...outline.Language) worker.Worker {
	return static{checker.New(v, "", languages...)}
}

// A finder adds one type of evidence to a proposal, or says why it cannot.
type finder func(w static, ctx context.Context, task worker.Task, p *claim.Proposal) (declined string, _ error)

var finders = map[claim.Predicate]finder{
	claim.ImplementationLocation: static.location,
	claim.RuntimeFlow:            static.flow,
	claim.FocusedTests:           static.tests,
}

// Describe says that the worker finds every type of evidence.
func (static) Describe() worker.Description {
	return worker.Description{Profile: claim.Profile{Worker: "static"}, Finds: evidence.Predicates()}
}

// Work proposes what it can find.
func (w static) Work(ctx context.Context, task worker.Task) (report worker.Report, _ error) {
	if task.Need.Subject.Kind == claim.Behavior {
		return worker.Report{Declined: "free text has no evidence; ask it as a question"}, nil
	}
	for _, p := range lists.Filter(evidence.Predicates(), task.Wants) {
		declined, err := finders[p](w, ctx, task, &report.Proposal)
		if err != nil {
			return report, err
		}
		report.Declined = cmp.Or(report.Declined, declined)
	}
	return report, nil
}

func (static) location(_ context.Context, task worker.Task, p *claim.Proposal) (string, error) {
	if why := undecided(task.Identity); why != "" {
		return why, nil
	}
	ref := task.Identity.Holders[0].Ref
	p.Locations = []claim.Citation{{Role: claim.Primary, Path: ref.Path, Symbol: ref.Symbol, Line: ref.Line}}
	return "", nil
}

func (w static) flow(ctx context.Context, task worker.Task, p *claim.Proposal) (string, error) {
	if why := undecided(task.Identity); why != "" {
		return why, nil
	}
	subject, world := task.Need.Subject, task.Need.World
	steps, err := w.checker.Index.FindFlow(ctx, public.Unwrap(task.Snapshot), subject, world)
	if err != nil || len(steps) == 0 {
		return "could not prove where the value of " + subject.Name + " is used", err
	}
	err = w.checker.Check(ctx, public.Unwrap(task.Snapshot), claim.Proposal{Subject: subject, World: world, Flow: steps})
	if checker.IsRefusal(err) {
		return "the validator refuses the flow that was found: " + err.Error(), nil
	}
	p.Flow = steps
	return "", err
}

func (w static) tests(ctx context.Context, task worker.Task, p *claim.Proposal) (string, error) {
	subject, world := task.Need.Subject, task.Need.World
	found, err := w.checker.Index.Tests(ctx, public.Unwrap(task.Snapshot), subject, world)
	if err != nil {
		return "", err
	}
	accepted, refused, err := w.checker.AcceptedTests(ctx, public.Unwrap(task.Snapshot), subject, world, found.Proved, maxTests)
	for _, test := range accepted {
		p.Tests = append(p.Tests, claim.TestCitation{Path: test.Path, Name: test.Symbol})
	}
	switch {
	case len(accepted) > 0:
		return "", err
	case found.Itself:
		return subject.Name + " is itself a test, and the lead has the command that runs it; to find other tests, ask about the code that it tests", err
	case len(refused) > 0:
		return refused[0].Symbol + " uses " + subject.Name + ", but " + refused[0].Why, err
	default:
		return "no test for this platform is proved to use " + subject.Name + ", directly or through one helper", err
	}
}

// undecided says why a subject has no one definition, or returns "" if it has.
func undecided(identity *certificate.Identity) string {
	all := identity.Holders
	if len(all) == 0 {
		return cmp.Or(identity.Reason, "no definition of the subject is known")
	}
	if !slices.ContainsFunc(all, func(h certificate.Holder) bool { return h.Group != all[0].Group }) {
		return ""
	}
	var places []string
	for _, h := range all {
		if len(places) < 8 && h.Likely {
			places = append(places, fmt.Sprintf("%s:%d", h.Ref.Path, h.Line))
		}
	}
	remedy := "submit the one that you mean"
	if identity.Subject.Within != all[0].Ref.Path {
		remedy = "narrow it to one file, or " + remedy
	}
	return fmt.Sprintf("%s has more than one definition in one package, at %s; %s", identity.Subject.Name, lists.Join(places), remedy)
}
