// Package postgres keeps a [store.ClaimStore] in a PostgreSQL database, for a
// team to share. Give it to Needle as Options.Team.
//
// It keeps its tables in a schema called needle, which it creates and migrates
// when it first needs to, however many clients do so at once. Many people write
// to it, so a certificate's row that is damaged is left out of an answer, and is
// repaired when that certificate is next put.
//
// A read takes one round trip, and one more to check a connection that was idle.
package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/needle/needle/store"
)

const (
	// maxMessage bounds what a server can make a client allocate for one row.
	maxMessage = 64 << 20
	// closeTimeout is how long Close waits for the server.
	closeTimeout = 100 * time.Millisecond
)

// A Store is a handle on a database, with the methods of a store and of a [store.Finder]. It is safe for concurrent use.
// Its String names the user, the server and the database. Its Close does not wait long for a server that is silent.
type Store struct {
	store.ClaimStore
	store.Finder
	fmt.Stringer
}

// database implements what a [Store] has.
type database struct {
	config   *pgconn.Config
	maxConns int32
	// closeSockets ends life, which closes every socket.
	life         context.Context
	closeSockets context.CancelFunc

	starting sync.Once
	pool     pool
	err      error // why there is no pool
}

// Open returns a handle on the database at a postgres:// URL, and connects to
// nothing yet. What the URL leaves out comes from PostgreSQL's usual sources,
// such as PGPASSWORD and ~/.pgpass. No error contains the password.
func Open(url string) (*Store, error) {
	config, maxConns, err := parse(url)
	if err != nil {
		return nil, err
	}
	// A login outlives the call that began it, and holds a place in the pool meanwhile.
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, 10*time.Second)
	config.MaxProtocolMessageBodyLen = maxMessage
	config.RuntimeParams["application_name"] = cmp.Or(config.RuntimeParams["application_name"], "needle")
	life, closeSockets := context.WithCancel(context.Background())
	config.DialFunc = dialDuring(life, config.DialFunc)
	db := &database{config: config, maxConns: maxConns, life: life, closeSockets: closeSockets}
	return &Store{db, db, db}, nil
}

// String names the user, the server and the database.
func (s *database) String() string {
	c := s.config
	return fmt.Sprintf("%s@%s/%s", c.User, net.JoinHostPort(c.Host, strconv.Itoa(int(c.Port))), cmp.Or(c.Database, c.User))
}

func (s *database) acquire(ctx context.Context) (conn *pgconn.PgConn, release func(), err error) {
	s.starting.Do(func() { s.pool, s.err = newPool(s.life, s.config, s.maxConns) })
	if s.err != nil {
		return nil, nil, s.err
	}
	return s.pool.acquire(ctx)
}

// Close ends the connections, and does not wait long for a server that is silent. Later calls fail.
func (s *database) Close() error {
	defer s.closeSockets()
	s.starting.Do(func() { s.err = errors.New("it is closed") })
	if s.pool.Pool != nil {
		defer time.AfterFunc(closeTimeout, s.closeSockets).Stop()
		s.pool.Close()
	}
	return nil
}

// dialDuring makes sockets that end with a context. By itself, pgx would wait
// 15 seconds for a silent server to acknowledge a cancelled query.
func dialDuring(life context.Context, dial pgconn.DialFunc) pgconn.DialFunc {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(life, cancel)()
		conn, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return socket{conn, context.AfterFunc(life, func() { _ = conn.Close() })}, nil
	}
}

type socket struct {
	net.Conn
	release func() bool
}

func (s socket) Close() error {
	s.release()
	return s.Conn.Close()
}
