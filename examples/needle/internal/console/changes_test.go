package console_test

import (
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/needle/needle/internal/needletest/changetest"
	"github.com/needle/needle/worker/change"
)

const confirm = `{"confirm": true}`

func TestTheOrderOfRefusalsToApply(t *testing.T) {
	p := newProject(t)
	n, model := p.withModel(false)
	files := map[string]string{"notes.txt": "new\n"}
	unverified, c := model.Prepare(n, change.Request{}, files), model.Verified(n, files)
	s := p.serve().launch()
	stranger := *s
	stranger.client = newClient()
	path, readme := "/api/changes/"+c.ID+"/apply", p.read("README.md")
	etag := s.get("/api/changes/" + c.ID).header.Get("ETag")
	apply := func(body string, headers ...string) reply {
		return s.send("POST", path, body, append([]string{"X-CSRF-Token", s.csrf, "If-Match", etag}, headers...)...)
	}

	// Each request is wrong in every way that is checked later, too.
	p.Write("README.md", "the user's edit\n")
	assert.Equal(t, 401, stranger.send("POST", path, "").status)
	assert.Equal(t, 403, s.send("POST", path, "").status)
	assert.Equal(t, 428, apply("", "If-Match", "").status)
	assert.Equal(t, 412, apply("", "If-Match", `"other"`).status)
	for _, body := range []string{"", "{}", `{"confirm": false}`, `{"confirm": "true"}`, "confirm=true", strings.Repeat(" ", 1<<15) + confirm} {
		assert.Equal(t, 400, apply(body).status)
	}
	drift := apply(confirm)
	assert.Equal(t, 409, drift.status)
	assert.Contains(t, drift.text, `"reason":"drift"`)

	// And each of these in one way only.
	p.Write("README.md", readme)
	assert.Equal(t, 401, stranger.send("POST", path, confirm, "X-CSRF-Token", s.csrf, "If-Match", etag).status)
	for _, header := range [][]string{{"X-CSRF-Token", "wrong"}, {"Origin", "http://127.0.0.1:1"}, {"Origin", "null"}, {"Host", "console.example"}} {
		assert.Equal(t, 403, apply(confirm, header...).status, header)
	}
	for _, wrong := range []string{"*", "W/" + etag, unverified.ETag()} {
		assert.Equal(t, 412, apply(confirm, "If-Match", wrong).status, wrong)
	}
	assert.Equal(t, 400, s.post("/changes/"+c.ID+"/apply", url.Values{"etag": {etag}}).status)
	assert.Equal(t, 409, s.post("/changes/"+unverified.ID+"/apply", url.Values{"etag": {unverified.ETag()}, "confirm": {"true"}}).status)
	require.NoFileExists(t, p.Path("notes.txt"))

	statuses := make([]int, 3)
	var clicks sync.WaitGroup
	for i := range statuses {
		clicks.Go(func() { statuses[i] = apply(confirm).status })
	}
	clicks.Wait()
	assert.Equal(t, []int{200, 409, 409}, slices.Sorted(slices.Values(statuses)))
	assert.Equal(t, "new\n", p.read("notes.txt"))
	replay := apply(confirm, "Origin", s.host())
	assert.Equal(t, 409, replay.status)
	assert.Contains(t, replay.text, `"reason":"replay"`)
}

func TestApplyingInABrowser(t *testing.T) {
	p, b := newProject(t), newBrowser(t)
	n, model := p.withModel(false)
	client, odd := strings.Replace(p.read("client.go"), "closed", "shut", 1), markup+"\n++ b/x\ndiff --git a/x b/x\nif \u202eadmin\n"
	c := model.Prepare(n, change.Request{Task: markup, Criteria: []string{markup}}, map[string]string{"client.go": client, markup + ".txt": odd})
	// With a console running, the verification would wait for its tests to be approved.
	model.Verify(n, c.ID, change.Verified, markup)
	unverified := model.Prepare(n, change.Request{}, map[string]string{"notes.txt": "new\n"})
	s := p.serve()
	b.open(s.link)
	b.open(s.origin + "/changes/" + unverified.ID)
	assert.NotContains(t, b.text(), "Apply…")

	b.press("Changes")
	b.sees("verified")
	b.requireMarkupIsText()
	b.press(markup)
	b.sees("Criteria")
	b.requireMarkupIsText()
	assert.Equal(t, "|1|+"+markup+`,|2|+++ b/x,|3|+diff --git a/x b/x,|4|+if \u202eadmin,19||-	c.cfg.Logger.Print("closed"),|19|+	c.cfg.Logger.Print("shut")`,
		b.value(`[...document.querySelectorAll(".added, .removed")].map(row => [...row.cells].map(e => e.textContent).join("|"))`))

	p.Write("mine.txt", "the user's work")
	b.press("Apply…")
	b.press("Apply")
	b.sees("The change was not applied")
	p.Remove("mine.txt")
	b.open(s.origin + "/changes/" + c.ID)
	b.click("[command=show-modal]")
	b.sees("Write 2 files")
	require.Contains(t, p.read("client.go"), "closed")
	b.click("[name=confirm]")
	b.sees("Applied to the worktree")
	assert.Equal(t, []string{client, odd}, []string{p.read("client.go"), p.read(markup + ".txt")})
}

