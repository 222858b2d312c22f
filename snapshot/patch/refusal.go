// Package patch says why a patch was not admitted, or not applied.
package patch

import (
	"errors"
	"fmt"
)

// Reason is why something was refused. Its values are stable, and can be stored.
type Reason string

// The reasons.
const (
	// A path cannot be changed.

	BadPath       Reason = "bad_path" // not a clean, relative path of printable UTF-8
	OutOfScope    Reason = "out_of_scope"
	Protected     Reason = "protected"    // in .git, .needle or .codegraph
	OwnFolder     Reason = "own_folder"   // in Needle's state folder
	BuildFolder   Reason = "build_folder" // in a build, cache, data or run folder with no tracked file
	Ignored       Reason = "ignored"
	Credential    Reason = "credential"
	Symlink       Reason = "symlink"   // it is one, or leads through one
	Submodule     Reason = "submodule" // or a nested repository
	CaseCollision Reason = "case_collision"
	PathConflict  Reason = "path_conflict" // something else is in its place, or in that of its folder

	// An edit or a patch is not admitted.

	NoMatch         Reason = "no_match" // the file to edit is not there, or does not contain the old text exactly once
	Empty           Reason = "empty"
	TooManyFiles    Reason = "too_many_files"
	DiffTooLarge    Reason = "diff_too_large"
	ContentTooLarge Reason = "content_too_large"
	Binary          Reason = "binary" // or text that is not UTF-8
	ModeChange      Reason = "mode_change"
	Rename          Reason = "rename"
	AccountDiffers  Reason = "account_differs"

	// A patch is not applied.

	Damaged   Reason = "damaged"
	Drift     Reason = "drift"
	Replay    Reason = "replay"
	Ambiguous Reason = "recovery_ambiguous"
	// Unverified: the latest revision has not been verified.
	Unverified Reason = "stale_verification"
)

// Refusal is the error for what is declined. No file was changed.
type Refusal struct {
	Reason Reason `json:"reason"`
	// Path is the file at fault, if it is one file.
	Path string `json:"path,omitempty"`
	// Detail says why, in words for a person or a model.
	Detail string `json:"detail"`
}

func (r *Refusal) Error() string {
	if r.Path == "" {
		return r.Detail
	}
	return fmt.Sprintf("%q %s", r.Path, r.Detail)
}

// ReasonOf returns the reason of the refusal in err, or "" if there is none.
func ReasonOf(err error) Reason {
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		return refusal.Reason
	}
	return ""
}
