package snapshot

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// gitConfig is what git's settings say about ignoring.
type gitConfig struct {
	// files has, sorted, every file but the index and the .gitignore files that
	// affects what is ignored, or would if it existed.
	files []string
	// excludes is the user's own ignore file, or "".
	excludes string
}

// configVariable reports whether a NAME=VALUE of the environment gives git settings.
func configVariable(v string) bool { return strings.HasPrefix(v, "GIT_CONFIG_") }

func configVariables() []string {
	return slices.Sorted(slices.Values(slices.DeleteFunc(os.Environ(), func(v string) bool { return !configVariable(v) })))
}

func (g git) readConfig(ctx context.Context) (gitConfig, error) {
	fields, err := g.run(ctx, "", "config", "-z", "--list", "--show-origin")
	if !g.exists() && errors.Is(err, exec.ErrNotFound) { // a plain folder needs no git
		err = nil
	}
	files, excludes := g.usualRuleFiles(), g.userFile("ignore")
	for ; len(fields) >= 2; fields = fields[2:] {
		folder := g.root
		if origin, ok := strings.CutPrefix(fields[0], "file:"); ok {
			origin = absolute(g.root, origin)
			files, folder = append(files, origin), filepath.Dir(origin)
		}
		switch key, value, _ := strings.Cut(fields[1], "\n"); {
		case key == "core.excludesfile":
			if excludes = ""; value != "" {
				excludes = configPath(g.root, value)
				files = append(files, excludes)
			}
		case strings.HasPrefix(key, "include") && strings.HasSuffix(key, ".path"):
			files = append(files, configPath(folder, value))
			if strings.HasPrefix(key, "includeif.onbranch:") && g.exists() {
				files = append(files, filepath.Join(g.dir, "HEAD"))
			}
		}
	}
	return gitConfig{files: watchable(files), excludes: excludes}, err
}

// usualRuleFiles returns, sorted, the rule files that no setting needs to name.
func (g git) usualRuleFiles() []string {
	files := []string{absolute(g.root, "/etc/gitconfig"), g.userFile("config"), g.userFile("ignore")}
	if g.exists() {
		files = append(files, filepath.Join(g.common, "config"), filepath.Join(g.common, "info", "exclude"), filepath.Join(g.dir, "config.worktree"))
	}
	if home := homeFolder(); home != "" {
		files = append(files, absolute(g.root, filepath.Join(home, ".gitconfig")))
	}
	for _, variable := range []string{"GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM"} {
		if file := os.Getenv(variable); file != "" {
			files = append(files, absolute(g.root, file))
		}
	}
	return watchable(files)
}

// watchable sorts files, and drops "" and the null device. A watch on /dev
// would hear of every write to the null device.
func watchable(files []string) []string {
	files = slices.DeleteFunc(files, func(file string) bool { return file == "" || file == os.DevNull })
	slices.Sort(files)
	return slices.Compact(files)
}

// userFile returns the path of a file in git's XDG folder, or "" if there is no such folder.
func (g git) userFile(name string) string {
	config := os.Getenv("XDG_CONFIG_HOME")
	if home := homeFolder(); config == "" && home != "" {
		config = filepath.Join(home, ".config")
	}
	if config == "" {
		return ""
	}
	return absolute(g.root, filepath.Join(config, "git", name))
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
