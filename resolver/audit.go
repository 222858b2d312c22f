package resolver

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/needle/needle/certificate"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/claim/evidence"
	"github.com/needle/needle/internal/lists"
	"github.com/needle/needle/snapshot"
)

// Audit proposes a result's evidence anew, and reports any that is refused or
// that is at other lines. Given a new validator and the snapshot of a tree
// with no cache, it checks a result by nothing that produced it.
func Audit(ctx context.Context, v certificate.Validator, snap *snapshot.Snapshot, need claim.Need, result *Result) error {
	need.Route = claim.LocateRoute // whatever was asked, the evidence is about a name
	need, err := need.With(claim.ImplementationLocation).Normalize()
	if err != nil {
		return err
	}
	// What has no ID was worked out at this call.
	for rest := lists.Filter(result.Evidence, func(e Evidence) bool { return e.ID != "" }); len(rest) > 0; {
		count := slices.IndexFunc(rest, func(e Evidence) bool { return e.ID != rest[0].ID })
		if count < 0 {
			count = len(rest)
		}
		if err := auditArtifact(ctx, v, snap, need, rest[:count]); err != nil {
			return fmt.Errorf("%s %s: %w", rest[0].Type, rest[0].ID, err)
		}
		rest = rest[count:]
	}
	return nil
}

func auditArtifact(ctx context.Context, v certificate.Validator, snap *snapshot.Snapshot, need claim.Need, served []Evidence) error {
	proposal := claim.Proposal{Subject: need.Subject, World: need.World}
	var cited []claim.Citation
	for _, e := range served {
		cited = append(cited, claim.Citation{Role: e.Role, Path: e.Path, Symbol: e.Symbol, Line: e.StartLine, Via: e.Via})
	}
	t := evidence.Of(served[0].Type)
	if t == nil {
		return errors.New("it is of no type that is stored")
	}
	t.Set(&proposal, cited)
	certificates, err := v.Validate(ctx, snap, "", proposal)
	if err != nil {
		return err
	}
	identity, err := v.Identify(ctx, snap, need.Subject, need.World)
	if err != nil {
		return err
	}
	verdict, err := v.Replay(ctx, snap, identity, certificates[0])
	if err != nil {
		return err
	}
	for i, at := range verdict.Anchors {
		if e := served[i]; at.Path != e.Path || at.Start != e.StartLine || at.End != e.EndLine {
			return fmt.Errorf("%s was served at %s:%d-%d, and is at %s:%d-%d", e.Symbol, e.Path, e.StartLine, e.EndLine, at.Path, at.Start, at.End)
		}
	}
	return nil
}
