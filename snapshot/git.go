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

func absolute(base, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(base, path)
}

// realPath resolves the symlinks in as much of an absolute path as exists.
func realPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(realPath(parent), filepath.Base(path))
	}
	return path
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

// ruleFiles returns, sorted, every file but the index and the .gitignore files
// that has a say in what is ignored, or would have if it existed.
func (g git) ruleFiles(ctx context.Context) ([]string, error) {
	fields, err := g.run(ctx, "", "config", "-z", "--list", "--show-origin")
	files := g.usualRuleFiles()
	for ; len(fields) >= 2; fields = fields[2:] {
		origin, ok := strings.CutPrefix(fields[0], "file:")
		if !ok {
			continue
		}
		origin = absolute(g.root, origin)
		files = append(files, origin)
		switch key, value, _ := strings.Cut(fields[1], "\n"); {
		case key == "core.excludesfile" && value != "":
			files = append(files, configPath(g.root, value))
		case strings.HasPrefix(key, "include") && strings.HasSuffix(key, ".path"):
			files = append(files, configPath(filepath.Dir(origin), value))
			if strings.HasPrefix(key, "includeif.onbranch:") {
				files = append(files, filepath.Join(g.dir, "HEAD"))
			}
		}
	}
	slices.Sort(files)
	return slices.Compact(files), err
}

// usualRuleFiles returns, sorted, the rule files that no setting needs to name.
func (g git) usualRuleFiles() []string {
	files := []string{
		filepath.Join(g.common, "config"),
		filepath.Join(g.common, "info", "exclude"),
		filepath.Join(g.dir, "config.worktree"),
		absolute(g.root, "/etc/gitconfig"),
	}
	config := os.Getenv("XDG_CONFIG_HOME")
	if home := homeFolder(); home != "" {
		files = append(files, absolute(g.root, filepath.Join(home, ".gitconfig")))
		if config == "" {
			config = filepath.Join(home, ".config")
		}
	}
	if config != "" {
		config = absolute(g.root, config)
		files = append(files, filepath.Join(config, "git", "config"), filepath.Join(config, "git", "ignore"))
	}
	slices.Sort(files)
	return files
}

func configPath(base, value string) string {
	if rest, ok := strings.CutPrefix(value, "~/"); ok {
		value = filepath.Join(homeFolder(), rest)
	}
	return absolute(base, value)
}

// homeFolder prefers HOME on every system, as git does.
func homeFolder() string {
	if home := os.Getenv("HOME"); home != "" {
		return home
	}
	home, _ := os.UserHomeDir()
	return home
}
