package cli

import (
	"fmt"
	"math"
	"strings"
	"time"
)

const day = 24 * time.Hour

// A duration is a flag or setting for a length of time. It may start with days, and is never negative.
type duration struct{ time.Duration }

func (d *duration) Set(text string) error {
	days, rest, hasDays := strings.Cut(text, "d")
	if !hasDays {
		days, rest = "0", text
	} else if rest == "" {
		rest = "0"
	}
	hours, daysErr := time.ParseDuration(days + "h")
	remainder, restErr := time.ParseDuration(rest)
	switch {
	case daysErr != nil || restErr != nil || strings.Trim(days, "+-.0123456789") != "":
		return fmt.Errorf("%q is not a duration such as 30s, 5m, 12h or 7d", text)
	case strings.Contains(text, "-"):
		return fmt.Errorf("%s is negative", text)
	case hours > (math.MaxInt64-remainder)/24:
		return fmt.Errorf("%s is too long", text)
	}
	d.Duration = 24*hours + remainder
	return nil
}

func (d *duration) Type() string { return "duration" }

func (d *duration) String() string {
	switch {
	case d.Duration == 0:
		return "0"
	case d.Duration%day == 0:
		return fmt.Sprintf("%dd", d.Duration/day)
	default:
		return d.Duration.String()
	}
}
