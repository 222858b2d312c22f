package worker

import (
	"errors"
	"strings"

	"github.com/needle/needle/internal/display"
)

// minSecret spares the placeholders that local servers take, such as "none", which are also words in code.
const minSecret = 8

// Conceal names secrets, which are then kept out of the prompt, the calls, their replies, progress and errors.
func (c *Conversation) Conceal(secrets ...string) {
	for _, secret := range secrets {
		if len(secret) >= minSecret || strings.HasPrefix(secret, "sk-") {
			c.secrets = append(c.secrets, secret)
		}
	}
}

func (c *Conversation) redact(text string) string {
	for _, secret := range c.secrets {
		text = strings.ReplaceAll(text, secret, "[secret]")
	}
	return text
}

// tame makes one short, safe line of text that a model or a provider had a hand in.
func (c *Conversation) tame(text string) string {
	return display.Text(display.Clip(c.redact(text), maxMessage))
}

// A redactedError can be matched like its cause, but never shows it.
type redactedError struct {
	text string
	is   func(error) bool
}

func (e *redactedError) Error() string { return e.text }

func (e *redactedError) Is(target error) bool { return e.is(target) }

func (c *Conversation) redactError(err error) error {
	if err == nil {
		return nil
	}
	return &redactedError{c.tame(err.Error()), func(target error) bool { return errors.Is(err, target) }}
}
