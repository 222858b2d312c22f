// Package endpoint has what the workers share about reaching a model over HTTP.
package endpoint

import (
	"errors"
	"net/url"
	"strings"
)

// ParseAddress checks the base URL of a provider. Its errors do not repeat the text, which may contain a secret.
func ParseAddress(text string) (*url.URL, error) {
	address, err := url.Parse(strings.TrimRight(strings.TrimSpace(text), "/"))
	switch {
	case err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https":
		return nil, errors.New("the base URL must start with http:// or https:// and a host, as in http://localhost:11434/v1")
	case address.User != nil || address.RawQuery != "" || address.Fragment != "":
		return nil, errors.New("the base URL cannot have a user, a password, a query or a fragment")
	}
	return address, nil
}

// StatusAdvice returns what a provider's HTTP status usually calls for, in brackets after a space, or "".
func StatusAdvice(status int) string {
	switch {
	case status == 401 || status == 403:
		return " (check the API key, or the login)"
	case status == 404:
		return " (check the model, and the base URL, which usually ends in /v1)"
	case status == 429:
		return " (a rate limit or a quota)"
	case status/100 == 3:
		return " (redirects are not followed)"
	default:
		return ""
	}
}
