package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/needle/needle/approval"
	"github.com/needle/needle/internal/leftover"
	"github.com/needle/needle/internal/worker/runner"
	"github.com/needle/needle/internal/worker/sandbox"
)

// A stage is the folders of one command. It is recreated each time, so that no
// command can leave anything where the next one's sandbox is put together.
type stage struct {
	runner.Site
	opts      *Options
	folder    string
	mounts    []sandbox.Mount
	toolchain runner.Toolchain
}

// A purpose is what a stage is for. Only tests have build caches. Those that
// see credential files have their own, so that they can leave none in the other.
type purpose string

const (
	forCommand             purpose = ""
	forTest                purpose = "cache"
	forTestWithCredentials purpose = "credentials"
)

// stage prepares for a command, in a slot's folder or else in the session's.
func (s *Session) stage(ctx context.Context, within, cwd string, permissions approval.Permissions, use purpose) (st *stage, err error) {
	if !filepath.IsLocal(cwd) {
		return nil, fmt.Errorf("%q is outside the checkout", cwd)
	}
	if err := s.checkout.Commit(ctx); err != nil {
		return nil, err
	}
	if s.folder == "" {
		if s.folder, err = os.MkdirTemp(s.checkout.RunDir, "commands"); err != nil {
			return nil, err
		}
	}
	if st, err = s.runner.newStage(filepath.Join(cmp.Or(within, s.folder), "stage")); err != nil {
		return nil, err
	}
	st.Cwd, st.mounts = cwd, append(st.mounts, sandbox.Show(s.checkout.Borrowed...)...)
	if permissions == approval.ReadOnly {
		st.Tree, st.mounts = s.checkout.Dir, append(st.mounts, sandbox.Show(s.checkout.Dir)...)
	} else {
		err = copyTree(s.checkout.Dir, st.Tree)
	}
	if err == nil && use == forTestWithCredentials {
		err = s.checkout.CopyCredentials(ctx, st.Tree)
	}
	if err != nil {
		st.remove()
		return nil, fmt.Errorf("preparing to run a command: %w", err)
	}
	return st, nil
}

func (r *Runner) newStage(dir string) (*stage, error) {
	home := filepath.Join(dir, "home")
	st := &stage{opts: &r.opts, folder: dir, Site: runner.Site{
		Root: r.opts.Root, Tree: filepath.Join(dir, "tree"), Cwd: ".", Home: home,
	}}
	if err := errors.Join(leftover.Remove(dir), os.Mkdir(dir, 0o700)); err != nil { // a killed process may have left one
		return nil, err
	}
	err := errors.Join(st.addWritable(st.Tree, st.Tree), st.addWritable(home, home), st.addWritable(filepath.Join(dir, "tmp"), "/tmp"))
	// Programs look their user up, and Java takes its home folder from the entry.
	for name, content := range map[string]string{
		"passwd": fmt.Sprintf("needle:x:%d:%d::%s:/bin/sh\n", os.Getuid(), os.Getgid(), home),
		"group":  fmt.Sprintf("needle:x:%d:\n", os.Getgid()),
		"hosts":  "127.0.0.1 localhost\n::1 localhost\n",
	} {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
		st.mounts = append(st.mounts, sandbox.Mount{Source: filepath.Join(dir, name), Target: "/etc/" + name})
	}
	return st, err
}

func (st *stage) addWritable(source, target string) error {
	st.mounts = append(st.mounts, sandbox.Mount{Source: source, Target: target, Writable: true})
	return os.MkdirAll(source, 0o700)
}

// remove frees the stage's space. What cannot be removed is tried again for the next stage, or with the run folder.
func (st *stage) remove() { _ = leftover.Remove(st.folder) }

func (st *stage) equip(ctx context.Context, r runner.Runner) (err error) {
	if st.toolchain, err = r.Equip(ctx, st.Site); err != nil {
		return err
	}
	if slices.Contains(st.toolchain.Mounts, sandbox.Mount{Source: st.Tree, Target: st.Root}) {
		return st.makeMountPoints()
	}
	return nil
}

// makeMountPoints makes room in the copy, which is shown read-only at the worktree's path, for what is shown below that.
func (st *stage) makeMountPoints() error {
	tree, err := os.OpenRoot(st.Tree)
	if err != nil {
		return err
	}
	defer tree.Close()
	for _, m := range slices.Concat(st.mounts, st.toolchain.Mounts) {
		rest, inside := sandbox.Below(st.Root, m.Target)
		switch info, missing := os.Stat(m.Source); {
		case !inside || missing != nil:
		case info.IsDir():
			err = errors.Join(err, tree.MkdirAll(rest, 0o755))
		default:
			err = errors.Join(err, tree.MkdirAll(filepath.Dir(rest), 0o755), tree.WriteFile(rest, nil, 0o644))
		}
	}
	return err
}

