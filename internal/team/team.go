// Package team takes from a store that others write to what is missing here, and sends it what is new.
// Nothing of the team's is trusted: each artifact is validated again, and each finding's citations are checked.
package team

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/needle/needle/internal/findings"
	"github.com/needle/needle/internal/gate"
	"github.com/needle/needle/store"
)

const (
	// teamTimeout bounds one exchange with the team's store, with any login.
	teamTimeout = 2 * time.Second
	// teamPause is how long a team's store is left alone after it has failed.
	teamPause = time.Minute
)

// A Remote is a store that others write to. It is asked when local evidence falls
// short, and is trusted for nothing. Its faults are logged, and fail no call.
type Remote struct {
	// Store should be a [store.Finder], and a [fmt.Stringer] that tells it from other teams' stores.
	Store store.ClaimStore
	// Local must be the store that the resolver itself uses.
	Local store.Sharing
}

// Sync takes from a team what is missing here, and sends it what is new.
type Sync struct {
	Remote
	gate     *gate.Gate
	findings *findings.Store
	logger   *slog.Logger
}

// New returns what syncs a gate's store with a team's.
func New(remote Remote, g *gate.Gate, logger *slog.Logger) *Sync {
	return &Sync{Remote: remote, gate: g, findings: findings.New(g), logger: logger}
}

// String names the store.
func (t Remote) String() string {
	if named, ok := t.Store.(fmt.Stringer); ok {
		return named.String()
	}
	return "the team store"
}

// writing names the pause that stops only sending.
func (t Remote) writing() string { return t.String() + "\x00writing" }

// Resume ends any pause, for a caller who has seen the store answer.
func (t Remote) Resume(ctx context.Context) error {
	_, err := t.Local.Pause(ctx, t.String(), time.Time{})
	if err == nil {
		_, err = t.Local.Pause(ctx, t.writing(), time.Time{})
	}
	return err
}

// pausing reports whether a pause is in force. One that is too far ahead was made by a clock that has been set back.
func (t *Sync) pausing(until time.Time) bool {
	left := until.Sub(t.gate.Now())
	return left > 0 && left <= teamPause
}

// exchange makes one call to the team's store, unless it is being left alone, and reports whether
// the call succeeded. The error is the local store's or the caller's, and never the team's.
func (t *Sync) exchange(ctx context.Context, write bool, call func(context.Context) error) (bool, error) {
	pauses := []string{t.String()}
	if write {
		pauses = append(pauses, t.writing())
	}
	for _, pause := range pauses {
		if until, err := t.Local.PausedUntil(ctx, pause); err != nil || t.pausing(until) {
			return false, err
		}
	}
	timeout := teamTimeout
	if deadline, ok := ctx.Deadline(); ok {
		// Local work keeps half of the caller's time.
		timeout = min(timeout, max(time.Until(deadline)/2, teamTimeout/8))
	}
	bounded, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	fault := call(bounded)
	if fault == nil || ctx.Err() != nil {
		return fault == nil, ctx.Err()
	}
	pause, notice := t.String(), "working without the team store for a minute"
	if write && errors.Is(fault, store.ErrReadOnly) {
		pause, notice = t.writing(), "evidence is not being sent to the team store"
	} else if bounded.Err() != nil {
		fault = fmt.Errorf("%s did not answer within %v", t.String(), timeout.Round(time.Millisecond))
	}
	// Of the calls that fail together, in any process, only the first gives notice.
	replaced, err := t.Local.Pause(ctx, pause, t.gate.Now().Add(teamPause))
	if !t.pausing(replaced) {
		t.logger.WarnContext(ctx, notice, "error", fault)
	}
	return false, err
}
