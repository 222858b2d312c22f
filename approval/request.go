// Package approval is how a person decides whether a command may run.
//
// Needle's policy accepts or forbids what it can. For the rest it asks, through
// an [Approver] or an [Inbox]. A decision covers one run of one [Payload].
// Nothing is approved for a session, and no answer changes the policy.
package approval

import (
	"context"
	"strings"
	"time"

	"mvdan.cc/sh/v3/syntax"

	"github.com/needle/needle/internal/digest"
)

// A Class is what the policy makes of a command.
type Class string

// The classes.
const (
	// Inspection only reads the checkout, and needs nobody's approval.
	Inspection Class = "inspection"
	// Test is the exact command of a validated plan. It needs trust, or a person.
	Test Class = "test"
	// Unrecognized needs a person, and what it prints is never evidence.
	Unrecognized Class = "unrecognized"
	// Forbidden is declined without asking anybody.
	Forbidden Class = "forbidden"
)

// Permissions say what a command may do. None gives the network, or the user's worktree.
type Permissions string

// The permissions.
const (
	// ReadOnly lets a command read the checkout, and write only temporary files.
	ReadOnly Permissions = "read-only"
	// Disposable lets it write to a copy of the checkout too, and read its toolchain and package caches.
	Disposable Permissions = "disposable-write"
)

// A Payload is all that a decision is bound to.
type Payload struct {
	Argv []string `json:"argv"`
	// Cwd is a folder from the checkout's root, or "." for the root.
	Cwd         string      `json:"cwd"`
	Permissions Permissions `json:"permissions"`
}

// A Digest names a payload.
type Digest = digest.ID[Payload]

// Sum returns the payload's digest.
func (p Payload) Sum() Digest {
	return digest.New("needle approval 1").List(p.Argv).Text(p.Cwd, string(p.Permissions)).Sum()
}

// Line returns the argv as a line that a shell reads back as it.
func (p Payload) Line() string {
	quoted := make([]string, len(p.Argv))
	for i, word := range p.Argv {
		// Quoting fails only for a NUL, which no argument can contain.
		quoted[i], _ = syntax.Quote(word, syntax.LangBash)
	}
	return strings.Join(quoted, " ")
}

// A Decision answers one request.
type Decision string

// The decisions. A request that has none is pending.
const (
	// Accept allows one run.
	Accept Decision = "accept"
	// Decline refuses the command, and lets the work go on.
	Decline Decision = "decline"
	// Cancel refuses the command, and ends the work that asked for it.
	Cancel Decision = "cancel"
)

// Valid reports whether d is one of the three decisions.
func (d Decision) Valid() bool { return d == Accept || d == Decline || d == Cancel }

// A Source says who or what made a decision.
type Source string

// The sources.
const (
	ByPolicy   Source = "policy"
	ByTrust    Source = "trust"
	ByBudget   Source = "budget"
	ByApprover Source = "approver"
	ByInbox    Source = "inbox"
	ByExpiry   Source = "expiry"
	// ByAbsence: nobody was there to ask.
	ByAbsence Source = "absence"
	// ByCaller: the caller stopped waiting.
	ByCaller Source = "caller"
	// ByExit: the process that asked has ended.
	ByExit Source = "exit"
)

// A Request is the record of one command that was asked for. Its text comes
// from a model or a repository: escape it wherever it is shown.
type Request struct {
	ID string `json:"id"`
	// Protocol, Thread, Turn and Item say which call of which conversation asked.
	Protocol string `json:"protocol"`
	Thread   string `json:"thread,omitempty"`
	Turn     string `json:"turn,omitempty"`
	Item     string `json:"item,omitempty"`
	// Command is the line as it was asked. What runs is the payload.
	Command string `json:"command"`
	Payload
	// Reason is the asker's own words, and is not verified.
	Reason string `json:"reason,omitempty"`
	// Task is the subject or the change that the command is for, Change the latter's ID, and Worktree its root.
	Task       string    `json:"task,omitempty"`
	Change     string    `json:"change,omitempty"`
	Worktree   string    `json:"worktree,omitempty"`
	Route      string    `json:"route"`
	Repository string    `json:"repository"`
	Asked      time.Time `json:"asked"`
	Expires    time.Time `json:"expires"`
	Class      Class     `json:"class"`
	// Why says what keeps the command from being an inspection or a test.
	Why      string   `json:"why,omitempty"`
	Digest   Digest   `json:"digest"`
	Decision Decision `json:"decision,omitempty"`
	Source   Source   `json:"source,omitempty"`
}

// At returns the request in its state at a time: one that expired unanswered is declined.
func (r Request) At(now time.Time) Request {
	if r.Decision == "" && !now.Before(r.Expires) {
		r.Decision, r.Source = Decline, ByExpiry
	}
	return r
}

// An Approver asks a person about a request. Its context ends when the request
// expires, or is answered elsewhere. It must be safe for concurrent use.
type Approver interface {
	Approve(ctx context.Context, request Request) (Decision, error)
}

// ApproverFunc makes a function an [Approver].
type ApproverFunc func(ctx context.Context, request Request) (Decision, error)

// Approve calls f.
func (f ApproverFunc) Approve(ctx context.Context, request Request) (Decision, error) {
	return f(ctx, request)
}
