package needletest

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/worker"
)

// A Worker stands in for a model, and records each task that it is given. What
// it proposes is validated like anything else. It is safe for concurrent use.
type Worker struct {
	play worker.Func

	mu    sync.Mutex
	tasks []worker.Task
}

// Play returns a worker that answers each task with a function.
func Play(play worker.Func) *Worker { return &Worker{play: play} }

// Script returns a worker that knows some proposals. It answers a task from the
// first whose subject has the name that was asked, less the lists that the task
// does not want. It declines any other task.
func Script(proposals ...claim.Proposal) *Worker {
	return Play(func(_ context.Context, task worker.Task) (worker.Report, error) {
		for _, p := range proposals {
			subject, err := p.Subject.Normalize()
			if err != nil {
				return worker.Report{}, fmt.Errorf("the script: %w", err)
			}
			if subject.Name == task.Need.Subject.Name && (subject.Within == "" || subject.Within == task.Need.Subject.Within) {
				return worker.Report{Proposal: wanted(task, p)}, nil
			}
		}
		return worker.Report{Declined: "the script has nothing about " + task.Need.Subject.String()}, nil
	})
}

func wanted(task worker.Task, p claim.Proposal) claim.Proposal {
	if task.Need.IsQuestion() {
		return p
	}
	if !task.Wants(claim.ImplementationLocation) {
		p.Locations = nil
	}
	if !task.Wants(claim.RuntimeFlow) {
		p.Flow = nil
	}
	if !task.Wants(claim.FocusedTests) {
		p.Tests = nil
	}
	return p
}

// Work records a task, and answers it.
func (w *Worker) Work(ctx context.Context, task worker.Task) (worker.Report, error) {
	w.mu.Lock()
	w.tasks = append(w.tasks, task)
	w.mu.Unlock()
	return w.play(ctx, task)
}

// Tasks returns the tasks that the worker was given, in order.
func (w *Worker) Tasks() []worker.Task {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.tasks)
}

// Runs counts the tasks that the worker was given. A repair counts as one more.
func (w *Worker) Runs() int { return len(w.Tasks()) }
