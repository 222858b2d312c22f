package resolver

import (
	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/resolver/gate"
)

// A Resolution is what the cache decided. It stays [Miss] or [Stale] when a
// worker then finds the evidence: see [Result.Complete].
type Resolution string

// The resolutions.
const (
	// ExactHit: one artifact, which was made for this very request.
	ExactHit Resolution = Resolution(gate.ExactHit)
	// CoverageHit: one artifact, made for another request about the same subject.
	CoverageHit Resolution = Resolution(gate.CoverageHit)
	// CompositeHit: several artifacts together.
	CompositeHit Resolution = Resolution(gate.CompositeHit)
	// ClaimHit: the promoted claims of one artifact that is stale as a whole.
	ClaimHit Resolution = Resolution(gate.ClaimHit)
	// ClaimCompositeHit: such claims, together with other claims or artifacts.
	ClaimCompositeHit Resolution = Resolution(gate.ClaimCompositeHit)
	// PartialHit: stored evidence gave some of what was asked.
	PartialHit Resolution = Resolution(gate.PartialHit)
	// Miss: nothing was stored.
	Miss Resolution = Resolution(gate.Miss)
	// Stale: what was stored is no longer true.
	Stale Resolution = Resolution(gate.Stale)
	// Ambiguous: the subject has several meanings.
	Ambiguous Resolution = Resolution(gate.Ambiguous)
	// Contradicted: fresh evidence disagrees on the subject's primary.
	Contradicted Resolution = Resolution(gate.Contradicted)
	// Rejected: a proposal failed validation.
	Rejected Resolution = Resolution(gate.Rejected)
	// Answered: a finding fits the question, or was just kept. Its answer is not verified.
	Answered Resolution = Resolution(gate.Answered)
	// Derived: the evidence was worked out from the code at this call, as uses are.
	Derived Resolution = Resolution(gate.Derived)
	// Bypass: the resolver could not decide safely, or reuse is not worth it.
	Bypass Resolution = Resolution(gate.Bypass)
)

// Hit reports whether stored evidence alone satisfied the need.
func (r Resolution) Hit() bool { return gate.Resolution(r).Hit() }

const (
	// Constraint is the entry in [Result.Missing] for free text that nothing has answered.
	Constraint = "constraint"
	// Executed is the entry in [Result.Satisfied] or [Result.Missing] for a need made by [claim.Need.Run].
	Executed = "tests (executed)"
	// FindingType is the [Candidate.Type] of a finding, where one is listed beside artifacts.
	FindingType claim.Predicate = "finding"
)

// A Result is the answer to a need.
type Result struct {
	Resolution Resolution `json:"resolution"`
	// Reason says why it is not a hit.
	Reason     string `json:"reason,omitempty"`
	WorkerRuns int    `json:"worker_runs"`
	// Subject is canonical if it means one thing, and else as it was asked.
	Subject   claim.Subject `json:"subject"`
	Satisfied []string      `json:"satisfied"`
	Missing   []string      `json:"missing"`
	// Proof names the record of which certificates satisfy the need, for [Standard.Replay].
	Proof string `json:"proof,omitempty"`
	// Evidence is certified for the files as they are now.
	Evidence []Evidence `json:"evidence"`
	// Findings are answers that somebody gave, whose citations are unchanged since. They are not verified.
	Findings []Finding `json:"findings,omitempty"`
	// Leads are code that may be what was meant, the best first. They prove nothing.
	Leads []claim.Lead `json:"leads,omitempty"`
	// Withheld says, of each finding about the subject whose cited code has changed, why it is not shown.
	Withheld []string `json:"withheld,omitempty"`
	// Callees are the declarations that the subject certainly calls.
	Callees []claim.Lead `json:"callees,omitempty"`
	// Omitted counts what was cut from each list: "tests", "uses", "leads", "candidates",
	// "callees", "findings", or the "lines" of the subject's source.
	Omitted map[string]int `json:"omitted,omitempty"`
	// Namesakes counts the other declarations that the name could have meant. The first of them are leads.
	Namesakes int `json:"namesakes,omitempty"`
	// Near has declared names that resemble a subject that was not found.
	Near []string `json:"near,omitempty"`
	// Commands each run a whole file or package in which many tests apply.
	Commands []claim.TestPlan `json:"commands,omitempty"`
	// Worktree is set by a frontend that answers from another worktree than its own.
	Worktree string `json:"worktree,omitempty"`
	// OtherWriters write what a flow carries, and are not among its steps.
	OtherWriters []Writer `json:"other_writers,omitempty"`
	// OtherReaders read it, and are not among its steps.
	OtherReaders []Writer `json:"other_readers,omitempty"`
	// Absent lists words that are certified not to occur in the subject's scope.
	Absent []string `json:"absent,omitempty"`
	// Gaps is what the proposers said they could not establish.
	Gaps []string `json:"gaps,omitempty"`
	// Pending says what would satisfy each thing that is missing.
	Pending []string `json:"pending,omitempty"`
	// Candidates has a name for each meaning of an ambiguous subject.
	Candidates []string `json:"candidates,omitempty"`
	// Related names known subjects that resemble one that was missed. They are not answers.
	Related []string `json:"related,omitempty"`
	// RelatedKinds has the kind of each of those.
	RelatedKinds []claim.Kind `json:"related_kinds,omitempty"`
	// Conflicts has the IDs of artifacts that contradict each other.
	Conflicts []string `json:"conflicts,omitempty"`
	// Shadow is the better resolution that promoting claims would have given.
	Shadow Resolution `json:"shadow,omitempty"`
	// View is all of this as bounded text, for a model's context.
	View string `json:"-"`

	// route is that of the need, and kept is set if a proposal was stored.
	route claim.Route
	kept  bool
	// unproved is set if some link of that proposal was not proved.
	unproved bool
	// usesListed is set if uses were looked for, and open if code that is not listed may be one.
	usesListed, open bool
}

