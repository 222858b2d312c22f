package console

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strconv"

	"github.com/needle/needle/resolver"
)

type overviewPage struct {
	Stats *resolver.Stats
	// Resolutions has the most frequent first.
	Resolutions     []resolver.Resolution
	Periods         []int
	Days            []resolver.Day
	Sum             resolver.Day
	Lookups, Reused int64
	ByLookup, Saved chart
}

func (s *site) overview(w http.ResponseWriter, r *http.Request) (err error) {
	page := overviewPage{Periods: []int{7, 30, 90}}
	days, err := strconv.Atoi(cmp.Or(r.FormValue("days"), "30"))
	if err != nil || !slices.Contains(page.Periods, days) {
		return badRequest("The period is 7, 30 or 90 days.")
	}
	if page.Stats, err = s.needle.Stats(r.Context()); err != nil {
		return err
	}
	if page.Days, err = s.needle.Usage(r.Context(), days); err != nil {
		return err
	}
	counts := page.Stats.Resolutions
	page.Resolutions = slices.SortedFunc(maps.Keys(counts), func(a, b resolver.Resolution) int {
		return cmp.Or(cmp.Compare(counts[b], counts[a]), cmp.Compare(a, b))
	})
	for _, day := range page.Days {
		page.Sum.Hits += day.Hits
		page.Sum.Misses += day.Misses
		page.Sum.Answered += day.Answered
		page.Sum.Stale += day.Stale
		page.Sum.TokensSaved += day.TokensSaved
	}
	page.Lookups, page.Reused = page.Sum.Hits+page.Sum.Misses, page.Sum.Hits+page.Sum.Answered
	page.ByLookup = newChart(page.Days, series{"hits", func(d resolver.Day) int64 { return d.Hits }},
		series{"answers", func(d resolver.Day) int64 { return d.Answered }},
		series{"others", func(d resolver.Day) int64 { return d.Misses - d.Answered }})
	page.Saved = newChart(page.Days, series{"tokens", func(d resolver.Day) int64 { return d.TokensSaved }})
	return s.show(w, r, "overview", "Overview", page)
}
