package needle

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"slices"
	"time"

	"github.com/adrg/xdg"

	"github.com/needle/needle/approval"
	"github.com/needle/needle/certificate"
	"github.com/needle/needle/internal/certificate/checker"
	"github.com/needle/needle/internal/snapshot"
	"github.com/needle/needle/internal/store/storecache"
	icommand "github.com/needle/needle/internal/worker/command"
	"github.com/needle/needle/resolver"
	"github.com/needle/needle/snapshot/outline"
	"github.com/needle/needle/store"
	"github.com/needle/needle/store/sqlite"
	"github.com/needle/needle/worker"
	"github.com/needle/needle/worker/command"
)

// Options adjusts [Open]. The zero value of each field is its default.
type Options struct {
	// StateDir holds the database and caches. It defaults to "needle" in the user's state folder.
	StateDir string
	// Repository names the repository, so that its clones share evidence. By
	// default only the worktrees of one clone do.
	Repository string
	// Team is a store that colleagues share, such as one of package store/postgres. It
	// needs Repository, is trusted for nothing, and is the caller's to close.
	Team store.ClaimStore
	// Languages are read in addition to Go.
	Languages []outline.Language
	// Worker finds missing evidence. It defaults to the static worker. Packages
	// worker/codex and worker/chat have workers that ask a model.
	Worker worker.Worker
	// Timeout bounds one task of the worker. It defaults to 10 minutes.
	Timeout time.Duration
	// Budget bounds one task of a model.
	Budget worker.Budget
	// Policy values a plan. It defaults to [resolver.NetValue].
	Policy resolver.Policy

	// Approver is asked about each command that is not accepted by policy. With
	// none, and nobody watching the inbox, such a command is declined at once.
	Approver approval.Approver
	// TrustTests runs this worktree's certified tests without asking, in the sandbox.
	TrustTests bool
	// TrustedRoots sets TrustTests if one of them is the worktree's root. A folder above it does not count.
	TrustedRoots []string
	// Sandbox confines commands. It defaults to bubblewrap.
	Sandbox command.Sandbox

	// Store replaces SQLite. It is the caller's to close. Test runs, approvals and changes stay in
	// SQLite unless it is also a [store.Runs], an [approval.Inbox] and a [store.Changes].
	Store store.ClaimStore
	// Validator replaces the built-in validator.
	Validator certificate.Validator
	// Supervisor replaces the built-in supervisor, and with it Worker, Timeout and Budget.
	Supervisor worker.Supervisor
	// Wrap adjusts each part after it has been chosen.
	Wrap Wrappers

	// History shows the commands of workers the latest 1,000 commits, less any credential
	// file. Without it their copy has one commit, of the files as they are.
	History bool
	// Verify derives all stored evidence again as it is served, with no cache, and fails
	// with [ErrVerify] where that gives something else. It is slow, and is for finding faults.
	Verify bool

	// OneShot suits a process that asks once and exits: it does not watch the worktree.
	OneShot bool
	// Progress is told how far a long scan has come.
	Progress func(done, total int)
	// Activity is told what a model is doing, in short lines that are safe to print.
	// Needs that are resolved at once call it at once.
	Activity func(line string)
	// Logger receives notices. By default there are none.
	Logger *slog.Logger
}

// Wrappers are each given a part, and return what to use in its place. Any may be nil.
type Wrappers struct {
	Store      func(store.ClaimStore) store.ClaimStore
	Validator  func(certificate.Validator) certificate.Validator
	Supervisor func(worker.Supervisor) worker.Supervisor
	Resolver   func(resolver.Resolver) resolver.Resolver
}

// What the state folder holds.
const (
	databaseFile  = "needle.db"
	cacheFolder   = "cache"
	lockFolder    = "locks"
	runsFolder    = "runs"
	changesFolder = "changes" // the journals of applies
)

func (o *Options) stateDir() (string, error) {
	return filepath.Abs(cmp.Or(o.StateDir, filepath.Join(xdg.StateHome, "needle")))
}

func (o *Options) openTree(ctx context.Context, dir, stateDir string) (*snapshot.Tree, error) {
	return snapshot.Open(ctx, dir, &snapshot.Options{
		CacheDir: filepath.Join(stateDir, cacheFolder), Exclude: []string{stateDir},
		Sweep: o.OneShot, History: o.History, Progress: o.Progress, Logger: o.Logger,
	})
}

// validator returns the one that the options choose, inside any wrapper.
func (o *Options) validator(repository string) *checker.Checker {
	return checker.New(o.Validator, repository, o.Languages...).Wrapped(o.Wrap.Validator)
}

// wrapped returns the wrapper of the store if that is a T, and else the store behind it. A
// wrapper thus sees the calls of the optional methods that it has, and loses none of the others.
func wrapped[T any](wrapper store.ClaimStore, behind any) T {
	if found, ok := wrapper.(T); ok {
		return found
	}
	found, _ := behind.(T)
	return found
}

// A localStore keeps what never leaves this machine.
type localStore interface {
	store.Runs
	approval.Inbox
	store.Changes
}

// stores has the store that the host chose, inside any wrapper, under each of its interfaces.
type stores struct {
	claims  store.ClaimStore
	runs    store.Runs
	inbox   approval.Inbox
	changes store.Changes
	// archive and sharing are nil if the store that replaced SQLite is not one.
	archive store.Archive
	sharing store.Sharing
	close   func() error
}

// openStores opens SQLite for whatever the caller's own store does not keep.
func (o *Options) openStores(ctx context.Context, stateDir string) (*stores, error) {
	chosen, closeOwn := o.Store, func() error { return nil }
	local, ok := o.Store.(localStore)
	if !ok {
		database, err := sqlite.Open(ctx, filepath.Join(stateDir, databaseFile))
		if err != nil {
			return nil, err
		}
		chosen, local, closeOwn = cmp.Or[store.ClaimStore](o.Store, database), database, database.Close
	}
	claims := wrap(o.Wrap.Store, storecache.Claims(chosen))
	return &stores{
		claims: claims, runs: wrapped[store.Runs](claims, local), inbox: wrapped[approval.Inbox](claims, local),
		changes: wrapped[store.Changes](claims, local), archive: wrapped[store.Archive](claims, chosen),
		sharing: wrapped[store.Sharing](claims, chosen), close: closeOwn,
	}, nil
}

func (o *Options) commands(root, stateDir string, inbox approval.Inbox) *icommand.Runner {
	trusted := o.TrustTests || slices.ContainsFunc(o.TrustedRoots, func(path string) bool {
		resolved, err := filepath.EvalSymlinks(path)
		return err == nil && resolved == root
	})
	return icommand.New(icommand.Options{
		Approver: o.Approver, Inbox: inbox, TrustTests: trusted, Sandbox: o.Sandbox,
		Root: root, RunsDir: filepath.Join(stateDir, runsFolder), Logger: o.Logger,
	})
}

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