// Kept reports whether the proposal that this result answers was stored, as evidence or as a finding.
func (r *Result) Kept() bool { return r.kept }

// Succeeded reports whether the call did what it was for: a question shows anything, the
// subject of uses was identified, a finding that asks for no proof was kept, or all else is [Result.Complete].
// A proposal of which a link is not proved has not succeeded, whatever other evidence gives.
func (r *Result) Succeeded() bool {
	if r.route == claim.AskRoute {
		return len(r.Findings)+len(r.Leads) > 0
	}
	return r.Complete() && !r.unproved || r.kept && r.Resolution == Answered
}

// A Finding is somebody's answer, tied to code that exists and is unchanged since. It is advice, and never evidence.
type Finding struct {
	// ID names it, so that it can be forgotten.
	ID string `json:"id"`
	// Question is the one that it was given for, which may not be the one that was asked now.
	Question  string     `json:"question"`
	Answer    string     `json:"answer"`
	Citations []Citation `json:"citations"`
	// Unproved names the links of a proposal that were neither proved nor disproved.
	Unproved []string `json:"unproved,omitempty"`
}

// A Citation is code that a [Finding] depends on, at today's lines.
type Citation struct {
	Path      string `json:"path"`
	Symbol    string `json:"symbol,omitempty"`
	StartLine int    `json:"start_line"`
	EndLine   int    `json:"end_line"`
	// Line is the one that matters most. ExcerptLine is the first of the excerpt, where that is another.
	Line        int      `json:"line,omitempty"`
	Excerpt     []string `json:"excerpt,omitempty"`
	ExcerptLine int      `json:"excerpt_line,omitempty"`
	// Role, Via and Note are the proposer's words.
	Role claim.Role `json:"role,omitempty"`
	Via  string     `json:"via,omitempty"`
	Note string     `json:"note,omitempty"`
}

// Complete reports whether everything that was asked is satisfied.
func (r *Result) Complete() bool { return len(r.Missing) == 0 && len(r.Satisfied) > 0 }

// Evidence is one location, one step of a flow, one test, or one use.
type Evidence struct {
	// ID names the artifact, so that it can be forgotten. It is empty for what was worked out at this call.
	ID        string          `json:"id"`
	Type      claim.Predicate `json:"type"`
	Role      claim.Role      `json:"role,omitempty"`
	Path      string          `json:"path"`
	StartLine int             `json:"start_line"`
	EndLine   int             `json:"end_line"`
	Symbol    string          `json:"symbol,omitempty"`
	Via       string          `json:"via,omitempty"`
	// Caveat says, of a step that is never handed the subject itself, what ties it to the flow.
	Caveat string `json:"caveat,omitempty"`
	// Line is the one that matters most. It is the first of the excerpt, unless ExcerptLine is set.
	Line        int      `json:"line"`
	Excerpt     []string `json:"excerpt,omitempty"`
	ExcerptLine int      `json:"excerpt_line,omitempty"`
	// Note is the proposer's own words, and is not verified.
	Note string `json:"note,omitempty"`

	// Argv, run in Cwd, selects a test and no other.
	Argv   []string         `json:"argv,omitempty"`
	Cwd    string           `json:"cwd,omitempty"`
	Status claim.TestStatus `json:"status,omitempty"`
	// Reason says in one line how a run came out, or why there was none.
	Reason string `json:"reason,omitempty"`
	// Failure has a few lines of a failed test's assertion.
	Failure []string `json:"failure,omitempty"`
}

// A Writer is a line that writes or reads what a flow carries.
type Writer struct {
	Path   string `json:"path"`
	Line   int    `json:"line"`
	Symbol string `json:"symbol"`
}
