package resolver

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

// Share sends the team, if there is one, what was accepted here and has not been sent.
// A miss and a submission do so themselves, and a hit does not. Faults are logged.
func (r *Standard) Share(ctx context.Context) {
	if r.team == nil {
		return
	}
	for start, more := time.Now(), true; more && time.Since(start) < sendFor; {
		var err error
		// An answer is no less true for not having been shared.
		if more, err = r.sendSome(ctx); err != nil && ctx.Err() == nil {
			r.logger.WarnContext(ctx, "evidence was not sent to the team store", "error", err)
		}
	}
}

// sendSome sends one batch. Two processes may send the same, which does no harm.
func (r *Standard) sendSome(ctx context.Context) (more bool, err error) {
	entries, err := r.team.Local.Unsent(ctx, r.team.String(), r.repository, sendBatch)
	if err != nil || len(entries) == 0 {
		return false, err
	}
	if certificates := r.shareable(entries); certificates != nil {
		// The real attempts stay here: they hold questions, commands and reasons, which may quote the source.
		attempt := claim.Attempt{Repository: r.repository, Profile: claim.Profile{Worker: store.TeamWorker}, Started: r.now(), Outcome: claim.Accepted}
		sent, err := r.exchange(ctx, true, func(ctx context.Context) error { return r.team.Store.Put(ctx, attempt, certificates) })
		if !sent {
			return false, err
		}
	}
	err = r.team.Local.MarkSent(ctx, r.team.String(), r.repository, entries[len(entries)-1].Revision)
	return err == nil && len(entries) == sendBatch, err
}

// shareable returns the certificates that were made here, without the paths of this machine.
func (r *Standard) shareable(entries []*store.Entry) (certificates []*certificate.Certificate) {
	home, _ := os.UserHomeDir() // with none, there is none to hide
	hide := func(text string) string { return hideFolder(hideFolder(text, r.tree.Root(), "."), home, "~") }
	for _, entry := range entries {
		c := *entry.Certificate
		madeHere := slices.ContainsFunc(entry.Origins, func(o store.Origin) bool { return o.Profile.Worker != store.TeamWorker })
		// A behaviour's name is free text, and is part of its identity.
		if name := c.Artifact.Subject.Name; !madeHere || c.Artifact.Subject.Kind == claim.Behavior && hide(name) != name {
			continue
		}
		c.Notes, c.Gaps = slices.Clone(c.Notes), slices.Clone(c.Gaps)
		for _, texts := range [][]string{c.Notes, c.Gaps} {
			for i := range texts {
				texts[i] = hide(texts[i])
			}
		}
		certificates = append(certificates, &c)
	}
	return certificates
}

func hideFolder(text, folder, with string) string {
	if len(folder) < 2 { // it is unknown, or is the root of all
		return text
	}
	return strings.ReplaceAll(text, folder, with)
}
