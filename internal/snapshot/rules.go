package snapshot

import (
	"cmp"
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sort"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/needle/needle/internal/digest"
	"github.com/needle/needle/internal/snapshot/nofollow"
)

// ruleFile is what was last seen of a file that tells git what to list.
type ruleFile struct {
	stamp stamp
	sum   uint64 // of the content, kept only while the stamp is racy
}

// check updates r, and reports whether the file changed. A racy stamp is
// settled by the content, which is cheaper than asking git again.
func (r *ruleFile) check(path string) (changed bool) {
	now, _ := lstat(path)
	if now.mode&os.ModeSymlink != 0 {
		now, _ = lstat(realPath(path))
	}
	if !now.mode.IsRegular() {
		now = stamp{}
	}
	changed = !r.stamp.same(now)
	if !changed && !r.stamp.racy {
		return false
	}
	old := *r
	*r = ruleFile{stamp: now.withRacy()}
	if r.stamp.racy || !changed {
		sum := contentSum(path)
		changed = changed || sum != old.sum
		if r.stamp.racy {
			r.sum = sum
		}
	}
	return changed
}

func contentSum(path string) uint64 {
	file, err := os.OpenFile(path, nofollow.ReadFlags, 0)
	if err != nil {
		return 0
	}
	defer func() { _ = file.Close() }()
	sum := xxhash.New()
	_, _ = io.Copy(sum, file) // a short read gives another sum, which counts as a change
	return sum.Sum64()
}

// rules decides which paths are source, and knows when to decide again.
type rules struct {
	excluded []string // folders, as paths of the tree
	top      *repository
}

// repository holds the rules of the tree's root, with or without git, or of a
// submodule. The stat cache keeps all of it but git and tracked.
type repository struct {
	prefix string // "" for the root, and otherwise its folder, ending in a slash
	git    git

	setting  [32]byte // everything that affects the rules and is not a file
	config   gitConfig
	files    []ruleFile // one for each of config.files
	index    ruleFile
	indexSum [32]byte // of the tracked paths that decisions rest on
	// submodules has one item for each gitlink, checked out or not, sorted by prefix.
	submodules []*repository
	skipped    []blob // the files that git does not expect on the disk

	tracked []string // from prefix; nil until it is needed
}

// reset has everything decided again. It is needed after a failure, which can
// leave stamps that are newer than the decisions made under them.
func (r *rules) reset() { r.top.setting = [32]byte{} }

// A ruleCheck is one look at the rules of every repository of a tree.
type ruleCheck struct {
	root     string
	excluded []string
	// watch gets each file before it is stamped and git reads it, so that no change is lost.
	watch func(file string)

	changed   bool // earlier decisions may be wrong now
	restamped bool // the stat cache is behind
	reindexed bool // the skipped files may differ
}

func (c *ruleCheck) visit(ctx context.Context, r, parent *repository) error {
	dir := filepath.Join(c.root, filepath.FromSlash(r.prefix))
	c.watch(filepath.Join(dir, ".git", "HEAD"))
	if r.git = gitAt(dir); parent != nil && !r.git.isSubmoduleOf(parent.git) {
		r.git = git{root: dir}
	}
	usual := r.git.usualRuleFiles()
	setting := digest.New("needle/rules/2").Text(r.git.dir).List(usual).List(c.excluded).List(configVariables()).Sum()
	changed := setting != r.setting
	if changed {
		*r = repository{prefix: r.prefix, git: r.git, setting: setting, config: gitConfig{files: usual}, files: make([]ruleFile, len(usual))}
		c.changed, c.reindexed = true, true
	}
	if parent != nil && !r.git.exists() {
		return nil
	}
	for changed = c.checkFiles(r) || changed; changed; {
		config, err := r.git.readConfig(ctx)
		if err != nil {
			return err
		}
		changed = !slices.Equal(config.files, r.config.files)
		if c.changed, r.config = true, config; changed {
			r.files = make([]ruleFile, len(config.files))
			c.checkFiles(r)
		}
	}
	if !r.git.exists() {
		return nil
	}
	if c.checkFile(&r.index, filepath.Join(r.git.dir, "index")) {
		if err := c.readIndex(ctx, r); err != nil {
			return err
		}
	}
	for _, submodule := range r.submodules {
		if err := c.visit(ctx, submodule, r); err != nil {
			return err
		}
	}
	return nil
}

func (c *ruleCheck) checkFile(file *ruleFile, path string) (changed bool) {
	c.watch(path)
	before := *file
	changed = file.check(path)
	c.restamped = c.restamped || changed || *file != before
	return changed
}

func (c *ruleCheck) checkFiles(r *repository) (changed bool) {
	for i, path := range r.config.files {
		changed = c.checkFile(&r.files[i], path) || changed
	}
	return changed
}

