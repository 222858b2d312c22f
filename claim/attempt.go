package claim

import (
	"time"

	"github.com/needle/needle/internal/digest"
)

// A Profile says who does the work, and how. No part of it enters an artifact's identity.
type Profile struct {
	Worker string `json:"worker"`
	// Model is empty for a worker that uses none.
	Model     string `json:"model,omitempty"`
	Reasoning string `json:"reasoning,omitempty"`
	// Prompt names the version of the model's instructions.
	Prompt string `json:"prompt,omitempty"`
	// Provider is the host that serves the model, unless it is the worker's default.
	Provider string `json:"provider,omitempty"`
}

// Usage is what an attempt consumed, as its worker reported it.
type Usage struct {
	InputTokens  int `json:"input_tokens,omitempty"`
	OutputTokens int `json:"output_tokens,omitempty"`
	// CostMicros is in millionths of the provider's currency.
	CostMicros int64 `json:"cost_micros,omitempty"`
}

// Tokens returns all the tokens used.
func (u Usage) Tokens() int { return u.InputTokens + u.OutputTokens }

// Plus returns the sum of two usages.
func (u Usage) Plus(more Usage) Usage {
	return Usage{u.InputTokens + more.InputTokens, u.OutputTokens + more.OutputTokens, u.CostMicros + more.CostMicros}
}

// Outcome is how an attempt ended.
type Outcome string

// The outcomes of an attempt.
const (
	// Accepted: the proposal was certified.
	Accepted Outcome = "accepted"
	// Declined: the worker found nothing to propose.
	Declined Outcome = "declined"
	// Refused: the proposal failed validation.
	Refused Outcome = "refused"
	// Overtaken: the code was edited while the worker ran, so its proposal could not be checked.
	Overtaken Outcome = "overtaken"
	// Faulted: the worker or its provider failed, or a budget ran out.
	Faulted Outcome = "faulted"
	// Cancelled: the caller stopped waiting.
	Cancelled Outcome = "cancelled"
)

// Cleanup says what became of the processes and folders of an attempt that had any.
type Cleanup string

// The results of a cleanup.
const (
	// CleanedUp: all were seen to be gone.
	CleanedUp Cleanup = "verified"
	// LeftBehind: some may remain. The attempt's reason names them.
	LeftBehind Cleanup = "failed"
)

// An Attempt records how evidence was produced, or why none was. Many attempts
// can lead to one artifact.
type Attempt struct {
	Repository string    `json:"repository"`
	Request    RequestID `json:"request"`
	Route      Route     `json:"route"`
	// Subject is as it was asked, before it was made canonical.
	Subject Subject `json:"subject"`
	// Snapshot is the identity of the source that the attempt began on.
	Snapshot [32]byte `json:"snapshot"`
	// Key is the attempt's exact identity. A failure is remembered under it.
	Key     AttemptKey `json:"key"`
	Profile Profile    `json:"profile"`
	// Server is the version of the program that hosted the model.
	Server   string        `json:"server,omitempty"`
	Usage    Usage         `json:"usage"`
	Commands [][]string    `json:"commands,omitempty"`
	Started  time.Time     `json:"started"`
	Duration time.Duration `json:"duration"`
	Repairs  int           `json:"repairs,omitempty"`
	// Fallback is set when the caller was left to search by its own means.
	Fallback bool    `json:"fallback,omitempty"`
	Outcome  Outcome `json:"outcome"`
	Reason   string  `json:"reason,omitempty"`
	Cleanup  Cleanup `json:"cleanup,omitempty"`
}

// AttemptKey names one request, on one snapshot, given to one worker profile.
type AttemptKey = digest.ID[Attempt]
