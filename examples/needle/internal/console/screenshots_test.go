package console_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/needle/needle"
	"github.com/needle/needle/internal/needletest/testrepo"
	"github.com/needle/needle/store"
	"github.com/needle/needle/store/sqlite"
	"github.com/needle/needle/worker/change"
)

var screenshots = flag.String("screenshots", "", "save a picture of every page, light and dark, in this folder")

// look checks that the page fits a wide and a narrow window, and takes its pictures.
func (b *browser) look(name string) {
	for _, width := range []int64{1200, 360} {
		b.do(chromedp.EmulateViewport(width, 640))
		assert.Equal(b.t, "true", b.value("document.documentElement.scrollWidth <= innerWidth"), "%s at %d pixels", name, width)
		if *screenshots != "" {
			b.photograph(fmt.Sprint(name, "-", width), "light")
			b.photograph(fmt.Sprint(name, "-", width), "dark")
		}
	}
}

func (b *browser) photograph(name, scheme string) {
	_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
	})
	require.NoError(b.t, err)
	picture, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
	require.NoError(b.t, err)
	require.NoError(b.t, os.WriteFile(filepath.Join(*screenshots, name+"-"+scheme+".png"), picture, 0o644))
}

// inventUsage fills the charts with made-up counts.
func (p *project) inventUsage(repository string) {
	database, err := sqlite.Open(p.t.Context(), filepath.Join(p.state, "needle.db"))
	require.NoError(p.t, err)
	defer database.Close()
	for i := range int64(28) {
		busy := []int64{9, 12, 10, 13, 8, 2, 1}[i%7]
		require.NoError(p.t, database.Count(p.t.Context(), store.Tally{Repository: repository, At: time.Now().AddDate(0, 0, int(i)-27), Counters: map[string]int64{
			"ExactHit": busy * (3 + i/2), "CoverageHit": busy * i / 8, "Miss": busy * (32 - i) / 8, "Stale": busy, "tokens saved": busy * i * 9100, "shadow ClaimHit": busy / 4,
		}}))
	}
}

func TestEveryPageFitsItsWindow(t *testing.T) {
	testrepo.Program(t, "bwrap")
	p, b := newProject(t), newBrowser(t)
	named := filepath.Join(t.TempDir(), "fetcher")
	require.NoError(t, os.Rename(p.Dir, named))
	p.Dir = named
	s := p.serve()
	visit := func(name, path string) {
		b.open(s.origin + path)
		b.look(name)
	}
	visit("no-session", "/")
	b.open(s.link)
	sections := map[string]string{"overview": "/", "evidence": "/evidence", "approvals": "/approvals", "changes": "/changes", "claims": "/claims"}
	sections["ask"], sections["findings-list"] = "/ask", "/findings"
	for name, path := range sections {
		visit(name+"-empty", path)
	}

	n, model := p.withModel(true)
	stats, err := n.Stats(t.Context())
	require.NoError(t, err)
	p.inventUsage(stats.Repository)
	long := strings.Repeat("VeryLong", 20)
	p.Write(long+".go", "package main\n\nfunc "+long+"() {}\n")
	for _, subject := range []string{long, "Config.Validate", "--verbose", "NewClient"} {
		p.resolve(needle.Locate(subject))
	}
	tests := p.resolve(needle.Tests("Client.Do")).Evidence
	flow := p.submitFlow("bounds the loop")
	visit("flow-fresh", "/evidence/"+flow)
	p.Replace("client_test.go", `"it tried again"`, `"it tried twice"`)
	p.Replace("client.go", "tries++", "tries += 1")
	p.Replace("flags.go", "how often", "how many times")
	visit("flow-stale", "/evidence/"+flow)
	p.Replace("client.go", "tries += 1", "tries++")
	visit("tests", "/evidence/"+tests[len(tests)-1].ID)
	_, err = n.Promote(t.Context(), "location", 0)
	require.NoError(t, err)

	refused := model.Prepare(n, change.Request{Task: "Rewrite the README.\n" + long, Scopes: []string{"main.go"}}, map[string]string{"README.md": "x\n"})
	model.Verify(n, model.Prepare(n, change.Request{Task: "Drop the unused Stats type."}, map[string]string{"stats.go": ""}).ID, change.Rejected, "It is public.")
	files := map[string]string{"client.go": strings.Replace(p.read("client.go"), "<= c.cfg.Retries", "<= min(c.cfg.Retries, 10)", 1)}
	if *screenshots != "" { // the pictures show a test that the patch adds
		files["cap_test.go"] = "package main\n\nimport \"testing\"\n\nfunc TestCap(t *testing.T) {\n" +
			"\tif got := tries(Config{Retries: 99}); got != 11 {\n\t\tt.Fatal(got)\n\t}\n}\n"
	}
	c := model.Prepare(n, change.Request{
		Task:     "Cap the retries of Client.Do at ten, whatever --retries says.",
		Criteria: []string{"Do never tries more than eleven times.", "Smaller values behave as before."},
	}, files)
	visit("change-refused", "/changes/"+refused.ID)
	model.Verify(n, c.ID, change.Verified, "The loop's bound is the smaller of the option and ten.")
	visit("change", "/changes/"+c.ID)
	b.click("[command=show-modal]")
	b.look("change-confirm")

	p.askToRun("--verbose", "go vet ./...", "to see whether the flag is read anywhere")
	p.askToRun("target", "expr 'two words' '' 'report\u202etxt.sh' "+long, markup)
	b.until(`document.title.startsWith("(2)")`)
	for name, path := range sections {
		visit(name, path)
	}
}
