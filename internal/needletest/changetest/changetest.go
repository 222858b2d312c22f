// Package changetest gets changes from a scripted model, for tests of what shows or applies them.
package changetest

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/needle/needle/internal/needletest/scripted"
	"github.com/needle/needle/worker"
	"github.com/needle/needle/worker/change"
	"github.com/needle/needle/worker/chat"
)

// A Needle prepares and verifies changes, as a *needle.Needle does.
type Needle interface {
	PrepareChange(context.Context, change.Request) (*change.Change, error)
	VerifyChange(ctx context.Context, id string) (*change.Change, error)
}

// A Model is the chat worker in front of a scripted provider. Open the Needle with its Worker.
type Model struct {
	*scripted.Provider
	Worker worker.Worker

	t testing.TB
}

// New starts a model that lasts as long as its test.
func New(t testing.TB) *Model {
	t.Helper()
	provider := scripted.New(t)
	w, err := chat.New(chat.Options{BaseURL: provider.URL, Model: "scripted"})
	if err != nil {
		t.Fatal(err)
	}
	return &Model{provider, w, t}
}

// Call returns a step that calls a tool with pairs of an argument's name and value.
func Call(tool string, pairs ...any) scripted.Step {
	arguments := map[string]any{}
	for pair := range slices.Chunk(pairs, 2) {
		arguments[fmt.Sprint(pair[0])] = pair[1]
	}
	text, _ := json.Marshal(arguments) // a value that cannot be encoded gives no arguments, and so fails the test
	return scripted.Call(tool, string(text))
}

// Writing returns the steps of a patch worker that gives files their content. An empty content deletes the file.
func Writing(files map[string]string) (steps []scripted.Step) {
	paths := slices.Sorted(maps.Keys(files))
	for _, path := range paths {
		steps = append(steps, Call("edit", "path", path, "content", files[path], "delete", files[path] == ""))
	}
	return append(steps, Call("submit", "summary", "The scripted summary.", "files", paths))
}

// Prepare returns a change made by [Writing]. The request's task and scopes may be left empty.
func (m *Model) Prepare(n Needle, request change.Request, files map[string]string) *change.Change {
	m.t.Helper()
	if request.Task == "" {
		request.Task = "Make the scripted change."
	}
	if request.Scopes == nil {
		request.Scopes = []string{"./"}
	}
	m.Play(Writing(files)...)
	c, err := n.PrepareChange(m.t.Context(), request)
	if err != nil {
		m.t.Fatal(err)
	}
	return c
}

// Verify has the verifier give a verdict, and returns what comes of that.
func (m *Model) Verify(n Needle, id string, verdict change.State, findings ...string) *change.Change {
	m.t.Helper()
	m.Play(Call("submit", "verdict", verdict, "findings", findings))
	c, err := n.VerifyChange(m.t.Context(), id)
	if err != nil {
		m.t.Fatal(err)
	}
	return c
}

// Verified returns a change that can be applied, or fails the test.
func (m *Model) Verified(n Needle, files map[string]string) *change.Change {
	m.t.Helper()
	c := m.Verify(n, m.Prepare(n, change.Request{}, files).ID, change.Verified)
	if c.State != change.Verified {
		m.t.Fatalf("the change is %s: %s", c.State, c.Reason)
	}
	return c
}