func TestAChangeOutlivesOtherWork(t *testing.T) {
	p, b := newProject(t), newBrowser(t)
	n, model := p.withModel(false)
	s := p.serve()
	b.open(s.link)
	b.press("Changes")
	b.sees("No change has been prepared")
	c := model.Verify(n, model.Prepare(n, change.Request{}, map[string]string{"notes.txt": "new\n"}).ID, change.Verified, "It reads well.")
	b.sees("verified, but no test ran")
	p.Write("README.md", "other work\n")
	b.sees("out of date")

	p.Write("notes.txt", "mine\n")
	b.open(s.origin + "/changes/" + c.ID)
	b.sees("It cannot be refreshed")
	assert.Equal(t, "0", b.value(`document.querySelectorAll("main button").length`))
	p.Remove("notes.txt")
	b.open(s.origin + "/changes/" + c.ID)
	assert.Equal(t, "README.md", b.value(`document.querySelector(".next ul").innerText`))
	b.look("change-outdated")
	b.press("Refresh")
	b.sees("revision 2")
	assert.Contains(t, b.text(), "It reads well.")
	b.look("change-refreshed")

	// The command is pasted into a shell that has none of the console's settings.
	model.Play(changetest.Call("submit", "verdict", "verified"))
	shell := exec.Command("sh", "-c", `needle() { "$0" "$@"; }; `+b.value(`document.querySelector(".paste").textContent`), program)
	shell.Dir, shell.Env = t.TempDir(), append(os.Environ(), "XDG_CONFIG_HOME="+t.TempDir(), "XDG_STATE_HOME="+t.TempDir())
	output, err := shell.CombinedOutput()
	require.NoError(t, err, "%s", output)

	b.open(s.origin + "/changes/" + c.ID)
	assert.Contains(t, b.value(`document.querySelector("h1").innerText`), "no test ran")
	b.press("Apply…")
	assert.Contains(t, b.value(`document.querySelector("dialog:modal").innerText`), "No test ran")
	b.press("Apply")
	b.sees("Applied to the worktree")
	assert.Equal(t, "new\n", p.read("notes.txt"))
}

func TestADoubleClickSucceeds(t *testing.T) {
	p := newProject(t)
	flow := p.submitFlow("")
	n, model := p.withModel(false)
	c := model.Verified(n, map[string]string{"notes.txt": "new\n"})
	s := p.serve().launch()
	var clicks sync.WaitGroup
	for range 2 {
		clicks.Go(func() {
			assert.Contains(t, s.post("/changes/"+c.ID+"/apply", url.Values{"etag": {c.ETag()}, "confirm": {"true"}}).text, "Applied to the worktree")
			assert.Contains(t, s.post("/evidence/"+flow+"/forget", nil).text, "Forgotten")
		})
	}
	clicks.Wait()
	assert.Equal(t, 404, s.post("/evidence/abcdef/forget", nil).status)
}

func TestReadingALargeChange(t *testing.T) {
	p, b := newProject(t), newBrowser(t)
	files := map[string]string{"windows.txt": "one\r\ntwo\r\n", "mixed.txt": "one\r\ntwo\n"}
	for i := range 8 {
		files[fmt.Sprintf("part%d.txt", i)] = strings.Repeat("a line\n", 100)
	}
	n, model := p.withModel(false)
	c, s := model.Verified(n, files), p.serve()
	rejected := model.Verify(n, model.Prepare(n, change.Request{}, map[string]string{"a.txt": "a\n"}).ID, change.Rejected, "No.")
	b.open(s.link)
	b.open(s.origin + "/changes/" + rejected.ID)
	b.sees("Prepare another")

	b.open(s.origin + "/changes/" + c.ID)
	b.sees("10 files +804")
	assert.Equal(t, "mixed.txt", b.value(`[...document.querySelectorAll(".file:has(mark) .name")].map(e => e.textContent)`))
	b.look("change-large")
	b.click(`#files [href="#file-5"]`)
	b.until(`location.hash == "#file-5"`)
	b.value("scrollBy(0, 900)")
	for _, selector := range []string{"#file-5 summary", "[command=show-modal]"} {
		assert.Equal(t, "true", b.value(fmt.Sprintf(`(e => { const r = e.getBoundingClientRect(); return e.contains(document.elementFromPoint(r.x + 20, r.y + 10)) })(document.querySelector(%q))`, selector)), selector)
	}
}
