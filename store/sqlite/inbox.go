package sqlite

import (
	"context"
	"time"

	"github.com/ncruces/go-sqlite3"

	"github.com/needle/needle/approval"
	"github.com/needle/needle/store/internal/record"
)

type requestRecord struct {
	Request        approval.Request
	Asked, Expires record.Instant
}

// decodeRequest returns a request in its current state.
func decodeRequest(row *sqlite3.Stmt) (approval.Request, error) {
	var r requestRecord
	err := unseal("request", row, &r)
	r.Request.Asked, r.Request.Expires = r.Asked.Time(), r.Expires.Time()
	return r.Request.At(time.Now()), err
}

func (c *conn) saveRequest(query string, r approval.Request) error {
	checksum, body, err := seal([]byte(r.ID), requestRecord{r, record.InstantOf(r.Asked), record.InstantOf(r.Expires)})
	if err != nil {
		return err
	}
	openUntil := time.Unix(0, 0)
	if r.Decision == "" {
		openUntil = r.Expires
	}
	return c.exec(query, r.ID, openUntil, checksum, body, r.Repository, r.Expires)
}

func (c *conn) request(id string) (approval.Request, error) {
	found, err := collect(c, "request", decodeRequest, id)
	if err != nil {
		return approval.Request{}, err
	}
	if len(found) == 0 {
		return approval.Request{}, approval.ErrUnknown
	}
	return found[0], nil
}

// PutRequest implements [approval.Inbox].
func (s *database) PutRequest(ctx context.Context, request approval.Request) error {
	return s.write(ctx, func(c *conn) error { return c.saveRequest("put request", request) })
}

// Request implements [approval.Inbox].
func (s *database) Request(ctx context.Context, id string) (request approval.Request, err error) {
	err = s.read(ctx, func(c *conn) error {
		request, err = c.request(id)
		return err
	})
	return request, err
}

// Requests implements [approval.Inbox].
func (s *database) Requests(ctx context.Context, repository string, limit int) ([]approval.Request, error) {
	return readAll(ctx, s, "requests", decodeRequest, repository, time.Now(), max(limit, 0))
}

// Answer implements [approval.Inbox].
func (s *database) Answer(ctx context.Context, id string, digest approval.Digest, decision approval.Decision, source approval.Source) error {
	var refusal error // it is no fault of the database
	err := s.write(ctx, func(c *conn) error {
		request, err := c.request(id)
		if err != nil {
			return err
		}
		if request, refusal = request.Answered(digest, decision, source, time.Now()); refusal != nil {
			return nil
		}
		return c.saveRequest("answer request", request)
	})
	if err != nil {
		return err
	}
	return refusal
}

// PutWatcher implements [approval.Inbox].
func (s *database) PutWatcher(ctx context.Context, repository, watcher string, until time.Time) error {
	return s.write(ctx, func(c *conn) error {
		if err := c.exec("put watcher", repository, watcher, until); err != nil {
			return err
		}
		return c.exec("drop watchers", repository, time.Now())
	})
}

// Watched implements [approval.Inbox].
func (s *database) Watched(ctx context.Context, repository string) (watched bool, err error) {
	err = s.read(ctx, func(c *conn) error {
		count, err := c.number("watchers", repository, time.Now())
		watched = count > 0
		return err
	})
	return watched, err
}
