package snapshot

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// git is the repository of a worktree. The zero value stands for none.
type git struct {
	root   string
	dir    string // holds this worktree's index
	common string // shared by linked worktrees
}

func (g git) exists() bool { return g.dir != "" }

// gitAt reads the layout that gitrepository-layout(5) describes, which spares
// every new process a call of git.
func gitAt(root string) git {
	dir := filepath.Join(root, ".git")
	if link, ok := readPointer(dir, "gitdir: "); ok {
		dir = link
	} else if _, err := os.Lstat(filepath.Join(dir, "HEAD")); gone(err) {
		return git{}
	}
	dir = realPath(dir)
	common, ok := readPointer(filepath.Join(dir, "commondir"), "")
	if !ok {
		return git{root: root, dir: dir, common: dir}
	}
	return git{root: root, dir: dir, common: realPath(common)}
}

// readPointer reads a file that holds a prefix and the path of a folder.
func readPointer(file, prefix string) (string, bool) {
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() || info.Size() > 1<<16 {
		return "", false
	}
	data, err := os.ReadFile(file)
	target, ok := strings.CutPrefix(strings.TrimRight(string(data), "\r\n"), prefix)
	return absolute(filepath.Dir(file), target), ok && err == nil
}

// run returns the NUL-terminated fields that a git command prints.
func (g git) run(ctx context.Context, input string, args ...string) ([]string, error) {
	out, err := g.output(ctx, input, args...)
	fields := strings.Split(string(out), "\x00")
	return fields[:len(fields)-1], err
}

// output returns what a git command prints. The commands used here read no
// file's content and write only to a checkout's index, so they start no filter.
// That leaves hooks, fsmonitor and the fetches of a partial clone to turn off.
func (g git) output(ctx context.Context, input string, args ...string) ([]byte, error) {
	settings := []string{"--work-tree=.", "-c", "core.fsmonitor=", "-c", "core.hooksPath=" + os.DevNull}
	cmd := exec.CommandContext(ctx, "git", append(settings, args...)...)
	cmd.Dir = g.root
	cmd.Env = slices.DeleteFunc(cmd.Environ(), func(v string) bool { return strings.HasPrefix(strings.ToUpper(v), "GIT_") })
	cmd.Env = append(cmd.Env, "GIT_OPTIONAL_LOCKS=0", "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=", "GIT_FLUSH=0",
		"GIT_CEILING_DIRECTORIES="+filepath.Dir(g.root))
	cmd.Stdin = strings.NewReader(input)
	cmd.WaitDelay = 5 * time.Second
	out, err := cmd.Output()
	exit, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case errors.Is(err, exec.ErrNotFound):
		return nil, fmt.Errorf("%s is a git repository, so git must be installed and on PATH: %w", g.root, err)
	case exited && exit.ExitCode() == 1 && (args[0] == "check-ignore" || args[0] == "rev-parse"): // none is ignored; no commit
		return out, nil
	case exited:
		return nil, fmt.Errorf("git %s in %s: %w: %s", args[0], g.root, err, bytes.TrimSpace(exit.Stderr))
	case err != nil:
		return nil, fmt.Errorf("git %s in %s: %w", args[0], g.root, err)
	}
	return out, nil
}

// tracked returns the sorted paths of the index. A submodule's ends in a slash.
func (g git) tracked(ctx context.Context) ([]string, error) {
	paths, err := g.run(ctx, "", "ls-files", "-z", "--stage")
	for i, line := range paths {
		_, path, _ := strings.Cut(line, "\t")
		if strings.HasPrefix(line, "160000 ") {
			path += "/"
		}
		paths[i] = strings.Clone(path)
	}
	slices.Sort(paths)
	return slices.Compact(paths), err
}

// ignored returns the paths that ignore rules match, without final slashes.
func (g git) ignored(ctx context.Context, paths []string) ([]string, error) {
	var input strings.Builder
	for _, path := range paths {
		// Git would take a leading colon for pathspec magic, and would match
		// "folder/" against "folder/*".
		input.WriteString("./" + strings.TrimSuffix(path, "/") + "\x00")
	}
	matched, err := g.run(ctx, input.String(), "check-ignore", "-z", "--stdin", "--no-index")
	for i, path := range matched {
		matched[i] = strings.TrimPrefix(path, "./")
	}
	return matched, err
}
