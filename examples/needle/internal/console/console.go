// Package console is Needle's local web console: what is stored and how it is
// used, the approval inbox, and the only place where a change can be applied.
//
// It listens on loopback, and a browser signs in with a single-use link.
// Pages are rendered on the server, and work without scripts.
package console

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"sync"
	"time"

	"github.com/needle/needle"
	"github.com/needle/needle/worker/change"
)

// A Server describes a console for one worktree.
type Server struct {
	// Needle should have no model worker, since the Ask page runs its worker.
	Needle *needle.Needle
	// Port is chosen by the system if it is 0.
	Port uint16
	// Command returns the needle command for a step of a change, such as "verify", for the user to paste.
	Command func(verb string, c *change.Change) []string
	// Logger receives internal errors.
	Logger *slog.Logger
}

// A site is a console that is serving.
type site struct {
	needle    *needle.Needle
	session   *session
	templates templates
	logger    *slog.Logger
	command   func(verb string, c *change.Change) []string
	// announce shows a link to whoever started the console.
	announce func() error
	// notices has the flash messages that have not been shown yet, by the key in the URL that each form redirected to.
	notices sync.Map
	// forms serializes the forms that cannot be repeated, so that the second click of a double click finds the work done.
	forms sync.Mutex
	// forgotten has the IDs that were forgotten here. forms guards it.
	forgotten map[string]bool
	// busy is read-locked by each request, so that shutdown can wait for an apply in progress.
	busy sync.RWMutex
}

// Serve runs the console until ctx is done. It calls ready with the link to open,
// once workers in other processes can see that a console is watching for approval requests.
// It calls ready again, one call at a time, whenever a visitor with no session asks for a link.
func (s Server) Serve(ctx context.Context, ready func(link string) error) error {
	listener, err := net.ListenTCP("tcp4", net.TCPAddrFromAddrPort(netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, 0, 1}), s.Port)))
	if err != nil {
		return fmt.Errorf("the console cannot listen: %w", err)
	}
	defer listener.Close()
	faults := make(chan error, 2)
	leave, err := s.Needle.Attend(ctx, func(err error) { faults <- fmt.Errorf("the inbox cannot be watched: %w", err) })
	if err != nil {
		return err
	}
	defer leave()

	session := newSession(listener.Addr())
	site := &site{
		needle: s.Needle, session: session, templates: parseTemplates(session.root), command: s.Command,
		logger: s.Logger, forgotten: map[string]bool{},
	}
	var announcing sync.Mutex
	site.announce = func() error {
		announcing.Lock()
		defer announcing.Unlock()
		return ready(session.link())
	}
	server := &http.Server{
		Handler: site.guard(site.routes()), ReadTimeout: time.Minute, ErrorLog: slog.NewLogLogger(site.logger.Handler(), slog.LevelWarn),
	}
	go func() { faults <- server.Serve(listener) }()
	if err = site.announce(); err == nil {
		select {
		case <-ctx.Done():
		case err = <-faults:
		}
	}
	// Shutdown would wait for the connections that a browser opens in advance.
	err = errors.Join(err, server.Close())
	site.busy.Lock()
	defer site.busy.Unlock()
	return err
}

func (s *site) routes() http.Handler {
	mux := http.NewServeMux()
	for pattern, h := range map[string]handler{
		"GET /{$}":                     s.overview,
		"GET /evidence":                s.evidence,
		"GET /evidence/{id}":           s.artifact,
		"GET /ask":                     s.ask,
		"GET /findings":                s.findings,
		"GET /findings/{id}":           s.finding,
		"POST /findings/{id}/forget":   s.forget,
		"POST /evidence/{id}/forget":   s.forget,
		"GET /approvals":               s.approvals,
		"POST /approvals/{id}":         s.answer,
		"GET /changes":                 s.changes,
		"GET /changes/{id}":            s.change,
		"POST /changes/{id}/apply":     s.applyByForm,
		"POST /changes/{id}/refresh":   s.refresh,
		"POST /recovery/dismiss":       s.dismiss,
		"GET /claims":                  s.claims,
		"POST /claims/{kind}/promote":  s.promote,
		"POST /claims/{kind}/demote":   s.demote,
		"GET /api/session":             s.describeSession,
		"GET /api/approvals":           s.listPending,
		"GET /api/changes/{id}":        s.describeChange,
		"POST /api/changes/{id}/apply": s.applyByAPI,
	} {
		mux.Handle(pattern, s.handle(h))
	}
	mux.Handle("GET /", s.handle(func(http.ResponseWriter, *http.Request) error { return errNoPage }))
	return mux
}

// pathID returns the ID in the path. The store would report a malformed one as an internal error.
func pathID(r *http.Request) (string, error) {
	id := r.PathValue("id")
	if len(id) < 4 || len(id) > 64 || strings.Trim(id, "0123456789abcdefABCDEF") != "" {
		return "", errNoPage
	}
	return id, nil
}
