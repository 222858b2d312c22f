// Package needletest has fixtures for testing code that uses Needle: a
// repository ([FromTxtar], [FromMap]), a Needle on a temporary store ([Open]), a
// scripted [Worker] that counts its runs, and assertions.
//
// The repository, the store and the validator are the real ones. Only git is
// needed: no network, no model and no cgo. All that is made is removed when its
// test ends, and the user's own store and git settings are not read.
//
// A function that takes a [testing.TB] stops the test when it fails.
package needletest

import (
	"cmp"
	"testing"

	"github.com/needle/needle"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/resolver"
)

// Open returns a Needle for dir that is closed when the test ends. Options may
// be nil. Unless they name a StateDir, it has an empty store of its own.
func Open(t testing.TB, dir string, opts *needle.Options) *needle.Needle {
	t.Helper()
	options := *cmp.Or(opts, &needle.Options{})
	if options.StateDir == "" {
		options.StateDir = t.TempDir()
	}
	n, err := needle.Open(t.Context(), dir, &options)
	if err != nil {
		t.Fatalf("opening Needle: %v", err)
	}
	t.Cleanup(func() {
		if err := n.Close(); err != nil {
			t.Errorf("closing Needle: %v", err)
		}
	})
	return n
}

// Resolve returns the answer to a need, hit or not. It fails on an error.
func Resolve(t testing.TB, n resolver.Resolver, need claim.Need) *resolver.Result {
	t.Helper()
	result, err := n.Resolve(t.Context(), need)
	if err != nil {
		t.Fatalf("resolving %s: %v", need.Subject, err)
	}
	return result
}

// Submit returns the answer to a proposal, accepted or not. It fails on an error.
func Submit(t testing.TB, n resolver.Resolver, proposal claim.Proposal) *resolver.Result {
	t.Helper()
	result, err := n.Submit(t.Context(), proposal)
	if err != nil {
		t.Fatalf("submitting %s: %v", proposal.Subject, err)
	}
	return result
}
