//go:build cgo

package testplan

import (
	"regexp"
	"slices"
	"strings"
)

// A match is the result of matching a pattern. It is unknown if the pattern cannot be interpreted.
type match uint8

// The order makes max the answer of "any of these".
const (
	no match = iota
	unknown
	yes
)

// matchRegexp searches a text. Go's syntax lacks some of JavaScript's and Java's, such as lookahead.
func matchRegexp(pattern, text string) match {
	switch found, err := regexp.MatchString(pattern, text); {
	case err != nil:
		return unknown
	case found:
		return yes
	default:
		return no
	}
}

// matchGlob matches a whole slash path against a glob with **, braces and the groups of extglob.
func matchGlob(glob, name string) match {
	var pattern strings.Builder
	var closers []string // of the open braces and groups
	for glob = strings.TrimPrefix(glob, "./"); glob != ""; {
		length, next := 1, regexp.QuoteMeta(glob[:1]) // a byte of a longer character is left as it is
		switch c := glob[0]; {
		case strings.HasPrefix(glob, "!("):
			return unknown
		case strings.IndexByte("?*+@", c) >= 0 && strings.HasPrefix(glob[1:], "("):
			length, next, closers = 2, "(?:", append(closers, ")"+strings.Trim(glob[:1], "@"))
		case c == '(' || c == '{':
			next, closers = "(?:", append(closers, ")")
		case (c == ')' || c == '}') && len(closers) > 0:
			next, closers = closers[len(closers)-1], closers[:len(closers)-1]
		case (c == '|' || c == ',') && len(closers) > 0:
			next = "|"
		case strings.HasPrefix(glob, "**/"):
			length, next = 3, "(?:.*/)?"
		case glob == "**":
			length, next = 2, ".*"
		case c == '*':
			next = "[^/]*"
		case c == '?':
			next = "[^/]"
		case c == '[' && strings.IndexByte(glob, ']') > 1:
			length = strings.IndexByte(glob, ']') + 1
			next = strings.Replace(glob[:length], "[!", "[^", 1)
		case c == '\\' && len(glob) > 1:
			length, next = 2, regexp.QuoteMeta(glob[1:2])
		}
		pattern.WriteString(next)
		glob = glob[length:]
	}
	return matchRegexp("^"+pattern.String()+"$", name)
}

// matchTree also matches all that is in a folder which the glob matches.
func matchTree(glob, name string) match {
	if glob = strings.TrimSuffix(glob, "/"); glob == "." || glob == "" {
		return yes
	}
	return max(matchGlob(glob, name), matchGlob(glob+"/**", name))
}

// patterns is a setting that lists patterns. It is partial if some of them are computed.
type patterns struct {
	list    []string
	partial bool
}

func patternsOf(list ...string) patterns { return patterns{list: list} }

func (p patterns) set() bool { return p.list != nil || p.partial }

// or returns the default for a setting that is not given.
func (p patterns) or(defaults ...string) patterns {
	if p.set() {
		return p
	}
	return patternsOf(defaults...)
}

// match reports whether any of the patterns matches a name.
func (p patterns) match(how func(pattern, name string) match, name string) (m match) {
	if p.partial {
		m = unknown
	}
	for _, pattern := range p.list {
		m = max(m, how(pattern, name))
	}
	return m
}

// split separates the patterns that start with "!" from the rest.
func (p patterns) split() (plain, negated patterns) {
	plain = patterns{slices.Clone(p.list[:0]), p.partial}
	for _, pattern := range p.list {
		if rest, ok := strings.CutPrefix(pattern, "!"); ok && !strings.HasPrefix(rest, "(") {
			negated.list = append(negated.list, rest)
		} else {
			plain.list = append(plain.list, pattern)
		}
	}
	return plain, negated
}