func (c *ruleCheck) readIndex(ctx context.Context, r *repository) error {
	index, err := r.git.readIndex(ctx)
	if err != nil {
		return err
	}
	// Most writes of the index leave its paths as they were.
	sum := index.sum()
	c.changed = c.changed || sum != r.indexSum
	c.reindexed = c.reindexed || !slices.Equal(index.skipped, r.skipped)
	var submodules []*repository
	for _, path := range index.paths {
		if strings.HasSuffix(path, "/") {
			submodules = append(submodules, cmp.Or(r.submodule(r.prefix+path), &repository{prefix: r.prefix + path}))
		}
	}
	c.reindexed = c.reindexed || !slices.Equal(submodules, r.submodules)
	r.tracked, r.indexSum, r.skipped, r.submodules = index.paths, sum, index.skipped, submodules
	return nil
}

// submodule returns the submodule of r that is or contains path, or nil.
func (r *repository) submodule(path string) *repository {
	i := sort.Search(len(r.submodules), func(i int) bool { return r.submodules[i].prefix > path })
	if i > 0 && strings.HasPrefix(path, r.submodules[i-1].prefix) {
		return r.submodules[i-1]
	}
	return nil
}

// owner returns the innermost repository that is or contains path.
func (r *repository) owner(path string) *repository {
	if submodule := r.submodule(path); submodule != nil {
		return submodule.owner(path)
	}
	return r
}

// each visits r and every submodule below it, parents first.
func (r *repository) each(visit func(*repository)) {
	visit(r)
	for _, submodule := range r.submodules {
		submodule.each(visit)
	}
}

// decision is what becomes of a file or folder.
type decision uint8

const (
	undecided decision = iota
	leftOut
	untracked
	tracked // of a folder: it has tracked files below it, or is a submodule
)

// decide judges paths, of which those of folders end in a slash.
func (r *rules) decide(ctx context.Context, paths []string) (map[string]decision, error) {
	decisions := make(map[string]decision, len(paths))
	var ask []string
	for _, path := range paths {
		owner := r.top.owner(path)
		if err := owner.loadTracked(ctx); err != nil {
			return nil, err
		}
		d := leftOut
		if !slices.Contains(r.excluded, path) {
			d = owner.byName(path)
		}
		if decisions[path] = d; d == untracked {
			ask = append(ask, path)
		}
	}
	ignored, err := r.top.ignored(ctx, ask)
	for _, path := range ignored {
		decisions[path] = leftOut
	}
	return decisions, err
}

func (r *repository) loadTracked(ctx context.Context) error {
	if !r.git.exists() || r.tracked != nil {
		return nil
	}
	index, err := r.git.readIndex(ctx)
	if err != nil {
		return err
	}
	if r.tracked = index.paths; index.sum() != r.indexSum { // the index is being written, and the next check will see it
		r.indexSum = [32]byte{}
	}
	return nil
}

// byName decides all that does not take the ignore rules.
func (r *repository) byName(path string) decision {
	if r.prefix != "" && !r.git.exists() { // a submodule that is not checked out
		return leftOut
	}
	name := path[len(r.prefix):]
	i, listed := slices.BinarySearch(r.tracked, name)
	switch {
	case name == "", listed, strings.HasSuffix(name, "/") && i < len(r.tracked) && strings.HasPrefix(r.tracked[i], name):
		return tracked
	case credential(path):
		return leftOut
	default:
		return untracked
	}
}

// ignored returns the paths that match the ignore rules of the repositories
// that they are in. Those of folders end in a slash.
func (r *repository) ignored(ctx context.Context, paths []string) (ignored []string, err error) {
	names := map[*repository][]string{}
	for _, path := range paths {
		owner := r.owner(path)
		names[owner] = append(names[owner], path[len(owner.prefix):])
	}
	for owner, names := range names {
		if !owner.git.exists() {
			names = slices.DeleteFunc(names, newIgnorer(owner.git.root, owner.config.excludes).admits)
		} else if names, err = owner.git.ignored(ctx, names); err != nil {
			return nil, err
		}
		for _, name := range names {
			ignored = append(ignored, owner.prefix+name)
		}
	}
	return ignored, nil
}

// layout returns a copy of what it takes to find a path's repository and ask
// about it, which stays as it is while the tree is refreshed.
func (r *repository) layout() *repository {
	clone := &repository{prefix: r.prefix, git: r.git, config: r.config, skipped: r.skipped}
	for _, submodule := range r.submodules {
		clone.submodules = append(clone.submodules, submodule.layout())
	}
	return clone
}

// repositories returns the tree's repositories as the latest snapshot found them.
func (t *Tree) repositories() *repository {
	t = t.worktree()
	t.mu.RLock()
	defer t.mu.RUnlock()
	return t.rules.top.layout()
}
