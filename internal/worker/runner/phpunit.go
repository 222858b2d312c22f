package runner

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/needle/needle/internal/worker/sandbox"
)

const phpunitReport = "phpunit.xml"

func equipPHPUnit(_ context.Context, site Site, t *Toolchain) error {
	php, err := Installed(site.Root, "php")
	if err != nil {
		return err
	}
	t.install(php, "lib", "etc/php")
	settings, _ := filepath.Glob("/etc/php*") // they say which extensions are loaded
	t.mount(settings...)
	if phpunit, err := Installed(site.Root, "phpunit"); err == nil {
		t.install(phpunit)
	}
	for _, folder := range site.upwards() {
		t.addInstalled(site, filepath.Join(folder, "vendor"))
	}
	return nil
}

// addInstalled mounts a worktree's folder of installed packages at the same place in the copy, and reports whether it
// did.
func (t *Toolchain) addInstalled(site Site, folder string) bool {
	if site.Root == "" {
		return false
	}
	installed, mounted := filepath.Join(site.Root, folder), filepath.Join(site.Tree, folder)
	t.Dependencies = append(t.Dependencies, installed)
	// The repository controls its symbolic links, so neither path may lead out of its own tree.
	if _, inside := sandbox.Below(resolve(site.Root), resolve(installed)); !inside || site.Bare || !exists(installed) || exists(mounted) {
		return false
	}
	tree, err := os.OpenRoot(site.Tree)
	if err != nil {
		return false
	}
	defer tree.Close()
	if tree.MkdirAll(folder, 0o755) != nil {
		return false
	}
	t.mountAt(installed, mounted)
	return true
}

func phpunitInProject(root string) string {
	const program = "vendor/bin/phpunit"
	if _, err := fs.Stat(os.DirFS(root), program); err != nil {
		return ""
	}
	return program
}

func reportPHPUnit(site Site, argv []string) []string {
	return slices.Insert(argv, 1, "--log-junit", filepath.Join(site.Home, phpunitReport), "--no-coverage")
}

func splitPHPUnit(argv []string) (rest []string, selector string) {
	return withoutPattern(argv, "--filter")
}

func joinPHPUnit(rest, selectors []string) []string {
	return slices.Insert(rest, 1, "--filter", "/"+strings.Join(selectors, "|")+"/")
}

// readPHPUnit names each case as PHPUnit's filter does.
func readPHPUnit(run Run) (r report) {
	for _, c := range readJUnit(readReport(run.Home, phpunitReport)).all() {
		c.group, c.titles = "", []string{strings.ReplaceAll(c.group, ".", `\`) + "::" + c.titles[len(c.titles)-1]}
		r.cases = append(r.cases, c)
	}
	return r
}
