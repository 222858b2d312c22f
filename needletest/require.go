package needletest

import (
	"slices"
	"testing"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/resolver"
)

// RequireHit fails unless stored evidence alone satisfied the need. For the
// result of [Submit], that means that all of the proposal was proved.
func RequireHit(t testing.TB, result *resolver.Result) {
	t.Helper()
	if !result.Resolution.Hit() {
		t.Fatalf("want a hit, got:\n%s", result.View)
	}
}

// RequireComplete fails unless all that was asked is satisfied, from the store or by a worker.
func RequireComplete(t testing.TB, result *resolver.Result) {
	t.Helper()
	if !result.Complete() {
		t.Fatalf("want nothing missing, got:\n%s", result.View)
	}
}

// RequireResolution fails unless the result has a resolution.
func RequireResolution(t testing.TB, result *resolver.Result, want resolver.Resolution) {
	t.Helper()
	if result.Resolution != want {
		t.Fatalf("want %s, got:\n%s", want, result.View)
	}
}

// RequireEvidence fails unless the result's evidence is exactly this, in order.
// Each piece is written PATH:SYMBOL, or PATH if it has no symbol.
func RequireEvidence(t testing.TB, result *resolver.Result, want ...string) {
	t.Helper()
	var got []string
	for _, e := range result.Evidence {
		got = append(got, claim.Ref{Path: e.Path, Symbol: e.Symbol}.String())
	}
	if !slices.Equal(got, want) {
		t.Fatalf("want the evidence %q, got %q in:\n%s", want, got, result.View)
	}
}

// RequireFindings fails unless the result's findings have exactly these answers, in order.
func RequireFindings(t testing.TB, result *resolver.Result, answers ...string) {
	t.Helper()
	var got []string
	for _, finding := range result.Findings {
		got = append(got, finding.Answer)
	}
	if !slices.Equal(got, answers) {
		t.Fatalf("want the answers %q, got %q in:\n%s", answers, got, result.View)
	}
}

// RequireLead fails unless one of the result's leads is this, written as for [RequireEvidence].
func RequireLead(t testing.TB, result *resolver.Result, want string) {
	t.Helper()
	if !slices.ContainsFunc(result.Leads, func(lead claim.Lead) bool { return claim.Ref{Path: lead.Path, Symbol: lead.Symbol}.String() == want }) {
		t.Fatalf("want the lead %s in:\n%s", want, result.View)
	}
}

// RequireRuns fails unless a worker has run so many times in all.
func RequireRuns(t testing.TB, w *Worker, want int) {
	t.Helper()
	if got := w.Runs(); got != want {
		t.Fatalf("want %d runs of the worker, got %d", want, got)
	}
}
