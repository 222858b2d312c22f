package snapshot

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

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
