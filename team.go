package needle

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/needle/needle/resolver"
	"github.com/needle/needle/store"
	"github.com/needle/needle/store/sqlite"
)

// teamError says why the options cannot have the team that they name.
func (o *Options) teamError() error {
	_, remembers := o.Store.(store.Sharing)
	switch {
	case o.Team == nil:
		return nil
	case o.Repository == "":
		return errors.New("a team store needs Options.Repository: a name that the whole team gives this repository")
	case o.Store != nil && !remembers:
		return errors.New("a team store needs an Options.Store that implements store.Sharing, to remember what was sent and forgotten")
	}
	return nil
}

// team puts the team's store, if there is one, behind the local one.
func (o *Options) team(local store.ClaimStore) *resolver.Team {
	if sharing, ok := local.(store.Sharing); ok && o.Team != nil {
		return &resolver.Team{Store: o.Team, Local: sharing}
	}
	return nil
}

// checkTeam asks the team's store even during a pause, and ends the pause if it answers.
func checkTeam(ctx context.Context, stateDir string, o *Options) Check {
	if err := o.teamError(); err != nil {
		return Check{Name: "team", Health: Broken, Detail: err.Error()}
	}
	bounded, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	if _, err := o.Team.Version(bounded); err != nil {
		return Check{"team", Limited, err.Error(), "check the server, the URL and the password; evidence found meanwhile is sent later"}
	}
	local := o.Store
	if local == nil {
		database, err := sqlite.Open(ctx, filepath.Join(stateDir, databaseFile))
		if err != nil {
			return Check{Name: "team", Health: Limited, Detail: "it answers, but the local store cannot be used"}
		}
		defer database.Close()
		local = database
	}
	team := o.team(local)
	if err := team.Resume(ctx); err != nil {
		return Check{Name: "team", Health: Limited, Detail: err.Error()}
	}
	return Check{Name: "team", Health: Healthy, Detail: fmt.Sprintf("%s answers; evidence is shared under the name %s", team, o.Repository)}
}
