package tools

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/resolver"
	"github.com/needle/needle/store"
	"github.com/needle/needle/worker/change"
)

// WithNext returns a result with what the model should do next, if anything.
func WithNext(result *resolver.Result, next string) *resolver.Result {
	if next != "" {
		result = new(*result)
		result.Pending = append(slices.Clip(result.Pending), next)
		result.View += "\nnext: " + next
	}
	return result
}

// maxDiff is the largest diff that is put in a model's context.
const maxDiff = 16 << 10

// ShowChange returns the text of a change. It keeps the diff only if that is new to the caller, and small.
func ShowChange(c *change.Change, newDiff bool) string {
	next := "next: " + afterChange(c)
	if newDiff && len(c.Diff) > maxDiff {
		next = fmt.Sprintf("The diff has %d bytes, and is left out: 'needle change show %s' prints it.\n\n%s", len(c.Diff), c.ID, next)
	}
	if !newDiff || len(c.Diff) > maxDiff {
		c.Diff = ""
	}
	return strings.Join(append(c.View(), "", next), "\n")
}

// Blame marks an error of a change as [BadArguments], if the model's call is its cause.
func Blame(err error) error {
	if errors.Is(err, change.ErrBadRequest) || errors.Is(err, change.ErrNotFound) || errors.Is(err, store.ErrAmbiguousID) {
		return BadArguments{err}
	}
	return err
}

// AfterNeed says what to do next, where the view does not. What is missing of a known subject is already pending.
func AfterNeed(need claim.Need, result *resolver.Result) string {
	switch {
	case result.Complete() || result.Resolution == resolver.Bypass:
		return ""
	case result.Resolution == resolver.Ambiguous:
		return "for more on one of the candidates, ask with it as the subject"
	case result.Resolution == resolver.Contradicted:
		return "read the code yourself, and tell the user that 'needle forget ID' removes the wrong one"
	case len(result.Findings) > 0:
		return ""
	case result.Subject.Kind == claim.Behavior && len(need.Words) == 0:
		return "if this is not it, ask again with words; once you have the answer, keep it with submit_evidence"
	case result.Subject.Kind == claim.Behavior:
		return "once you have the answer, keep it with submit_evidence"
	case len(result.Pending) == len(result.Missing) || len(result.Near)+len(result.Leads) > 0:
		return ""
	default:
		return "ask in plain words, with your guesses at the name as words"
	}
}

// AfterSubmit says what to do about a proposal that was not kept whole.
func AfterSubmit(result *resolver.Result) string {
	switch {
	case result.Complete() && !result.Succeeded():
		return "part of it could not be proved, and is kept only as a finding; the evidence shown does not include that part"
	case result.Resolution == resolver.Rejected:
		return "nothing was stored: fix or drop what failed, and submit the whole proposal once more"
	case result.Resolution == resolver.Ambiguous:
		return "nothing was stored: submit it again with one of the candidates as the subject's name"
	default:
		return ""
	}
}

func afterChange(c *change.Change) string {
	if len(c.Conflicts) > 0 {
		return "a file of the patch has been edited since: prepare the change again"
	} else if c.Outdated {
		return "tell the user to run 'needle change refresh " + c.ID + "', then call verify_change again"
	}
	switch c.State {
	case change.Prepared:
		return "call verify_change with this id"
	case change.Verified:
		return "leave the repository as it is, and tell the user to apply the change in 'needle serve'"
	case change.Repairable:
		return "call verify_change with repair set to true"
	case change.Inconclusive:
		return "fix the cause, and call verify_change again"
	case change.Applied:
		return "nothing: the user has applied it"
	default:
		return "this change cannot go further: prepare another, with a task and scopes that allow for the above"
	}
}
