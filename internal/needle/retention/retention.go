// Package retention says when unused evidence is to be collected.
package retention

import (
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

// Default is how long evidence is kept after its last use, at the least.
const Default = 90 * 24 * time.Hour

// CollectIfDue notes that the store has grown, and at most once a day calls collect with how long a thing must have gone unused.
func CollectIfDue(stateDir string, now time.Time, collect func(unusedFor time.Duration) error) error {
	path, today := filepath.Join(stateDir, daysFile), now.UTC().Format(time.DateOnly)
	listed, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	days := strings.Fields(string(listed))
	if slices.Contains(days, today) {
		return nil
	}
	days = append(days[max(0, len(days)-workingDays):], today)
	if err := os.MkdirAll(stateDir, 0o700); err != nil {
		return err
	}
	// A list that is lost or cut short only puts the next collection off.
	if err := os.WriteFile(path, []byte(strings.Join(days, "\n")+"\n"), 0o600); err != nil || len(days) <= workingDays {
		return err
	}
	oldest, err := time.Parse(time.DateOnly, days[0])
	if err == nil {
		err = collect(max(now.Sub(oldest), Default))
	}
	return err
}
