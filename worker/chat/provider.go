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
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/worker/internal/endpoint"
)

const (
	// maxTries is how often one request is sent, while its failures may be temporary.
	maxTries = 4
	// maxRetryAfter is the longest that a provider can ask Needle to wait.
	maxRetryAfter = 2 * time.Minute
	// maxBody bounds one response.
	maxBody        = 8 << 20
	connectTimeout = 20 * time.Second
)

// A provider is one conversation's connection.
type provider struct {
	client  *http.Client
	address *url.URL
	key     string
	notify  func(string)
}

func (w *model) connect(notify func(string)) *provider {
	return &provider{address: w.address, key: w.opts.APIKey, notify: notify, client: &http.Client{
		Transport: &http.Transport{
			Proxy:       http.ProxyFromEnvironment, // which leaves out loopback
			DialContext: (&net.Dialer{Timeout: connectTimeout}).DialContext, TLSHandshakeTimeout: connectTimeout, ForceAttemptHTTP2: true,
		},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

// complete returns the model's next reply. The usage includes that of failed tries, which are billed too.
func (p *provider) complete(ctx context.Context, r request) (reply *completion, usage claim.Usage, err error) {
	body, err := json.Marshal(r)
	if err != nil {
		return nil, usage, err
	}
	reply, err = backoff.Retry(ctx, func() (*completion, error) {
		reply, err := p.post(ctx, body)
		if reply != nil {
			usage = usage.Plus(reply.usage())
		}
		return reply, err
	}, backoff.WithMaxTries(maxTries), backoff.WithMaxElapsedTime(0), backoff.WithNotify(func(err error, _ time.Duration) {
		p.notify("trying again after this: " + err.Error())
	}))
	return reply, usage, err
}

// post sends one request. An error that a retry cannot fix is marked as permanent.
func (p *provider) post(ctx context.Context, body []byte) (*completion, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, p.address.String()+"/chat/completions", bytes.NewReader(body))
	if err != nil {
		return nil, backoff.Permanent(err)
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json")
	request.Header.Set("User-Agent", "needle")
	if p.key != "" {
		request.Header.Set("Authorization", "Bearer "+p.key)
	}
	host := p.address.Host
	response, err := p.client.Do(request)
	if err != nil {
		return nil, fmt.Errorf("no answer from %s: %w", host, errors.Unwrap(err))
	}
	defer response.Body.Close()
	data, err := io.ReadAll(io.LimitReader(response.Body, maxBody+1))
	switch {
	case err != nil:
		return nil, fmt.Errorf("the reply from %s was cut off: %w", host, err)
	case len(data) > maxBody:
		return nil, backoff.Permanent(fmt.Errorf("the reply from %s is larger than the limit of %d bytes", host, maxBody))
	case response.StatusCode >= http.StatusMultipleChoices:
		return nil, p.statusError(response, data)
	case len(bytes.TrimSpace(data)) == 0:
		return nil, backoff.Permanent(fmt.Errorf("the reply from %s was empty", host))
	}
	reply := &completion{}
	err = json.Unmarshal(data, reply)
	if said, failed := reply.failure(); failed {
		return reply, retryAfter(response, fmt.Errorf("%s failed while it replied: %s", host, said))
	}
	if err != nil || reply.Choices == nil {
		return nil, backoff.Permanent(fmt.Errorf("the reply from %s is not the JSON of a chat completion: %s", host, bytes.TrimSpace(data)))
	}
	return reply, nil
}

func (p *provider) statusError(response *http.Response, body []byte) error {
	var reply completion
	_ = json.Unmarshal(body, &reply) // a body in another form is quoted whole
	status, said := response.StatusCode, cmp.Or(errorText(reply.Error), strings.TrimSpace(string(body)), "no details")
	advice := cmp.Or(toolAdvice(status, said), endpoint.StatusAdvice(status))
	err := fmt.Errorf("%s answered %d %s%s: %s", p.address.Host, status, http.StatusText(status), advice, said)
	switch {
	case bytes.Contains(body, []byte("insufficient_quota")): // waiting does not refill an account
	case status == http.StatusRequestTimeout, status == http.StatusConflict, status == http.StatusTooManyRequests, status >= http.StatusInternalServerError:
		return retryAfter(response, err)
	}
	return backoff.Permanent(err)
}

// toolAdvice says what to do about a refusal of tools, or returns "". No provider has a code for that, so it goes by their words.
func toolAdvice(status int, said string) string {
	said = strings.ToLower(said)
	switch {
	case status/100 != 4 || !strings.Contains(said, "tool") || !strings.Contains(said, "support"):
		return ""
	case strings.Contains(said, "reasoning_effort") || strings.Contains(said, "/responses"):
		return " (pass --reasoning none, or --worker codex, which uses the Responses API)"
	default:
		return " (pass a --model that can call tools)"
	}
}

// retryAfter adds the wait that a response asks for, in seconds or as a date, to its error.
func retryAfter(response *http.Response, err error) error {
	header := response.Header.Get("Retry-After")
	seconds, malformed := strconv.ParseFloat(header, 64)
	if malformed != nil {
		date, malformed := http.ParseTime(header)
		if malformed != nil {
			return err
		}
		seconds = time.Until(date).Seconds()
	}
	if seconds > maxRetryAfter.Seconds() {
		return backoff.Permanent(err)
	}
	return &delayedError{err, backoff.RetryAfterError{Duration: time.Duration(max(seconds, 0) * float64(time.Second))}}
}

// A delayedError reads as its cause, and tells the retry loop how long to wait.
type delayedError struct {
	error
	wait backoff.RetryAfterError
}

func (e *delayedError) Unwrap() error { return &e.wait }
