package console

import (
	"embed"
	"net/http"
	"strings"
)

//go:embed assets
var assets embed.FS

const (
	policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
	maxBody = 16 << 10
)

// guard lets a request reach next only with the right Host, the session, no foreign
// Origin and, unless it only reads, the CSRF token. They are checked in that order.
func (s *site) guard(next http.Handler) http.Handler {
	return s.handle(func(w http.ResponseWriter, r *http.Request) error {
		s.busy.RLock()
		defer s.busy.RUnlock()
		protect(w.Header())
		r.Body = http.MaxBytesReader(w, r.Body, maxBody)
		reads := r.Method == http.MethodGet || r.Method == http.MethodHead
		switch {
		case !s.session.isHost(r.Host):
			return errHost
		case reads && strings.HasPrefix(r.URL.Path, "/assets/"):
			// They hold nothing of the user's, and the page that says how to get a session needs them.
			http.FileServerFS(assets).ServeHTTP(w, r)
		case r.Method == http.MethodGet && r.URL.Path == "/" && r.URL.Query().Has("token"):
			return s.launch(w, r)
		case !s.session.includes(r):
			return errNoSession
		case isForeign(r):
			return errOrigin
		case !reads && !s.session.vouchesFor(r):
			return errCSRF
		default:
			next.ServeHTTP(w, r)
		}
		return nil
	})
}

// launch redirects, so that the token leaves the address bar.
func (s *site) launch(w http.ResponseWriter, r *http.Request) error {
	if isForeign(r) {
		return errOrigin
	}
	if !s.session.includes(r) && !s.session.launch(w, r.URL.Query().Get("token")) {
		return errSpentLink
	}
	return redirect(w, r, "/")
}

// isForeign reports whether another site's page made the request. A client that is no browser sends no Origin.
func isForeign(r *http.Request) bool {
	origins := r.Header.Values("Origin")
	return len(origins) > 1 || len(origins) == 1 && origins[0] != "http://"+r.Host
}

func isAPI(r *http.Request) bool { return strings.HasPrefix(r.URL.Path, "/api/") }

func protect(header http.Header) {
	header.Set("Content-Security-Policy", policy)
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("X-Frame-Options", "DENY")
	header.Set("Cross-Origin-Opener-Policy", "same-origin")
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	// Under no-referrer, a browser would post the console's own forms with "Origin: null".
	header.Set("Referrer-Policy", "same-origin")
	header.Set("Cache-Control", "no-store")
}
