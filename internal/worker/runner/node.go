package runner

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const nodeModules = "node_modules"

func nodePackage(name string) func(root string) string {
	return func(root string) string {
		if !exists(filepath.Join(root, nodeModules, name)) {
			return ""
		}
		return nodeModules + "/" + name
	}
}

func equipNode(ctx context.Context, site Site, t *Toolchain) error {
	if err := t.addNode(ctx, site); err != nil {
		return err
	}
	return t.addPackages(site, t.mountPackages)
}

func equipBun(ctx context.Context, site Site, t *Toolchain) error {
	bun, err := queryProgram(ctx, site, nil, "bun", "--print", "process.execPath")
	if err != nil {
		return err
	}
	// npm installs it under another name.
	bin := filepath.Join(site.Home, "bin")
	t.mountAt(bun[0], filepath.Join(bin, "bun"))
	t.Path, t.Files = append(t.Path, bin), append(t.Files, bun[0])
	return t.addPackages(site, t.mountPackages)
}

func (t *Toolchain) mountPackages(installed, folder string) error {
	t.mountAt(installed, folder)
	return os.Mkdir(folder, 0o755)
}

// equipVitest leaves the top of each node_modules writable, because Vite compiles its configuration
// to a file there. The packages in it are links to a read-only mount.
func equipVitest(ctx context.Context, site Site, t *Toolchain) error {
	if err := t.addNode(ctx, site); err != nil {
		return err
	}
	return t.addPackages(site, func(installed, folder string) error {
		mounted := filepath.Join(folder, ".needle", nodeModules)
		t.mountAt(installed, mounted)
		return errors.Join(os.MkdirAll(mounted, 0o755), linkPackages(installed, mounted, folder))
	})
}

func linkPackages(installed, mounted, folder string) error {
	entries, err := os.ReadDir(installed)
	for _, entry := range entries {
		name := entry.Name()
		from, to, link := filepath.Join(installed, name), filepath.Join(mounted, name), filepath.Join(folder, name)
		switch {
		case err != nil || strings.HasPrefix(name, ".vite") || name == ".cache":
		case entry.IsDir() && (strings.HasPrefix(name, "@") || name == ".bin"):
			err = errors.Join(os.Mkdir(link, 0o755), linkPackages(from, to, link))
		default:
			// A link to a workspace is relative, and must lead into the copy.
			if target, err := os.Readlink(from); err == nil {
				to = target
			}
			err = os.Symlink(to, link)
		}
	}
	return err
}

func (t *Toolchain) addNode(ctx context.Context, site Site) error {
	node, err := queryProgram(ctx, site, nil, "node", "--print", "process.execPath")
	if err != nil {
		return err
	}
	t.install(node[0], "lib")
	t.Env = append(t.Env, "npm_config_offline=true", "npm_config_update_notifier=false")
	return nil
}

// addPackages calls place for each node_modules of the worktree, to make it available in the copy.
func (t *Toolchain) addPackages(site Site, place func(installed, folder string) error) error {
	if site.Root == "" || site.Bare {
		return nil
	}
	for _, project := range site.foldersWith("package.json") {
		t.Dependencies = append(t.Dependencies, filepath.Join(site.Root, project, nodeModules))
		installed, folder := resolve(filepath.Join(site.Root, project, nodeModules)), filepath.Join(site.Tree, project, nodeModules)
		// One that git does not ignore is already in the copy. It must not be mounted, since it could be
		// a link to any folder.
		if exists(folder) || !exists(installed) {
			continue
		}
		if err := place(installed, folder); err != nil {
			return err
		}
		t.Hidden = append(t.Hidden, filepath.Join(installed, ".npmrc"), filepath.Join(installed, ".cache"))
	}
	return nil
}

// foldersWith lists the folders of the copy, other than links, that contain a file or lead to the working
// folder.
func (s Site) foldersWith(name string) (folders []string) {
	upwards := s.upwards()
	_ = filepath.WalkDir(s.Tree, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return nil
		}
		if entry.Name() == nodeModules || entry.Name() == ".git" {
			return fs.SkipDir
		}
		if folder, _ := filepath.Rel(s.Tree, path); slices.Contains(upwards, folder) || exists(filepath.Join(path, name)) {
			folders = append(folders, folder)
		}
		return nil
	})
	return folders
}
