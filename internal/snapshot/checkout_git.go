package snapshot

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
)

// maxCommits is how much history [Options.History] gives a checkout.
const maxCommits = 1000

// initRepository lays out an empty repository as gitrepository-layout(5)
// describes it, which takes neither git nor a template. The objects are beside
// the files, so that a copy of Dir need not copy them.
func (c *Checkout) initRepository() error {
	objects := filepath.Join(c.RunDir, "objects")
	c.Borrowed = []string{objects}
	return errors.Join(os.MkdirAll(filepath.Join(objects, "pack"), 0o755), os.MkdirAll(filepath.Join(c.Dir, ".git", "refs"), 0o755),
		c.writeGitFiles(map[string]string{
			"HEAD": "ref: refs/heads/main\n", "config": repositoryConfig("sha1"), "objects/info/alternates": filepath.ToSlash(objects) + "\n",
		}))
}

func (c *Checkout) writeGitFiles(files map[string]string) (err error) {
	for name, content := range files {
		file := filepath.Join(c.Dir, ".git", filepath.FromSlash(name))
		err = errors.Join(err, os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, []byte(content), 0o644))
	}
	return err
}

func repositoryConfig(format string) string {
	version, extensions := 0, ""
	if format != "sha1" {
		version, extensions = 1, "[extensions]\n\tobjectformat = "+format+"\n"
	}
	// No tree is ever written out of this repository, so no name in one can do harm.
	return fmt.Sprintf("[core]\n\trepositoryformatversion = %d\n\tbare = false\n\tfilemode = %t\n\tprotectNTFS = false\n\tprotectHFS = false\n"+
		"\tlogAllRefUpdates = false\n\tfsync = none\n[pack]\n\tcompression = 0\n[fastimport]\n\tunpackLimit = 0\n%s",
		version, runtime.GOOS != "windows", extensions)
}

// Commit gives the checkout's repository a HEAD and an index, if the user's
// folder has git. That costs as much as the copy did, so it is left until a
// command is to run there. Later calls do nothing.
//
// HEAD is one new commit of the snapshot, or with [Options.History] the user's
// own. No object of the user's is within reach unless it was copied here, and
// no credential file's content is.
func (c *Checkout) Commit(ctx context.Context) (err error) {
	c.committing.Lock()
	defer c.committing.Unlock()
	user := gitAt(c.origin.tree.root)
	if c.committed || !user.exists() {
		return nil
	}
	dir := filepath.Join(c.Dir, ".git")
	own, head := git{root: c.Dir, dir: dir, common: dir, private: true}, ""
	if c.origin.tree.gitHistory {
		if head, err = user.commitOf(ctx, "HEAD"); err != nil {
			return err
		}
	}
	if head == "" {
		err = c.commitSnapshot(ctx, own)
	} else {
		err = c.copyHistory(ctx, user, own, head)
	}
	c.committed = err == nil
	return err
}

// readTree moves the packs out of Dir, and makes the index that of HEAD.
func (c *Checkout) readTree(ctx context.Context, own git) error {
	packs := filepath.Join(own.dir, "objects", "pack")
	files, err := os.ReadDir(packs)
	for _, file := range files {
		err = errors.Join(err, os.Rename(filepath.Join(packs, file.Name()), filepath.Join(c.Borrowed[0], "pack", file.Name())))
	}
	if err == nil {
		_, err = own.output(ctx, "", "read-tree", "HEAD")
	}
	return err
}

// importInto has git fast-import read what write writes.
func importInto(ctx context.Context, own git, write func(io.Writer) error) error {
	out, in := io.Pipe()
	var writing errgroup.Group
	writing.Go(func() error {
		stream := bufio.NewWriterSize(in, 64<<10)
		err := errors.Join(write(stream), stream.Flush())
		return errors.Join(err, in.CloseWithError(err))
	})
	err := own.pipe(ctx, out, io.Discard, "fast-import", "--quiet", "--force", "--depth=0")
	if written := errors.Join(out.Close(), writing.Wait()); err == nil {
		return written
	}
	return err
}

// commitSnapshot commits the files byte for byte. One that cannot be read as the snapshot has it stays untracked.
func (c *Checkout) commitSnapshot(ctx context.Context, own git) error {
	if err := c.writeGitFiles(map[string]string{"info/attributes": "* -text -ident -filter -working-tree-encoding\n"}); err != nil {
		return err
	}
	err := importInto(ctx, own, func(stream io.Writer) error {
		const message = "The files as they were when this copy was made\n\nThe repository's history is not available here.\n"
		_, err := fmt.Fprintf(stream, "commit refs/heads/main\ncommitter Needle <> %d +0000\ndata %d\n%s", time.Now().Unix(), len(message), message)
		for _, e := range c.snapshot.entries {
			if err != nil {
				break
			}
			data, unread := c.snapshot.Read(e.File)
			if errors.Is(unread, ErrChanged) { // it has been edited here
				data, unread = c.origin.Read(e.File)
			}
			if unread == nil && trackable(e.File) {
				_, err = fmt.Fprintf(stream, "M %s inline %s\ndata %d\n%s\n", e.Mode.forGit(), quoteForGit(e.Path), len(data), data)
			}
		}
		return err
	})
	if err != nil {
		return err
	}
	return c.readTree(ctx, own)
}

