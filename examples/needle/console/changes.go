package console

import (
	"context"
	"encoding/json"
	"net/http"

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
	return redirect(w, r, "/changes?done=dismiss")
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
	return s.show(w, r, "change", "Change "+c.ID, struct {
		*change.Change
		Diffs []fileDiff
	}{c, splitDiff(c.Diff, c.Files)})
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

// applyByForm takes from fields what a form cannot put in headers.
func (s *site) applyByForm(w http.ResponseWriter, r *http.Request) error {
	c, err := s.apply(r, r.PostFormValue("etag"), r.PostFormValue("confirm") == "true")
	if err != nil {
		return err
	}
	return redirect(w, r, "/changes/"+c.ID)
}

// apply refuses a missing tag, then a wrong one, then a lack of confirmation, and last what the worktree rules out.
func (s *site) apply(r *http.Request, etag string, confirmed bool) (*change.Change, error) {
	if etag == "" {
		return nil, errNoETag
	}
	c, err := s.readChange(r)
	switch {
	case err != nil:
		return nil, err
	case confirmed:
		// Closing the tab is no reason to stop half way.
		return s.needle.ApplyChange(context.WithoutCancel(r.Context()), c.ID, etag)
	case etag != c.ETag():
		return nil, change.ErrWrongETag
	default:
		return nil, errUnconfirmed
	}
}
