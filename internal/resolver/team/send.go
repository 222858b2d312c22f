package team

import (
	"context"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/needle/needle/certificate"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/store"
)

const (
	// sendBatch is how many certificates go in one write.
	sendBatch = 32
	// sendFor is how long one call goes on with a backlog.
	sendFor = time.Second
)

// Send sends what was accepted here and has not been sent. Faults are logged.
func (t *Sync) Send(ctx context.Context) {
	t.send(ctx, t.sendCertificates)
	t.send(ctx, t.sendFindings)
}

func (t *Sync) send(ctx context.Context, batch func(context.Context) (more bool, err error)) {
	for start, more := time.Now(), true; more && time.Since(start) < sendFor; {
		var err error
		// An answer is no less true for not having been shared.
		if more, err = batch(ctx); err != nil && ctx.Err() == nil {
			t.logger.WarnContext(ctx, "evidence was not sent to the team store", "error", err)
		}
	}
}

// sendCertificates sends one batch. Two processes may send the same, which does no harm.
func (t *Sync) sendCertificates(ctx context.Context) (more bool, err error) {
	entries, err := t.Local.Unsent(ctx, t.String(), t.gate.Repository(), sendBatch)
	if err != nil || len(entries) == 0 {
		return false, err
	}
	visible, err := t.gate.Reread(ctx, entries)
	if err != nil {
		return false, err
	}
	if certificates := t.shareable(visible); certificates != nil {
		// The real attempts stay here: they contain questions, commands and reasons, which may quote the source.
		attempt := claim.Attempt{Repository: t.gate.Repository(), Profile: claim.Profile{Worker: store.TeamWorker}, Started: t.gate.Now(), Outcome: claim.Accepted}
		sent, err := t.exchange(ctx, sendingEvidence, func(ctx context.Context) error { return t.Store.Put(ctx, attempt, certificates) })
		if !sent {
			return false, err
		}
	}
	err = t.Local.MarkSent(ctx, t.String(), t.gate.Repository(), entries[len(entries)-1].Revision)
	return err == nil && len(entries) == sendBatch, err
}

// shareable returns the certificates that were made here, without the paths of this machine.
func (t *Sync) shareable(entries []*store.Entry) (certificates []*certificate.Certificate) {
	for _, entry := range entries {
		c := *entry.Certificate
		madeHere := slices.ContainsFunc(entry.Origins, func(o store.Origin) bool { return o.Profile.Worker != store.TeamWorker })
		if !madeHere {
			continue
		}
		c.Notes, c.Gaps = slices.Clone(c.Notes), slices.Clone(c.Gaps)
		for _, texts := range [][]string{c.Notes, c.Gaps} {
			for i := range texts {
				texts[i] = t.hide(texts[i])
			}
		}
		certificates = append(certificates, &c)
	}
	return certificates
}

// hide replaces the paths of the worktree and of the user's home.
func (t *Sync) hide(text string) string {
	home, _ := os.UserHomeDir() // with none, there is none to hide
	return hideFolder(hideFolder(text, t.gate.Tree.Root(), "."), home, "~")
}

func hideFolder(text, folder, with string) string {
	if len(folder) < 2 { // it is unknown, or is the root of all
		return text
	}
	return strings.ReplaceAll(text, folder, with)
}
