package needle

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/evidence"
	"github.com/needle/needle/resolver"
	"github.com/needle/needle/worker/change"
)

//go:embed tools_need.txt
var needContextDescription string

func (n *Needle) needContext() Tool {
	tool := n.newTool("need_context", needContextDescription, evidence.NeedSchema(), func(ctx context.Context, n *Needle, args arguments) (ToolResult, error) {
		wanted, _ := args["want"].([]any)
		others := slices.DeleteFunc(slices.Clone(wanted), func(want any) bool { return strings.EqualFold(strings.TrimSpace(fmt.Sprint(want)), "affected") })
		if len(others) == len(wanted) {
			return n.answerNeed(ctx, args)
		}
		affected, err := n.Affected(ctx, "", false)
		if errors.Is(err, change.ErrBadRequest) {
			err = badArguments{err}
		}
		if err != nil {
			return ToolResult{}, err
		}
		if args["want"] = others; len(others) == 0 {
			return ToolResult{Text: affected.View(), Value: affected}, nil
		}
		answer, err := n.answerNeed(ctx, args)
		answer.Text += "\n\n" + affected.View()
		return answer, err
	})
	tool.ReadOnly = true
	return tool
}

func (n *Needle) answerNeed(ctx context.Context, args arguments) (ToolResult, error) {
	need, err := n.readNeed(args)
	if err != nil {
		return ToolResult{}, badArguments{err}
	}
	result, err := n.Resolve(ctx, need)
	if err != nil {
		return ToolResult{}, err
	}
	return reply(result, afterNeed(need, result)), nil
}

// readNeed returns a need that is well formed, so that any error in resolving it is a fault.
func (n *Needle) readNeed(args arguments) (claim.Need, error) {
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
	if err := args.decode(&asked); err != nil {
		return claim.Need{}, err
	}
	want := make([]claim.Predicate, len(asked.Want))
	for i, word := range asked.Want {
		var err error
		if want[i], err = evidence.ParseWant(word); err != nil {
			return claim.Need{}, err
		}
	}
	need := claim.Need{Route: evidence.RouteFor(want), Subject: evidence.SubjectUnder(n.Root(), asked.Subject), Constraint: asked.Constraint, Budget: asked.Budget}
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

// afterNeed says what to do next, where the view does not. What is missing of a known subject is already pending.
func afterNeed(need claim.Need, result *resolver.Result) string {
	switch {
	case result.Complete() || result.Resolution == resolver.Bypass:
		return ""
	case result.Resolution == resolver.Ambiguous:
		return "for more on one of the candidates, ask with it as the subject"
	case result.Resolution == resolver.Contradicted:
		return "read the code yourself, and tell the user that 'needle forget ID' removes the wrong one"
	case len(result.Findings) > 0:
		return ""
	case result.Subject.Kind == claim.Behavior && len(need.Words) == 0:
		return "if this is not it, ask again with words; once you have the answer, keep it with submit_evidence"
	case result.Subject.Kind == claim.Behavior:
		return "once you have the answer, keep it with submit_evidence"
	case len(result.Pending) == len(result.Missing) || len(result.Near)+len(result.Leads) > 0:
		return ""
	default:
		return "ask in plain words, with your guesses at the name as words"
	}
}
