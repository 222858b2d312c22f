package testpg

import (
	"context"
	"io"
	"net"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
)

// A Proxy stands on loopback in front of a database, and counts what passes.
type Proxy struct {
	// Connections counts those that were accepted.
	Connections atomic.Int64
	// RoundTrips counts the times that the server began to answer.
	RoundTrips atomic.Int64
	// Silent makes it swallow what clients send.
	Silent atomic.Bool

	place string
	// messages is how many more of them clients may send, if it is positive.
	messages atomic.Int64
}

// Proxy starts one that lasts as long as the test.
func (d Database) Proxy(t testing.TB) *Proxy {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	p := &Proxy{place: listener.Addr().String() + "/" + d.name}
	ctx, stop := context.WithCancel(context.Background())
	var relays sync.WaitGroup
	relays.Go(func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			p.Connections.Add(1)
			relays.Go(func() { p.relay(ctx, client, filepath.Join(d.server.dir, ".s.PGSQL."+port)) })
		}
	})
	t.Cleanup(func() {
		stop()
		require.NoError(t, listener.Close())
		relays.Wait()
	})
	return p
}

// URL reaches the database through the proxy. A login is USER or USER:PASSWORD.
func (p *Proxy) URL(login string) string {
	return "postgres://" + login + "@" + p.place + "?sslmode=disable"
}

// CutAfter ends a connection in place of passing on the nth message that clients send from now. Zero cuts none.
func (p *Proxy) CutAfter(n int) { p.messages.Store(int64(n)) }

func (p *Proxy) relay(ctx context.Context, client net.Conn, socket string) {
	defer client.Close()
	server, err := new(net.Dialer).DialContext(ctx, "unix", socket)
	if err != nil {
		return
	}
	hangUp := func() { _, _ = client.Close(), server.Close() }
	defer context.AfterFunc(ctx, hangUp)()
	var asked atomic.Bool
	var answers sync.WaitGroup
	answers.Go(func() {
		defer hangUp()
		_, _ = io.Copy(writer(func(data []byte) (int, error) {
			if asked.Swap(false) {
				p.RoundTrips.Add(1)
			}
			return client.Write(data)
		}), server)
	})
	_, _ = io.Copy(writer(func(data []byte) (int, error) {
		if p.Silent.Load() {
			return len(data), nil
		}
		if p.messages.Add(-1) == 0 {
			return 0, net.ErrClosed
		}
		asked.Store(true)
		return server.Write(data)
	}), client)
	hangUp()
	answers.Wait()
}

type writer func([]byte) (int, error)

func (w writer) Write(data []byte) (int, error) { return w(data) }
