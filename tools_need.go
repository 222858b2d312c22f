package needle

import (
	"context"
	_ "embed"
	"slices"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/resolver"
)

//go:embed tools_need.txt
var needContextDescription string

func (n *Needle) needContext() Tool {
	tool := newTool("need_context", needContextDescription, claim.NeedSchema(), func(ctx context.Context, args arguments) (ToolResult, error) {
		need, err := n.readNeed(args)
		if err != nil {
			return ToolResult{}, badArguments{err}
		}
		result, err := n.Resolve(ctx, need)
		if err != nil {
			return ToolResult{}, err
		}
		return reply(result, afterNeed(need, result)), nil
	})
	tool.ReadOnly = true
	return tool
}

// readNeed returns a need that is well formed, so that any error in resolving it is a fault.
func (n *Needle) readNeed(args arguments) (claim.Need, error) {
	var asked struct {
		Subject    claim.Subject `json:"subject"`
		Want       []string      `json:"want"`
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
		if want[i], err = claim.ParsePredicate(word); err != nil {
			return claim.Need{}, err
		}
	}
	need := claim.Need{Route: claim.LocateRoute, Subject: asked.Subject.Under(n.Root()), Constraint: asked.Constraint}
	switch {
	case len(want) == 0:
		want = append(want, claim.ImplementationLocation)
	case slices.Contains(want, claim.RuntimeFlow):
		need.Route = claim.TraceRoute
	case !slices.Contains(want, claim.ImplementationLocation):
		need.Route = claim.TestsRoute
	}
	need = need.With(want...)
	_, err := need.Normalize()
	return need, err
}

// afterNeed says how to ask better. What is missing of a known subject is already pending.
func afterNeed(need claim.Need, result *resolver.Result) string {
	switch {
	case result.Complete() || result.Resolution == resolver.Bypass:
		return ""
	case result.Resolution == resolver.Ambiguous:
		return "ask again with one of the candidates as the subject"
	case result.Resolution == resolver.Contradicted:
		return "read the code yourself, and tell the user that 'needle forget ID' removes the wrong one"
	case result.Subject.Kind == claim.Behavior:
		return "free text rarely matches: ask for a related subject, or for a symbol, --option or key by its name"
	case len(result.Pending) == len(result.Missing):
		return ""
	case need.Subject.Kind == "" && result.Subject.Kind == claim.Symbol:
		return "if it is an option or a key, ask again with kind cli_option or configuration_key; otherwise search for the right name"
	default:
		return "search the code for the right name, then ask again"
	}
}
