package main

import (
	"context"
	"errors"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
)

// A fix that changes more than this has no one deciding line.
const (
	maxFiles = 2
	maxHunks = 4
	maxLines = 40
)

var (
	isFix    = regexp.MustCompile(`(?i)\b(fix(e[sd])?|bug|crash(es)?|panics?|regression|avoid|prevent|don't|do not|handle)\b`)
	isChore  = regexp.MustCompile(`(?i)\b(typos?|lint|docs?|tests?|ci|chore|revert|deps|bump|flaky|comments?|clippy|mypy|typing|types|refactor|javadoc|spelling|perf|merge)\b`)
	noise    = regexp.MustCompile(`(?i)^fix(\([^)]*\))?!?: *|\(?(fix(es)? |closes )?#\d+\)?`)
	isSource = regexp.MustCompile(`\.(go|py|rs|[cm]?[jt]sx?|java|kt|cs|rb|php|c|h|cc|cpp|swift|sh)$`)
	isTest   = regexp.MustCompile(`(^|/)(_*tests?_*|testing|testdata|spec|docs?|examples?|fixtures|playground|_?vendor|scripts)/|(^|/)test_|[._](test|spec)s?\.|Tests?\.`)
	isInert  = regexp.MustCompile(`^\s*($|//|/\*|\*|#|import |from \S+ import |use |using |"[^" ]*"$)`)
	hunkHead = regexp.MustCompile(`^@@ -(\d+)(?:,(\d+))? \+\d+(?:,(\d+))? @@`)
)

// draw returns questions from the fixes since an earlier commit. All are about
// that commit, so a fix counts only if the lines that it changed were there already.
func draw(ctx context.Context, dir string, s settings) ([]question, error) {
	history, err := git(ctx, dir, "rev-list", "--first-parent", "--max-count="+strconv.Itoa(s.since+1), "HEAD")
	if err != nil {
		return nil, err
	}
	base := history[strings.LastIndexByte(history, '\n')+1:]
	log, err := git(ctx, dir, "log", "--no-merges", "--format=%H %s", base+"..HEAD")
	if err != nil {
		return nil, err
	}
	commits := strings.Split(log, "\n")
	rand.New(rand.NewPCG(s.seed, 0)).Shuffle(len(commits), func(i, j int) { commits[i], commits[j] = commits[j], commits[i] })
	var questions []question
	for _, commit := range commits {
		id, subject, _ := strings.Cut(commit, " ")
		text := strings.TrimSpace(noise.ReplaceAllString(subject, ""))
		if !isFix.MatchString(subject) || isChore.MatchString(subject) || len(strings.Fields(text)) < 4 {
			continue
		}
		truths, err := fixedLines(ctx, dir, base, id)
		if err != nil {
			return nil, err
		}
		if len(truths) > 0 {
			questions = append(questions, question{Commit: base, Question: text, Truth: truths, FixCommit: id})
		}
		if len(questions) == s.draw {
			break
		}
	}
	if len(questions) == 0 {
		return nil, errors.New("none of those commits is a small bug fix: raise -since")
	}
	return questions, nil
}

// fixedLines returns, at base, the first line of code of each of a fix's hunks, or the line before one that only adds.
func fixedLines(ctx context.Context, dir, base, fix string) (truths []truth, err error) {
	names, err := git(ctx, dir, "diff-tree", "-r", "--name-only", "--no-commit-id", "--diff-filter=M", fix)
	if err != nil {
		return nil, err
	}
	var paths []string
	for path := range strings.SplitSeq(names, "\n") {
		if isSource.MatchString(path) && !isTest.MatchString(path) {
			paths = append(paths, path)
		}
	}
	if len(paths) > maxFiles {
		return nil, nil
	}
	places, size := 0, 0
	for _, path := range paths {
		changes, err := diff(ctx, dir, fix+"^", fix, path)
		if err != nil {
			return nil, err
		}
		since, err := diff(ctx, dir, fix+"^", base, path)
		if err != nil {
			return nil, err
		}
		for _, h := range changes {
			if h.code == 0 {
				continue
			}
			places, size = places+1, size+h.removed+h.added
			line, ok := carry(h.code, since)
			if !ok {
				return nil, nil
			}
			truths = append(truths, truth{path, line})
		}
	}
	if places > maxHunks || size > maxLines {
		return nil, nil
	}
	return truths, nil
}

// A hunk replaces lines from start, or adds some after it. code is the line at which it changes code, or 0.
type hunk struct{ start, removed, added, code int }

func diff(ctx context.Context, dir, from, to, path string) (hunks []hunk, err error) {
	text, err := git(ctx, dir, "diff-tree", "--patch", "--unified=0", from, to, "--", ":(literal)"+path)
	count := func(digits string) int {
		if n, err := strconv.Atoi(digits); err == nil {
			return n
		}
		return 1
	}
	offset := 0
	for line := range strings.SplitSeq(text, "\n") {
		if head := hunkHead.FindStringSubmatch(line); head != nil {
			hunks, offset = append(hunks, hunk{start: count(head[1]), removed: count(head[2]), added: count(head[3])}), 0
			continue
		}
		if len(hunks) == 0 || line == "" || line[0] == '\\' {
			continue
		}
		if h := &hunks[len(hunks)-1]; h.code == 0 && !isInert.MatchString(line[1:]) {
			if h.code = h.start; line[0] == '-' {
				h.code += offset
			}
		}
		offset++
	}
	return hunks, err
}

// carry returns where a line is after some hunks, unless they remove it.
func carry(line int, hunks []hunk) (moved int, ok bool) {
	moved = line
	for _, h := range hunks {
		if h.start <= line && line < h.start+h.removed {
			return 0, false
		}
		if h.start < line {
			moved += h.added - h.removed
		}
	}
	return moved, true
}
