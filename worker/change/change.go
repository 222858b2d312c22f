// Package change describes a bounded patch that one model has written and another conversation
// has judged, so that a person can apply it. Package needle has the calls.
//
// A refusal and a verdict are part of the [Change] that is returned; an error
// is a malformed request or a fault.
package change

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/snapshot/patch"
	"github.com/needle/needle/store"
	"github.com/needle/needle/worker"
)

// Errors that a caller can act on. What an apply declines is a [*patch.Refusal].
var (
	// ErrNotFound means that this worktree has no change with that ID.
	ErrNotFound = store.ErrNotFound
	// ErrWrongETag means that the change is no longer the one that was shown.
	ErrWrongETag = errors.New("the change is not as it was when it was read")
	// ErrBadRequest marks a request that is malformed, or that the change's state does not allow.
	ErrBadRequest = errors.New("bad request")
	// ErrNoModel means that the worker is not a model.
	ErrNoModel = errors.New("a change needs a worker that asks a model, such as codex or chat")
)

// A Request asks for a change.
type Request struct {
	// Task has at most 16 KiB.
	Task string `json:"task"`
	// Scopes are the files that may be changed, from the worktree's root. One that ends in a slash is a subtree.
	Scopes []string `json:"scopes"`
	// Criteria are what the verifier checks besides the task: at most 8, of 2 KiB each.
	Criteria []string `json:"criteria"`
}

// A State says how far a change has come.
type State string

// The states.
const (
	// Refused: no patch was admitted.
	Refused State = "refused"
	// Prepared: the revision has a patch, and no verdict.
	Prepared State = "prepared"
	// Applied: the patch was written to the worktree.
	Applied State = "applied"

	// These four are the verdicts of verification. All but Inconclusive are final for their revision.

	Verified     State = "verified"
	Rejected     State = "rejected"
	Repairable   State = "repairable"
	Inconclusive State = "inconclusive"
)

// A Change is the latest revision of one requested change. Much of its text
// comes from a model or a repository: escape it wherever it is shown.
type Change struct {
	ID string `json:"id"`
	// Revision starts at 1. The repair adds one, and so does each refresh.
	Revision int   `json:"revision"`
	State    State `json:"state"`
	// Files has the sorted paths that the patch changes.
	Files []string `json:"files"`
	// Verdict is empty until the revision has been through verification.
	Verdict State `json:"verdict"`
	Request
	// Reason explains a refusal, or a verdict on which Needle overruled the verifier.
	Reason string `json:"reason,omitempty"`
	// Refusal says by which rule the patch was not admitted, or could not be verified.
	Refusal patch.Reason `json:"refusal,omitempty"`
	// Summary is the patch worker's account. It is not verified, and the verifier never sees it.
	Summary string `json:"summary,omitempty"`
	// Findings are the verifier's words. Repaired has those that this revision was made to answer.
	Findings []string `json:"findings,omitempty"`
	Repaired []string `json:"repaired,omitempty"`
	Tests    []Test   `json:"tests,omitempty"`
	// TestsLeftOut counts the further tests that can reach the patch, and are not listed. A [Suite] may run them.
	TestsLeftOut int `json:"tests_left_out,omitempty"`
	// Diff is unified, in a form that git apply takes. A listing leaves it out.
	Diff string `json:"diff,omitempty"`
	// Refreshes counts the revisions that a refresh made.
	Refreshes int `json:"refreshes,omitempty"`
	// Outdated means that the worktree is no longer the patch's base, so the
	// change must be refreshed before it is verified, repaired or applied.
	Outdated bool `json:"outdated,omitempty"`
	// Differing has the sorted paths that make it outdated, and Conflicts those of them
	// that the patch changes too, which keep it from being refreshed. A listing leaves both out.
	Differing []string `json:"differing,omitempty"`
	Conflicts []string `json:"conflicts,omitempty"`
	// Worker is the one that wrote the latest patch.
	Worker worker.Description `json:"-" cbor:"worker"`
	// Tokens is what the conversations that led here used.
	Tokens  int       `json:"tokens"`
	Created time.Time `json:"created"`
	Updated time.Time `json:"updated"`
	// Serial counts the updates, from 1.
	Serial int `json:"-"`
}

// Tested reports whether a test of the revision really ran and passed.
func (c *Change) Tested() bool {
	return slices.ContainsFunc(c.Tests, func(t Test) bool { return t.Status == claim.Passed })
}

// ETag returns a strong entity tag, with its quotes. Every update changes it.
func (c *Change) ETag() string { return fmt.Sprintf(`"%s-%d-%d"`, c.ID, c.Revision, c.Serial) }

// OK reports whether the change is prepared or verified: not refused, and with no other verdict.
func (c *Change) OK() bool { return c.State == Prepared || c.Verdict == Verified }
