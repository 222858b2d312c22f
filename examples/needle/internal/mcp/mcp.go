// Package mcp serves Needle's tools over the Model Context Protocol.
package mcp

import (
	"context"
	_ "embed"
	"fmt"
	"io"
	"log/slog"
	"runtime/debug"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/needle/needle"
)

//go:embed instructions.txt
var instructions string

// A Server serves the tools of one Needle to one client.
type Server struct {
	Needle  *needle.Needle
	Version string
	// JSON adds each reply as structured content. Some clients then show a model that in place of the text.
	JSON bool
	// Logger receives internal errors. It must not write where the protocol does.
	Logger *slog.Logger
}

// Serve speaks MCP until the input or ctx ends. Either cancels the calls that
// are running, and neither is an error. It closes both streams.
func (s Server) Serve(ctx context.Context, in io.ReadCloser, out io.WriteCloser) error {
	roots := &roots{served: s.Needle}
	server := sdk.NewServer(&sdk.Implementation{Name: "needle", Version: s.Version}, &sdk.ServerOptions{
		Instructions: fmt.Sprintf(strings.TrimSpace(instructions), s.Needle.Root()),
		// The SDK would otherwise offer logging, and notice of changes to the tools.
		Capabilities: &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}},
		//nolint:staticcheck // deprecated in the newest protocol, and what today's clients speak
		RootsListChangedHandler: func(context.Context, *sdk.RootsListChangedRequest) { roots.changes.Add(1) },
	})
	for i, tool := range s.Needle.Tools() {
		// This form of AddTool does not validate arguments, so the tool can correct or explain them.
		server.AddTool(&sdk.Tool{
			Name: tool.Name, Description: tool.Description, InputSchema: tool.InputSchema,
			Annotations: &sdk.ToolAnnotations{ReadOnlyHint: tool.ReadOnly, DestructiveHint: new(false), OpenWorldHint: new(tool.OpenWorld)},
		}, s.handler(ctx, roots, func(n *needle.Needle) needle.Tool {
			if n == s.Needle {
				return tool
			}
			return n.Tools()[i]
		}))
	}
	err := server.Run(ctx, &sdk.IOTransport{Reader: in, Writer: out})
	if err == nil || ctx.Err() != nil {
		return nil
	}
	return fmt.Errorf("the MCP session failed: %w", err)
}

// handler never returns an error, which the SDK would send as a protocol error that a model might not see.
func (s Server) handler(serving context.Context, roots *roots, toolOf func(*needle.Needle) needle.Tool) sdk.ToolHandler {
	return func(ctx context.Context, request *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		// When its own context ends, the SDK waits for calls without cancelling them.
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(serving, cancel)()

		if question := askForRoots(request); question != nil {
			return question, nil
		}
		tool := toolOf(roots.worktree(ctx, request))
		result, err := s.call(ctx, tool, request.Params.Arguments)
		if err != nil {
			if ctx.Err() == nil {
				s.Logger.Error("a call failed", "tool", tool.Name, "error", err)
			}
			result = needle.ToolResult{Text: fmt.Sprintf("Needle failed: %v\nThe arguments are not the cause. Continue without Needle.", err), IsError: true}
		}
		reply := &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: result.Text}}, IsError: result.IsError}
		if s.JSON {
			reply.StructuredContent = result.Value
		}
		return reply, nil
	}
}

// call turns a panic into an error, since the SDK does not recover.
func (s Server) call(ctx context.Context, tool needle.Tool, arguments []byte) (_ needle.ToolResult, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			s.Logger.Error("a call panicked", "stack", string(debug.Stack()))
			err = fmt.Errorf("panic: %v", cause)
		}
	}()
	return tool.Call(ctx, arguments)
}
