package console_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/needle/needle"
	"github.com/needle/needle/approval"
	"github.com/needle/needle/internal/needletest/testrepo"
	"github.com/needle/needle/needletest"
)

func TestTheLinkWorksOnce(t *testing.T) {
	s := newProject(t).serve("--timeout=1ms")
	require.Regexp(t, `^http://127\.0\.0\.1:\d+/\w{26}/\?token=\w{26}$`, s.link)
	link := strings.TrimPrefix(s.link, s.origin)
	s.client = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	assert.Equal(t, 401, s.send("GET", "/?token=", "").status)
	assert.Equal(t, 401, s.send("HEAD", link, "").status)
	assert.Equal(t, 403, s.send("GET", link, "", "Host", "console.example").status)
	assert.Equal(t, 403, s.send("GET", link, "", "Origin", "http://console.example").status)

	launched := s.send("GET", link, "")
	assert.Equal(t, []any{303, s.root() + "/"}, []any{launched.status, launched.header.Get("Location")})
	assert.Regexp(t, `^needle_\d+=\w{26}; Path=`+s.root()+`/; Max-Age=\d+; HttpOnly; SameSite=Strict$`, launched.header.Get("Set-Cookie"))
	again := s.send("GET", link, "")
	assert.Equal(t, []any{401, ""}, []any{again.status, again.header.Get("Set-Cookie")})
	assert.Contains(t, again.text, "A link works once")
}

func TestEveryRouteIsGuarded(t *testing.T) {
	p := newProject(t)
	flow := p.submitFlow("")
	s := p.serve().launch()
	stranger := *s
	stranger.client = newClient()
	for _, path := range []string{"/", "/evidence", "/evidence/" + flow, "/ask", "/findings", "/approvals", "/changes", "/claims", "/api/session", "/api/approvals"} {
		page := s.get(path)
		assert.Contains(t, page.header.Get("Content-Security-Policy"), "default-src 'none'")
		assert.NotContains(t, page.header.Get("Content-Security-Policy"), "unsafe")
		assert.NotRegexp(t, `style=|<style|<script>|https?://`, page.text)
		assert.Equal(t, 401, stranger.send("GET", path, "").status, path)
		assert.Equal(t, 403, s.send("GET", path, "", "Host", "console.example").status, path)
		refused := s.send("GET", path, "", "Origin", "http://console.example")
		assert.Equal(t, 403, refused.status, path)
		assert.NotContains(t, refused.text, s.csrf)
	}
	for _, path := range []string{"/evidence/" + flow + "/forget", "/approvals/x", "/findings/x/forget", "/changes/x/refresh", "/changes/x/apply", "/recovery/dismiss", "/claims/flow/promote", "/claims/flow/demote"} {
		assert.Equal(t, 401, stranger.post(path, nil).status, path)
		assert.Equal(t, 403, s.send("POST", path, "").status, path)
		assert.Equal(t, 403, s.send("POST", path+"?csrf="+s.csrf, "").status, path)
		assert.Equal(t, 403, s.send("POST", path, "", "X-CSRF-Token", s.csrf, "Origin", "null").status, path)
		assert.Equal(t, 404, s.send("GET", path, "").status, path)
	}
	s.get("/evidence/" + flow)
}

func TestBadInputIsNamed(t *testing.T) {
	p := newProject(t)
	s := p.serve().launch()
	for path, status := range map[string]int{
		"/?days=3": 400, "/evidence?page=x": 400, "/evidence?page=99": 200, "/evidence?type=x": 400, "/claims?before=x": 400, "/findings/abcdef": 404, "/ask?q=%00%ff": 200,
		"/evidence?q=" + strings.Repeat("a", 1001): 400, "/evidence?q=%00%ff": 200,
		"/evidence/zz": 404, "/evidence/abcdef": 404, "/changes/abcdef": 404, "/changes/%ff": 404, "/api/changes/x": 404, "/nothing": 404,
	} {
		assert.Equal(t, status, s.send("GET", path, "").status, path)
	}
	assert.Equal(t, 400, s.post("/claims/flow/promote", url.Values{"days": {"367"}}).status)
	assert.Equal(t, 404, s.post("/claims/other/promote", url.Values{"days": {"1"}}).status)

	output, err := p.command("serve", "--port", s.host()[strings.LastIndex(s.host(), ":")+1:]).CombinedOutput()
	require.Error(t, err)
	assert.Contains(t, string(output), "is in use: choose another with --port")
}

