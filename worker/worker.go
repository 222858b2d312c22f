// Package worker runs the workers that find evidence. A [Worker] only proposes, and a
// [Supervisor] keeps it to its task and its budget.
package worker

import (
	"context"
	"fmt"
	"slices"

	"github.com/needle/needle/certificate"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/limits"
	"github.com/needle/needle/internal/lists"
	"github.com/needle/needle/snapshot"
)

// A Worker looks for evidence. It must be safe for concurrent use.
//
// An error is a fault, such as a provider that is down, and the task may be
// given again. Finding nothing is not a fault: see [Report.Declined].
type Worker interface {
	Work(ctx context.Context, task Task) (Report, error)
}

// Func is a function that is a [Worker].
type Func func(ctx context.Context, task Task) (Report, error)

// Work calls f.
func (f Func) Work(ctx context.Context, task Task) (Report, error) { return f(ctx, task) }

// A Task is the part of a need that no stored evidence satisfies.
type Task struct {
	Repository string
	Need       claim.Need
	// Missing has the obligations to work on. Evidence of any other type is refused.
	// If the need is a question, it has a location, and the proposal should have an answer.
	Missing []claim.Obligation
	// Covered is the evidence that is already certified, and must not be found again.
	Covered []claim.Proposal
	// Tests are the commands of the subject's certified tests. No others count as tests.
	Tests []claim.TestPlan
	// Leads is evidence that was true once. None of it is verified.
	Leads []Lead
	// Hints is the code that ranks best for a question in free text.
	Hints []claim.Lead
	// Identity is what the validator takes the subject to mean.
	Identity *certificate.Identity
	// Snapshot is the source to work on. Root is its worktree, which a worker must not write to.
	Snapshot *snapshot.Snapshot
	Root     string
	// Refused is set when the worker is asked to repair a proposal.
	Refused *Lead

	// supervision is how the built-in supervisor is set, for a [Model] inside another worker.
	supervision *Options
}

// A Lead is a proposal that is stale or was rejected, and why.
type Lead struct {
	Proposal claim.Proposal
	Reason   string
}

// Wants reports whether a type of evidence is among what is missing.
func (t Task) Wants(predicate claim.Predicate) bool {
	return slices.ContainsFunc(t.Missing, func(o claim.Obligation) bool { return o.Predicate == predicate })
}

// Instruction says in words what to find, and what not to look for again.
func (t Task) Instruction() string {
	if t.Need.IsQuestion() {
		return fmt.Sprintf("Answer this in up to %d characters, with the locations that the answer rests on: %q", limits.MaxAnswer, t.Need.Subject.Name)
	}
	var missing []string
	for _, o := range t.Missing {
		missing = append(missing, o.String())
	}
	text := fmt.Sprintf("Find only this for the %s %s: %s.", t.Need.Subject.Kind, t.Need.Subject, lists.Join(missing))
	if len(t.Covered) > 0 {
		text += " The covered evidence is certified: build on it, and do not search for it again."
	}
	return text
}

// A Report is what a worker found, and what that took.
type Report struct {
	// Proposal needs no subject or world: they are the task's.
	Proposal claim.Proposal
	// Declined says why there is no proposal, or why it lacks something.
	Declined string
	Usage    claim.Usage
	// Server is the version of the program that hosted the model.
	Server   string
	Commands [][]string
}

// A Description says what a worker is, before it runs.
type Description struct {
	claim.Profile
	// Finds lists the types of evidence that it looks for. Nil means all.
	Finds []claim.Predicate
	// BaseURL is where a model is reached, unless that is the worker's default.
	BaseURL string
}

// Offers reports whether the worker looks for a type of evidence.
func (d Description) Offers(predicate claim.Predicate) bool {
	return d.Finds == nil || slices.Contains(d.Finds, predicate)
}

// Mechanical reports whether the worker is known to have no model: it names
// none, and looks only for some types of evidence. It is then cheap to run
// again, and cannot answer free text.
func (d Description) Mechanical() bool { return d.Model == "" && d.Finds != nil }

// Describe returns the description that a worker gives through a method
// Describe() Description. One that has none is named by its type.
func Describe(w Worker) Description {
	if described, ok := w.(interface{ Describe() Description }); ok {
		return described.Describe()
	}
	return Description{Profile: claim.Profile{Worker: fmt.Sprintf("%T", w)}}
}
