package patchset

import (
	"context"
	"errors"
	"path"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/needle/needle/internal/snapshot"
	"github.com/needle/needle/snapshot/patch"
)

// Draft is a patch in the making: a checkout, and where it may be edited. It is
// safe for concurrent use.
//
// An edit follows no symlink. The file keeps its permissions, its BOM, its line
// endings and the lack of a final newline, however the new text is written.
type Draft struct {
	checkout *snapshot.Checkout
	scopes   Scopes

	mu sync.Mutex
	// originals has the base's text of the files that were edited, which the
	// user may since have edited too.
	originals map[string]string
}

// NewDraft starts a draft in a checkout.
func NewDraft(c *snapshot.Checkout, scopes Scopes) *Draft {
	return &Draft{checkout: c, scopes: slices.Clone(scopes), originals: map[string]string{}}
}

// Resume starts a draft from p, to repair it, in an unedited checkout of its
// base. What is then admitted is a patch to the same base.
func (p *Patch) Resume(ctx context.Context, c *snapshot.Checkout, scopes Scopes) (*Draft, error) {
	if err := p.ApplyTo(ctx, c); err != nil {
		return nil, err
	}
	d := NewDraft(c, scopes)
	for _, f := range p.Files {
		if f.Operation != Create {
			d.originals[f.Path] = f.Before
		}
	}
	return d, nil
}

// check refuses a path at which no patch would be admitted.
func (d *Draft) check(ctx context.Context, paths ...string) error {
	if err := checkPaths(ctx, d.checkout.Snapshot(), paths); err != nil {
		return err
	}
	for _, path := range paths {
		if !d.scopes.Contain(path) {
			return refuse(patch.OutOfScope, path, "is outside the scopes %q; a scope is one file unless it ends in a slash", []string(d.scopes))
		}
	}
	return nil
}

// Write creates a file, with the folders that it needs, or replaces all of its text.
func (d *Draft) Write(ctx context.Context, path, text string) error {
	return d.edit(ctx, path, func(content) (content, error) { return content{exists: true, text: text}, nil })
}

// Replace changes text that occurs exactly once in a file. CRLF and LF match each other.
func (d *Draft) Replace(ctx context.Context, path, old, replacement string) error {
	return d.edit(ctx, path, func(now content) (content, error) {
		text, old := withLF(now.text), withLF(old)
		switch at := strings.Index(text, old); {
		case !now.exists:
			return now, refuse(patch.NoMatch, path, "does not exist")
		case at < 0:
			return now, refuse(patch.NoMatch, path, "does not contain the old text")
		case strings.Contains(text[min(at+1, len(text)):], old):
			return now, refuse(patch.NoMatch, path, "contains the old text more than once; give more of the lines around it")
		}
		return content{exists: true, text: strings.Replace(text, old, replacement, 1)}, nil
	})
}

// Delete removes a file.
func (d *Draft) Delete(ctx context.Context, path string) error {
	return d.edit(ctx, path, func(now content) (content, error) {
		if !now.exists {
			return now, refuse(patch.NoMatch, path, "does not exist")
		}
		return content{}, nil
	})
}

func (d *Draft) edit(ctx context.Context, name string, change func(now content) (content, error)) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if err := d.check(ctx, clean(name)); err != nil {
		return err
	}
	at := newPlace(d.checkout.Dir, clean(name))
	now, _, err := at.read()
	if err != nil {
		return err
	}
	if len(now.text) > maxFile {
		return refuse(patch.ContentTooLarge, at.path, "is too large to be in a patch")
	}
	if err := checkText(at.path, now.text); err != nil {
		return err
	}
	next, err := change(now)
	if err != nil {
		return err
	}
	if len(next.text) > MaxContent {
		return refuse(patch.ContentTooLarge, at.path, "would be larger than %d MiB", MaxContent>>20)
	}
	if err := checkText(at.path, next.text); err != nil {
		return err
	}
	base, inBase := d.checkout.Snapshot().File(at.path)
	style := now.text
	if inBase { // the base's style applies even if the file was deleted and written again
		if style, err = d.original(base); err != nil {
			return err
		}
	}
	if next.exists && (inBase || strings.Contains(style, "\r\n")) {
		next.text = styled(next.text, style)
	}
	if err := at.swap(now, next, base.Mode == snapshot.Executable); err != nil || next.exists {
		return err
	}
	for folder := path.Dir(at.path); folder != "."; folder = path.Dir(folder) {
		at.removeIfEmpty(folder)
	}
	return nil
}

// original returns the text that a file has in the base.
func (d *Draft) original(f snapshot.File) (string, error) {
	if text, ok := d.originals[f.Path]; ok {
		return text, nil
	}
	data, err := d.checkout.Snapshot().Read(f)
	if errors.Is(err, snapshot.ErrChanged) { // by a command, not by an edit
		data, err = d.checkout.Origin().Read(f)
	}
	if err != nil {
		return "", err
	}
	d.originals[f.Path] = string(data)
	return d.originals[f.Path], nil
}

const bom = "\uFEFF"

func checkText(path string, texts ...string) error {
	for _, text := range texts {
		if strings.Contains(text, "\x00") || !utf8.ValidString(text) {
			return refuse(patch.Binary, path, "is binary, or is not UTF-8")
		}
	}
	return nil
}

func withLF(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

// styled gives text the BOM, line endings and missing final newline of the
// text that it replaces.
func styled(text, old string) string {
	if strings.HasPrefix(old, bom) && !strings.HasPrefix(text, bom) {
		text = bom + text
	}
	if strings.Contains(old, "\r\n") {
		text = withEndings(withLF(text), old)
	} else if strings.Contains(old, "\n") {
		text = withLF(text)
	}
	if body, ends := strings.CutSuffix(text, "\n"); ends && strings.TrimPrefix(old, bom) != "" && !strings.HasSuffix(old, "\n") {
		text = strings.TrimSuffix(body, "\r")
	}
	return text
}

// withEndings gives each line that old has too the ending that it has there,
// and the others the ending that is the more common in old.
func withEndings(text, old string) string {
	ending := "\n"
	if 2*strings.Count(old, "\r\n") >= strings.Count(old, "\n") {
		ending = "\r\n"
	}
	edits, at := lineEdits(withLF(old), text), 0
	// take cuts off old as far as an offset in its form with LF.
	take := func(offset int) string {
		n := 0
		for ; at < offset; at, n = at+1, n+1 {
			if strings.HasPrefix(old[n:], "\r\n") {
				n++
			}
		}
		taken := old[:n]
		old = old[n:]
		return taken
	}
	var result strings.Builder
	for _, edit := range edits {
		result.WriteString(take(edit.Start))
		result.WriteString(strings.ReplaceAll(edit.New, "\n", ending))
		take(edit.End)
	}
	return result.String() + old
}