func TestEvidenceComesInPages(t *testing.T) {
	p := newProject(t)
	source := "package main\n"
	for i := range 60 {
		source += fmt.Sprintf("func many%d() {}\n", i)
	}
	p.Write("many.go", source)
	n := needletest.Open(t, p.Dir, &needle.Options{StateDir: p.state})
	for i := range 60 {
		needletest.Resolve(t, n, needle.Locate(fmt.Sprint("many", i)))
	}
	s, left := p.serve().launch(), 60
	for path := []string{"", "?q=MANY"}; path != nil; {
		page := s.get("/evidence" + strings.ReplaceAll(path[1], "&amp;", "&")).text
		for _, name := range regexp.MustCompile(`>(many\d+)</a>`).FindAllStringSubmatch(page, -1) {
			left--
			require.Equal(t, fmt.Sprint("many", left), name[1])
		}
		path = regexp.MustCompile(`rel="next" href="(.*?)"`).FindStringSubmatch(page)
	}
	assert.Zero(t, left)
	middle := s.get("/evidence?page=2").text
	for _, want := range []string{"26–50 of 60", `rel="prev" href="?page=1"`, `rel="next" href="?page=3"`} {
		assert.Contains(t, middle, want)
	}
}

func TestEvidenceIsFoundByWhatItCites(t *testing.T) {
	p := newProject(t)
	flow, target := p.submitFlow(""), p.resolve(needle.Locate("target")).Evidence[0].ID
	p.Replace("client.go", "somewhere", "elsewhere")
	s := p.serve().launch()
	for query, want := range map[string][]string{
		"q=config.go": {flow}, "q=Client.Do": {flow}, "q=client.go:Client.Do": {flow}, "q=client.go:12": {target, flow}, "q=" + flow: {flow},
		"type=flow": {flow}, "type=tests": nil, "state=stale": {target}, "q=client.go&state=fresh": {flow}, "q=stats.go": nil,
	} {
		var got []string
		for _, link := range regexp.MustCompile(`/evidence/(\w+)"`).FindAllStringSubmatch(s.get("/evidence?"+query).text, -1) {
			got = append(got, link[1])
		}
		assert.Equal(t, want, got, query)
	}
}

func (s *server) awaitRequests(count int) []approval.Request {
	var inbox struct{ Pending []approval.Request }
	for start := time.Now(); len(inbox.Pending) < count; time.Sleep(20 * time.Millisecond) {
		require.NoError(s.t, json.Unmarshal([]byte(s.get("/api/approvals").text), &inbox))
		require.Less(s.t, time.Since(start), patience, "no request came")
	}
	return inbox.Pending
}

func TestAnAnswerIsForOneRequestAsItWasShown(t *testing.T) {
	testrepo.Program(t, "bwrap")
	p, other := newProject(t), newProject(t)
	other.state = p.state
	s := p.serve().launch()
	wait := p.askToRun("--retries", "expr 4000 + 321", "")
	request := s.awaitRequests(1)[0]
	answer := func(s *server, digest approval.Digest, decision string) int {
		return s.post("/approvals/"+request.ID, url.Values{"digest": {digest.String()}, "decision": {decision}}).status
	}
	assert.Equal(t, 409, answer(s, approval.Digest{}, "accept"))
	assert.Equal(t, 400, answer(s, request.Digest, "always"))
	assert.Equal(t, 404, answer(other.serve().launch(), request.Digest, "accept"))
	assert.Equal(t, 200, answer(s, request.Digest, "decline"))
	assert.Equal(t, 409, answer(s, request.Digest, "accept"))
	assert.NotContains(t, wait(), "4321")
}
