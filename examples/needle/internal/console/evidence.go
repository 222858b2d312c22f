package console

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/claim/evidence"
	"github.com/needle/needle/resolver"
	"github.com/needle/needle/store"
)

const (
	rowsPerPage = 25
	maxSearch   = 1000
	// maxPages bounds the work of skipping the rows before a page.
	maxPages = 10_000
)

// A pager is one page of a list, and the search that made the list.
type pager struct {
	Search        string
	Offset, Total int
	query         url.Values
}

func parsePager(r *http.Request) (pager, error) {
	page, err := strconv.Atoi(cmp.Or(r.FormValue("page"), "1"))
	if err != nil || page < 1 || page > maxPages {
		return pager{}, badRequest("A page is a number from 1 to 10,000.")
	}
	if len(r.FormValue("q")) > maxSearch {
		return pager{}, badRequest("A search has at most 1,000 bytes.")
	}
	return pager{Search: r.FormValue("q"), Offset: (page - 1) * rowsPerPage, query: r.URL.Query()}, nil
}

// Last is the number of the page's last row.
func (p pager) Last() int { return min(p.Offset+rowsPerPage, p.Total) }

// Link returns the address of the page at an offset from this one.
func (p pager) Link(pages int) string {
	query := maps.Clone(p.query)
	query.Del("done")
	query.Set("page", strconv.Itoa(p.Offset/rowsPerPage+1+pages))
	return "?" + query.Encode()
}

type evidencePage struct {
	resolver.Page
	Pager pager
	Types []claim.Predicate
	Type  claim.Predicate
	State string
	// Findings counts the findings that match the same search.
	Findings int
}

func (s *site) evidence(w http.ResponseWriter, r *http.Request) (err error) {
	page := evidencePage{Types: evidence.Predicates(), Type: claim.Predicate(r.FormValue("type")), State: r.FormValue("state")}
	if page.Pager, err = parsePager(r); err != nil {
		return err
	}
	if page.Type != "" && !slices.Contains(page.Types, page.Type) || !slices.Contains([]string{"", "fresh", "stale"}, page.State) {
		return badRequest("The type is location, flow or tests, and the state is fresh or stale.")
	}
	page.Page, err = s.needle.Browse(r.Context(), resolver.Filter{
		Text: page.Pager.Search, Type: page.Type, Fresh: page.State == "fresh", Stale: page.State == "stale", Offset: page.Pager.Offset, Limit: rowsPerPage,
	})
	if page.Pager.Total = page.Total; err == nil && page.Pager.Search != "" {
		_, page.Findings, err = s.searchFindings(r.Context(), page.Pager.Search, 1)
	}
	if err != nil {
		return err
	}
	return s.show(w, r, "evidence", "Evidence", page)
}

type artifactPage struct {
	*resolver.Inspection
	// Trunk has the parts, or for a flow with several consumers those before
	// the first. The rest are then in Branches, each of which ends at a consumer.
	Trunk    []resolver.Part
	Branches [][]resolver.Part
}

func (s *site) artifact(w http.ResponseWriter, r *http.Request) error {
	id, err := pathID(r)
	if err != nil {
		return err
	}
	artifact, err := s.needle.Artifact(r.Context(), id)
	if err != nil {
		return err
	}
	page := artifactPage{Inspection: artifact, Trunk: artifact.Parts}
	isConsumer := func(part resolver.Part) bool { return part.Role == claim.Consumer }
	if first := slices.IndexFunc(artifact.Parts, isConsumer); first > 0 && first < len(artifact.Parts)-1 {
		page.Trunk = artifact.Parts[:first]
		for rest := artifact.Parts[first:]; len(rest) > 0; {
			end := cmp.Or(slices.IndexFunc(rest, isConsumer)+1, len(rest))
			page.Branches, rest = append(page.Branches, rest[:end]), rest[end:]
		}
	}
	return s.show(w, r, "artifact", "Evidence "+artifact.ID, page)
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
	if strings.HasPrefix(r.URL.Path, "/findings/") {
		return s.redirect(w, r, "/findings", "Forgotten.")
	}
	return s.redirect(w, r, "/evidence", "Forgotten. It will be looked for again when it is next needed.")
}
