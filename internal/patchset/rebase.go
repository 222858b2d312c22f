package patchset

import (
	"context"
	"crypto/sha256"

	"github.com/needle/needle/snapshot/patch"

	"github.com/needle/needle/internal/snapshot"
)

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
	if err := p.intact(); err != nil {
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
