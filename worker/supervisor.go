package worker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/needle/needle/certificate"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/claim/evidence"
	"github.com/needle/needle/snapshot"
	"github.com/needle/needle/snapshot/outline"
	"github.com/needle/needle/worker/command"
)

// A Supervisor gets one task done. It must be safe for concurrent use.
type Supervisor interface {
	// Describe says which worker a task would be given to.
	Describe() Description
	// Run hands each proposal to certify, and returns how the attempt went. An
	// error is a fault, and the attempt then still records what was spent.
	Run(ctx context.Context, task Task, certify Certify) (claim.Attempt, error)
}

// Certify validates a proposal against the task's snapshot, or a checkout's view
// of it. It returns a [*certificate.Rejection] for one that is disproved.
type Certify func(ctx context.Context, seen *snapshot.Snapshot, p claim.Proposal) error

const defaultTimeout = 10 * time.Minute

// Options adjusts the built-in supervisor. All but Timeout concern only a [Model].
type Options struct {
	// Timeout bounds one task, a repair included. It defaults to 10 minutes.
	Timeout time.Duration
	Budget  Budget
	// RunsDir holds the checkouts. It defaults to a folder in the user's cache folder.
	RunsDir string
	// Commands serves the run tool: see [command.New]. With none, every command is refused.
	Commands *command.Runner
	// Runs, if set, is given the result of each declared test that a model runs. Any store.Runs will do.
	Runs interface {
		PutRuns(ctx context.Context, repository string, runs []claim.TestRun) error
	}
	// Languages are outlined in addition to Go.
	Languages []outline.Language
	// Progress is told what the model is doing, in short lines that are safe to print.
	// Tasks that run at once call it at once.
	Progress func(line string)
}

type supervisor struct {
	worker Worker
	opts   Options
}

// Supervise returns the built-in supervisor of a worker. Options may be nil.
func Supervise(w Worker, opts *Options) Supervisor {
	return &supervisor{worker: w, opts: *cmp.Or(opts, &Options{})}
}

func (s *supervisor) Describe() Description {
	described := Describe(s.worker)
	if _, ok := s.worker.(Model); ok {
		described.Prompt = promptName(evidenceInstructions)
	}
	return described
}

func (s *supervisor) Run(ctx context.Context, task Task, certify Certify) (claim.Attempt, error) {
	if m, ok := s.worker.(Model); ok {
		return findEvidence(ctx, m, task, &s.opts, certify)
	}
	task.supervision = &s.opts
	return s.opts.timed(ctx, s.Describe().Profile, func(ctx context.Context, attempt *claim.Attempt) error {
		return s.work(ctx, task, certify, attempt)
	})
}

// timed makes an attempt within the time limit, and notes a fault in it.
func (o *Options) timed(ctx context.Context, profile claim.Profile, try func(context.Context, *claim.Attempt) error) (claim.Attempt, error) {
	attempt, limit := claim.Attempt{Profile: profile, Started: time.Now()}, cmp.Or(o.Timeout, defaultTimeout)
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("it took longer than the limit of %v", limit))
	defer cancel()
	err := try(ctx, &attempt)
	if attempt.Duration = time.Since(attempt.Started); err == nil {
		return attempt, nil
	}
	attempt.Outcome, attempt.Reason, attempt.Fallback = claim.Faulted, err.Error(), true
	if errors.Is(ctx.Err(), context.Canceled) || errors.Is(err, errCancelled) {
		attempt.Outcome = claim.Cancelled
	}
	return attempt, fmt.Errorf("worker %s: %w", profile.Worker, err)
}

// work runs a worker that needs no checkout.
func (s *supervisor) work(ctx context.Context, task Task, certify Certify, attempt *claim.Attempt) error {
	for {
		report, err := s.worker.Work(ctx, task)
		attempt.Usage, attempt.Server = attempt.Usage.Plus(report.Usage), report.Server
		attempt.Commands, attempt.Reason = append(attempt.Commands, report.Commands...), report.Declined
		if err := cmp.Or(context.Cause(ctx), err); err != nil {
			return err
		}
		p := report.Proposal
		if len(evidence.NeedOf(p).Obligations) == 0 {
			attempt.Outcome, attempt.Fallback = claim.Declined, true
			attempt.Reason = cmp.Or(attempt.Reason, "the worker found nothing")
			return nil
		}
		p.Subject, p.World = task.Need.Subject, task.Need.World
		if err = withinTask(task, p); err == nil {
			err = certify(ctx, task.Snapshot, p)
		}
		rejection, rejected := errors.AsType[*certificate.Rejection](err)
		if !rejected {
			attempt.Outcome = claim.Accepted
			return err
		}
		// Only a model can be expected to answer differently when told why.
		if attempt.Repairs > 0 || !evidence.ByModel(attempt.Profile, attempt.Usage.Tokens()) {
			attempt.Outcome, attempt.Reason, attempt.Fallback = claim.Refused, rejection.Reason, true
			return nil
		}
		attempt.Repairs++
		task.Refused = &Lead{Proposal: p, Reason: rejection.Reason}
	}
}

// withinTask refuses evidence that the plan did not ask for. A primary location
// is always allowed, since it says which declaration the rest is about.
func withinTask(task Task, p claim.Proposal) error {
	for _, offered := range evidence.NeedOf(p).Obligations {
		if !task.Need.IsQuestion() && !task.Wants(offered.Predicate) && (offered.Predicate != claim.ImplementationLocation || len(p.Locations) > 1 && !evidence.OnlyCites(p)) {
			return &certificate.Rejection{Reason: fmt.Sprintf("%s was not asked for. %s", offered, task.Instruction())}
		}
	}
	return nil
}
