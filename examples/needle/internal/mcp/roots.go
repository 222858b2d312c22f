//nolint:staticcheck // roots are deprecated in the newest protocol, and are how today's clients say where they work
package mcp

import (
	"context"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/needle/needle"
)

const (
	// inlineRoots is the first protocol in which a server cannot send requests, and asks in its reply to a call.
	inlineRoots = "2026-07-28"
	rootsKey    = "roots"
	// rootsTimeout is how long a client has to list its roots.
	rootsTimeout = 3 * time.Second
)

// roots tracks the folders that a client says it works in.
type roots struct {
	served *needle.Needle
	// changes counts the client's notices that the list has changed.
	changes atomic.Int64

	mu sync.Mutex
	// folders is the latest list, and chosen the first worktree of the repository among them, or "".
	folders []string
	chosen  string
	// While changes is below staleAt, the client is not asked again.
	staleAt int64
}

func hasRoots(request *sdk.CallToolRequest) bool {
	capabilities := request.ClientCapabilities()
	return capabilities != nil && capabilities.RootsV2 != nil
}

// askForRoots returns the reply that makes a client repeat its call with its roots, if that is how to get them.
func askForRoots(request *sdk.CallToolRequest) *sdk.CallToolResult {
	if !hasRoots(request) || request.ProtocolVersion() < inlineRoots || request.Params.RequestState != "" || len(request.Params.InputResponses) > 0 {
		return nil
	}
	return &sdk.CallToolResult{InputRequests: sdk.InputRequestMap{rootsKey: &sdk.ListRootsParams{}}, RequestState: rootsKey}
}

// worktree returns the first worktree of the repository that is among the client's roots, or else the served one.
func (r *roots) worktree(ctx context.Context, request *sdk.CallToolRequest) *needle.Needle {
	if !hasRoots(request) {
		return r.served
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if listed := r.list(ctx, request); listed != nil {
		r.choose(context.WithoutCancel(ctx), listed.Roots)
	}
	if r.chosen != "" && r.chosen != r.served.Root() {
		if n, err := r.served.Worktree(context.WithoutCancel(ctx), r.chosen); err == nil {
			return n
		}
	}
	return r.served
}

// list returns the client's roots, or nil if they have not changed.
func (r *roots) list(ctx context.Context, request *sdk.CallToolRequest) *sdk.ListRootsResult {
	if request.ProtocolVersion() >= inlineRoots {
		listed, _ := request.Params.InputResponses[rootsKey].(*sdk.ListRootsResult)
		return listed
	}
	changes := r.changes.Load()
	if changes < r.staleAt {
		return nil
	}
	asking, cancel := context.WithTimeout(ctx, rootsTimeout)
	defer cancel()
	listed, err := request.Session.ListRoots(asking, nil)
	// A client that cannot answer must not delay every call.
	if ctx.Err() == nil && (err != nil || request.ClientCapabilities().RootsV2.ListChanged) {
		r.staleAt = changes + 1
	}
	return listed
}

func (r *roots) choose(ctx context.Context, listed []*sdk.Root) {
	var folders []string
	for _, root := range listed {
		if folder := folderOf(root); folder != "" {
			folders = append(folders, folder)
		}
	}
	if slices.Equal(folders, r.folders) {
		return
	}
	r.folders, r.chosen = folders, ""
	for _, folder := range folders {
		if n, err := r.served.Worktree(ctx, folder); err == nil {
			r.chosen = n.Root()
			return
		}
	}
}

// folderOf returns the path in a file URI, or "".
func folderOf(root *sdk.Root) string {
	if root == nil {
		return ""
	}
	address, err := url.Parse(root.URI)
	if err != nil || address.Scheme != "file" {
		return ""
	}
	if path := strings.TrimPrefix(address.Path, "/"); filepath.VolumeName(path) != "" { // file:///C:/src
		return filepath.FromSlash(path)
	}
	return filepath.FromSlash(address.Path)
}
