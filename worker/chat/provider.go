package chat

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"

	"github.com/needle/needle/worker"
)

const (
	// retries is how often the SDK repeats a request after 408, 409, 429, 5xx or a
	// lost connection. It backs off, or waits for as long as Retry-After says.
	retries = 3
	// maxBody bounds one response.
	maxBody = 8 << 20
	// patience bounds connecting. A reply may take as long as the task has.
	patience = 20 * time.Second
)

// A provider is one conversation's connection.
type provider struct {
	completions openai.ChatCompletionService
	client      *http.Client
	host        string
	notify      func(string)
	// status and body are those of the latest response.
	status int
	body   []byte
}

func (w *Worker) connect(c *worker.Conversation) *provider {
	p := &provider{host: w.address.Host, notify: c.Notify, client: &http.Client{
		Transport: &http.Transport{
			DialContext: (&net.Dialer{Timeout: patience}).DialContext, TLSHandshakeTimeout: patience, ForceAttemptHTTP2: true,
		},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	// A whole client would also read OPENAI_ variables, and send them to this address.
	p.completions = openai.NewChatCompletionService(
		option.WithBaseURL(w.address.String()+"/"), option.WithAPIKey(w.opts.APIKey), option.WithHTTPClient(p.client),
		option.WithMaxRetries(retries), option.WithMiddleware(p.receive))
	return p
}

func (p *provider) close() { p.client.CloseIdleConnections() }

// receive bounds a response and keeps it, since the SDK's errors leave out what the provider said.
func (p *provider) receive(request *http.Request, next option.MiddlewareNext) (*http.Response, error) {
	if p.status >= http.StatusBadRequest {
		p.notify(fmt.Sprintf("trying again after %d %s", p.status, http.StatusText(p.status)))
	}
	p.status, p.body = 0, nil
	response, err := next(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxBody+1))
	if err != nil {
		return nil, fmt.Errorf("the reply was cut off: %w", err)
	}
	p.status, p.body, response.Body = response.StatusCode, body, io.NopCloser(bytes.NewReader(body))
	response.Header.Set("Content-Type", "application/json") // small servers forget it
	if p.status == http.StatusTooManyRequests && bytes.Contains(body, []byte("insufficient_quota")) {
		response.Header.Set("X-Should-Retry", "false") // waiting does not refill an account
	}
	return response, nil
}

func (p *provider) complete(ctx context.Context, request openai.ChatCompletionNewParams) (*openai.ChatCompletion, error) {
	completion, err := p.completions.New(ctx, request)
	switch said := complaint(p.body); {
	case p.status == 0:
		return nil, fmt.Errorf("no answer from %s: %w", p.host, cmp.Or(errors.Unwrap(err), err))
	case len(p.body) > maxBody:
		return nil, fmt.Errorf("the reply from %s is larger than the limit of %d bytes", p.host, maxBody)
	case p.status >= http.StatusMultipleChoices:
		return nil, fmt.Errorf("%s answered %d %s%s: %s", p.host, p.status, http.StatusText(p.status), worker.StatusAdvice(p.status), said)
	case len(bytes.TrimSpace(p.body)) == 0:
		return nil, fmt.Errorf("the reply from %s was empty", p.host)
	case err != nil || completion == nil || !completion.JSON.Choices.Valid():
		return nil, fmt.Errorf("the reply from %s is not the JSON of a chat completion: %s", p.host, said)
	}
	return completion, nil
}

// complaint returns the message of an error in the API's form, or else the whole body.
func complaint(body []byte) string {
	var reply struct{ Error struct{ Message string } }
	_ = json.Unmarshal(body, &reply)
	return cmp.Or(reply.Error.Message, strings.TrimSpace(string(body)), "it said no more")
}
