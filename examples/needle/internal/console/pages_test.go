package console_test

import (
	"fmt"
	"os"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/needle/needle"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/needletest/testrepo"
	"github.com/needle/needle/needletest"
	"github.com/needle/needle/resolver"
)

func TestLaunchingInABrowser(t *testing.T) {
	p, b := newProject(t), newBrowser(t)
	first, second := p.serve(), p.serve()
	b.open(first.host())
	b.sees("You are not signed in")

	for _, s := range []*server{first, second, first} {
		b.open(s.link)
		b.sees("Nothing was asked")
		assert.Equal(t, s.origin+"/,", b.value("[location.href, document.cookie]"))
	}
	b.open(second.origin + "/evidence")
	b.sees("Nothing is stored yet")
	second.stop()
	b.sees("The console cannot be reached")
}

func TestReadingAndForgettingEvidenceByKeyboard(t *testing.T) {
	p, b := newProject(t), newBrowser(t)
	p.Write(markup+".go", "package main\n\nfunc odd() {}\n")
	p.resolve(needle.Locate("odd"))
	flow := p.submitFlow(markup)
	s := p.serve()
	b.open(s.link)
	b.press("Evidence")
	b.sees("Client.Do")
	b.requireMarkupIsText()
	b.do(chromedp.KeyEvent("/" + kb.Backspace + "RETR" + kb.Enter))
	b.until(`location.search.startsWith("?q=RETR&")`)
	assert.NotContains(t, b.text(), "odd")

	p.Replace("client.go", "package main\n", "package main\n\n\n")
	b.open(s.origin + "/evidence/" + flow)
	b.requireMarkupIsText()
	assert.Equal(t, "parseFlags,Config,Client.Do", b.value(`[...document.querySelectorAll(".flow .name")].map(e => e.textContent)`))
	assert.Contains(t, b.text(), "client.go:13-18")
	assert.Equal(t, "fresh", b.value(`document.querySelector("h1").lastChild.textContent`))

	p.Replace("client.go", "tries++", "tries += 2")
	b.do(chromedp.Reload())
	assert.Contains(t, b.text(), "Stale: client.go:Client.Do")
	assert.Contains(t, b.value(`document.querySelector(".broken").innerText`), "Client.Do")
	assert.NotContains(t, b.text(), "client.go:13")

	b.press("Forget…")
	b.press("Forget")
	b.sees("Forgotten")
	b.open(s.origin + "/evidence/" + flow)
	b.sees("That was not found")
}

func TestAStepShowsItsCaveat(t *testing.T) {
	p, b := newProject(t), newBrowser(t)
	archive, err := os.ReadFile("../../testdata/caveat.txtar")
	require.NoError(t, err)
	p.Repo = needletest.FromTxtar(t, string(archive))
	flow := p.submit("--reverse",
		claim.Citation{Role: claim.Producer, Path: "loose/main.go", Symbol: "define"},
		claim.Citation{Role: claim.Carrier, Path: "loose/main.go", Symbol: "run", Via: "Reverse"},
		claim.Citation{Role: claim.Consumer, Path: "loose/main.go", Symbol: "flip", Via: "flip"})
	s := p.serve()
	b.open(s.link)
	b.open(s.origin + "/evidence/" + flow)
	assert.Equal(t, ",,Caveat: this step is not passed --reverse, but is called under a condition on it",
		b.value(`[...document.querySelectorAll(".flow .card")].map(e => e.innerText.match(/Caveat.*/))`))
}

func TestPromotingWhatShadowWouldServe(t *testing.T) {
	p, b := newProject(t), newBrowser(t)
	need := needle.Tests("Client.Do")
	p.resolve(need)
	p.resolve(need)
	p.Replace("client_test.go", "got != 3", "got != 4")
	need.CacheOnly = true
	needletest.RequireResolution(t, p.resolve(need), resolver.Stale)

	s := p.serve()
	b.open(s.link)
	assert.Contains(t, b.value(`document.querySelector(".chart g:last-of-type title").textContent`), "hits: 1, answers: 0, others: 2")
	b.press("Claims")
	b.sees("1 claim still true")
	b.sees("Would have been ClaimHit")
	b.click("#tests button")
	b.sees("1 claim served")
	needletest.RequireResolution(t, p.resolve(need), resolver.ClaimHit)
	b.press("Demote")
	b.sees("1 claim still true")
	b.sees("Demoted")
	b.value("history.back()")
	b.until(`!document.getElementById("done")`)
	needletest.RequireResolution(t, p.resolve(need), resolver.Stale)
}

