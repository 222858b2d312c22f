package postgres

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgxpool"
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

func parse(address string) (*pgxpool.Config, error) {
	const advice = "write postgres://USER@HOST:PORT/DATABASE, and percent-encode any of @ / ? & % inside a part"
	shown := WithoutPassword(address)
	if shown == "" {
		return nil, errors.New("the team store's URL is malformed: " + advice)
	}
	config, err := pgxpool.ParseConfig(address)
	if err == nil {
		return config, nil
	}
	// The error may quote any part of what was parsed.
	if _, err := pgxpool.ParseConfig(shown); err != nil {
		return nil, fmt.Errorf("the team store's URL: %w", err)
	}
	return nil, errors.New("the team store's URL has a malformed password or parameter: " + advice)
}
