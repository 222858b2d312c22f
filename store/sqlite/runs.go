package sqlite

import (
	"context"

	"github.com/ncruces/go-sqlite3"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/digest"
	"github.com/needle/needle/store/internal/record"
)

type runRecord struct {
	Run     claim.TestRun
	Started record.Instant
}

func decodeRun(row *sqlite3.Stmt) (claim.TestRun, error) {
	var r runRecord
	err := unseal("test run", row, &r)
	r.Run.Started = r.Started.Time()
	return r.Run, err
}

func planKey(repository string, plan claim.PlanID) [32]byte {
	return digest.New("needle runs 1").Text(repository).ID(plan).Sum()
}

// PutRuns implements [store.Runs].
func (s *database) PutRuns(ctx context.Context, repository string, runs []claim.TestRun) error {
	return s.write(ctx, func(c *conn) error {
		for _, run := range runs {
			if run.Status == claim.Located {
				continue
			}
			plan := planKey(repository, run.Plan.ID())
			id := digest.New("needle run 1").ID(plan).ID(run.Snapshot).Sum()
			checksum, body, err := seal(id[:], runRecord{run, record.InstantOf(run.Started)})
			if err == nil {
				err = c.change("put run", id[:], plan[:], run.Started, checksum, body)
			}
			if err == nil {
				err = c.exec("trim runs", plan[:])
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// Runs implements [store.Runs].
func (s *database) Runs(ctx context.Context, repository string, plans []claim.PlanID) (runs []claim.TestRun, err error) {
	err = s.read(ctx, func(c *conn) error {
		for _, plan := range plans {
			key := planKey(repository, plan)
			found, err := collect(c, "runs", decodeRun, key[:])
			if err != nil {
				return err
			}
			runs = append(runs, found...)
		}
		return nil
	})
	return runs, err
}
