// Package pgurl makes the URL of a PostgreSQL database safe to show.
package pgurl

import (
	"net/url"
	"slices"
	"strings"
)

// WithoutPassword returns a URL that is safe to show, or "" for text in which a
// password cannot be told from the rest. It follows PostgreSQL's syntax, which
// allows several hosts and has no fragment, and so is not that of [url.Parse].
func WithoutPassword(address string) string {
	scheme, rest, ok := strings.Cut(address, "://")
	if !ok || scheme != "postgres" && scheme != "postgresql" {
		return ""
	}
	user := ""
	if login, place, ok := strings.Cut(rest, "@"); ok {
		if strings.ContainsAny(login, "/?") || strings.Contains(place, "@") {
			return ""
		}
		user, _, _ = strings.Cut(login, ":")
		user, rest = user+"@", place
	}
	place, query, _ := strings.Cut(rest, "?")
	parameters := slices.DeleteFunc(strings.Split(query, "&"), func(parameter string) bool {
		key, _, whole := strings.Cut(parameter, "=")
		key, err := url.QueryUnescape(key)
		return !whole || err != nil || strings.Contains(strings.ToLower(key), "password")
	})
	return strings.TrimSuffix(scheme+"://"+user+place+"?"+strings.Join(parameters, "&"), "?")
}
