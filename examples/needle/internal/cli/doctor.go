package cli

import (
	"context"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/needle/needle"
	"github.com/needle/needle/snapshot/outline/treesitter/all"
)

func (a *app) doctor() *cobra.Command {
	return a.command(&cobra.Command{
		Use:     "doctor",
		Short:   "Check what works here, and say how to get the rest",
		Long:    "Check the settings, git, the worktree, the store, any team store, the languages, the\nsandbox, the test runners and Codex. \"limited\" marks something optional that is missing.\nThe exit status is 1 only if something is \"broken\". No model provider is contacted.",
		Example: "  needle doctor\n  needle doctor -C ~/src/project --json",
	}, func(ctx context.Context, _ []string) (report, error) {
		bar := newProgress()
		defer bar.clear()
		checks := append([]needle.Check{a.settings.check()}, needle.Doctor(ctx, a.settings.dir, a.settings.options(bar))...)
		explainLanguages(checks)
		checks = append(checks, a.settings.team.checks(a.settings.repository)...)
		if a.settings.worker != codexWorker {
			checks = append(checks, checkOptionalCodex(ctx))
		}
		broken := slices.ContainsFunc(checks, func(c needle.Check) bool { return c.Health == needle.Broken })
		return report{value: checks, incomplete: broken, plain: func(p *page) {
			for _, c := range checks {
				p.line("%-9s%-11s%s", c.Health, c.Name, c.Detail)
				if c.Fix != "" {
					p.line("%20sfix: %s", "", c.Fix)
				}
			}
			if !broken {
				p.heading("Needle is ready. Anything marked limited matters only if you use it.")
			}
		}}, ctx.Err()
	})
}

func (s *settings) check() needle.Check {
	check := needle.Check{Name: "settings", Health: needle.Healthy, Detail: settingsFile()}
	if s.err != nil {
		check.Health, check.Detail = needle.Broken, s.err.Error()
	} else if _, err := os.Stat(check.Detail); err != nil {
		check.Detail = "using the defaults; " + check.Detail + " does not exist"
	}
	return check
}

// explainLanguages adds what the library cannot know: that this build lacks some.
func explainLanguages(checks []needle.Check) {
	if i := slices.IndexFunc(checks, func(c needle.Check) bool { return c.Name == "languages" }); i >= 0 && len(all.Languages()) == 0 {
		checks[i].Health = needle.Limited
		checks[i].Fix = "for languages other than Go, build needle again with a C compiler and CGO_ENABLED=1"
	}
}

// checkOptionalCodex checks Codex when it is not the chosen worker, so that its absence is not an error.
func checkOptionalCodex(ctx context.Context) needle.Check {
	w, _ := modelSettings{}.worker(codexWorker) // only a base URL can be wrong
	check := needle.CheckWorker(ctx, w)
	if check.Health == needle.Broken {
		check.Health = needle.Limited
		check.Detail += " (only --worker codex needs it)"
	}
	return check
}
