// Package team takes from a store that others write to what is missing here, and sends it what is new.
// Nothing of the team's is trusted: each artifact is validated again, and each finding's citations are checked.
package team

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/needle/needle/internal/resolver/findings"
	"github.com/needle/needle/internal/resolver/gate"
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

// A purpose is what an exchange is for. Evidence and findings are paused apart, since a
// role may be able to send one and not the other. Each is the notice of its own pause.
type purpose string

const (
	reading         purpose = "working without the team store for a minute"
	sendingEvidence purpose = "evidence is not being sent to the team store"
	sendingFindings purpose = "findings are not being sent to the team store"
)

// pause names the pause of a purpose. That of reading stops everything.
func (t Remote) pause(p purpose) string {
	return t.String() + map[purpose]string{sendingEvidence: "\x00writing", sendingFindings: "\x00findings"}[p]
}

// Resume ends any pause, for a caller who has seen the store answer.
func (t Remote) Resume(ctx context.Context) error {
	for _, p := range []purpose{reading, sendingEvidence, sendingFindings} {
		if _, err := t.Local.Pause(ctx, t.pause(p), time.Time{}); err != nil {
			return err
		}
	}
	return nil
}

// pausing reports whether a pause is in force. One that is too far ahead was made by a clock that has been set back.
func (t *Sync) pausing(until time.Time) bool {
	left := until.Sub(t.gate.Now())
	return left > 0 && left <= teamPause
}

// exchange makes one call to the team's store, unless it is being left alone, and reports whether
// the call succeeded. The error is the local store's or the caller's, and never the team's.
func (t *Sync) exchange(ctx context.Context, p purpose, call func(context.Context) error) (bool, error) {
	for _, paused := range slices.Compact([]purpose{reading, p}) {
		if until, err := t.Local.PausedUntil(ctx, t.pause(paused)); err != nil || t.pausing(until) {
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
	if !errors.Is(fault, store.ErrReadOnly) {
		if p = reading; bounded.Err() != nil {
			fault = fmt.Errorf("%s did not answer within %v", t.String(), timeout.Round(time.Millisecond))
		}
	}
	// Of the calls that fail together, in any process, only the first gives notice.
	replaced, err := t.Local.Pause(ctx, t.pause(p), t.gate.Now().Add(teamPause))
	if !t.pausing(replaced) {
		t.logger.WarnContext(ctx, string(p), "error", fault)
	}
	return false, err
}
