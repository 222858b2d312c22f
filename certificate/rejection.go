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

func reject(format string, arguments ...any) error {
	return &Rejection{fmt.Sprintf(format, arguments...)}
}

// some lists the first few names, for a message.
func some(names []string) string {
	const most = 6
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", claim.Join(names[:most]), len(names)-most)
	}
	return claim.Join(names)
}

// because adds a cause to a message, if there is one.
func because(cause string) string {
	if cause == "" {
		return ""
	}
	return "; " + cause
}

func inScope(subject claim.Subject) string {
	if subject.Within == "" {
		return ""
	}
	return " in " + subject.Within
}

func (u *Unproved) note(label, why string) { u.Links = append(u.Links, label+": "+why) }
