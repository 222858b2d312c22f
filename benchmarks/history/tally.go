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

type reruns struct{ byCommit, byFile, needle int }

func (r *reruns) add(fileChanged, hit bool) {
	r.byCommit++
	if fileChanged {
		r.byFile++
	}
	if !hit {
		r.needle++
	}
}

func (r reruns) String() string {
	fewer := "-"
	if r.needle > 0 {
		fewer = fmt.Sprintf("%.1f", float64(r.byFile)/float64(r.needle))
	}
	return fmt.Sprintf("%d / %d / %d | %s", r.byCommit, r.byFile, r.needle, fewer)
}

func printHeader(out io.Writer) {
	fmt.Fprintln(out, "| Repository | Evidence | Needs | Wrong hits | Reruns, asked at every commit: by commit / by file / Needle "+
		"| Times fewer than by file | Reruns, asked once at the end | Times fewer than by file |")
	fmt.Fprintln(out, "|---|---|---|---|---|---|---|---|")
}

func (t *tally) print(out io.Writer, repository string, reasons bool) {
	fmt.Fprintf(out, "| %s | %s | %d | %d | %v | %v |\n", repository, t.predicate, t.needs, t.wrong, t.each, t.once)
	for i := 0; reasons && i < len(t.reasons); i++ {
		fmt.Fprintln(out, "   ", t.reasons[i])
	}
}
