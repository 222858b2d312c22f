package console_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// otherServer is another program's page on this machine. It shows the cookies and the referrer that it got, and has a link.
func otherServer(t *testing.T, link string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		fmt.Fprintf(w, `got [%s%s] <a href=%q>link</a>`, r.Header.Get("Cookie"), r.Referer(), link)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestAnotherLocalServerGetsNoCookie(t *testing.T) {
	s, b := newProject(t).serve(), newBrowser(t)
	other := otherServer(t, "")
	b.open(s.link)
	b.value(fmt.Sprintf("location.href = %q", other+"/api/session"))
	b.sees("got []")
	b.open(other + s.root() + "/")
	b.sees("got [needle_") // the path is all that keeps it back

	outside := *s
	outside.origin, outside.client = s.host(), newClient()
	for _, path := range []string{"/", "/api/session", "/changes", "/assets/../", s.root()} {
		refused := outside.send("GET", path, "")
		assert.NotContains(t, refused.text+fmt.Sprint(refused.header), s.root(), path)
	}
	assert.NotContains(t, outside.send("POST", "/link", "").text, s.root())
	assert.Equal(t, 403, outside.send("POST", "/link", "", "Origin", other).status)
}

func TestThereIsAlwaysAWayIn(t *testing.T) {
	s, b := newProject(t).serve(), newBrowser(t)
	elsewhere := strings.Replace(otherServer(t, s.link), "127.0.0.1", "localhost", 1)
	for range 2 { // the second time the link is spent, and the browser has the cookie
		b.open(elsewhere)
		b.click("a")
		b.sees("Nothing was asked")
	}

	b = newBrowser(t)
	b.open(s.link)
	b.sees("This link no longer works")
	b.look("spent-link")
	b.press("Print a new link in the terminal")
	b.sees("A new link is in your terminal")
	again := s.nextLink()
	require.NotEqual(t, s.link, again)
	b.open(again)
	b.sees("Nothing was asked")
}
