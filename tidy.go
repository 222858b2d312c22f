package needle

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	// daysFile lists the latest days on which the store grew.
	daysFile = "days"
	// workingDays is how many of those something may go unused. Days of use are
	// counted, and not the calendar's, so that nothing is lost to a long absence.
	workingDays = 90
)

// tidy keeps the store bounded. It is called when the store has grown, and collects at most once a day.
func (n *Needle) tidy(ctx context.Context) {
	if err := n.collectIfDue(ctx, time.Now()); err != nil {
		n.logger.WarnContext(ctx, "unused evidence was not collected", "error", err)
	}
}

func (n *Needle) collectIfDue(ctx context.Context, now time.Time) error {
	path, today := filepath.Join(n.stateDir, daysFile), now.UTC().Format(time.DateOnly)
	listed, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	days := strings.Fields(string(listed))
	if slices.Contains(days, today) {
		return nil
	}
	days = append(days[max(0, len(days)-workingDays):], today)
	if err := os.MkdirAll(n.stateDir, 0o700); err != nil {
		return err
	}
	// A list that is lost or cut short only puts the next collection off.
	if err := os.WriteFile(path, []byte(strings.Join(days, "\n")+"\n"), 0o600); err != nil || len(days) <= workingDays {
		return err
	}
	oldest, err := time.Parse(time.DateOnly, days[0])
	if err == nil {
		_, err = n.GC(ctx, max(now.Sub(oldest), DefaultRetention))
	}
	return err
}
