package worker

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/needle/needle/internal/display"
)

// The bounds of one search. A search of one file may fill the whole reply.
const (
	maxMatches        = 80
	maxMatchesPerFile = 10
	maxMatchLine      = 200
)

func (f *files) searchTool() Tool {
	return NewTool("search", "Lines that match an RE2 pattern, in all files or under path.",
		`{"type":"object","properties":{"pattern":{"type":"string"},"path":{"type":"string"}},"required":["pattern"]}`,
		func(ctx context.Context, _ Call, a struct{ Pattern, Path string }) (string, error) {
			return f.search(ctx, a.Pattern, a.Path)
		})
}

func (f *files) search(ctx context.Context, pattern, within string) (string, error) {
	if pattern == "" {
		return "", errors.New("give a pattern")
	}
	expression, err := regexp.Compile(pattern)
	if err != nil {
		return "", err
	}
	_, paths, err := f.within(within)
	if err != nil {
		return "", err
	}
	perFile := maxMatchesPerFile
	if len(paths) == 1 {
		perFile = maxMatches
	}
	// Files are started in order, so stopping early leaves the same first matches every time.
	found := make([][]string, len(paths))
	var total atomic.Int64
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := 0; i < len(paths) && total.Load() <= maxMatches && ctx.Err() == nil; i++ {
		group.Go(func() error {
			content, _ := f.text(paths[i]) // what is not text has no lines
			found[i] = matches(ctx, expression, paths[i], content, perFile)
			total.Add(int64(len(found[i])))
			return nil
		})
	}
	if err := cmp.Or(group.Wait(), ctx.Err()); err != nil {
		return "", err
	}
	lines := slices.Concat(found...)
	if len(lines) > maxMatches {
		lines = append(lines[:maxMatches], "(there are more: narrow the pattern, or give a path)")
	}
	return cmp.Or(strings.Join(lines, "\n"), "No line matches."), nil
}

func matches(ctx context.Context, expression *regexp.Regexp, name string, content []byte, limit int) (found []string) {
	if prefix, _ := expression.LiteralPrefix(); !bytes.Contains(content, []byte(prefix)) {
		return nil
	}
	for number, line := range numbered(content) {
		if ctx.Err() != nil {
			return nil
		}
		if !expression.Match(line) {
			continue
		}
		if len(found) == limit {
			return append(found, "(more in "+name+")")
		}
		found = append(found, fmt.Sprintf("%s:%d: %s", name, number, display.Clip(string(bytes.TrimSpace(line)), maxMatchLine)))
	}
	return found
}
