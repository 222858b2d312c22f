// Package scripted plays a model for tests. Its provider listens on loopback,
// and speaks both the Chat Completions API and the Responses API that Codex uses.
package scripted

import (
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
)

// The usage that every reply reports.
const (
	InputTokens  = 1000
	OutputTokens = 50
	Tokens       = InputTokens + OutputTokens
)

// A Request is what a worker sent.
type Request struct {
	Header http.Header
	Body   string
	// Replies counts the model's earlier replies in this conversation, which tells a script where it is.
	Replies int
	// Results has what the conversation's tools have returned, in order.
	Results []string

	responses bool
}

// A Step answers one request.
type Step func(http.ResponseWriter, *http.Request, Request)

// A Provider is a model's server that lasts as long as its test.
type Provider struct {
	// URL is the base URL to give a worker.
	URL string

	mu       sync.Mutex
	steps    []Step
	requests []Request
}

// New starts a provider that takes every conversation through the same steps,
// and then ends the turn. A request that is sent again gets the same step again.
func New(t testing.TB, steps ...Step) *Provider {
	t.Helper()
	p := &Provider{steps: steps}
	server := httptest.NewServer(http.HandlerFunc(p.serve))
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	p.URL = server.URL + "/v1"
	return p
}

// Play replaces the steps.
func (p *Provider) Play(steps ...Step) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.steps = steps
}

// Requests returns the requests for a reply, in order.
func (p *Provider) Requests() []Request {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.requests)
}

// Results returns what the tools returned in the latest conversation.
func (p *Provider) Results() []string {
	requests := p.Requests()
	if len(requests) == 0 {
		return nil
	}
	return requests[len(requests)-1].Results
}

func (p *Provider) serve(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	request := Request{Header: r.Header, Body: string(body), responses: strings.HasSuffix(r.URL.Path, "/responses")}
	if err != nil || !request.responses && r.URL.Path != "/v1/chat/completions" || request.read() != nil {
		http.NotFound(w, r)
		return
	}
	p.mu.Lock()
	p.requests = append(p.requests, request)
	step := Say("Done.")
	if request.Replies < len(p.steps) {
		step = p.steps[request.Replies]
	}
	p.mu.Unlock()
	step(w, r, request)
}

// Raw answers with a status, a body and pairs of a header's name and value.
func Raw(status int, body string, headers ...string) Step {
	return func(w http.ResponseWriter, _ *http.Request, _ Request) {
		for pair := range slices.Chunk(headers, 2) {
			w.Header().Set(pair[0], pair[1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

// Hang never answers.
func Hang(_ http.ResponseWriter, r *http.Request, _ Request) { <-r.Context().Done() }

// After does something, such as editing a file, and then takes a step.
func After(do func(), step Step) Step {
	return func(w http.ResponseWriter, r *http.Request, request Request) {
		do()
		step(w, r, request)
	}
}

// InTurn takes its steps one by one as a request is repeated, and then keeps to the last.
func InTurn(steps ...Step) Step {
	var mu sync.Mutex
	return func(w http.ResponseWriter, r *http.Request, request Request) {
		mu.Lock()
		step := steps[0]
		if len(steps) > 1 {
			steps = steps[1:]
		}
		mu.Unlock()
		step(w, r, request)
	}
}
