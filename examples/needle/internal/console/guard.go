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

// guard lets a request reach next only with the right Host, the session's path and cookie, no
// other site's Origin and, unless it only reads, the CSRF token. They are checked in that order.
func (s *site) guard(next http.Handler) http.Handler {
	inside := http.StripPrefix(s.session.root, s.handle(func(w http.ResponseWriter, r *http.Request) error {
		switch {
		case !s.session.isHost(r.Host):
			return errHost
		case isLinkFromAnotherSite(r):
			return s.templates.write(w, http.StatusOK, "enter", frame{Title: "Opening the console", Page: s.session.root + r.URL.RequestURI()})
		case r.Method == http.MethodGet && r.URL.Path == "/" && r.URL.Query().Has("token"):
			return s.signIn(w, r)
		case !s.session.hasCookie(r):
			return errNoSession
		case isCrossOrigin(r):
			return errOrigin
		case !isReadOnly(r) && !s.session.hasCSRFToken(r):
			return errCSRF
		}
		next.ServeHTTP(w, r)
		return nil
	}))
	outside := s.handle(s.servePublic)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.busy.RLock()
		defer s.busy.RUnlock()
		setSecurityHeaders(w.Header())
		if r.Body = http.MaxBytesReader(w, r.Body, maxBody); s.session.isUnderRoot(r.URL.Path) {
			inside.ServeHTTP(w, r)
		} else {
			outside.ServeHTTP(w, r)
		}
	})
}

// servePublic serves the assets, and the form that prints a new link. It reveals nothing about the repository or the session's path.
func (s *site) servePublic(w http.ResponseWriter, r *http.Request) error {
	switch {
	case !s.session.isHost(r.Host):
		return errHost
	case isReadOnly(r) && strings.HasPrefix(r.URL.Path, "/assets/"):
		http.FileServerFS(assets).ServeHTTP(w, r)
		return nil
	case r.Method != http.MethodPost || r.URL.Path != "/link":
		return errNoSession
	case isCrossOrigin(r):
		return errOrigin
	}
	if s.announce() != nil {
		return errNoTerminal
	}
	return s.templates.write(w, http.StatusOK, "link", frame{Title: "A new link"})
}

func isReadOnly(r *http.Request) bool {
	return r.Method == http.MethodGet || r.Method == http.MethodHead
}

// isLinkFromAnotherSite reports a cross-site navigation, for which a browser omits the SameSite cookie
// even after a redirect. It sends the cookie once one of the console's own pages has requested the URL again.
func isLinkFromAnotherSite(r *http.Request) bool {
	return r.Method == http.MethodGet && r.Header.Get("Sec-Fetch-Site") == "cross-site" && r.Header.Get("Sec-Fetch-Dest") == "document"
}

// signIn redirects, so that the token leaves the address bar.
func (s *site) signIn(w http.ResponseWriter, r *http.Request) error {
	if isCrossOrigin(r) {
		return errOrigin
	}
	if !s.session.redeem(w, r.URL.Query().Get("token")) && !s.session.hasCookie(r) {
		return errUsedLink
	}
	return s.redirect(w, r, "/", "")
}

// isCrossOrigin reports whether another site's page made the request. A client that is not a browser sends no Origin.
func isCrossOrigin(r *http.Request) bool {
	origins := r.Header.Values("Origin")
	return len(origins) > 1 || len(origins) == 1 && origins[0] != "http://"+r.Host
}

func isAPI(r *http.Request) bool { return strings.HasPrefix(r.URL.Path, "/api/") }

func setSecurityHeaders(header http.Header) {
	header.Set("Content-Security-Policy", policy)
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("X-Frame-Options", "DENY")
	header.Set("Cross-Origin-Opener-Policy", "same-origin")
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	// Under no-referrer, a browser would post the console's own forms with "Origin: null".
	header.Set("Referrer-Policy", "same-origin")
	header.Set("Cache-Control", "no-store")
}
