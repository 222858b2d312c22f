// Package rank finds leads: the source that most likely answers a question in
// plain words, and the places where a name occurs. It uses no model.
//
// [Ask] works in three steps. An index of each file's terms, cached on disk by content, selects a
// few dozen files. Those are read, and BM25F gives each of their declarations, and then each line,
// a probability of being the answer. The budget is spent on the runs of lines with the most
// probability per byte. Only the files that are shown are parsed.
package rank

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/snapshot"
	"github.com/needle/needle/internal/snapshot/facts"
)

// DefaultBudget is the size of a reply, in bytes, when the question gives none.
const DefaultBudget = 8000

// ErrNoWords means that a question has nothing to search for.
var ErrNoWords = errors.New("the question has no word to search for: name a symptom, a message or an identifier")

// A Question is free text to find source for.
type Question struct {
	Text string
	// Words are the asker's guesses at identifiers.
	Words []string
	// Within is a file or folder, or "" for the whole repository.
	Within string
	// Budget is the most bytes that the leads may take, as [Size] counts them.
	Budget int
}

// Check returns [ErrNoWords] if the question has no usable word.
func (q Question) Check() error {
	if !newQuery(q).usable() {
		return ErrNoWords
	}
	return nil
}

// Ask returns the leads for a question, best first. Tests, examples,
// documentation, and generated and vendored code come after the rest.
func Ask(ctx context.Context, source *facts.Source, q Question) ([]claim.Lead, error) {
	if err := q.Check(); err != nil {
		return nil, err
	}
	u, candidates, err := search(ctx, source.Snapshot, q)
	if err != nil {
		return nil, err
	}
	leads := show(source, u, candidates, cmp.Or(q.Budget, DefaultBudget))
	return leads, source.Err()
}

// search returns, best first, the blocks that may answer a question.
func search(ctx context.Context, snap *snapshot.Snapshot, q Question) (*query, []*candidate, error) {
	summaries, err := snap.Summaries(ctx, summarizer())
	if err != nil {
		return nil, nil, err
	}
	names, err := namesOfCodes(snap, summaries, q)
	if err != nil {
		return nil, nil, err
	}
	q.Words = slices.Concat(names, q.Words)
	u := newQuery(q)
	documents := collect(u, summaries).shortlist(u, q.Within)
	err = inParallel(ctx, len(documents), func() func(int) error {
		z := newTokenizer(12, &u.initials)
		return func(i int) error {
			text, err := read(snap, nil, documents[i].file)
			documents[i].scan(z, u, text)
			return err
		}
	})
	if err != nil {
		return nil, nil, err
	}
	reweigh(u, documents)
	var candidates []*candidate
	z := newTokenizer(10, &u.initials)
	for _, d := range documents {
		candidates = d.appendCandidates(candidates, z, u)
	}
	order(candidates)
	favourHelpers(candidates)
	order(candidates)
	keepNamed(u, candidates)
	return u, candidates, nil
}

// read returns a file's text, or nil if it cannot be read. The only error is that the file changed since
// the snapshot.
func read(snap *snapshot.Snapshot, buffer []byte, file snapshot.File) ([]byte, error) {
	text, err := snap.ReadInto(buffer, file)
	if errors.Is(err, snapshot.ErrChanged) {
		return nil, err
	}
	return text, nil
}

// inParallel calls a function for each i below n. Each goroutine calls worker once to get a function with its own
// state.
func inParallel(ctx context.Context, n int, worker func() func(i int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	var next atomic.Int64
	for range min(n, runtime.GOMAXPROCS(0)) {
		group.Go(func() error {
			do := worker()
			for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
				if err := cmp.Or(ctx.Err(), do(i)); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}
