package needle

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/needle/needle/internal/resolver/team"
	"github.com/needle/needle/snapshot/patch"
	"github.com/needle/needle/store/sqlite"
	"github.com/needle/needle/worker"
)

// Health says how a [Check] came out.
type Health string

// The outcomes of a check.
const (
	Healthy Health = "ok"
	// Limited means that Needle works, but more slowly or with less.
	Limited Health = "limited"
	Broken  Health = "broken"
)

// A Check is one thing that [Doctor] looked at.
type Check struct {
	Name   string `json:"name"`
	Health Health `json:"status"`
	Detail string `json:"detail"`
	// Fix says what to do, where the detail does not.
	Fix string `json:"fix,omitempty"`
}

// Doctor checks all that [Open] and the first need would depend on. It works where they would fail.
func Doctor(ctx context.Context, dir string, opts *Options) []Check {
	o := *cmp.Or(opts, &Options{})
	o.OneShot = false // so that watching is tried
	stateDir, err := o.stateDir()
	if err != nil {
		return []Check{{Name: "store", Health: Broken, Detail: err.Error()}}
	}
	root, treeChecks := checkTree(ctx, dir, stateDir, &o)
	checks := append([]Check{checkGit(ctx)}, treeChecks...)
	if o.Store == nil {
		checks = append(checks, checkStore(ctx, filepath.Join(stateDir, databaseFile)))
	}
	checks = append(checks, checkApply(ctx, dir, stateDir, o)...)
	if o.Team != nil {
		checks = append(checks, checkTeam(ctx, dir, stateDir, &o))
	}
	parsers := strings.Join(o.validator(o.Repository).Index.Parsers(), ", ")
	checks = append(checks, Check{Name: "languages", Health: Healthy, Detail: parsers + "; any other file is plain text"})
	for _, finding := range o.commands(root, stateDir, nil).Diagnose(ctx) {
		check := Check{Name: finding.Name, Health: Healthy, Detail: finding.Detail, Fix: finding.Fix}
		if !finding.OK {
			check.Health = Limited // evidence is found without commands
		}
		checks = append(checks, check)
	}
	if o.Worker != nil {
		checks = append(checks, CheckWorker(ctx, o.Worker))
	}
	return checks
}

// CheckWorker asks a worker whether it could work, if it has a method
// Check(context.Context) (detail string, err error). No model is asked.
func CheckWorker(ctx context.Context, w worker.Worker) Check {
	described := worker.Describe(w)
	check := Check{Name: described.Worker, Health: Healthy, Detail: "it has no check of its own"}
	if checker, ok := w.(interface {
		Check(context.Context) (string, error)
	}); ok {
		var err error
		if check.Detail, err = checker.Check(ctx); err != nil {
			check.Health, check.Detail = Broken, err.Error()
		}
	}
	return check
}

func checkGit(ctx context.Context) Check {
	version, err := exec.CommandContext(ctx, "git", "version").Output()
	if err != nil {
		return Check{"git", Limited, err.Error(), "install git; without it only folders that are not repositories can be read"}
	}
	return Check{Name: "git", Health: Healthy, Detail: strings.TrimSpace(string(version))}
}

func checkTree(ctx context.Context, dir, stateDir string, o *Options) (root string, checks []Check) {
	broken := func(err error) (string, []Check) {
		return "", []Check{{Name: "worktree", Health: Broken, Detail: err.Error()}}
	}
	tree, err := o.openTree(ctx, dir, stateDir)
	if err != nil {
		return broken(err)
	}
	snap, err := tree.Snapshot(ctx)
	status := tree.Status()
	if err := errors.Join(err, tree.Close()); err != nil {
		return broken(err)
	}
	worktree := Check{Name: "worktree", Health: Healthy, Detail: fmt.Sprintf("%s, %d files", tree.Root(), snap.Len())}
	if !status.Git {
		worktree.Detail += "; it is not a git repository"
	}
	watching := Check{Name: "watching", Health: Healthy, Detail: "a long-running process is notified of edits, and need not rescan the files"}
	if !status.Watching {
		watching.Health, watching.Detail = Limited, "each call looks at every file: "+status.Why
	}
	return tree.Root(), []Check{worktree, watching}
}

func checkStore(ctx context.Context, path string) Check {
	database, err := sqlite.Open(ctx, path)
	if err == nil {
		err = errors.Join(database.Check(ctx), database.Close())
	}
	if err != nil {
		return Check{Name: "store", Health: Broken, Detail: err.Error()}
	}
	return Check{Name: "store", Health: Healthy, Detail: path}
}

// checkApply reports an apply that cannot be recovered, if there is one.
func checkApply(ctx context.Context, dir, stateDir string, o Options) []Check {
	if _, err := os.Stat(filepath.Join(stateDir, changesFolder)); err != nil {
		return nil
	}
	o.OneShot, o.Logger = true, nil
	n, err := Open(ctx, dir, &o)
	if err != nil {
		return nil // the other checks say why
	}
	err = n.RecoverApply(ctx)
	_ = n.Close() // it has nothing to save
	if err == nil {
		return nil
	}
	check := Check{Name: "apply", Health: Broken, Detail: err.Error()}
	if patch.ReasonOf(err) == patch.Ambiguous {
		check.Fix = "to keep the files as they are, run 'needle change dismiss'"
	}
	return []Check{check}
}

// checkTeam asks the team's store even during a pause. If it answers, the pause ends and what waits is sent.
func checkTeam(ctx context.Context, dir, stateDir string, o *Options) Check {
	if err := o.teamError(); err != nil {
		return Check{Name: "team", Health: Broken, Detail: err.Error()}
	}
	bounded, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	if _, err := o.Team.Version(bounded); err != nil {
		return Check{"team", Limited, err.Error(), "check the server, the URL and the password; evidence found meanwhile is sent later"}
	}
	stores, err := o.openStores(ctx, stateDir)
	if err != nil {
		return Check{Name: "team", Health: Limited, Detail: "it answers, but the local store cannot be used"}
	}
	remote := team.Remote{Store: o.Team, Local: stores.sharing}
	if err := errors.Join(remote.Resume(ctx), stores.close()); err != nil {
		return Check{Name: "team", Health: Limited, Detail: err.Error()}
	}
	if n, err := Open(ctx, dir, o); err == nil { // the other checks say why not
		_ = n.Close() // this sends, and has nothing to save
	}
	return Check{Name: "team", Health: Healthy, Detail: fmt.Sprintf("%s answers; evidence is shared under the name %s", remote, o.Repository)}
}
