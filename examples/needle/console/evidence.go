package console

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strconv"
	"strings"

	"github.com/needle/needle"
	"github.com/needle/needle/store"
)

const evidencePerPage = 25

// A listing is a page of artifacts, and the query that found it.
type listing struct {
	needle.Page
	Search string
	store.Query
}

func parseListing(r *http.Request, limit int) (listing, error) {
	search := r.FormValue("q")
	before, err := strconv.ParseUint(cmp.Or(r.FormValue("before"), "0"), 10, 64)
	if err != nil {
		return listing{}, badRequest("The position in the list is not a number.")
	}
	const maxSearch = 1000
	if len(search) > maxSearch {
		return listing{}, badRequest("A search has at most 1,000 bytes.")
	}
	return listing{Search: search, Query: store.Query{Words: strings.Fields(search), Before: before, Limit: limit}}, nil
}

func (s *site) evidence(w http.ResponseWriter, r *http.Request) error {
	list, err := parseListing(r, evidencePerPage)
	if err != nil {
		return err
	}
	if list.Page, err = s.needle.Search(r.Context(), list.Query); err != nil {
		return err
	}
	return s.show(w, r, "evidence", "Evidence", list)
}

func (s *site) finding(w http.ResponseWriter, r *http.Request) error {
	id, err := pathID(r)
	if err != nil {
		return err
	}
	finding, err := s.needle.Artifact(r.Context(), id)
	if err != nil {
		return err
	}
	return s.show(w, r, "finding", "Evidence "+finding.ID, finding)
}

func (s *site) forget(w http.ResponseWriter, r *http.Request) error {
	id, err := pathID(r)
	if err != nil {
		return err
	}
	s.forms.Lock()
	defer s.forms.Unlock()
	// A browser drops the first request of a double click, and shows the reply to the second.
	_, err = s.needle.Forget(context.WithoutCancel(r.Context()), id)
	if err != nil && (!errors.Is(err, store.ErrNotFound) || !s.forgotten[id]) {
		return err
	}
	s.forgotten[id] = true
	return s.redirect(w, r, "/evidence", "Forgotten. It will be looked for again when it is next needed.")
}
