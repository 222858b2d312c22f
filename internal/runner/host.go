package runner

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"

	"github.com/needle/needle/internal/proctree"
	"github.com/needle/needle/internal/sandbox"
)

// Installed returns the path of a program on PATH. It passes over any in the
// worktree, which the repository may have put there.
func Installed(root, name string) (string, error) {
	for _, folder := range filepath.SplitList(os.Getenv("PATH")) {
		if _, ours := sandbox.Below(root, resolve(folder)); ours || !filepath.IsAbs(folder) {
			continue
		}
		if program, err := exec.LookPath(filepath.Join(folder, name)); err == nil {
			return program, nil
		}
	}
	return "", fmt.Errorf("%s is not installed, or is not on PATH", name)
}

// ask runs an installed program outside the sandbox and the repository, to
// learn where it keeps things. That sees through a version manager's shim.
func ask(ctx context.Context, site Site, env []string, name string, args ...string) (lines []string, err error) {
	program, err := Installed(site.Root, name)
	if err != nil {
		return nil, err
	}
	var stdout, stderr bytes.Buffer
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = filepath.VolumeName(program)+string(filepath.Separator), append(os.Environ(), env...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := proctree.Run(ctx, cmd); err != nil {
		return nil, fmt.Errorf("%s does not work (%w): %s", program, err, Complaint(nil, stderr.Bytes()))
	}
	return strings.Split(strings.TrimSpace(strings.ReplaceAll(stdout.String(), "\r\n", "\n")), "\n"), nil
}

// resolve returns a path without its links, or as it is if it leads nowhere.
func resolve(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// inHome returns a path in the user's home folder.
func inHome(names ...string) string {
	home, err := os.UserHomeDir()
	if err != nil {
		home = os.DevNull
	}
	return filepath.Join(append([]string{home}, names...)...)
}

// show makes paths visible, read-only.
func (t *Toolchain) show(paths ...string) {
	for _, path := range paths {
		if filepath.IsAbs(path) && !sandbox.InSystem(path) {
			t.Mounts = append(t.Mounts, sandbox.Show(path)...)
		}
	}
}

// showAt makes a folder visible, read-only, at another place.
func (t *Toolchain) showAt(source, target string) {
	t.Mounts = append(t.Mounts, sandbox.Mount{Source: source, Target: target})
}

// install shows the program at PREFIX/bin/NAME with some folders of its prefix, and puts it on PATH.
// Where the prefix is one that a user keeps other things in, it shows the program alone.
func (t *Toolchain) install(program string, folders ...string) {
	program = resolve(program)
	bin := filepath.Dir(program)
	prefix := filepath.Dir(bin)
	t.Path, t.Files = append(t.Path, bin), append(t.Files, program)
	if _, shared := sandbox.Below(prefix, resolve(inHome())); shared || prefix == resolve(inHome(".local")) || filepath.Base(bin) != "bin" {
		t.show(program)
		return
	}
	t.show(bin)
	for _, folder := range folders {
		t.show(filepath.Join(prefix, folder))
	}
}

// keep asks for a cache at a place.
func (t *Toolchain) keep(name, target string) string {
	if t.Caches == nil {
		t.Caches = map[string]string{}
	}
	t.Caches[name] = target
	return target
}

// pass hands on some variables of this process, if they are set and short.
func (t *Toolchain) pass(names ...string) {
	for _, name := range names {
		if value := os.Getenv(name); value != "" && len(value) <= 256 {
			t.Env = append(t.Env, name+"="+value)
		}
	}
}

// Relative writes the paths in some text from the root, as the copy's own mean nothing to a reader.
func (s Site) Relative(text string) string {
	tree := s.Tree + string(filepath.Separator)
	return strings.NewReplacer("file://"+tree, "", tree, "").Replace(text)
}

// upwards lists the working folder and each above it, as paths from the root.
func (s Site) upwards() []string {
	var folders []string
	for folder := path.Clean(s.Cwd); ; folder = path.Dir(folder) {
		if folders = append(folders, filepath.FromSlash(folder)); folder == path.Dir(folder) {
			return folders
		}
	}
}
