package console

import (
	"context"
	"net/http"
	"strings"

	"github.com/needle/needle"
	"github.com/needle/needle/resolver"
	"github.com/needle/needle/store"
)

func (s *site) findings(w http.ResponseWriter, r *http.Request) error {
	pager, err := parsePager(r)
	if err != nil {
		return err
	}
	found, total, err := s.searchFindings(r.Context(), pager.Search, pager.Offset+rowsPerPage)
	if pager.Total = total; err != nil {
		return err
	}
	return s.show(w, r, "findings", "Findings", map[string]any{"Pager": pager, "Findings": found[min(pager.Offset, len(found)):]})
}

// searchFindings takes words, or the start of an ID.
func (s *site) searchFindings(ctx context.Context, text string, limit int) (found []resolver.StoredFinding, total int, err error) {
	page, err := s.needle.Findings(ctx, store.Query{Words: strings.Fields(strings.ReplaceAll(text, ":", " ")), Limit: limit})
	if err == nil && page.Total == 0 {
		if named, err := s.needle.Finding(ctx, strings.TrimSpace(text)); err == nil { // most text is not an ID
			return []resolver.StoredFinding{*named}, 1, nil
		}
	}
	return page.Findings, page.Total, err
}

func (s *site) finding(w http.ResponseWriter, r *http.Request) error {
	id, err := pathID(r)
	if err != nil {
		return err
	}
	finding, err := s.needle.Finding(r.Context(), id)
	if err != nil {
		return err
	}
	return s.show(w, r, "finding", "Finding "+finding.ID, finding)
}

type askPage struct {
	Question, Words string
	// Mistake says what is wrong with the question.
	Mistake string
	Result  *resolver.Result
}

// ask shows what need_context would give.
func (s *site) ask(w http.ResponseWriter, r *http.Request) error {
	page := askPage{Question: strings.TrimSpace(r.FormValue("q")), Words: r.FormValue("words")}
	if page.Question == "" {
		return s.show(w, r, "ask", "Ask", page)
	}
	need := needle.Context(page.Question)
	if _, err := need.Normalize(); err != nil {
		need = needle.Ask(page.Question)
	}
	need = need.Guessing(strings.Fields(strings.ReplaceAll(page.Words, ",", " "))...)
	if _, err := need.Normalize(); err != nil {
		page.Mistake = err.Error()
	} else if page.Result, err = s.needle.Resolve(r.Context(), need); err != nil {
		return err
	}
	return s.show(w, r, "ask", "Ask", page)
}
