// Package codex is the worker that reaches a model through the Codex App Server.
//
// Each conversation has a server of its own, in empty folders and a bare
// environment. The server never sees the checkout, the user's Codex settings or
// the repository's, and all that it asks approval for is declined.
package codex

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/snapshot"
	"github.com/needle/needle/internal/worker/proctree"
	"github.com/needle/needle/worker"
	"github.com/needle/needle/worker/internal/endpoint"
)

// testedVersion is the release of Codex that the tests run.
const testedVersion = "0.177.4"

// DefaultModel is the model in the description of a worker that leaves the choice to Codex.
const DefaultModel = "the default model"

// Options says which model to ask. The zero value asks Codex's default model at
// OpenAI, with the login that Codex has saved.
type Options struct {
	// Program is the path of Codex. By default it is found on PATH.
	Program string
	Model   string
	// Reasoning is the model's effort, such as "low".
	Reasoning string
	// BaseURL is what precedes /responses at a provider other than OpenAI.
	BaseURL string
	// APIKey is used in place of the saved login.
	APIKey string
	// LoginFile is where Codex saved its login. It defaults to auth.json in
	// $CODEX_HOME or ~/.codex, and is only ever read.
	LoginFile string
}

// model implements [worker.Model].
type model struct {
	opts Options
	// address is nil for OpenAI.
	address *url.URL
}

// New returns a worker. It neither looks for Codex nor starts it until it has a task.
func New(opts Options) (_ worker.Model, err error) {
	w := &model{opts: opts}
	if opts.BaseURL != "" {
		if w.address, err = endpoint.ParseAddress(opts.BaseURL); err != nil {
			return nil, err
		}
	}
	return w, nil
}

// Describe names the model and its host.
func (w *model) Describe() worker.Description {
	address := cmp.Or(w.address, &url.URL{})
	return worker.Description{BaseURL: address.String(), Profile: claim.Profile{
		Worker: "codex", Model: cmp.Or(w.opts.Model, DefaultModel), Reasoning: w.opts.Reasoning, Provider: address.Host,
	}}
}

// Work looks for evidence. See [worker.Ask].
func (w *model) Work(ctx context.Context, task worker.Task) (worker.Report, error) {
	return worker.Ask(ctx, w, task)
}

// Converse runs the conversation on a new server, and removes all trace of it.
func (w *model) Converse(ctx context.Context, c *worker.Conversation) (err error) {
	login, err := w.login()
	if err != nil {
		return err
	}
	c.Conceal(login.secrets()...)
	dir, remove, err := snapshot.Scratch(c.RunsDir)
	if err != nil {
		return err
	}
	defer func() {
		if left := remove(); left != nil {
			err = errors.Join(fmt.Errorf("%w: %w", worker.ErrLeftBehind, left), err)
		}
	}()
	h := home{dir: dir, address: w.address}
	config, err := h.create(login)
	if err != nil {
		return err
	}
	cmd, err := h.command(w.opts.Program, "app-server", "--strict-config", "--listen", "stdio://")
	if err != nil {
		return err
	}
	s, err := start(ctx, cmd)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(s.stop(), err) }()
	t := &thread{server: s, conversation: c, opts: w.opts}
	if err := t.open(ctx, h, config, login); err != nil {
		return err
	}
	return t.converse(ctx)
}

// Check says which Codex and which login a task would use, or what is missing. It contacts nobody.
func (w *model) Check(ctx context.Context) (string, error) {
	dir, err := os.MkdirTemp("", "needle-codex-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	h := home{dir: dir}
	cmd, err := h.command(w.opts.Program, "--version")
	if err != nil {
		return "", err
	}
	var version strings.Builder
	cmd.Stdout = &version
	if _, err = h.create(login{}); err == nil {
		err = proctree.Run(ctx, cmd)
	}
	if err != nil {
		return "", fmt.Errorf("%s --version: %w; %s", cmd.Path, err, installAdvice)
	}
	found := strings.TrimSpace(version.String())
	if !strings.HasSuffix(found, " "+testedVersion) {
		found += " (Needle is tested with " + testedVersion + ")"
	}
	login, err := w.login()
	if err != nil {
		return "", fmt.Errorf("%s is installed, but %w", found, err)
	}
	return found + ", with " + login.kind(), nil
}
