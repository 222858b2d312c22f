package changes

import (
	"fmt"
	"strings"

	"github.com/needle/needle/internal/folders"
	"github.com/needle/needle/internal/snapshot"
	"github.com/needle/needle/internal/snapshot/patchset"
	"github.com/needle/needle/snapshot/patch"
	"github.com/needle/needle/worker/change"
)

// The bounds of a request. [patchset.MaxScopes] bounds its scopes.
const (
	maxCriteria = 8
	// maxTask and maxCriterion are in bytes.
	maxTask      = 16 << 10
	maxCriterion = 2 << 10
)

// normalize checks everything but the scopes' paths, which parseScopes checks.
func normalize(r change.Request, root string) (change.Request, error) {
	clean := change.Request{Task: strings.TrimSpace(r.Task), Criteria: []string{}}
	switch {
	case clean.Task == "":
		return r, badf("the task is empty")
	case len(clean.Task) > maxTask:
		return r, badf("the task has %d bytes; the limit is %d", len(clean.Task), maxTask)
	case len(r.Criteria) > maxCriteria:
		return r, badf("a change may have %d criteria, not %d", maxCriteria, len(r.Criteria))
	case len(r.Scopes) == 0 || len(r.Scopes) > patchset.MaxScopes:
		return r, badf("a change needs 1 to %d scopes, not %d", patchset.MaxScopes, len(r.Scopes))
	}
	for i, criterion := range r.Criteria {
		if criterion = strings.TrimSpace(criterion); criterion == "" || len(criterion) > maxCriterion {
			return r, badf("criterion %d has %d bytes, and may have 1 to %d", i+1, len(criterion), maxCriterion)
		}
		clean.Criteria = append(clean.Criteria, criterion)
	}
	for _, scope := range r.Scopes {
		relative := folders.Under(root, scope)
		if strings.HasSuffix(scope, "/") && !strings.HasSuffix(relative, "/") {
			relative += "/"
		}
		clean.Scopes = append(clean.Scopes, relative)
	}
	return clean, nil
}

type badRequest struct{ error }

func (badRequest) Is(target error) bool { return target == change.ErrBadRequest }

func badf(format string, args ...any) error { return badRequest{fmt.Errorf(format, args...)} }

// parseScopes also refuses a folder that surelyLacks its slash, in which no edit would be admitted.
func parseScopes(base *snapshot.Snapshot, given []string) (patchset.Scopes, error) {
	scopes, err := patchset.ParseScopes(given)
	for _, scope := range scopes {
		if files := base.FilesIn(scope); len(files) > 0 && !scopes.Contain(files[0].Path) {
			return nil, &patch.Refusal{Reason: patch.OutOfScope, Path: scope, Detail: "is a folder: end it with a slash to allow every file in it"}
		}
	}
	return scopes, err
}
