package sqlite

import (
	"context"
	_ "embed" // for the triggers
)

//go:embed triggers.sql
var triggers string

// writeEvidence is write, for a change to artifacts, certificates, claims or attempts.
func (s *database) writeEvidence(ctx context.Context, do func(*conn) error) error {
	return s.write(ctx, func(c *conn) error {
		if err := c.makeTriggers(); err != nil {
			return err
		}
		return do(c)
	})
}

func (c *conn) makeTriggers() error {
	// The mark is rolled back with the triggers, if the write fails.
	made, err := c.number("triggers made")
	if err == nil && made == 0 {
		err = c.db.Exec(triggers)
	}
	return err
}
