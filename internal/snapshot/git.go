package snapshot

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/needle/needle/internal/digest"
)

// git is the repository of a worktree, or only the root if it has none.
type git struct {
	root   string
	dir    string // holds this worktree's index
	common string // shared by linked worktrees
	// private is set for the repository of a checkout, to which none of the user's settings apply.
	private bool
}

func (g git) exists() bool { return g.dir != "" }

// gitAt reads the layout that gitrepository-layout(5) describes, which saves
// every new process a call of git.
func gitAt(root string) git {
	dir := filepath.Join(root, ".git")
	if link, ok := readPointer(dir, "gitdir: "); ok {
		dir = link
	} else if _, err := os.Lstat(filepath.Join(dir, "HEAD")); gone(err) {
		return git{root: root}
	}
	dir = realPath(dir)
	common, ok := readPointer(filepath.Join(dir, "commondir"), "")
	if !ok {
		return git{root: root, dir: dir, common: dir}
	}
	return git{root: root, dir: dir, common: realPath(common)}
}

// isSubmoduleOf reports whether g, which is at a gitlink of parent, is checked
// out there. Another worktree of parent that was added by mistake is not.
func (g git) isSubmoduleOf(parent git) bool {
	if !g.exists() || g.common == parent.common || realPath(g.root) != g.root {
		return false
	}
	_, err := os.Lstat(filepath.Join(g.dir, "HEAD"))
	return err == nil
}

// readPointer reads a file that contains a prefix and the path of a folder.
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

// output returns what a git command prints.
func (g git) output(ctx context.Context, input string, args ...string) ([]byte, error) {
	var out bytes.Buffer
	err := g.pipe(ctx, strings.NewReader(input), &out, args...)
	return out.Bytes(), err
}

// pipe runs a git command. Those used here read no file of a worktree and write
// only to a checkout's repository, so they start no filter. That leaves hooks,
// fsmonitor and the fetches of a partial clone to turn off.
func (g git) pipe(ctx context.Context, in io.Reader, out io.Writer, args ...string) error {
	settings := []string{"--work-tree=.", "-c", "core.fsmonitor=", "-c", "core.hooksPath=" + os.DevNull}
	cmd := exec.CommandContext(ctx, "git", append(settings, args...)...)
	cmd.Dir = g.root
	// The other variables of git choose a repository, or name programs to run.
	cmd.Env = slices.DeleteFunc(cmd.Environ(), func(v string) bool {
		return strings.HasPrefix(strings.ToUpper(v), "GIT_") && (g.private || !configVariable(v))
	})
	cmd.Env = append(cmd.Env, "GIT_OPTIONAL_LOCKS=0", "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=", "GIT_FLUSH=0",
		"GIT_NO_REPLACE_OBJECTS=1", "GIT_CEILING_DIRECTORIES="+filepath.Dir(g.root))
	if g.private {
		cmd.Env = append(cmd.Env, "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
	}
	var stderr bytes.Buffer
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = in, out, &stderr, 5*time.Second
	err := cmd.Run()
	exit, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, exec.ErrNotFound):
		return fmt.Errorf("%s is a git repository, so git must be installed and on PATH: %w", g.root, err)
	case exited && exit.ExitCode() == 1 && (args[0] == "check-ignore" || args[0] == "rev-parse"): // none is ignored; no commit
		return nil
	case exited:
		return fmt.Errorf("git %s in %s: %w: %.2000s", args[0], g.root, err, bytes.TrimSpace(stderr.Bytes()))
	case err != nil:
		return fmt.Errorf("git %s in %s: %w", args[0], g.root, err)
	}
	return nil
}

// gitIndex is what an index lists, sorted by path.
type gitIndex struct {
	paths   []string // never nil; a submodule's ends in a slash
	skipped []blob   // the files with the skip-worktree bit, which a sparse checkout sets
}

func (x gitIndex) sum() [32]byte { return digest.New("needle/tracked/1").List(x.paths).Sum() }

func (g git) readIndex(ctx context.Context) (gitIndex, error) {
	lines, err := g.run(ctx, "", "ls-files", "-z", "--stage", "-t")
	index := gitIndex{paths: make([]string, len(lines))}
	for i, line := range lines {
		about, path, _ := strings.Cut(line, "\t") // about is "TAG MODE ID STAGE"
		tag, about, _ := strings.Cut(about, " ")
		mode, about, _ := strings.Cut(about, " ")
		if path = strings.Clone(path); mode == gitlinkMode {
			path += "/"
		} else if tag == "S" {
			id, _, _ := strings.Cut(about, " ")
			index.skipped = append(index.skipped, blob{path: path, id: strings.Clone(id), mode: modeFromGit(mode)})
		}
		index.paths[i] = path
	}
	slices.Sort(index.paths)
	index.paths = slices.Compact(index.paths)
	return index, err
}

// ignored returns the paths that ignore rules match. Those of folders end in a slash.
func (g git) ignored(ctx context.Context, paths []string) ([]string, error) {
	var input strings.Builder
	given := make(map[string]string, len(paths))
	for _, path := range paths {
		// Git would take a leading colon for pathspec magic, and would match
		// "folder/" against "folder/*".
		spelling := "./" + strings.TrimSuffix(path, "/")
		given[spelling] = path
		input.WriteString(spelling + "\x00")
	}
	matched, err := g.run(ctx, input.String(), "check-ignore", "-z", "--stdin", "--no-index")
	for i, spelling := range matched {
		matched[i] = given[spelling]
	}
	return matched, err
}
