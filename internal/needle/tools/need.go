package tools

import (
	"fmt"
	"strings"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/claim/evidence"
	"github.com/needle/needle/internal/lists"
)

// TakeAffected takes "affected" out of what a call wants. It reports whether that was there, and whether it was alone.
func TakeAffected(args Arguments) (wanted, alone bool) {
	all, _ := args["want"].([]any)
	others := lists.Filter(all, func(want any) bool { return !strings.EqualFold(strings.TrimSpace(fmt.Sprint(want)), "affected") })
	if wanted = len(others) < len(all); wanted {
		args["want"] = others
	}
	return wanted, wanted && len(others) == 0
}

// ReadProposal returns the proposal that a call submits.
func ReadProposal(args Arguments) (claim.Proposal, error) {
	if err := args.nestSubject(); err != nil {
		return claim.Proposal{}, err
	}
	return claim.ReadProposal(args.json())
}

// ReadNeed returns a need that is well formed, so that any error in resolving it is a fault. Root is the worktree's.
func ReadNeed(args Arguments, root string) (claim.Need, error) {
	var asked struct {
		Subject    claim.Subject `json:"subject"`
		Want       []string      `json:"want"`
		Words      []string      `json:"words"`
		Budget     int           `json:"budget"`
		Constraint string        `json:"constraint"`
	}
	if err := args.nestSubject(); err != nil {
		return claim.Need{}, err
	}
	if err := args.Decode(&asked); err != nil {
		return claim.Need{}, err
	}
	want := make([]claim.Predicate, len(asked.Want))
	for i, word := range asked.Want {
		var err error
		if want[i], err = evidence.ParseWant(word); err != nil {
			return claim.Need{}, err
		}
	}
	need := claim.Need{Route: evidence.RouteFor(want), Subject: evidence.SubjectUnder(root, asked.Subject), Constraint: asked.Constraint, Budget: asked.Budget}
	for _, words := range asked.Words {
		need = need.Guessing(strings.Split(words, ",")...)
	}
	if len(want) > 0 {
		need = need.With(want...)
	} else if _, err := need.With(claim.ImplementationLocation).Normalize(); err == nil || asked.Subject.Kind != "" {
		need = need.With(claim.ImplementationLocation)
	} else { // what cannot be a name, such as the route /owners/{id}, can still be asked about
		need.Route = claim.AskRoute
	}
	_, err := need.Normalize()
	return need, err
}
