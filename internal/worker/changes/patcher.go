package changes

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/snapshot/patchset"
	"github.com/needle/needle/snapshot/patch"
	"github.com/needle/needle/worker"
)

const (
	editSchema = `{"type":"object","properties":{"path":{"type":"string"},"content":{"type":"string"},` +
		`"old":{"type":"string"},"new":{"type":"string"},"delete":{"type":"boolean"}},"required":["path"]}`
	submitSchema = `{"type":"object","properties":{"summary":{"type":"string"},` +
		`"files":{"type":"array","items":{"type":"string"}}},"required":["summary","files"]}`
)

// A patcher is the role that edits a checkout.
type patcher struct {
	scopes patchset.Scopes
	// earlier is the patch that is being repaired, if one is.
	earlier *patchset.Patch

	session *worker.Session
	draft   *patchset.Draft
	// edited lists the files that this conversation wrote, and refusedEdits has why it could not write others.
	edited       []string
	refusedEdits map[string]*patch.Refusal

	summary  string
	admitted *patchset.Patch
	refusal  *patch.Refusal
}

func (p *patcher) begin(ctx context.Context, s *worker.Session) []worker.Tool {
	p.session, p.draft = s, patchset.NewDraft(s.Checkout, p.scopes)
	if p.earlier != nil {
		if resumed, err := p.earlier.Resume(ctx, s.Checkout, p.scopes); err != nil {
			s.Fail(err)
		} else {
			p.draft = resumed
			for _, f := range p.earlier.Files {
				p.show(f.Path, f.Operation == patchset.Delete)
			}
		}
	}
	return []worker.Tool{
		worker.NewTool("edit", "Change one file. Give one of: content (the whole file); old and new (old must occur exactly once); delete.", editSchema, p.edit),
		worker.NewTool("submit", "Hand in your edits. files lists every path that you changed.", submitSchema, p.submit),
	}
}

type edit struct {
	Path, Old    string
	Content, New *string
	Delete       bool
}

// apply makes the edit. Some models send every field, and leave those that they do not mean empty.
func (e edit) apply(ctx context.Context, draft *patchset.Draft) error {
	writes, replaces := e.Content != nil && *e.Content != "", e.Old != "" || e.New != nil && *e.New != ""
	switch {
	case e.Delete && !writes && !replaces:
		return draft.Delete(ctx, e.Path)
	case e.Old != "" && e.New != nil && !writes && !e.Delete:
		return draft.Replace(ctx, e.Path, e.Old, *e.New)
	case e.Content != nil && !replaces && !e.Delete:
		return draft.Write(ctx, e.Path, *e.Content)
	default:
		return errors.New("give exactly one of: content; old with new; delete")
	}
}

func (p *patcher) edit(ctx context.Context, _ worker.Call, e edit) (string, error) {
	name := cleanPath(e.Path)
	if err := e.apply(ctx, p.draft); err != nil {
		if refusal, ok := errors.AsType[*patch.Refusal](err); ok {
			p.refusedEdits[name] = refusal
		}
		return "", err
	}
	delete(p.refusedEdits, name)
	p.edited = append(p.edited, name)
	p.show(name, e.Delete)
	return "Done.", nil
}

func cleanPath(name string) string { return path.Clean(filepath.ToSlash(name)) }

// show lets the reading tools see a file that the draft has just written.
func (p *patcher) show(name string, deleted bool) {
	var content []byte
	if !deleted {
		var err error
		if content, err = os.ReadFile(filepath.Join(p.session.Checkout.Dir, name)); err != nil {
			p.session.Fail(err)
		}
	}
	p.session.Edited(name, content)
}

type submission struct {
	Summary string
	Files   texts
}

// submit hasRoomFor the patch. After a refusal the model has one more try.
func (p *patcher) submit(ctx context.Context, _ worker.Call, a submission) (string, error) {
	admitted, err := p.admit(ctx, a.Files)
	refusal, refused := errors.AsType[*patch.Refusal](err)
	if err != nil && !refused {
		p.session.Fail(err)
		return "", err
	}
	first := p.refusal == nil
	p.summary, p.admitted, p.refusal = clip(a.Summary), admitted, refusal
	if refused && first {
		p.session.Answered()
		return "", fmt.Errorf("refused: %w\nYou may edit, and submit once more", refusal)
	}
	p.session.Finish()
	return "That is all. Stop here.", nil
}

func (p *patcher) admit(ctx context.Context, files []string) (*patchset.Patch, error) {
	if p.earlier != nil { // a repair need not list the files that it did not edit
		files = append(files, slices.DeleteFunc(p.earlier.Paths(), func(name string) bool { return slices.Contains(p.edited, name) })...)
	}
	admitted, err := p.draft.Admit(ctx, files)
	switch reason := patch.ReasonOf(err); {
	case err == nil && p.earlier != nil && admitted.ID == p.earlier.ID:
		// The same patch must not get a second chance at a verdict.
		return nil, &patch.Refusal{Reason: patch.Empty, Detail: "the repair changed nothing"}
	case reason == patch.Empty || reason == patch.AccountDiffers:
		// The reason that an edit was refused is more useful than the fact that the file is unchanged.
		for _, name := range files {
			if refusal := p.refusedEdits[cleanPath(name)]; refusal != nil && !slices.Contains(p.edited, cleanPath(name)) {
				return nil, refusal
			}
		}
	}
	return admitted, err
}

func (p *patcher) outcome() claim.Outcome {
	if p.refusal != nil {
		return claim.Refused
	}
	return claim.Accepted
}
