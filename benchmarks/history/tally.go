package main

import (
	"fmt"
	"io"

	"github.com/needle/needle/claim"
)

// A tally counts what happened to one type of evidence.
type tally struct {
	predicate    claim.Predicate
	needs, wrong int
	// each is for asking after every commit, and once for asking only after the last.
	each, once reruns
	reasons    []string
}

type reruns struct{ byCommit, byFile, floor, needle int }

func (r *reruns) add(c change, hit bool) {
	r.byCommit++
	if c.file {
		r.byFile++
	}
	if c.declaration {
		r.floor++
	}
	if !hit {
		r.needle++
	}
}

func (r reruns) String() string {
	fewer := func(count int) string {
		if count == 0 {
			return "-"
		}
		return fmt.Sprintf("%.1f", float64(r.byFile)/float64(count))
	}
	return fmt.Sprintf("%d / %d / %d / %d | %s (%s)", r.byCommit, r.byFile, r.floor, r.needle, fewer(r.needle), fewer(r.floor))
}

func printHeader(out io.Writer) {
	const fewer = "| Times fewer than by file (at the floor) "
	fmt.Fprintln(out, "| Repository | Evidence | Needs | Wrong hits | Reruns, asked at every commit: by commit / by file / floor / Needle "+
		fewer+"| Reruns, asked once at the end "+fewer+"|")
	fmt.Fprintln(out, "|---|---|---|---|---|---|---|---|")
}

func (t *tally) print(out io.Writer, repository string, reasons bool) {
	fmt.Fprintf(out, "| %s | %s | %d | %d | %v | %v |\n", repository, t.predicate, t.needs, t.wrong, t.each, t.once)
	for i := 0; reasons && i < len(t.reasons); i++ {
		fmt.Fprintln(out, "   ", t.reasons[i])
	}
}
