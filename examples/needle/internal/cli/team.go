package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"github.com/spf13/cobra"

	"github.com/needle/needle"
	"github.com/needle/needle/internal/store/pgurl"
	"github.com/needle/needle/store/postgres"
)

// teamSetting is the value of --team. It never shows the password.
type teamSetting struct {
	url string
	// store is set once the settings are complete, if the repository has a name.
	store *postgres.Store
}

// Set accepts anything, since the flag package would quote what was refused.
func (t *teamSetting) Set(url string) error { t.url = url; return nil }
func (t *teamSetting) String() string       { return pgurl.WithoutPassword(t.url) }
func (t *teamSetting) Type() string         { return "string" }

const teamUnused = "the team store is not used, since the repository has no name"

// openTeam sets up the team store without connecting. A team from the settings file or the environment
// applies only with --repository, so that the user's other repositories still work, and stay private.
func (s *settings) openTeam(cmd *cobra.Command) {
	var err error
	switch {
	case s.team.url == "":
	case s.repository != "":
		s.team.store, err = postgres.Open(s.team.url)
	case s.configurable.Lookup("team").Changed:
		err = errors.New("--team needs --repository NAME: a name that the whole team gives this repository")
	case slices.Contains([]string{"ask", "locate", "uses", "trace", "tests", "submit", "mcp", "serve"}, cmd.Name()):
		printError(errors.New(teamUnused + "; pass --repository NAME"))
	}
	s.err = cmp.Or(s.err, err)
}

// apply gives the options the team's store, and a logger to report that it is down.
func (t *teamSetting) apply(options *needle.Options) *needle.Options {
	if t.store != nil {
		options.Team, options.Logger = t.store, slog.New(notices{})
	}
	return options
}

// checks reports what the library cannot know: that a team is set but not in use.
func (t *teamSetting) checks(repository string) []needle.Check {
	if t.url == "" || repository != "" {
		return nil
	}
	return []needle.Check{{Name: "team", Health: needle.Limited, Detail: teamUnused, Fix: "pass --repository NAME"}}
}

func (t *teamSetting) close() {
	if t.store != nil {
		_ = t.store.Close() // it has nothing to save
	}
}

// notices writes each warning as one line on standard error.
type notices struct{}

func (notices) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelWarn }
func (n notices) WithAttrs([]slog.Attr) slog.Handler             { return n }
func (n notices) WithGroup(string) slog.Handler                  { return n }

func (notices) Handle(_ context.Context, record slog.Record) error {
	notice := errors.New(record.Message)
	for attribute := range record.Attrs {
		notice = fmt.Errorf("%w: %v", notice, attribute.Value)
	}
	printError(notice)
	return nil
}
