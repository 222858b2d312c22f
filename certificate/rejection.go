package certificate

import (
	"fmt"
	"strings"

	"github.com/needle/needle/claim"
)

// A Rejection says why a proposal is not certified, and what would pass.
type Rejection struct{ Reason string }

func (r *Rejection) Error() string { return r.Reason }

// Unproved is the outcome of a proposal of which nothing is false, but not all can be proved.
type Unproved struct {
	// Links says what is not proved, each after the citation that it is about.
	Links []string
	// Proved is the part of the proposal that would be certified. It may cite nothing.
	Proved claim.Proposal
}

func (u *Unproved) Error() string { return strings.Join(u.Links, "; ") }

func nothingProved(subject claim.Subject, link string) error {
	return &Unproved{Links: []string{link}, Proved: claim.Proposal{Subject: subject}}
}

func reject(format string, arguments ...any) error {
	return &Rejection{fmt.Sprintf(format, arguments...)}
}
