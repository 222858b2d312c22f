package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/needle/needle"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/claim/evidence"
	"github.com/needle/needle/internal/resolver/gate"
	"github.com/needle/needle/store"
)

func (a *app) promote() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "promote KIND",
		Short: "Serve the parts of stale evidence that are still true",
		Long: `Evidence is made of claims: one for each location, step or test that it cites. When
an edit makes evidence stale, some of its claims may still be true. By default Needle
only counts how often they would have helped (see 'needle stats'). This command has
it serve claims of one KIND (location, flow or tests) in this repository, for a time.`,
		Example: `  needle promote location
  needle promote tests --for 30d`,
		ValidArgsFunction: evidenceType(),
	}
	period := duration{gate.DefaultPromotion}
	cmd.Flags().Var(&period, "for", "end the promotion after `DURATION`")
	return a.command(cmd, a.withNeedle(func(ctx context.Context, n *needle.Needle, args []string) (report, error) {
		if period.Duration == 0 {
			return report{}, usageErrorFor(cmd, errors.New("--for must be more than 0"), "To end a promotion:", "  "+a.suggest("demote", args[0]))
		}
		promotion, err := n.Promote(ctx, claim.Predicate(args[0]), period.Duration)
		return report{value: promotion, plain: func(p *page) {
			p.line("Promoted %s claims until %s.", promotion.Kind, expiry(promotion))
		}}, err
	}))
}

func (a *app) demote() *cobra.Command {
	return a.command(&cobra.Command{
		Use:               "demote KIND",
		Short:             "Undo a promote",
		Long:              "End the promotion of one KIND of claim (location, flow or tests) in this repository.",
		Example:           "  needle demote location",
		ValidArgsFunction: evidenceType(),
	}, a.withNeedle(func(ctx context.Context, n *needle.Needle, args []string) (report, error) {
		kind, err := evidence.ParsePredicate(args[0])
		if err != nil {
			return report{}, err
		}
		return report{
			value: map[string]claim.Predicate{"demoted": kind},
			plain: func(p *page) { p.line("Demoted %s claims: they are counted, but not served.", kind) },
		}, n.Demote(ctx, kind)
	}))
}

func expiry(promotion store.Promotion) string {
	return promotion.Expires.Local().Format("2006-01-02 15:04 MST")
}