// trackable reports whether git allows a file in an index.
func trackable(f File) bool {
	name := strings.ToLower(f.Path)
	return !strings.Contains("/"+name+"/", "/.git/") && (f.Mode != Symlink || path.Base(name) != ".gitmodules")
}

func quoteForGit(name string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(name) + `"`
}

// copyHistory copies the latest commits, less the blobs of credential files.
// Git is told to read an empty blob in their place, so commits keep their IDs.
func (c *Checkout) copyHistory(ctx context.Context, user, own git, head string) error {
	commits, shallow, err := user.latestCommits(ctx, head)
	if err != nil {
		return err
	}
	objects, withheld, err := user.objectsOf(ctx, commits)
	if err != nil {
		return err
	}
	format, config := hashOf(head), ""
	if user.convertsLineEndings(ctx) { // or git diff would show every line of every file
		config = "[core]\n\tautocrlf = input\n\tsafecrlf = false\n"
	}
	files := map[string]string{"HEAD": head + "\n", "config": repositoryConfig(format.name) + config}
	if len(shallow) > 0 {
		files["shallow"] = strings.Join(shallow, "\n") + "\n"
	}
	empty := format.blobID(nil)
	for _, id := range withheld {
		if id != empty {
			files["refs/replace/"+id] = empty + "\n"
		}
	}
	if err := errors.Join(c.writeGitFiles(files), os.MkdirAll(filepath.Join(own.dir, "objects", "pack"), 0o755)); err != nil {
		return err
	}
	// Given a file name, pack-objects would write its temporary files in the user's repository.
	out, in := io.Pipe()
	var packing errgroup.Group
	packing.Go(func() error {
		err := user.pipe(ctx, strings.NewReader(objects), in, "pack-objects", "--quiet", "--stdout", "--window=0", "--delta-base-offset")
		return errors.Join(err, in.CloseWithError(err))
	})
	err = own.pipe(ctx, out, io.Discard, "index-pack", "--stdin")
	if err := errors.Join(err, out.Close(), packing.Wait()); err != nil {
		return err
	}
	if _, err := own.output(ctx, "", "hash-object", "-w", "--stdin"); err != nil {
		return err
	}
	if err := c.readTree(ctx, own); err != nil {
		return err
	}
	return c.skipLeftOut(ctx, own)
}

// latestCommits returns up to maxCommits from head, and those of them whose parents are not all there.
func (g git) latestCommits(ctx context.Context, head string) (commits, shallow []string, err error) {
	out, err := g.output(ctx, "", "rev-list", "--parents", "--max-count="+strconv.Itoa(maxCommits), head)
	if err != nil {
		return nil, nil, err
	}
	parents := map[string][]string{}
	for line := range strings.Lines(string(out)) {
		ids := strings.Fields(line)
		commits, parents[ids[0]] = append(commits, ids[0]), ids[1:]
	}
	cut, _ := os.ReadFile(filepath.Join(g.common, "shallow"))
	for _, id := range commits {
		if strings.Contains(string(cut), id) || slices.ContainsFunc(parents[id], func(parent string) bool { return parents[parent] == nil }) {
			shallow = append(shallow, id)
		}
	}
	return commits, shallow, nil
}

// objectsOf lists, for pack-objects, what is here of some commits, and returns
// the blobs of credential files separately.
func (g git) objectsOf(ctx context.Context, commits []string) (objects string, withheld []string, err error) {
	list := func(filter string) (string, error) {
		out, err := g.output(ctx, strings.Join(commits, "\n")+"\n", "rev-list", "--objects", "--no-walk", "--missing=allow-any", filter, "--stdin")
		return string(out), err
	}
	all, err := list("--no-filter")
	if err != nil {
		return "", nil, err
	}
	others, err := list("--filter=blob:none")
	notBlob := map[string]bool{}
	for line := range strings.Lines(others) {
		notBlob[strings.Fields(line)[0]] = true
	}
	var kept strings.Builder
	for line := range strings.Lines(all) {
		if id, name, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " "); !notBlob[id] && credential(name) {
			withheld = append(withheld, id)
		} else {
			kept.WriteString(line)
		}
	}
	return kept.String(), withheld, err
}

func (g git) convertsLineEndings(ctx context.Context) bool {
	value, _ := g.output(ctx, "", "config", "--get", "core.autocrlf") // fails if it is not set
	return slices.Contains([]string{"true", "yes", "on", "1", "input"}, strings.ToLower(strings.TrimSpace(string(value))))
}

// skipLeftOut keeps git from showing as deleted the credential files, and what a sparse checkout leaves out.
func (c *Checkout) skipLeftOut(ctx context.Context, own git) error {
	index, err := own.readIndex(ctx)
	if err != nil {
		return err
	}
	var skipped strings.Builder
	for _, path := range index.paths {
		if _, absent := c.snapshot.absent.at(path); absent || credential(path) && !strings.HasSuffix(path, "/") {
			skipped.WriteString(path + "\x00")
		}
	}
	_, err = own.run(ctx, skipped.String(), "update-index", "--skip-worktree", "-z", "--stdin")
	return err
}
