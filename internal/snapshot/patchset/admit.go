package patchset

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/needle/needle/internal/snapshot"
	"github.com/needle/needle/snapshot/patch"
)

// Admit derives the patch by comparing the checkout's files with the base,
// however they were changed. The account lists the paths that the author says it
// changed, and the patch is refused if that list is wrong. New files
// that git ignores and the account does not name are left out, as build output.
//
// A refusal leaves the draft open to further edits.
func (d *Draft) Admit(ctx context.Context, account []string) (*Patch, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	changes, err := d.checkout.Changes(ctx)
	if err != nil {
		return nil, err
	}
	if err := checkShape(changes); err != nil {
		return nil, err
	}
	p := &Patch{Base: d.checkout.Snapshot().ID(), Files: make([]File, len(changes))}
	for i, change := range changes {
		p.Files[i].Path = change.Path
	}
	if err := d.check(ctx, p.Paths()...); err != nil {
		return nil, err
	}
	for i, change := range changes {
		if p.Files[i], err = d.load(change); err != nil {
			return nil, err
		}
		diff, err := p.Files[i].diff()
		if err != nil {
			return nil, err
		}
		p.Diff += diff
	}
	if len(p.Diff) > MaxDiff {
		return nil, errDiffTooLarge()
	}
	if err := checkRenames(p.Files); err != nil {
		return nil, err
	}
	if err := d.checkAccount(ctx, p.Paths(), account); err != nil {
		return nil, err
	}
	p.ID = p.identity()
	return p, nil
}

func errDiffTooLarge() error {
	return refuse(patch.DiffTooLarge, "", "the diff is larger than %d KiB", MaxDiff>>10)
}

// checkShape refuses all that can be detected before a file is loaded.
func checkShape(changes []snapshot.Change) error {
	if len(changes) > MaxFiles {
		return refuse(patch.TooManyFiles, "", "%d files changed, and a patch may have %d", len(changes), MaxFiles)
	}
	var before, after int64
	for _, c := range changes {
		if c.After != nil && c.After.Mode == snapshot.Symlink || c.Before != nil && c.Before.Mode == snapshot.Symlink {
			return refuse(patch.Symlink, c.Path, "is a symlink")
		}
		if c.Before != nil && c.After != nil && c.Before.Mode != c.After.Mode {
			return refuse(patch.ModeChange, c.Path, "has had its executable bit changed")
		}
		if c.Before != nil {
			before += c.Before.Size
		}
		if c.After != nil {
			after += c.After.Size
		}
	}
	if after > MaxContent {
		return refuse(patch.ContentTooLarge, "", "the changed files have %d bytes together, and the limit is %d MiB", after, MaxContent>>20)
	}
	if before-after > MaxDiff {
		return errDiffTooLarge()
	}
	return nil
}

func (d *Draft) load(c snapshot.Change) (f File, err error) {
	f = File{Path: c.Path, Operation: Create}
	if c.Before != nil {
		f.Operation, f.Executable = Delete, c.Before.Mode == snapshot.Executable
		if f.Before, err = d.original(*c.Before); err != nil {
			return f, err
		}
	}
	now, _, err := newPlace(d.checkout.Dir, c.Path).read()
	if err != nil {
		return f, err
	}
	if c.After != nil {
		f.After, f.Executable = now.text, c.After.Mode == snapshot.Executable
		if c.Before != nil {
			f.Operation = Update
		}
		if sha256.Sum256([]byte(f.After)) != c.After.Digest {
			return f, fmt.Errorf("%q is still being written: %w", c.Path, snapshot.ErrChanged)
		}
	}
	return f, checkText(f.Path, f.Before, f.After)
}

func checkRenames(files []File) error {
	for _, gone := range files {
		for _, added := range files {
			if gone.Operation == Delete && added.Operation == Create && similar(gone.Before, added.After) {
				return refuse(patch.Rename, added.Path, "looks like a rename of %q, and a patch cannot rename a file", gone.Path)
			}
		}
	}
	return nil
}

// similar reports whether shared lines make up half of the larger text, which is
// about where git sees a rename.
func similar(a, b string) bool {
	lines, shared := map[string]int{}, 0
	a, b = withLF(a), withLF(b)
	for line := range strings.Lines(a) {
		lines[line]++
	}
	for line := range strings.Lines(b) {
		if lines[line]--; lines[line] >= 0 {
			shared += len(line)
		}
	}
	return shared > 0 && 2*shared >= max(len(a), len(b))
}

func (d *Draft) checkAccount(ctx context.Context, changed, account []string) error {
	named := map[string]bool{}
	unchanged := -1
	for i, path := range account {
		if named[clean(path)] = true; unchanged < 0 && !slices.Contains(changed, clean(path)) {
			unchanged = i
		}
	}
	if unchanged >= 0 { // it may have been written where the comparison does not look
		if err := checkPaths(ctx, d.checkout.Snapshot(), []string{clean(account[unchanged])}); err != nil {
			return err
		}
	}
	if len(changed) == 0 {
		return refuse(patch.Empty, "", "no file was changed")
	}
	if unchanged >= 0 {
		return refuse(patch.AccountDiffers, account[unchanged], "is listed as changed, but is not")
	}
	for _, path := range changed {
		if !named[path] {
			return refuse(patch.AccountDiffers, path, "was changed, but is not listed")
		}
	}
	return nil
}
