package cli

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/needle/needle/internal/lists"
	"github.com/needle/needle/worker"
	"github.com/needle/needle/worker/chat"
	"github.com/needle/needle/worker/codex"
)

// A workerName is a flag for one of [workerNames].
type workerName string

const (
	// staticWorker is the library's default.
	staticWorker workerName = "static"
	codexWorker  workerName = "codex"
	chatWorker   workerName = "chat"
)

func workerNames() []workerName { return []workerName{staticWorker, codexWorker, chatWorker} }

// modelSettings holds the settings of the codex and chat workers.
type modelSettings struct {
	name, baseURL, reasoning string
	maxTokens                uint
}

// worker returns the worker of a name, or nil for the library's default.
func (m modelSettings) worker(name workerName) (worker.Worker, error) {
	key := strings.TrimSpace(os.Getenv("OPENAI_API_KEY"))
	switch {
	case name == codexWorker:
		return codex.New(codex.Options{Model: m.name, BaseURL: m.baseURL, Reasoning: m.reasoning, APIKey: key})
	case name != chatWorker:
		return nil, nil
	case m.baseURL == "":
		return nil, errors.New("the chat worker has no default address: give one, as in --base-url http://localhost:11434/v1")
	case m.name == "":
		return nil, errors.New("the chat worker has no default model: give one with --model")
	default:
		return chat.New(chat.Options{Model: m.name, BaseURL: m.baseURL, Reasoning: m.reasoning, APIKey: key})
	}
}

func (w *workerName) Set(text string) error {
	name := workerName(strings.ToLower(strings.TrimSpace(text)))
	if !slices.Contains(workerNames(), name) {
		return fmt.Errorf("unknown worker %q (available: %s)", text, lists.Join(workerNames()))
	}
	*w = name
	return nil
}

func (w *workerName) Type() string { return "worker" }

func (w *workerName) String() string { return string(*w) }
