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

	"github.com/needle/needle/internal/worker/proctree"
	"github.com/needle/needle/internal/worker/sandbox"
)

// Installed returns the path of a program on PATH. It skips folders inside the worktree, whose
// contents the repository controls.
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

// queryProgram runs an installed program, outside the sandbox and the repository, to learn where its files
// are. This also resolves a version manager's shim.
func queryProgram(ctx context.Context, site Site, env []string, name string, args ...string) (lines []string, err error) {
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

// resolve follows a path's symbolic links, or returns it unchanged if that fails.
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

// mount mounts paths in the sandbox, read-only.
func (t *Toolchain) mount(paths ...string) {
	for _, path := range paths {
		if filepath.IsAbs(path) && !sandbox.InSystem(path) {
			t.Mounts = append(t.Mounts, sandbox.Show(path)...)
		}
	}
}

// mountAt mounts a folder in the sandbox, read-only, at another path.
func (t *Toolchain) mountAt(source, target string) {
	t.Mounts = append(t.Mounts, sandbox.Mount{Source: source, Target: target})
}

// install mounts the program at PREFIX/bin/NAME with some folders of its prefix, and puts it on
// PATH. If the prefix also has the user's other files, as the home folder does, it mounts the
// program alone.
func (t *Toolchain) install(program string, folders ...string) {
	program = resolve(program)
	bin := filepath.Dir(program)
	prefix := filepath.Dir(bin)
	t.Path, t.Files = append(t.Path, bin), append(t.Files, program)
	if _, shared := sandbox.Below(prefix, resolve(inHome())); shared || prefix == resolve(inHome(".local")) || filepath.Base(bin) != "bin" {
		t.mount(program)
		return
	}
	t.mount(bin)
	for _, folder := range folders {
		t.mount(filepath.Join(prefix, folder))
	}
}

// cache requests a persistent cache folder at target, and returns target.
func (t *Toolchain) cache(name, target string) string {
	if t.Caches == nil {
		t.Caches = map[string]string{}
	}
	t.Caches[name] = target
	return target
}

// forwardEnv forwards some environment variables of this process, if they are set and short.
func (t *Toolchain) forwardEnv(names ...string) {
	for _, name := range names {
		if value := os.Getenv(name); value != "" && len(value) <= 256 {
			t.Env = append(t.Env, name+"="+value)
		}
	}
}

// Relative makes the paths in some text relative to the root, since the path of the temporary copy
// means nothing to a reader.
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
