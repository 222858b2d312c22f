package codex

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"time"

	"github.com/needle/needle/internal/worker/proctree"
	"github.com/needle/needle/worker"
)

const (
	// maxMessage bounds one line from the server, and maxLog what is kept of its standard error.
	maxMessage = 16 << 20
	maxLog     = 16 << 10
	// grace is how long the server has to end a turn, or to exit, once it is told to.
	grace = 2 * time.Second
)

// A message is a request if it has both an ID and a method, a notification if it has only the method, and else a reply.
type message struct {
	ID     json.RawMessage
	Method string
	Params json.RawMessage
	Result json.RawMessage
	Error  *struct{ Message string }
}

// A server is a running App Server. One goroutine uses it.
type server struct {
	tree  *proctree.Tree
	input io.WriteCloser
	// messages is closed when the output ends. Then unreadable says if that was for a bad line.
	messages   chan message
	unreadable error
	// exited is closed when the whole tree is gone. Then status and log are complete.
	exited chan struct{}
	status error
	log    log

	lastID int
}

func start(ctx context.Context, cmd *exec.Cmd) (s *server, err error) {
	s = &server{messages: make(chan message), exited: make(chan struct{})}
	output, sink := io.Pipe()
	cmd.Stdout, cmd.Stderr = sink, &s.log
	if s.input, err = cmd.StdinPipe(); err != nil {
		return nil, err
	}
	// A cancelled turn is interrupted first, so the context must not end the tree at once.
	if s.tree, err = proctree.Start(context.WithoutCancel(ctx), cmd); err != nil {
		return nil, fmt.Errorf("starting Codex: %w", err)
	}
	// This frees a write to a server that has stopped reading.
	release := context.AfterFunc(ctx, func() {
		select {
		case <-s.exited:
		case <-time.After(grace):
			_ = s.tree.Kill()
		}
	})
	go s.read(output)
	go func() {
		s.status = s.tree.Wait()
		release()
		_ = sink.Close()
		close(s.exited)
	}()
	return s, nil
}

func (s *server) read(output io.Reader) {
	defer func() {
		close(s.messages)
		_, _ = io.Copy(io.Discard, output)
	}()
	lines := bufio.NewScanner(output)
	lines.Buffer(nil, maxMessage)
	for lines.Scan() {
		var m message
		if s.unreadable = json.Unmarshal(lines.Bytes(), &m); s.unreadable != nil {
			return
		}
		s.messages <- m
	}
	s.unreadable = lines.Err()
}

// next returns the next message, or why there will be none.
func (s *server) next(ctx context.Context) (message, error) {
	select {
	case <-ctx.Done():
		return message{}, context.Cause(ctx)
	case m, ok := <-s.messages:
		if ok {
			return m, nil
		}
	}
	if s.unreadable != nil {
		return message{}, fmt.Errorf("the output of Codex is not the App Server's protocol: %w", s.unreadable)
	}
	<-s.exited
	status := cmp.Or(s.status, errors.New("exit status 0"))
	return message{}, fmt.Errorf("the Codex server ended early (%w): %s; Needle is tested with Codex %s", status, s.log.end(), testedVersion)
}

// send writes one message. If the server has gone, next says why.
func (s *server) send(m object) { _ = json.NewEncoder(s.input).Encode(m) }

// request sends a request, and returns the ID that its reply will have.
func (s *server) request(method string, params object) string {
	s.lastID++
	s.send(object{"id": s.lastID, "method": method, "params": params})
	return fmt.Sprint(s.lastID)
}

// stop asks the server to exit, ends it if it does not, and waits for its whole tree.
func (s *server) stop() error {
	_ = s.input.Close()
	go func() {
		for range s.messages { // its remaining output must not block it
		}
	}()
	var err error
	for range 2 {
		select {
		case <-s.exited:
			//nolint:errorlint // a failure to end the tree comes joined to the exit status
			if _, exit := s.status.(*exec.ExitError); s.status != nil && !exit {
				return fmt.Errorf("%w: %w", worker.ErrLeftBehind, s.status)
			}
			return nil
		case <-time.After(grace):
			err = s.tree.Kill()
		}
	}
	return errors.Join(fmt.Errorf("%w: Codex did not exit when it was killed", worker.ErrLeftBehind), err)
}

// A log keeps the start of what is written to it.
type log struct{ text []byte }

func (l *log) Write(data []byte) (int, error) {
	l.text = append(l.text, data[:min(len(data), maxLog-len(l.text))]...)
	return len(data), nil
}

// end returns the last few whole lines. Part of a line could be part of a secret, which would not be recognised.
func (l *log) end() string {
	lines := strings.Split(strings.TrimSpace(string(l.text)), "\n")
	if len(l.text) == maxLog {
		lines = lines[:len(lines)-1]
	}
	return strings.Join(lines[max(len(lines)-5, 0):], " ")
}