// An exit is how a command ended.
type exit struct {
	status         int
	stdout, stderr []byte
	// stopped says why there is no status.
	stopped error
}

// run stops the command at a timeout, or once it has printed more than limit bytes on one stream.
func (st *stage) run(ctx context.Context, argv []string, timeout time.Duration, limit int) (e exit) {
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("it took longer than %v", timeout))
	defer cancel()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	stdout, stderr := &capture{limit: limit, full: stop}, &capture{limit: limit, full: stop}
	home, _ := os.UserHomeDir()
	e.status, e.stopped = st.opts.Sandbox.Run(ctx, sandbox.Spec{
		Argv: argv, Dir: filepath.Join(st.Tree, st.Cwd), Env: st.environment(), Stdout: stdout, Stderr: stderr,
		Memory: st.opts.Memory, Disk: st.opts.Disk,
		Mounts: slices.Concat(st.mounts, st.toolchain.Mounts),
		// Any of these may lie in a system folder, as /usr/src/app does.
		Hidden: append([]string{st.Root, home, filepath.Dir(st.opts.RunsDir)}, st.toolchain.Hidden...),
	})
	e.stdout, e.stderr = stdout.kept, stderr.kept
	if e.stopped = cmp.Or(e.stopped, stdout.overflow(), stderr.overflow()); errors.Is(e.stopped, sandbox.ErrNotStarted) {
		e.stopped = fmt.Errorf("%w: %s", e.stopped, runner.Complaint(nil, e.stderr))
	}
	return e
}

// environment inherits nothing: a toolchain names each variable that it passes on.
func (st *stage) environment() []string {
	path := slices.Concat(st.toolchain.Path, []string{"/usr/local/bin", "/usr/bin", "/bin"})
	return append([]string{
		"PATH=" + strings.Join(path, string(os.PathListSeparator)), "HOME=" + st.Home, "TMPDIR=/tmp",
		"USER=needle", "LANG=C.UTF-8", "TERM=dumb", "GIT_CONFIG_NOSYSTEM=1", "GIT_OPTIONAL_LOCKS=0",
	}, st.toolchain.Env...)
}

// maxText is how much of a command's output a model gets, in bytes.
const maxText = 12 << 10

// A capture keeps the start of a stream, and calls full when there is more.
type capture struct {
	limit   int
	full    func(error)
	kept    []byte
	dropped bool
}

func (c *capture) Write(p []byte) (int, error) {
	room := min(len(p), c.limit-len(c.kept))
	if c.kept = append(c.kept, p[:room]...); room < len(p) {
		c.dropped = true
		c.full(c.overflow())
	}
	return len(p), nil
}

func (c *capture) overflow() error {
	if !c.dropped {
		return nil
	}
	return fmt.Errorf("it printed more than %d KB", c.limit>>10)
}

// excerpt joins outputs, and leaves out their middle if they are long.
func excerpt(outputs ...[]byte) string {
	all := slices.Concat(outputs...)
	if cut := len(all) - maxText; cut > 0 {
		all = slices.Concat(all[:maxText/2], fmt.Appendf(nil, "\n[%d bytes left out]\n", cut), all[len(all)-maxText/2:])
	}
	return strings.ToValidUTF8(string(all), "\uFFFD")
}

// copyTree keeps links, modes and times, which Cargo's cache goes by. [os.CopyFS]
// keeps no times, and refuses a name that is not UTF-8.
func copyTree(from, to string) error {
	return filepath.WalkDir(from, func(source string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		target := to + source[len(from):]
		switch {
		case entry.IsDir():
			return os.MkdirAll(target, 0o755)
		case entry.Type() == fs.ModeSymlink:
			link, err := os.Readlink(source)
			if err != nil {
				return err
			}
			return os.Symlink(link, target)
		case entry.Type().IsRegular():
			return copyFile(source, target)
		default: // a socket or a pipe that a test has left in a cache
			return nil
		}
	})
}

func copyFile(source, target string) error {
	in, err := os.Open(source)
	if err != nil {
		return err
	}
	defer in.Close()
	info, err := in.Stat()
	if err != nil {
		return err
	}
	out, err := os.OpenFile(target, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return errors.Join(err, out.Close(), os.Chtimes(target, info.ModTime(), info.ModTime()))
}
