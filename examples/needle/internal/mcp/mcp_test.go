package mcp_test

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/needle/needle"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/examples/needle/internal/cli"
	"github.com/needle/needle/examples/needle/internal/mcp"
	"github.com/needle/needle/needletest"
	"github.com/needle/needle/worker"
)

func TestMain(m *testing.M) {
	if os.Getenv(asProgram) != "" {
		os.Exit(cli.Main(os.Args[1:]))
	}
	goleak.VerifyTestMain(m)
}

// A session is the SDK's client, joined to a server by pipes.
type session struct {
	*sdk.ClientSession
	client *sdk.Client
	t      *testing.T
	repo   *needletest.Repo
	log    strings.Builder
	// hangUp ends the server's input, and stop its context. Then ended has what it returned.
	hangUp, stop func()
	ended        chan error
}

func connect(t *testing.T, finder worker.Worker) *session { return connectWith(t, finder, true, nil) }

func connectWith(t *testing.T, finder worker.Worker, structured bool, options *sdk.ClientSessionOptions) *session {
	s := &session{t: t, ended: make(chan error, 1), repo: needletest.FromMap(t, map[string]string{"a.go": "package a\n\nfunc F() {}\n"})}
	server := mcp.Server{
		Needle: needletest.Open(t, s.repo.Dir, &needle.Options{Worker: finder}), Logger: slog.New(slog.NewTextHandler(&s.log, nil)), JSON: structured,
	}
	serverIn, clientOut := io.Pipe()
	clientIn, serverOut := io.Pipe()
	ctx, stop := context.WithCancel(t.Context())
	s.stop, s.hangUp = stop, func() { _ = clientOut.Close() }
	go func() {
		s.ended <- server.Serve(ctx, serverIn, serverOut)
		close(s.ended)
	}()
	var err error
	s.client = sdk.NewClient(&sdk.Implementation{Name: "test"}, nil)
	s.ClientSession, err = s.client.Connect(t.Context(), &sdk.IOTransport{Reader: clientIn, Writer: clientOut}, options)
	require.NoError(t, err)
	t.Cleanup(func() {
		_ = s.Close()
		assert.NoError(t, <-s.ended)
	})
	return s
}

func asking(subject string) *sdk.CallToolParams {
	return &sdk.CallToolParams{Name: "need_context", Arguments: map[string]any{"subject": subject}}
}

func (s *session) ask(subject string) (*sdk.CallToolResult, string) {
	result, err := s.CallTool(s.t.Context(), asking(subject))
	require.NoError(s.t, err)
	return result, result.Content[0].(*sdk.TextContent).Text
}

func TestAHitFollowsEdits(t *testing.T) {
	s := connect(t, nil)
	assert.Contains(t, s.InitializeResult().Instructions, s.repo.Dir)
	listed, err := s.ListTools(t.Context(), nil)
	require.NoError(t, err)
	readOnly := map[string]bool{}
	for _, tool := range listed.Tools {
		readOnly[tool.Name] = tool.Annotations.ReadOnlyHint
		assert.False(t, *tool.Annotations.OpenWorldHint)
	}
	assert.Subset(t, readOnly, map[string]bool{"need_context": true, "submit_evidence": false})

	s.ask("F")
	s.repo.Replace("a.go", "func", "\n\nfunc")
	result, text := s.ask("F")
	assert.Contains(t, text, "a.go:5 F")
	assert.Subset(t, result.StructuredContent, map[string]any{"resolution": "ExactHit", "worker_runs": 0.0})
}

func TestTheServerOutlivesMistakesFaultsAndPanics(t *testing.T) {
	var model *needletest.Worker
	model = needletest.Play(func(context.Context, worker.Task) (worker.Report, error) {
		switch model.Runs() {
		case 1:
			return worker.Report{}, errors.New("the provider is down")
		case 2:
			panic("a bug")
		}
		return worker.Report{Proposal: claim.Proposal{Locations: []claim.Citation{{Role: claim.Primary, Path: "a.go", Symbol: "F"}}}}, nil
	})
	s := connect(t, model)
	for _, c := range [][2]string{{"", `"subject" is required`}, {"F", "the provider is down"}, {"F", "panic: a bug"}} {
		result, text := s.ask(c[0])
		assert.True(t, result.IsError)
		assert.Nil(t, result.StructuredContent, "a client would show it in place of the text")
		assert.Contains(t, text, c[1])
	}
	assert.Contains(t, s.log.String(), "mcp_test.go", "the panic's stack")
	_, text := s.ask("F")
	assert.Contains(t, text, "missing: none")
}

