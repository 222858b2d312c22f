package sqlite

import (
	"errors"
	"os"
	"time"

	"github.com/ncruces/go-sqlite3"
)

// The sizes, in bytes, at which the WAL is emptied: after a write, and on
// closing. A process that finds the database unused must first read all of the
// WAL, while emptying it takes fsyncs.
const (
	walLimit        = 4 << 20
	walLimitAtClose = 512 << 10
)

// checkpointTimeout is short, as a checkpoint can be left to the next writer.
const checkpointTimeout = 20 * time.Millisecond

// stopCheckpoints turns off SQLite's own. The one on closing would cost every
// short-lived process several fsyncs. The automatic one leaves the WAL for the
// next write to reuse, which a new process cannot tell that it may do.
func stopCheckpoints(db *sqlite3.Conn) error {
	_, err := db.Config(sqlite3.DBCONFIG_NO_CKPT_ON_CLOSE, true)
	return errors.Join(err, db.WALAutoCheckpoint(0))
}

// trimWAL moves a WAL of more than limit bytes into the database, if it can.
// A failure loses nothing: the pages stay in the WAL until the next try.
func (s *database) trimWAL(c *conn, limit int64) {
	if info, err := os.Stat(s.wal); err != nil || info.Size() <= limit {
		return
	}
	_ = c.db.BusyTimeout(checkpointTimeout)
	_, _, _ = c.db.WALCheckpoint("main", sqlite3.CHECKPOINT_TRUNCATE)
	_ = c.db.BusyTimeout(lockTimeout)
}
