// Package patchset turns edits in a checkout into a bounded patch, and applies one
// to a worktree without risk to the user's own work.
//
// A [Draft] edits a checkout within [Scopes], and [Draft.Admit] derives a
// [Patch] by comparing the files with the snapshot. [Patch.ApplyTo] puts it in
// another checkout to be verified. [Worktree.Apply] writes it for the user, and
// [Worktree.Recover] completes or rolls back an interrupted apply.
//
// What is declined, as opposed to what fails, is an error of type [*patch.Refusal].
package patchset

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/needle/needle/internal/digest"
	"github.com/needle/needle/internal/snapshot"
	"github.com/needle/needle/snapshot/patch"
)

// The limits of a patch.
const (
	MaxFiles = 16
	// MaxDiff bounds the unified diff, in bytes.
	MaxDiff = 512 << 10
	// MaxContent bounds the final content of all its files together, in bytes.
	MaxContent = 1 << 20
)

// ID is the digest of a patch.
type ID = digest.ID[Patch]

// Patch is an admitted change to one snapshot. It is a plain value, to be
// stored as it is. One that was altered no longer matches its ID, and is
// refused as [patch.Damaged].
type Patch struct {
	ID   ID
	Base snapshot.ID
	// Files is sorted by path.
	Files []File
	// Diff is a unified diff, in a form that git apply takes.
	Diff string
}

// Operation is what a patch does to a file.
type Operation string

// The operations.
const (
	Create Operation = "create"
	Update Operation = "update"
	Delete Operation = "delete"
)

// File is one file of a patch. Its content is UTF-8 text.
type File struct {
	Path      string
	Operation Operation
	// Before is empty for a Create, and After for a Delete.
	Before, After string
	Executable    bool
}

func (f File) before() content { return content{exists: f.Operation != Create, text: f.Before} }
func (f File) after() content  { return content{exists: f.Operation != Delete, text: f.After} }

// Paths returns the paths of the files, sorted.
func (p *Patch) Paths() []string {
	paths := make([]string, len(p.Files))
	for i, f := range p.Files {
		paths[i] = f.Path
	}
	return paths
}

func (p *Patch) identity() ID {
	fields := digest.New("needle/patch/1").ID(p.Base).Text(p.Diff)
	for _, f := range p.Files {
		fields = fields.Text(f.Path, string(f.Operation), f.Before, f.After, fmt.Sprint(f.Executable))
	}
	return fields.Sum()
}

// checkIntegrity returns a refusal unless p is as it was admitted.
func (p *Patch) checkIntegrity() error {
	if p.ID != p.identity() {
		return refuse(patch.Damaged, "", "the patch does not match its ID")
	}
	for _, f := range p.Files {
		if err := checkName(f.Path); err != nil {
			return err
		}
	}
	return nil
}

// ApplyTo writes p into an unedited checkout of its base, and verifies the
// result. A checkout of another snapshot is refused as [patch.Drift].
func (p *Patch) ApplyTo(ctx context.Context, c *snapshot.Checkout) error {
	if err := p.checkIntegrity(); err != nil {
		return err
	}
	if c.Snapshot().ID() != p.Base {
		return refuse(patch.Drift, "", "the checkout is not of the source that the patch was made for")
	}
	for _, f := range p.Files {
		if err := newPlace(c.Dir, f.Path).swap(f.before(), f.after(), f.Executable); err != nil {
			return err
		}
	}
	return p.verify(ctx, c)
}

// verify returns [snapshot.ErrChanged] unless a checkout is exactly the base with p applied.
func (p *Patch) verify(ctx context.Context, c *snapshot.Checkout) error {
	changes, err := c.Changes(ctx)
	if err != nil {
		return err
	}
	same := slices.EqualFunc(p.Files, changes, func(f File, change snapshot.Change) bool {
		if change.After == nil {
			return f.Path == change.Path && f.Operation == Delete
		}
		return f.Operation != Delete && *change.After == f.with(f.After)
	})
	if !same {
		return fmt.Errorf("the patched checkout has %w", snapshot.ErrChanged)
	}
	return nil
}

func refuse(reason patch.Reason, path, format string, arguments ...any) error {
	return &patch.Refusal{Reason: reason, Path: path, Detail: fmt.Sprintf(format, arguments...)}
}

// Conflicts returns those of the patch's own files that a snapshot has otherwise than the base did.
func (p *Patch) Conflicts(now *snapshot.Snapshot) (paths []string) {
	for _, f := range p.Files {
		found, exists := now.File(f.Path)
		if exists != (f.Operation != Create) || exists && found != f.with(f.Before) {
			paths = append(paths, f.Path)
		}
	}
	return paths
}

// Rebase returns the same edits as a patch to another snapshot. Nothing is
// merged: it refuses with [patch.Drift] if one of the patch's own files has changed.
func (p *Patch) Rebase(ctx context.Context, now *snapshot.Snapshot) (*Patch, error) {
	if err := p.checkIntegrity(); err != nil {
		return nil, err
	}
	if conflicts := p.Conflicts(now); len(conflicts) > 0 {
		return nil, refuse(patch.Drift, conflicts[0], "has changed since the patch was made, and the patch changes it too")
	}
	if err := checkPaths(ctx, now, p.Paths()); err != nil {
		return nil, err
	}
	rebased := &Patch{Base: now.ID(), Files: p.Files, Diff: p.Diff}
	rebased.ID = rebased.identity()
	return rebased, nil
}

// with returns the file as a snapshot lists it when it has some text.
func (f File) with(text string) snapshot.File {
	file := snapshot.File{Path: f.Path, Size: int64(len(text)), Digest: sha256.Sum256([]byte(text))}
	if f.Executable {
		file.Mode = snapshot.Executable
	}
	return file
}
