package record

import "time"

// An Instant is a time as seconds and nanoseconds, which no encoding rounds.
type Instant [2]int64

// InstantOf converts a time.
func InstantOf(t time.Time) Instant { return Instant{t.Unix(), int64(t.Nanosecond())} }

// Time returns the instant in UTC.
func (i Instant) Time() time.Time { return time.Unix(i[0], i[1]).UTC() }

const secondsPerDay = 24 * 60 * 60

// Day numbers the day, in UTC, under which a time is counted.
func Day(t time.Time) int64 { return t.Unix() / secondsPerDay }

// DayStart returns the time at which a [Day] begins.
func DayStart(day int64) time.Time { return time.Unix(day*secondsPerDay, 0).UTC() }
