package snapshot

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"
)

// makeRepository lays out the checkout's .git as gitrepository-layout(5)
// describes it, which takes no template, and returns the paths of submodules.
func (c *Checkout) makeRepository(ctx context.Context, user git) (submodules []string, err error) {
	format, commit, err := user.head(ctx)
	if err != nil {
		return nil, err
	}
	if commit != "" && user.mayHaveCommitted(ctx, commit, c.origin.tree.credentials()) {
		commit = "" // with the history, git show would print what the snapshot leaves out
	}
	files := map[string]string{"HEAD": "ref: refs/heads/main\n", "config": repositoryConfig(format)}
	if commit != "" {
		if user.convertsLineEndings(ctx) { // or git diff would show every line of every file
			files["config"] += "[core]\n\tautocrlf = input\n\tsafecrlf = false\n"
		}
		c.Borrowed = appendObjectFolders(nil, filepath.Join(user.common, "objects"))
		files["HEAD"], files["objects/info/alternates"] = commit+"\n", filepath.ToSlash(c.Borrowed[0])+"\n"
		if shallow, err := os.ReadFile(filepath.Join(user.common, "shallow")); err == nil {
			files["shallow"] = string(shallow)
		}
	}
	dir := filepath.Join(c.Dir, ".git")
	err = errors.Join(os.MkdirAll(filepath.Join(dir, "objects", "info"), 0o755), os.Mkdir(filepath.Join(dir, "refs"), 0o755))
	for name, content := range files {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
	}
	if err != nil || commit == "" {
		return nil, err
	}
	own := git{root: c.Dir, dir: dir, common: dir}
	if _, err := own.run(ctx, "", "read-tree", commit); err != nil {
		return nil, err
	}
	if _, err := os.Stat(filepath.Join(user.dir, "info", "sparse-checkout")); err == nil {
		if err := c.skipAbsent(ctx, user, own); err != nil {
			return nil, err
		}
	}
	if c.snapshot.at(".gitmodules") == nil {
		return nil, nil
	}
	paths, err := own.tracked(ctx)
	return slices.DeleteFunc(paths, func(path string) bool { return !strings.HasSuffix(path, "/") }), err
}

func repositoryConfig(format string) string {
	version, extensions := 0, ""
	if format != "sha1" {
		version, extensions = 1, "[extensions]\n\tobjectformat = "+format+"\n"
	}
	return fmt.Sprintf("[core]\n\trepositoryformatversion = %d\n\tbare = false\n\tfilemode = %t\n%s",
		version, runtime.GOOS != "windows", extensions)
}

// head returns the object format, and the commit of HEAD if there is one.
func (g git) head(ctx context.Context) (format, commit string, err error) {
	if !g.exists() {
		return "sha1", "", nil
	}
	out, err := g.output(ctx, "", "rev-parse", "--show-object-format", "--quiet", "--verify", "HEAD")
	format, commit, _ = strings.Cut(strings.TrimSpace(string(out)), "\n")
	return format, commit, err
}

// mayHaveCommitted reports whether a commit or any before it has one of some paths, or that cannot soon be told.
func (g git) mayHaveCommitted(ctx context.Context, commit string, paths []string) bool {
	if len(paths) == 0 {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	arguments := []string{"rev-list", "--max-count=1", "--full-history", commit, "--"}
	for _, path := range paths {
		arguments = append(arguments, ":(literal)"+path)
	}
	found, err := g.output(ctx, "", arguments...)
	return err != nil || len(found) > 0
}

func (g git) convertsLineEndings(ctx context.Context) bool {
	value, _ := g.output(ctx, "", "config", "--get", "core.autocrlf") // fails if it is not set
	return slices.Contains([]string{"true", "yes", "on", "1", "input"}, strings.ToLower(strings.TrimSpace(string(value))))
}

// appendObjectFolders appends an object folder and those that it borrows from.
func appendObjectFolders(folders []string, dir string) []string {
	dir = realPath(dir)
	if slices.Contains(folders, dir) {
		return folders
	}
	folders = append(folders, dir)
	alternates, _ := os.ReadFile(filepath.Join(dir, "info", "alternates"))
	for line := range strings.Lines(string(alternates)) {
		other := absolute(dir, strings.TrimSuffix(line, "\n"))
		// A sandbox will show what is listed, so it must be an object folder.
		if _, err := os.Stat(filepath.Join(other, "pack")); err == nil {
			folders = appendObjectFolders(folders, other)
		}
	}
	return folders
}

// skipAbsent keeps git from showing as deleted what a sparse checkout leaves out.
func (c *Checkout) skipAbsent(ctx context.Context, user, own git) error {
	lines, err := user.run(ctx, "", "ls-files", "-z", "-t")
	if err != nil {
		return err
	}
	committed, err := own.tracked(ctx)
	if err != nil {
		return err
	}
	var absent strings.Builder
	for _, line := range lines {
		path, skipped := strings.CutPrefix(line, "S ")
		if _, known := slices.BinarySearch(committed, path); skipped && known && c.snapshot.at(path) == nil {
			absent.WriteString(path + "\x00")
		}
	}
	_, err = own.run(ctx, absent.String(), "update-index", "--skip-worktree", "-z", "--stdin")
	return err
}