func TestTheEndCancelsARunningCall(t *testing.T) {
	for name, end := range map[string]func(*session){
		"of the input": func(s *session) { s.hangUp() }, "of the context": func(s *session) { s.stop() },
	} {
		t.Run(name, func(t *testing.T) {
			started := make(chan struct{})
			s := connect(t, worker.Func(func(ctx context.Context, _ worker.Task) (worker.Report, error) {
				close(started)
				<-ctx.Done()
				return worker.Report{}, ctx.Err()
			}))
			go func() { _, _ = s.CallTool(t.Context(), asking("F")) }()
			<-started
			_, text := s.ask("Unknown")
			assert.Contains(t, text, "Miss", "a slow call holds up no other")
			end(s)
			assert.NoError(t, <-s.ended)
			assert.Empty(t, s.log.String())
		})
	}
}

func TestAReplyIsTextAlone(t *testing.T) {
	result, text := connectWith(t, nil, false, nil).ask("F")
	assert.Contains(t, text, "a.go:3")
	assert.Nil(t, result.StructuredContent)
}

// addWorktree returns a linked worktree in which F has moved to line 5.
func (s *session) addWorktree() string {
	dir, err := filepath.EvalSymlinks(s.t.TempDir())
	require.NoError(s.t, err)
	dir = filepath.Join(dir, "a branch")
	s.repo.Git("worktree", "add", "--detach", dir)
	require.NoError(s.t, os.WriteFile(filepath.Join(dir, "a.go"), []byte("package a\n\n\n\nfunc F() {}\n"), 0o644))
	return dir
}

//nolint:staticcheck // roots are what is tested
func TestTheClientsRootsAreFollowed(t *testing.T) {
	for _, protocol := range []string{"2025-06-18", "2026-07-28"} {
		t.Run(protocol, func(t *testing.T) {
			s := connectWith(t, nil, false, &sdk.ClientSessionOptions{ProtocolVersion: protocol})
			require.Equal(t, protocol, s.InitializeResult().ProtocolVersion)
			other := s.addWorktree()
			uri := func(dir string) string { return (&url.URL{Scheme: "file", Path: filepath.ToSlash(dir)}).String() }
			s.client.AddRoots(&sdk.Root{URI: uri(t.TempDir())})
			_, text := s.ask("F")
			assert.Contains(t, text, "a.go:3")

			s.client.AddRoots(&sdk.Root{URI: uri(other)})
			_, text = s.ask("F")
			assert.Contains(t, text, "worktree: "+other)
			assert.Contains(t, text, "a.go:5")

			s.client.RemoveRoots(uri(other))
			_, text = s.ask("F")
			assert.Contains(t, text, "a.go:3")
			assert.NotContains(t, text, "worktree")
		})
	}
}

func TestADirectoryChoosesTheWorktree(t *testing.T) {
	s := connect(t, nil)
	other := s.addWorktree()
	call := func(tool string, arguments map[string]any) (*sdk.CallToolResult, string) {
		result, err := s.CallTool(t.Context(), &sdk.CallToolParams{Name: tool, Arguments: arguments})
		require.NoError(t, err)
		return result, result.Content[0].(*sdk.TextContent).Text
	}
	result, text := call("need_context", map[string]any{"subject": "F", "directory": other})
	assert.Contains(t, text, "a.go:5")
	assert.Subset(t, result.StructuredContent, map[string]any{"worktree": other})
	result, text = call("submit_evidence", map[string]any{"subject": "F", "directory": other, "locations": map[string]any{"path": "a.go", "line": 5}})
	assert.False(t, result.IsError, text)
	assert.Contains(t, text, "worktree: "+other)
	_, text = call("need_context", map[string]any{"subject": "F", "directory": s.repo.Dir})
	assert.NotContains(t, text, "worktree")

	for _, dir := range []any{t.TempDir(), filepath.Join(other, "missing"), 7} {
		result, text = call("need_context", map[string]any{"subject": "F", "directory": dir})
		assert.True(t, result.IsError)
		assert.Contains(t, text, `Bad arguments: "directory"`)
	}
}
