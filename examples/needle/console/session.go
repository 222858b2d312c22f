package console

import (
	"crypto/rand"
	"crypto/subtle"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
)

// A session is the secrets of the one browser, or other client, that opened the link.
type session struct {
	port                string
	token, cookie, csrf string
	launched            atomic.Bool
}

func newSession(address net.Addr) *session {
	_, port, _ := net.SplitHostPort(address.String()) // a listener's address has one
	return &session{port: port, token: rand.Text(), cookie: rand.Text(), csrf: rand.Text()}
}

func (s *session) link() string { return "http://127.0.0.1:" + s.port + "/?token=" + s.token }

// cookieName holds the port, as a browser keeps one set of cookies for all the ports of a host.
func (s *session) cookieName() string { return "needle_" + s.port }

// isHost refuses any other name, even one that resolves to loopback: its pages could read the console's.
func (s *session) isHost(host string) bool {
	name, port, found := strings.Cut(host, ":")
	return (name == "127.0.0.1" || name == "localhost") && (port == s.port || !found && s.port == "80")
}

// launch spends the token, and sets the cookie.
func (s *session) launch(w http.ResponseWriter, token string) bool {
	if !same(token, s.token) || s.launched.Swap(true) {
		return false
	}
	http.SetCookie(w, &http.Cookie{Name: s.cookieName(), Value: s.cookie, Path: "/", HttpOnly: true, SameSite: http.SameSiteStrictMode})
	return true
}

func (s *session) includes(r *http.Request) bool {
	for _, cookie := range r.CookiesNamed(s.cookieName()) {
		if same(cookie.Value, s.cookie) {
			return true
		}
	}
	return false
}

// vouchesFor reports whether a request has the CSRF token: in a header, or outside the API in its form.
func (s *session) vouchesFor(r *http.Request) bool {
	return same(r.Header.Get("X-CSRF-Token"), s.csrf) || !isAPI(r) && same(r.PostFormValue("csrf"), s.csrf)
}

func same(given, secret string) bool {
	return subtle.ConstantTimeCompare([]byte(given), []byte(secret)) == 1
}

func (s *site) describeSession(w http.ResponseWriter, _ *http.Request) error {
	return writeJSON(w, http.StatusOK, map[string]string{"csrf": s.session.csrf})
}