func TestAnsweringWorkersInOtherProcesses(t *testing.T) {
	testrepo.Program(t, "bwrap")
	p, b := newProject(t), newBrowser(t)
	assert.Contains(t, p.askToRun("Client.Close", "expr 1 + 1", "")(), "nobody is there")
	s := p.serve()
	b.open(s.link)
	first := p.askToRun("--retries", "expr 4000 + 321", markup+" \u202eesrever\x1b[2J")
	b.until(`document.title.startsWith("(1)")`)
	b.open(s.origin + "/approvals")
	b.requireMarkupIsText()
	assert.Contains(t, b.text(), "no terminal or console was open")
	assert.Contains(t, b.value(`document.querySelector(".request").innerText`), "trace: --retries")
	assert.Regexp(t, `\d+ s left`, b.text())
	assert.NotContains(t, b.text(), "\u202e")

	// Neither a new request nor an answer moves a button or the focus.
	b.tabTo("Accept once")
	const places = `[...document.querySelectorAll(".request button")].map(e => JSON.stringify(e.getBoundingClientRect()))`
	alone := b.value(places)
	second := p.askToRun("--verbose", "expr '"+markup+"\u00a0'", "")
	b.until(`document.querySelectorAll(".request:not(.locked)").length == 2`)
	assert.Equal(t, alone, b.value(places+".slice(0, 3)"))
	assert.Equal(t, "expr,"+markup+`\u00a0`, b.value(`[...document.querySelectorAll(".request:last-child .argv span")].map(e => e.textContent)`))
	b.requireMarkupIsText()
	both := b.value(places)
	b.do(chromedp.KeyEvent(kb.Enter))
	assert.Contains(t, first(), "4321")
	b.until(`document.querySelector(".request .status").textContent == "accepted"`)
	assert.Equal(t, both, b.value(places))
	assert.Equal(t, "Accept once", b.value("document.activeElement.textContent"))

	b.click(".request:last-child [value=decline]")
	assert.Contains(t, second(), "Declined")
	third := p.askToRun("NewClient", "expr 3", "")
	b.click(".request:only-child:not(.locked) [value=cancel]")
	assert.Contains(t, third(), "cancelled")

	s.stop()
	require.Contains(t, p.askToRun("target", "expr 2 + 2", "")(), "nobody is there")
	s = p.serve().launch()
	assert.Regexp(t, fmt.Sprintf("(?s)%s.*%[1]s", "no terminal or console was open"), s.get("/approvals").text)
}

func TestAFindingStaysTextAndIsWithheld(t *testing.T) {
	p, b := newProject(t), newBrowser(t)
	n := needletest.Open(t, p.Dir, &needle.Options{StateDir: p.state})
	needletest.Submit(t, n, claim.Proposal{
		Subject: claim.Subject{Name: "when does a fetch give up"}, Answer: "After Retries more tries.\n" + markup,
		Locations: []claim.Citation{{Path: "client.go", Symbol: "Client.Do"}, {Path: "flags.go", Line: 11}},
	})
	s := p.serve()
	b.open(s.link)
	b.press("Ask")
	b.until(`location.pathname.endsWith("/ask")`)
	b.do(chromedp.KeyEvent("/when does the fetch give up?" + kb.Enter))
	b.sees("unverified")
	b.requireMarkupIsText()
	b.look("ask-question")
	b.open(s.origin + "/ask?q=Client.Do")
	b.sees("proved from the current source")
	b.look("ask-name")

	b.press("Findings")
	b.sees("1–1 of 1")
	b.requireMarkupIsText()
	b.look("findings")
	b.press("when does a fetch give up")
	b.sees("What it cites")
	b.requireMarkupIsText()
	b.look("finding")

	p.Replace("client.go", "tries++", "tries += 2")
	b.do(chromedp.Reload())
	b.sees("withheld")
	assert.NotContains(t, b.text(), "more tries")
	assert.Equal(t, "Client.Do", b.value(`[...document.querySelectorAll(".broken .name")].map(e => e.textContent)`))
	b.press("Forget…")
	b.press("Forget")
	b.sees("No answer has been stored")
}

func TestAFlowForksAndMarksOnlyTheStepThatChanged(t *testing.T) {
	p, b := newProject(t), newBrowser(t)
	p.Replace("main.go", "client :=", "cfg.Validate()\n\tclient :=")
	flow := p.submit("--retries",
		claim.Citation{Role: claim.Producer, Path: "flags.go", Symbol: "parseFlags"},
		claim.Citation{Role: claim.Carrier, Path: "config.go", Symbol: "Config", Via: "Retries"},
		claim.Citation{Role: claim.Consumer, Path: "config.go", Symbol: "Config.Validate", Via: "Retries"},
		claim.Citation{Role: claim.Consumer, Path: "client.go", Symbol: "Client.Do", Via: "Retries"})
	s := p.serve()
	b.open(s.link)
	b.open(s.origin + "/evidence/" + flow)
	assert.Equal(t, "Config.Validate,Client.Do", b.value(`[...document.querySelectorAll(".branch .name")].map(e => e.textContent)`))
	assert.Equal(t, "1", b.value(`new Set([...document.querySelectorAll(".branch")].map(e => e.offsetTop)).size`))

	p.Replace("client.go", ") Do(", ") Fetch(")
	b.do(chromedp.Reload())
	b.look("flow-fork")
	assert.Equal(t, "Client.Do", b.value(`[...document.querySelectorAll(".broken .name")].map(e => e.textContent)`))
	assert.NotRegexp(t, `parseFlags|Validate|changed\s*config.go`, b.value(`[...document.querySelectorAll(".dependency:has(.warn)")].map(e => e.textContent)`))
}
