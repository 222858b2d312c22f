package permit_test

import (
	"context"
	"errors"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/needle/needle/approval"
	"github.com/needle/needle/internal/approval/permit"
	"github.com/needle/needle/store/sqlite"
)

func request(class approval.Class) approval.Request {
	return approval.Request{
		Protocol: "p", Thread: "th", Turn: "tu", Item: "i", Command: "make \xff", Reason: "why not", Route: "trace", Repository: "repo", Class: class,
		Payload: approval.Payload{Argv: []string{"make", "\xff"}, Cwd: ".", Permissions: approval.ReadOnly},
	}
}

func answering(decision approval.Decision, err error) approval.Approver {
	return approval.ApproverFunc(func(context.Context, approval.Request) (approval.Decision, error) { return decision, err })
}

// inboxes returns two handles on one database, as two processes would have.
func inboxes(t *testing.T) (asker, console approval.Inbox) {
	path := filepath.Join(t.TempDir(), "needle.db")
	open := func() approval.Inbox {
		s, err := sqlite.Open(t.Context(), path)
		require.NoError(t, err)
		t.Cleanup(func() { assert.NoError(t, errors.Join(s.Check(context.Background()), s.Close())) })
		return s
	}
	return open(), open()
}

func TestWhoDecides(t *testing.T) {
	inbox, other := inboxes(t)
	stuck := approval.ApproverFunc(func(context.Context, approval.Request) (approval.Decision, error) {
		<-t.Context().Done()
		return approval.Accept, nil
	})
	for _, c := range []struct {
		gate     permit.Gate
		class    approval.Class
		spent    bool
		decision approval.Decision
		source   approval.Source
	}{
		{permit.Gate{}, approval.Inspection, false, approval.Accept, approval.ByPolicy},
		{permit.Gate{}, approval.Test, false, approval.Decline, approval.ByAbsence},
		{permit.Gate{TrustTests: true}, approval.Test, false, approval.Accept, approval.ByTrust},
		{permit.Gate{TrustTests: true}, approval.Test, true, approval.Decline, approval.ByBudget},
		{permit.Gate{TrustTests: true}, approval.Unrecognized, false, approval.Decline, approval.ByAbsence},
		{permit.Gate{Approver: answering(approval.Accept, nil)}, approval.Forbidden, false, approval.Decline, approval.ByPolicy},
		{permit.Gate{Approver: answering(approval.Accept, nil)}, approval.Unrecognized, false, approval.Accept, approval.ByApprover},
		{permit.Gate{Approver: answering(approval.Cancel, nil)}, approval.Test, false, approval.Cancel, approval.ByApprover},
		{permit.Gate{Approver: stuck, AnswerTimeout: time.Millisecond}, approval.Test, false, approval.Decline, approval.ByExpiry},
	} {
		c.gate.Inbox = inbox
		result, err := c.gate.Decide(t.Context(), request(c.class), !c.spent)
		require.NoError(t, err)
		got, want := result.Request(), request(c.class)
		want.ID, want.Asked, want.Expires, want.Digest = got.ID, got.Asked, got.Expires, want.Sum()
		want.Decision, want.Source = c.decision, c.source
		assert.Equal(t, want, got)

		recorded, err := other.Request(t.Context(), got.ID)
		require.NoError(t, err)
		want.Asked, want.Expires = want.Asked.UTC(), want.Expires.UTC()
		assert.Equal(t, want, recorded)
	}
}

func TestABrokenApproverAcceptsNothing(t *testing.T) {
	for _, approver := range []approval.Approver{answering("acceptForSession", nil), answering(approval.Accept, errors.New("gone"))} {
		_, err := permit.Gate{Approver: approver}.Decide(t.Context(), request(approval.Test), true)
		assert.Error(t, err)
	}
}

func TestADecisionCoversOneRunOfOnePayload(t *testing.T) {
	asked := request(approval.Unrecognized)
	result, err := permit.Gate{Approver: answering(approval.Accept, nil)}.Decide(t.Context(), asked, true)
	require.NoError(t, err)
	for _, changed := range []approval.Payload{
		{Argv: []string{"make \xff"}, Cwd: ".", Permissions: approval.ReadOnly},
		{Argv: asked.Argv, Cwd: "src", Permissions: approval.ReadOnly},
		{Argv: asked.Argv, Cwd: ".", Permissions: approval.Disposable},
	} {
		assert.ErrorIs(t, result.Use(changed), approval.ErrMismatch)
	}
	require.NoError(t, result.Use(asked.Payload))
	assert.ErrorIs(t, result.Use(asked.Payload), permit.ErrUsed)

	declined, err := permit.Gate{}.Decide(t.Context(), asked, true)
	require.NoError(t, err)
	assert.ErrorIs(t, declined.Use(asked.Payload), permit.ErrRefused)
}

func TestAWatcherAnswersFromTheInbox(t *testing.T) {
	asker, console := inboxes(t)
	ctx := t.Context()
	watching, leave := context.WithCancel(ctx)
	defer leave()
	left := make(chan error, 1)
	go func() { left <- approval.Watch(watching, console, "repo") }()
	require.Eventually(t, func() bool { watched, _ := asker.Watched(ctx, "repo"); return watched }, time.Minute, time.Millisecond)

	ask := func(ctx context.Context) (pending approval.Request, ruled <-chan *permit.Result) {
		rulings := make(chan *permit.Result, 1)
		go func() {
			result, _ := permit.Gate{Inbox: asker}.Decide(ctx, request(approval.Unrecognized), true)
			rulings <- result
		}()
		require.Eventually(t, func() bool {
			listed, _ := console.Requests(ctx, "repo", 1)
			if len(listed) == 1 {
				pending = listed[0]
			}
			return pending.ID != "" && pending.Decision == ""
		}, time.Minute, time.Millisecond)
		return pending, rulings
	}

	pending, ruled := ask(ctx)
	assert.ErrorIs(t, console.Answer(ctx, pending.ID, approval.Digest{1}, approval.Accept, approval.ByInbox), approval.ErrMismatch)
	assert.EqualError(t, console.Answer(ctx, "other", pending.Digest, approval.Accept, approval.ByInbox), approval.ErrUnknown.Error(), "it is no fault of the store")
	assert.Error(t, console.Answer(ctx, pending.ID, pending.Digest, "always", approval.ByInbox))
	require.NoError(t, console.Answer(ctx, pending.ID, pending.Digest, approval.Accept, approval.ByInbox))
	assert.ErrorIs(t, console.Answer(ctx, pending.ID, pending.Digest, approval.Accept, approval.ByInbox), approval.ErrSettled)
	assert.NoError(t, (<-ruled).Use(pending.Payload))

	elsewhere := request(approval.Unrecognized)
	elsewhere.Repository = "unwatched"
	result, err := permit.Gate{Inbox: asker}.Decide(ctx, elsewhere, true)
	require.NoError(t, err)
	assert.Equal(t, approval.ByAbsence, result.Request().Source)

	impatient, giveUp := context.WithCancel(ctx)
	pending, ruled = ask(impatient)
	giveUp()
	assert.Nil(t, <-ruled)
	assert.ErrorIs(t, console.Answer(ctx, pending.ID, pending.Digest, approval.Accept, approval.ByInbox), approval.ErrSettled)

	_, ruled = ask(ctx)
	leave()
	require.NoError(t, <-left)
	assert.Equal(t, approval.ByAbsence, (<-ruled).Request().Source, "the last watcher went")
}
