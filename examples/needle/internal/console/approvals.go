package console

import (
	"net/http"
	"slices"

	"github.com/needle/needle/approval"
)

const requestsPerPage = 50

type inbox struct {
	// Pending has the earliest first, so that a new request moves no button.
	Pending []approval.Request `json:"pending"`
	Settled []approval.Request `json:"-"`
}

func (s *site) inbox(r *http.Request) (inbox, error) {
	requests, err := s.needle.Requests(r.Context(), requestsPerPage)
	in := inbox{Pending: []approval.Request{}}
	for _, request := range requests {
		if request.Decision == "" {
			in.Pending = append(in.Pending, request)
		} else {
			in.Settled = append(in.Settled, request)
		}
	}
	slices.Reverse(in.Pending)
	return in, err
}

func (s *site) approvals(w http.ResponseWriter, r *http.Request) error {
	in, err := s.inbox(r)
	if err != nil {
		return err
	}
	return s.show(w, r, "approvals", "Approvals", in)
}

func (s *site) listPending(w http.ResponseWriter, r *http.Request) error {
	in, err := s.inbox(r)
	if err != nil {
		return err
	}
	return writeJSON(w, http.StatusOK, in)
}

func (s *site) answer(w http.ResponseWriter, r *http.Request) error {
	var digest approval.Digest
	decision := approval.Decision(r.PostFormValue("decision"))
	if digest.UnmarshalText([]byte(r.PostFormValue("digest"))) != nil || !decision.Valid() {
		return badRequest("An answer has the request's digest, and is accept, decline or cancel.")
	}
	if err := s.needle.Answer(r.Context(), r.PathValue("id"), digest, decision); err != nil {
		return err
	}
	return s.redirect(w, r, "/approvals", "")
}
