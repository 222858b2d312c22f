package console

import (
	"context"
	"encoding/json"
	"net/http"

	"github.com/needle/needle/examples/needle/internal/shell"
	"github.com/needle/needle/snapshot/patch"
	"github.com/needle/needle/worker/change"
)

const changesPerPage = 200

var (
	errNoETag      = problem{http.StatusPreconditionRequired, "If-Match is missing", "Give the ETag of the change as it was read."}
	errUnconfirmed = badRequest(`An apply must be confirmed, with {"confirm": true}.`)
)

type changesPage struct {
	// Stopped says why the recovery of an apply has stopped, if one has.
	Stopped string
	Changes []*change.Change
	Limit   int
}

type changePage struct {
	*change.Change
	Diffs          []fileDiff
	Added, Removed int
	// Verify and Repair are commands to paste.
	Verify, Repair string
	// NotApplied says that this page answers an apply that was refused.
	NotApplied bool
}

func (s *site) changes(w http.ResponseWriter, r *http.Request) (err error) {
	page := changesPage{Limit: changesPerPage}
	if err := s.needle.RecoverApply(r.Context()); patch.ReasonOf(err) == patch.Ambiguous {
		page.Stopped = err.Error()
	} else if err != nil {
		return err
	}
	if page.Changes, err = s.needle.Changes(r.Context(), page.Limit); err != nil {
		return err
	}
	return s.show(w, r, "changes", "Changes", page)
}

func (s *site) dismiss(w http.ResponseWriter, r *http.Request) error {
	if err := s.needle.DismissApply(r.Context()); err != nil {
		return err
	}
	return s.redirect(w, r, "/changes", "The recovery was dismissed. Your files were left as they are, and may contain part of the patch.")
}

func (s *site) readChange(r *http.Request) (*change.Change, error) {
	id, err := pathID(r)
	if err != nil {
		return nil, err
	}
	return s.needle.Change(r.Context(), id)
}

func (s *site) change(w http.ResponseWriter, r *http.Request) error {
	c, err := s.readChange(r)
	if err != nil {
		return err
	}
	return s.showChange(w, r, http.StatusOK, c)
}

func (s *site) showChange(w http.ResponseWriter, r *http.Request, status int, c *change.Change) error {
	page := changePage{Change: c, NotApplied: status == http.StatusConflict, Diffs: splitDiff(c.Diff, c.Files)}
	for _, file := range page.Diffs {
		page.Added, page.Removed = page.Added+file.Added, page.Removed+file.Removed
	}
	page.Verify, page.Repair = shell.Line(s.command("verify", c)...), shell.Line(s.command("repair", c)...)
	return s.templates.write(w, status, "change", s.frame(r, "Change "+c.ID, page))
}

func (s *site) refresh(w http.ResponseWriter, r *http.Request) error {
	id, err := pathID(r)
	if err != nil {
		return err
	}
	s.forms.Lock()
	defer s.forms.Unlock()
	c, err := s.needle.RefreshChange(context.WithoutCancel(r.Context()), id)
	if err != nil {
		return err
	}
	if c.State == change.Refused {
		return problem{http.StatusConflict, "The change was not refreshed", c.Reason}
	}
	return s.redirect(w, r, "/changes/"+c.ID, "Refreshed. The change is now based on the current files.")
}

func (s *site) describeChange(w http.ResponseWriter, r *http.Request) error {
	c, err := s.readChange(r)
	if err != nil {
		return err
	}
	return writeChange(w, c)
}

func writeChange(w http.ResponseWriter, c *change.Change) error {
	w.Header().Set("ETag", c.ETag())
	return writeJSON(w, http.StatusOK, c)
}

func (s *site) applyByAPI(w http.ResponseWriter, r *http.Request) error {
	var body struct{ Confirm bool }
	confirmed := json.NewDecoder(r.Body).Decode(&body) == nil && body.Confirm
	c, err := s.apply(r, r.Header.Get("If-Match"), confirmed)
	if err != nil {
		return err
	}
	return writeChange(w, c)
}

// applyByForm reads the ETag from a field, since a form cannot set headers. After a second click,
// or an edit since the page was loaded, it shows the change's own page, which explains the state best.
func (s *site) applyByForm(w http.ResponseWriter, r *http.Request) error {
	s.forms.Lock()
	defer s.forms.Unlock()
	_, err := s.apply(r, r.PostFormValue("etag"), r.PostFormValue("confirm") == "true")
	if err == nil || patch.ReasonOf(err) == patch.Replay {
		return s.redirect(w, r, "/changes/"+r.PathValue("id"), "")
	}
	if patch.ReasonOf(err) == patch.Drift {
		if c, unread := s.readChange(r); unread == nil && c.Outdated {
			return s.showChange(w, r, http.StatusConflict, c)
		}
	}
	return err
}

// apply checks, in order: that there is an ETag, that it is current, the confirmation, and the worktree.
func (s *site) apply(r *http.Request, etag string, confirmed bool) (*change.Change, error) {
	if etag == "" {
		return nil, errNoETag
	}
	c, err := s.readChange(r)
	switch {
	case err != nil:
		return nil, err
	case confirmed:
		// Closing the tab must not stop an apply half way.
		return s.needle.ApplyChange(context.WithoutCancel(r.Context()), c.ID, etag)
	case etag != c.ETag():
		return nil, change.ErrWrongETag
	default:
		return nil, errUnconfirmed
	}
}
