package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/needle/needle"
	"github.com/needle/needle/certificate"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/certificate/checker"
	"github.com/needle/needle/internal/claim/evidence"
	"github.com/needle/needle/internal/snapshot"
	"github.com/needle/needle/internal/snapshot/facts"
	"github.com/needle/needle/internal/snapshot/public"
	"github.com/needle/needle/resolver"
	"github.com/needle/needle/snapshot/outline/treesitter"
)

// A question is a need that is followed through the commits.
type question struct {
	need claim.Need
	// flow is what an agent would submit again. It is empty where the static worker finds the evidence.
	flow  claim.Proposal
	tally *tally
	// first and latest are what the evidence cited, when it was first found and when it last was.
	first, latest citations
	// gone is set once the evidence can no longer be found.
	gone bool
}

// A walk is a scratch clone that moves through a history.
type walk struct {
	dir string
	// each is asked after every commit, and once only at the start and the end.
	each, once *needle.Needle
	questions  []*question
}

func replay(ctx context.Context, repository string, s settings) (tallies []*tally, err error) {
	scratch, err := os.MkdirTemp("", "needle-history")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	w := &walk{dir: filepath.Join(scratch, "clone")}
	commits, err := w.clone(ctx, repository, s.commits)
	if err != nil {
		return nil, err
	}
	for name, n := range map[string]**needle.Needle{"each": &w.each, "once": &w.once} {
		if *n, err = needle.Open(ctx, w.dir, &needle.Options{StateDir: filepath.Join(scratch, name), Languages: treesitter.All()}); err != nil {
			return nil, err
		}
		defer (*n).Close()
	}
	for i, commit := range commits {
		if _, err := git(ctx, w.dir, "checkout", "--quiet", "--force", commit); err != nil {
			return nil, err
		}
		err = withJudge(ctx, w.dir, func(j judge) (err error) {
			if i == 0 {
				tallies, err = w.gather(ctx, j, s.subjects)
				return err
			}
			return w.askAll(ctx, j, i == len(commits)-1)
		})
		if err != nil {
			return nil, fmt.Errorf("at %s: %w", commit, err)
		}
	}
	return tallies, nil
}

// A judge reads one commit afresh.
type judge struct {
	*snapshot.Snapshot
	validator certificate.Validator
	source    *facts.Source
}

func withJudge(ctx context.Context, dir string, f func(judge) error) (err error) {
	tree, err := snapshot.Open(ctx, dir, &snapshot.Options{Sweep: true})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, tree.Close()) }()
	snap, err := tree.Snapshot(ctx)
	if err != nil {
		return err
	}
	world, err := claim.World{}.Normalize()
	if err != nil {
		return err
	}
	validator := checker.New(nil, "", treesitter.All()...)
	source := validator.Index.Source(ctx, snap, world)
	return errors.Join(f(judge{snap, validator, source}), source.Err())
}

// clone returns the commits to visit, the oldest first.
func (w *walk) clone(ctx context.Context, repository string, count int) ([]string, error) {
	if _, err := git(ctx, ".", "clone", "--quiet", "--shared", "--no-checkout", "--", repository, w.dir); err != nil {
		return nil, err
	}
	list, err := git(ctx, w.dir, "rev-list", "--first-parent", "--reverse", "--max-count="+strconv.Itoa(count+1), "HEAD")
	commits := strings.Fields(list)
	if err == nil && len(commits) <= count {
		err = fmt.Errorf("it has %d commits, too few to replay %d", len(commits), count)
	}
	return commits, err
}

func git(ctx context.Context, dir string, arguments ...string) (string, error) {
	output, err := exec.CommandContext(ctx, "git", append([]string{"-C", dir}, arguments...)...).CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("git %s: %w: %s", arguments[0], err, output)
	}
	return string(output), nil
}

// gather follows, of each type, the first sampled questions that have an answer.
func (w *walk) gather(ctx context.Context, judge judge, limit int) (tallies []*tally, err error) {
	sampled := sample(judge.source, limit)
	for _, predicate := range evidence.Predicates() {
		t := &tally{predicate: predicate}
		for _, q := range sampled[predicate] {
			if t.needs == limit {
				break
			}
			if _, err := q.find(ctx, w.once, judge); err != nil {
				return nil, err
			}
			if q.first, err = q.find(ctx, w.each, judge); err != nil {
				return nil, err
			}
			if q.latest, q.tally = q.first, t; q.first != nil {
				t.needs++
				w.questions = append(w.questions, q)
			}
		}
		tallies = append(tallies, t)
	}
	return tallies, nil
}

// find has the evidence found, and returns what it cites, or nil if there is none.
func (q *question) find(ctx context.Context, n *needle.Needle, judge judge) (cited citations, err error) {
	var result *resolver.Result
	if len(q.flow.Flow) > 0 {
		result, err = n.Submit(ctx, q.flow)
	} else {
		result, err = n.Resolve(ctx, q.need)
	}
	if err != nil || !result.Complete() {
		return nil, err
	}
	// Any cache would also have to watch the subject's own.
	cited = citations{judge.cite(claim.Ref{Path: result.Subject.Within, Symbol: result.Subject.Name})}
	for _, e := range result.Evidence {
		cited = append(cited, judge.cite(claim.Ref{Path: e.Path, Symbol: e.Symbol}))
	}
	return cited, nil
}

func (w *walk) askAll(ctx context.Context, judge judge, last bool) error {
	for _, q := range w.questions {
		if last {
			result, err := q.ask(ctx, w.once, judge)
			if err != nil {
				return err
			}
			q.tally.once.add(q.first.change(judge), result.Resolution.Hit())
		}
		if q.gone {
			continue
		}
		result, err := q.ask(ctx, w.each, judge)
		if err != nil {
			return err
		}
		hit, change := result.Resolution.Hit(), q.latest.change(judge)
		q.tally.each.add(change, hit)
		if !hit {
			q.tally.reasons = append(q.tally.reasons, fmt.Sprintf("%s: %s: %s", q.need.Subject, result.Resolution, result.Reason))
		}
		if !hit || change.file {
			if q.latest, err = q.find(ctx, w.each, judge); err != nil {
				return err
			}
			q.gone = q.latest == nil
		}
	}
	return nil
}

// ask looks only in the cache, and judges what that serves.
func (q *question) ask(ctx context.Context, n *needle.Needle, judge judge) (*resolver.Result, error) {
	need := q.need
	need.CacheOnly = true
	result, err := n.Resolve(ctx, need)
	if err != nil {
		return nil, err
	}
	if err := resolver.Audit(ctx, judge.validator, public.Of(judge.Snapshot), need, result); err != nil {
		q.tally.wrong++
		q.tally.reasons = append(q.tally.reasons, fmt.Sprintf("%s: WRONG: %v", need.Subject, err))
	}
	return result, nil
}
