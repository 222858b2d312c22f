package console

import (
	"fmt"

	"github.com/needle/needle/resolver"
)

// A chart is a column of stacked bars for each day. Its lengths are percentages,
// so that the drawing fits any width while its text keeps its size.
type chart struct {
	Columns []column
	Scale   []level
}

type column struct {
	X, Width, Middle string
	Title            string
	// Date is set for the few columns that are labelled.
	Date string
	Bars []bar
}

type bar struct{ Series, Y, Height string }

type level struct {
	Y     string
	Value int64
}

type series struct {
	name  string
	value func(resolver.Day) int64
}

func newChart(days []resolver.Day, stack ...series) chart {
	var highest int64
	for _, day := range days {
		var sum int64
		for _, s := range stack {
			sum += s.value(day)
		}
		highest = max(highest, sum)
	}
	top := roundUp(highest)
	c := chart{Scale: []level{{share(0), top}, {share(0.5), top / 2}, {share(1), 0}}}
	slot := 1 / float64(len(days))
	for i, day := range days {
		date, left := day.Start.Format("2 Jan"), float64(i)*slot
		col := column{X: share(left + slot*0.14), Width: share(slot * 0.72), Middle: share(left + slot/2), Title: date}
		if (len(days)-1-i)%(len(days)/4+1) == 0 {
			col.Date = date
		}
		y := 1.0
		for _, s := range stack {
			col.Title += fmt.Sprintf(", %s: %s", s.name, number(s.value(day)))
			if height := float64(s.value(day)) / float64(top); height > 0 {
				y -= height
				col.Bars = append(col.Bars, bar{s.name, share(y), share(height)})
			}
		}
		c.Columns = append(c.Columns, col)
	}
	return c
}

// roundUp returns a round, even number that is at least n.
func roundUp(n int64) int64 {
	step := int64(1)
	for n > 10*step {
		step *= 10
	}
	step = max(step, 2)
	return max(1, (n+step-1)/step) * step
}

func share(of float64) string { return fmt.Sprintf("%.2f%%", 100*of) }
