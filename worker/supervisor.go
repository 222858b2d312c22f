package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/needle/needle/certificate"
	"github.com/needle/needle/claim"
)

// A Supervisor gets one task done. It must be safe for concurrent use.
type Supervisor interface {
	// Describe says which worker a task would be given to.
	Describe() Description
	// Run hands each proposal to certify, and returns how the attempt went. An error is a fault.
	Run(ctx context.Context, task Task, certify Certify) (claim.Attempt, error)
}

// Certify validates a proposal. It returns a [*certificate.Rejection] for one that is not true.
type Certify func(ctx context.Context, p claim.Proposal) error

// DefaultTimeout is how long a worker has for one task, a repair included.
const DefaultTimeout = 10 * time.Minute

// Options adjusts the built-in supervisor.
type Options struct {
	// Timeout replaces [DefaultTimeout].
	Timeout time.Duration
}

type supervisor struct {
	worker  Worker
	timeout time.Duration
}

// Supervise returns the built-in supervisor of a worker. Options may be nil.
func Supervise(w Worker, opts *Options) Supervisor {
	opts = cmp.Or(opts, &Options{})
	return &supervisor{worker: w, timeout: cmp.Or(opts.Timeout, DefaultTimeout)}
}

func (s *supervisor) Describe() Description { return Describe(s.worker) }

func (s *supervisor) Run(ctx context.Context, task Task, certify Certify) (attempt claim.Attempt, err error) {
	attempt = claim.Attempt{Profile: s.Describe().Profile, Started: time.Now()}
	defer func() { attempt.Duration = time.Since(attempt.Started) }()
	ctx, cancel := context.WithTimeoutCause(ctx, s.timeout, fmt.Errorf("it took longer than the limit of %v", s.timeout))
	defer cancel()

	for {
		report, err := s.worker.Work(ctx, task)
		attempt.Usage, attempt.Server = attempt.Usage.Plus(report.Usage), report.Server
		attempt.Commands, attempt.Reason = append(attempt.Commands, report.Commands...), report.Declined
		if err := cmp.Or(context.Cause(ctx), err); err != nil {
			return attempt, fmt.Errorf("worker %s: %w", attempt.Profile.Worker, err)
		}
		p := report.Proposal
		if len(p.Need().Obligations) == 0 {
			attempt.Outcome, attempt.Fallback = claim.Declined, true
			attempt.Reason = cmp.Or(attempt.Reason, "the worker found nothing")
			return attempt, nil
		}
		p.Subject, p.World = task.Need.Subject, task.Need.World
		if err = withinTask(task, p); err == nil {
			err = certify(ctx, p)
		}
		rejection, rejected := errors.AsType[*certificate.Rejection](err)
		if !rejected {
			attempt.Outcome = claim.Accepted
			return attempt, err
		}
		// Only a model can be expected to answer differently when told why.
		if attempt.Repairs > 0 || !attempt.Profile.IsModel(attempt.Usage.Tokens()) {
			attempt.Outcome, attempt.Reason, attempt.Fallback = claim.Refused, rejection.Reason, true
			return attempt, nil
		}
		attempt.Repairs++
		task.Refused = &Lead{Proposal: p, Reason: rejection.Reason}
	}
}

// withinTask refuses evidence that the plan did not ask for. A primary location
// is always allowed, since it says which holder the rest is about.
func withinTask(task Task, p claim.Proposal) error {
	for _, offered := range p.Need().Obligations {
		if !task.Wants(offered.Predicate) && (offered.Predicate != claim.ImplementationLocation || len(p.Locations) > 1) {
			return &certificate.Rejection{Reason: fmt.Sprintf("%s was not asked for. %s", offered, task.Instruction())}
		}
	}
	return nil
}
