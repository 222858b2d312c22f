package console

import (
	"crypto/rand"
	"crypto/subtle"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"
)

// cookieLife lets the session outlast the browser. It ends with the server in any case.
const cookieLife = 7 * 24 * time.Hour

// A session holds the secrets of the browsers, or other clients, that opened a link.
type session struct {
	port string
	// root starts every path. A browser sends a host's cookies to all of its ports,
	// so the cookie is confined to a path that no other server can guess.
	root         string
	cookie, csrf string

	mu sync.Mutex
	// token is that of the link which has not been used, or "".
	token string
}

func newSession(address net.Addr) *session {
	_, port, _ := net.SplitHostPort(address.String()) // a listener's address has one
	return &session{port: port, root: "/" + rand.Text(), cookie: rand.Text(), csrf: rand.Text()}
}

// link returns the link that has not been used, or a new one.
func (s *session) link() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.token == "" {
		s.token = rand.Text()
	}
	return "http://127.0.0.1:" + s.port + s.root + "/?token=" + s.token
}

func (s *session) cookieName() string { return "needle_" + s.port }

// isHost refuses any other name, even one that resolves to loopback: its pages could read the console's.
func (s *session) isHost(host string) bool {
	name, port, found := strings.Cut(host, ":")
	return (name == "127.0.0.1" || name == "localhost") && (port == s.port || !found && s.port == "80")
}

// isUnderRoot reports whether a path is one of the session's.
func (s *session) isUnderRoot(path string) bool {
	return equalSecret(path[:min(len(path), len(s.root)+1)], s.root+"/")
}

// redeem uses up the token, and sets the cookie.
func (s *session) redeem(w http.ResponseWriter, token string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.token == "" || !equalSecret(token, s.token) {
		return false
	}
	s.token = ""
	http.SetCookie(w, &http.Cookie{
		Name: s.cookieName(), Value: s.cookie, Path: s.root + "/", MaxAge: int(cookieLife.Seconds()), HttpOnly: true, SameSite: http.SameSiteStrictMode,
	})
	return true
}

func (s *session) hasCookie(r *http.Request) bool {
	for _, cookie := range r.CookiesNamed(s.cookieName()) {
		if equalSecret(cookie.Value, s.cookie) {
			return true
		}
	}
	return false
}

// hasCSRFToken reports whether a request has the CSRF token: in a header, or outside the API in its form.
func (s *session) hasCSRFToken(r *http.Request) bool {
	return equalSecret(r.Header.Get("X-CSRF-Token"), s.csrf) || !isAPI(r) && equalSecret(r.PostFormValue("csrf"), s.csrf)
}

func equalSecret(given, secret string) bool {
	return subtle.ConstantTimeCompare([]byte(given), []byte(secret)) == 1
}

func (s *site) describeSession(w http.ResponseWriter, _ *http.Request) error {
	return writeJSON(w, http.StatusOK, map[string]string{"csrf": s.session.csrf})
}
