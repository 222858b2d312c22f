package approval

import (
	"errors"
	"sync/atomic"
)

// Errors that the use of a decision can meet, besides [ErrMismatch].
var (
	ErrUsed    = errors.New("the decision has been used")
	ErrRefused = errors.New("the command was not accepted")
)

// A Ruling is a decided request.
type Ruling struct {
	request Request
	used    atomic.Bool
}

// Request returns the record, with its decision and source.
func (r *Ruling) Request() Request { return r.request }

// Use spends an acceptance on the payload that is about to run.
func (r *Ruling) Use(payload Payload) error {
	switch {
	case r.request.Decision != Accept:
		return ErrRefused
	case payload.Sum() != r.request.Digest:
		return ErrMismatch
	case r.used.Swap(true):
		return ErrUsed
	}
	return nil
}
