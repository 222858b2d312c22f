package console

import (
	"errors"
	"net/http"

	"github.com/needle/needle/approval"
	"github.com/needle/needle/snapshot/patch"
	"github.com/needle/needle/store"
	"github.com/needle/needle/worker/change"
)

// A problem is why a request was not carried out, and what to do about it.
type problem struct {
	Status        int
	Title, Advice string
}

func (p problem) Error() string { return p.Title + ". " + p.Advice }

var (
	errHost       = problem{http.StatusForbidden, "This is not the console's address", "Open the link that needle serve printed."}
	errOrigin     = problem{http.StatusForbidden, "The request came from another site", "Nothing was done."}
	errCSRF       = problem{http.StatusForbidden, "The CSRF token is missing or out of date", "Nothing was done. Load the page again, and retry."}
	errNoSession  = problem{http.StatusUnauthorized, "You are not signed in", "Open the link that needle serve printed. If it has been used, get a new one."}
	errUsedLink   = problem{http.StatusUnauthorized, "This link no longer works", "A link works once. Get a new one."}
	errNoTerminal = problem{http.StatusForbidden, "No link could be printed", "Start needle serve again."}
	errNoPage     = problem{http.StatusNotFound, "There is no such page", "Check the address."}
)

func badRequest(advice string) problem {
	return problem{http.StatusBadRequest, "The request is not valid", advice}
}

// problemOf says what an error means to a client.
func problemOf(err error) problem {
	if p, ok := errors.AsType[problem](err); ok {
		return p
	}
	switch {
	case errors.Is(err, store.ErrNotFound), errors.Is(err, store.ErrAmbiguousID), errors.Is(err, approval.ErrUnknown):
		return problem{http.StatusNotFound, "That was not found", err.Error()}
	case errors.Is(err, approval.ErrGone):
		return problem{http.StatusConflict, "The worker has gone", "Its process ended while it waited, so nothing was run."}
	case errors.Is(err, change.ErrBadRequest):
		return problem{http.StatusConflict, "That cannot be done", err.Error()}
	case errors.Is(err, approval.ErrSettled), errors.Is(err, approval.ErrMismatch):
		return problem{http.StatusConflict, "Your answer was not used", err.Error()}
	case errors.Is(err, change.ErrWrongETag):
		return problem{http.StatusPreconditionFailed, "The change was updated since you read it", "No file was changed. Read it again."}
	case patch.ReasonOf(err) != "":
		return problem{http.StatusConflict, "The change was not applied", err.Error()}
	default:
		return problem{http.StatusInternalServerError, "Something went wrong", err.Error()}
	}
}

// A handler writes nothing if it returns an error.
type handler func(http.ResponseWriter, *http.Request) error

func (s *site) handle(h handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		err := h(w, r)
		if err == nil || r.Context().Err() != nil {
			return
		}
		p := problemOf(err)
		if p.Status == http.StatusInternalServerError {
			s.logger.ErrorContext(r.Context(), "a request failed", "path", r.URL.Path, "error", err)
		}
		if isAPI(r) {
			err = writeJSON(w, p.Status, struct {
				Error  string       `json:"error"`
				Reason patch.Reason `json:"reason,omitempty"`
			}{p.Error(), patch.ReasonOf(err)})
		} else {
			err = s.showProblem(w, r, p)
		}
		if err != nil {
			http.Error(w, p.Error(), p.Status)
		}
	})
}

func (s *site) showProblem(w http.ResponseWriter, r *http.Request, p problem) error {
	// A visitor who is refused learns nothing of the repository, and gets no CSRF token.
	frame := frame{Title: p.Title, Page: p}
	if p.Status != http.StatusUnauthorized && p.Status != http.StatusForbidden {
		frame = s.frame(r, p.Title, p)
	}
	return s.templates.write(w, p.Status, "problem", frame)
}
