package sandbox

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// systemFolders contain the programs and libraries of the system. Some may be links into /usr.
func systemFolders() []string {
	return []string{"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/nix/store"}
}

// InSystem reports whether every sandbox shows a path.
func InSystem(path string) bool {
	return slices.ContainsFunc(systemFolders(), func(folder string) bool {
		_, ok := Below(folder, path)
		return ok
	})
}

// systemSettings are the parts of /etc that programs need in order to start.
func systemSettings() []string {
	return []string{"/etc/alternatives", "/etc/ld.so.cache", "/etc/localtime", "/etc/os-release", "/etc/mime.types",
		"/etc/protocols", "/etc/services", "/etc/ssl/certs", "/etc/ssl/openssl.cnf", "/etc/crypto-policies", "/etc/fonts"}
}

// A step is bubblewrap's arguments for one place in the sandbox.
type step struct {
	target string
	args   []string
}

func arguments(spec Spec) []string {
	args := []string{"--unshare-all", "--unshare-user", "--cap-drop", "ALL", "--new-session", "--die-with-parent",
		"--hostname", "localhost", "--json-status-fd", "3", "--proc", "/proc", "--dev", "/dev"}
	mounts := Show(systemSettings()...)
	for _, folder := range systemFolders() {
		if target, err := os.Readlink(folder); err == nil {
			args = append(args, "--symlink", target, folder)
		} else {
			mounts = append(mounts, Show(folder)...)
		}
	}
	mounts = append(mounts, spec.Mounts...)
	steps, emptied := hide(mounts, append([]string{"/usr/etc", "/usr/local/etc"}, spec.Hidden...))
	for _, m := range mounts {
		option := "--ro-bind-try"
		if m.Writable {
			option = "--bind-try"
		}
		steps = append(steps, step{m.Target, []string{option, m.Source, m.Target}})
	}
	// A folder comes before what is in it. At one place the last wins.
	slices.SortStableFunc(steps, func(a, b step) int { return cmp.Compare(len(a.target), len(b.target)) })
	for _, s := range steps {
		args = append(args, s.args...)
	}
	for _, folder := range append(emptied, "/") {
		args = append(args, "--remount-ro", folder)
	}
	args = append(args, "--chdir", spec.Dir, "--clearenv")
	for _, variable := range spec.Env {
		name, value, _ := strings.Cut(variable, "=")
		args = append(args, "--setenv", name, value)
	}
	return append(append(args, "--"), spec.Argv...)
}

// hide covers each hidden path wherever a mount would show it, and lists the folders that it emptied.
func hide(mounts []Mount, hidden []string) (steps []step, emptied []string) {
	hidden = realPaths(hidden)
	for _, m := range mounts {
		source, err := filepath.EvalSymlinks(m.Source)
		if err != nil {
			continue
		}
		var covered []string
		for _, path := range hidden {
			rest, shown := Below(source, path)
			if !shown || rest == "." || slices.ContainsFunc(covered, func(above string) bool { _, ok := Below(above, path); return ok }) {
				continue
			}
			covered = append(covered, path)
			target := filepath.Join(m.Target, rest)
			if info, err := os.Stat(path); err == nil && info.IsDir() {
				steps, emptied = append(steps, step{target, []string{"--tmpfs", target}}), append(emptied, target)
			} else {
				steps = append(steps, step{target, []string{"--ro-bind", os.DevNull, target}})
			}
		}
	}
	return steps, emptied
}

// realPaths resolves and sorts those paths that exist.
func realPaths(paths []string) (resolved []string) {
	for _, path := range paths {
		if path, err := filepath.EvalSymlinks(path); err == nil {
			resolved = append(resolved, path)
		}
	}
	slices.Sort(resolved)
	return resolved
}
