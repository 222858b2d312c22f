package permit

import (
	"errors"
	"sync/atomic"

	"github.com/needle/needle/approval"
)

// Errors that the use of a decision can meet, besides [approval.ErrMismatch].
var (
	ErrUsed    = errors.New("the decision has been used")
	ErrRefused = errors.New("the command was not accepted")
)

// A Ruling is a decided request.
type Ruling struct {
	request approval.Request
	used    atomic.Bool
}

// Request returns the record, with its decision and source.
func (r *Ruling) Request() approval.Request { return r.request }

// Use spends an acceptance on the payload that is about to run.
func (r *Ruling) Use(payload approval.Payload) error {
	switch {
	case r.request.Decision != approval.Accept:
		return ErrRefused
	case payload.Sum() != r.request.Digest:
		return approval.ErrMismatch
	case r.used.Swap(true):
		return ErrUsed
	}
	return nil
}
