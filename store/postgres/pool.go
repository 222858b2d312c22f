package postgres

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/puddle/v2"
)

const (
	// maxIdle is short because a server has few connections to give, and a team has many idle processes.
	maxIdle = time.Minute
	// trustedIdle is how long a connection may be idle and still be used without a check.
	trustedIdle = time.Second
)

// A pool lends connections. It stands in for pgxpool, which would link four megabytes of codecs for types that no table has.
type pool struct{ *puddle.Pool[*pgconn.PgConn] }

// newPool returns a pool that closes idle connections until life ends.
func newPool(life context.Context, config *pgconn.Config, size int32) (pool, error) {
	conns, err := puddle.NewPool(&puddle.Config[*pgconn.PgConn]{
		MaxSize:     size,
		Constructor: func(ctx context.Context) (*pgconn.PgConn, error) { return pgconn.ConnectConfig(ctx, config.Copy()) },
		Destructor: func(conn *pgconn.PgConn) {
			ctx, cancel := context.WithTimeout(life, 15*time.Second)
			defer cancel()
			_ = conn.Close(ctx) // the socket is closed whatever the server says
			select {
			case <-conn.CleanupDone():
			case <-ctx.Done():
			}
		},
	})
	if err == nil {
		go pool{conns}.closeIdle(life)
	}
	return pool{conns}, err
}

func (p pool) closeIdle(life context.Context) {
	for {
		select {
		case <-life.Done():
			return
		case <-time.After(maxIdle):
		}
		for _, conn := range p.AcquireAllIdle() {
			if conn.IdleDuration() > maxIdle {
				conn.Destroy()
			} else {
				conn.ReleaseUnused()
			}
		}
	}
}

// acquire returns a connection that is new, was just in use, or has answered a ping.
func (p pool) acquire(ctx context.Context) (conn *pgconn.PgConn, release func(), err error) {
	for {
		lent, err := p.Acquire(ctx)
		if err != nil {
			return nil, nil, err
		}
		if conn = lent.Value(); lent.IdleDuration() > trustedIdle && conn.Ping(ctx) != nil {
			lent.Destroy()
			continue
		}
		return conn, func() {
			if conn.IsClosed() || conn.IsBusy() || inTransaction(conn) {
				lent.Destroy()
			} else {
				lent.Release()
			}
		}, nil
	}
}

func inTransaction(conn *pgconn.PgConn) bool { return conn.TxStatus() != 'I' }
