package mcp_test

import (
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/needle/needle/internal/needletest/changetest"
)

func TestAChangeIsVerifiedAndNotApplied(t *testing.T) {
	model := changetest.New(t)
	s := connect(t, model.Worker)
	var names []string
	for tool, err := range s.Tools(t.Context(), nil) {
		require.NoError(t, err)
		names = append(names, tool.Name)
		assert.True(t, *tool.Annotations.OpenWorldHint)
	}
	assert.ElementsMatch(t, []string{"need_context", "submit_evidence", "prepare_change", "verify_change"}, names)
	call := func(tool string, arguments map[string]any) map[string]any {
		result, err := s.CallTool(t.Context(), &sdk.CallToolParams{Name: tool, Arguments: arguments})
		require.NoError(t, err)
		require.False(t, result.IsError, result.Content[0])
		return result.StructuredContent.(map[string]any)
	}

	model.Play(changetest.Writing(map[string]string{"b.go": "package a\n"})...)
	prepared := call("prepare_change", map[string]any{"task": "Add b.go.", "scopes": []string{"b.go"}})
	assert.Equal(t, []any{"b.go"}, prepared["files"])
	model.Play(changetest.Call("submit", "verdict", "verified"))
	assert.Equal(t, "verified", call("verify_change", map[string]any{"id": prepared["id"]})["verdict"])
	assert.NoFileExists(t, s.repo.Path("b.go"))
}
