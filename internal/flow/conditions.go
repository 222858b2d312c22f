package flow

import (
	"slices"
	"strings"

	"github.com/needle/needle/internal/graph"
	"github.com/needle/needle/snapshot/outline"
)

// branch propagates a fact from a condition to the code that is control-dependent on it.
func (s *search) branch(f *fact, statement node) {
	subject := f.at.IsFirst() && statement.Op() != outline.Case || statement.Op() == outline.Case && statement.Kid(1) == f.at
	if !subject {
		if statement.Op() == outline.Case {
			statement = statement.Parent()
		}
		s.add(f.to(statement)) // it is the value of a branch
		return
	}
	f.consumed = f.consumed || f.path == ""
	// Control dependence is followed only in the cited steps.
	decides := f.path == "" && f.mixes == 0 && f.uncited == 0 && f.step >= 0
	for _, branch := range statement.From(1) {
		if statement.Op() == outline.Switch {
			s.store(f, branch.Kid(0))
		}
		// An else-if has a condition of its own.
		if decides && !f.controlled && branch != f.at && (branch.Op() != outline.If || !branch.IsLast()) && !s.decided.Contains(branch) {
			s.decided = branch
			s.control(f, branch, false)
		}
	}
	if decides && statement.Op() != outline.Loop && statement.Op() != outline.Assert {
		chosen := f.to(statement)
		chosen.controlled = true
		s.add(chosen)
	}
}

// control taints what a branch stores and returns, and the steps that it calls.
func (s *search) control(f *fact, code node, whole bool) {
	for n := range code.Walk() {
		next := f.to(n)
		next.controlled, next.mixing = !whole, false
		switch n.Op() {
		case outline.Assign:
			next.at = n.Kid(1)
			s.add(next)
		case outline.Return:
			next.at = n.Kid(0)
			s.add(next)
		case outline.Pair:
			if next.at = n.Kid(1); whole || !graph.InPattern(n) && s.Filled(n).Exists() {
				s.add(next)
			}
		case outline.Name, outline.Select:
			s.controlledCall(next, n, whole)
		}
	}
}

// controlledCall taints a step that a branch calls or passes on.
func (s *search) controlledCall(f *fact, name node, whole bool) {
	if !slices.ContainsFunc(s.steps, func(step Step) bool {
		return step.Site.Name == name.Text() || step.Site.Node().Has(outline.Constructor) && strings.HasSuffix("."+step.Site.Owner, "."+name.Text())
	}) {
		return
	}
	functions, trace := []node{s.Target(name)}, Basis{}
	if call := graph.CallOf(name); call.Exists() {
		functions, trace = s.callees(call)
	}
	for _, function := range functions {
		// Control dependence links only the next step.
		next := f.step+1 < len(s.steps) && s.steps[f.step+1].Site.Node() == function
		if function.Op() != outline.Func || s.stepAt(function) < 0 || !whole && !next {
			continue
		}
		runs := f.to(function).named(function.Text())
		runs.guarded, runs.Basis = !whole, trace
		runs.whole = whole
		s.add(runs)
	}
}
