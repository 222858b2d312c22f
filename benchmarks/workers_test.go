package benchmarks

import (
	"context"
	"os/exec"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/needle/needle"
	"github.com/needle/needle/internal/needletest/scripted"
	"github.com/needle/needle/internal/needletest/testrepo"
	"github.com/needle/needle/worker"
	"github.com/needle/needle/worker/chat"
	"github.com/needle/needle/worker/codex"
)

const oneFunction = "-- a.go --\npackage a\nfunc F() {}\n"

func locatesF(b *testing.B) *scripted.Provider {
	return scripted.New(b, scripted.Call("submit", `{"locations":[{"role":"primary","path":"a.go","symbol":"F"}]}`))
}

// Target: under 6,000 bytes. For a code-mode model, Codex adds its own manual of exec.
func BenchmarkFirstRequest(b *testing.B) {
	for _, model := range []string{"chat", "gpt-5.5", "gpt-6.3-astra"} {
		b.Run(model, func(b *testing.B) {
			provider, repo := locatesF(b), testrepo.New(b, oneFunction)
			var w worker.Worker
			w, err := chat.New(chat.Options{BaseURL: provider.URL, Model: model})
			if model != "chat" {
				w, err = codex.New(codex.Options{Program: testrepo.Program(b, "codex"), BaseURL: provider.URL, Model: model, APIKey: "sk-made-up"})
			}
			require.NoError(b, err)
			for b.Loop() {
				n, err := needle.Open(b.Context(), repo.Dir, &needle.Options{StateDir: b.TempDir(), Worker: w})
				require.NoError(b, err)
				_, err = n.Resolve(b.Context(), needle.Trace("F").With("tests"))
				require.NoError(b, err)
				require.NoError(b, n.Close())
			}
			b.ReportMetric(float64(len(provider.Requests()[0].Body)), "request-bytes")
		})
	}
}

// Target: one worker run for 25 processes and 25 goroutines that have one need.
func BenchmarkFiftyCallers(b *testing.B) {
	program, provider, repo := cli(b), locatesF(b), testrepo.New(b, oneFunction)
	w, err := chat.New(chat.Options{BaseURL: provider.URL, Model: "small"})
	require.NoError(b, err)
	for b.Loop() {
		state := b.TempDir()
		n, err := needle.Open(b.Context(), repo.Dir, &needle.Options{StateDir: state, Worker: w})
		require.NoError(b, err)
		var callers sync.WaitGroup
		for range 25 {
			callers.Go(func() {
				output, err := exec.Command(program, "locate", "F", "-C", repo.Dir, "--state", state,
					"--worker", "chat", "--model", "small", "--base-url", provider.URL).CombinedOutput()
				assert.NoError(b, err, string(output))
			})
			callers.Go(func() {
				result, err := n.Resolve(b.Context(), needle.Locate("F"))
				assert.True(b, err == nil && result.Complete(), err)
			})
		}
		callers.Wait()
		require.NoError(b, n.Close())
	}
	b.ReportMetric(float64(len(provider.Requests()))/float64(b.N), "worker-runs/op")
}

// One search of a model's, for what nothing holds, against git grep.
func BenchmarkModelSearch(b *testing.B) {
	for name, pattern := range map[string]string{"literal": "NoSuchServeTLS", "any-case": "(?i)no_?such_?servetls"} {
		b.Run(name, func(b *testing.B) {
			grep := large.git(b, "grep", "ListenAndServeTLS")
			n, err := needle.Open(b.Context(), large.dir(b), &needle.Options{StateDir: b.TempDir(), Worker: searcher{b, pattern}})
			require.NoError(b, err)
			defer n.Close()
			_, err = n.Resolve(b.Context(), needle.Locate(large.symbol))
			require.ErrorContains(b, err, "without an answer")
			timesFaster(b, grep, "git-grep")
		})
	}
}

// A searcher is a model that runs a benchmark's loop.
type searcher struct {
	b       *testing.B
	pattern string
}

func (s searcher) Work(ctx context.Context, task worker.Task) (worker.Report, error) {
	return worker.Ask(ctx, s, task)
}

func (s searcher) Converse(ctx context.Context, c *worker.Conversation) error {
	for s.b.Loop() {
		reply, _ := c.Call(ctx, worker.Call{Tool: "search", Arguments: []byte(`{"pattern":"` + s.pattern + `"}`)})
		require.Equal(s.b, "No line matches.", reply)
	}
	return nil
}
