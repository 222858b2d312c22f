package snapshot

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/needle/needle/internal/digest"
	"github.com/needle/needle/snapshot/internal/nofollow"
)

// ruleFile is what was last seen of a file that tells git what to list.
type ruleFile struct {
	stamp stamp
	sum   uint64 // of the content, kept only while the stamp is young
}

// check updates r, and reports whether the file changed. A young stamp is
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
	if !changed && !r.stamp.young {
		return false
	}
	old := *r
	*r = ruleFile{stamp: now.dated()}
	if r.stamp.young || !changed {
		sum := contentSum(path)
		changed = changed || sum != old.sum
		if r.stamp.young {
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
	git      git
	excluded []string // folders, as paths of the tree
	rulesState
	tracked []string // nil until it is needed
}

// rulesState is the part of rules that the stat cache keeps.
type rulesState struct {
	setting    [32]byte // everything that has a say and is no file
	paths      []string
	files      []ruleFile // one for each of paths
	index      ruleFile
	trackedSum [32]byte // of the tracked paths that decisions rest on
}

// reset has everything decided again. It is needed after a failure, which can
// leave stamps that are newer than the decisions made under them.
func (r *rules) reset() { r.setting = [32]byte{} }

func (r *rules) indexPath() string { return filepath.Join(r.git.dir, "index") }

// check reports whether earlier decisions may no longer hold. Each file is
// passed to watch and stamped before git reads it, so that no change is lost.
func (r *rules) check(ctx context.Context, root string, watch func(file string)) (changed bool, err error) {
	watch(filepath.Join(root, ".git", "HEAD"))
	r.git = gitAt(root)
	var usual []string
	if r.git.exists() {
		usual = r.git.usualRuleFiles()
	}
	if setting := digest.New("needle/rules/1").Text(r.git.dir).List(usual).List(r.excluded).Sum(); setting != r.setting {
		r.rulesState = rulesState{setting: setting, paths: usual, files: make([]ruleFile, len(usual))}
		r.tracked, changed = nil, true
	}
	if !r.git.exists() {
		return changed, nil
	}
	changed = r.checkFiles(watch) || changed
	for changed {
		paths, err := r.git.ruleFiles(ctx)
		if err != nil {
			return false, err
		}
		if slices.Equal(paths, r.paths) {
			break
		}
		r.paths, r.files = paths, make([]ruleFile, len(paths))
		r.checkFiles(watch)
	}
	watch(r.indexPath())
	if r.index.check(r.indexPath()) {
		// Most writes of the index leave its paths as they were.
		sum, err := r.loadTracked(ctx)
		changed, r.trackedSum = changed || sum != r.trackedSum, sum
		return changed, err
	}
	return changed, nil
}

func (r *rules) checkFiles(watch func(file string)) (changed bool) {
	for i, path := range r.paths {
		watch(path)
		changed = r.files[i].check(path) || changed
	}
	return changed
}

func (r *rules) loadTracked(ctx context.Context) ([32]byte, error) {
	paths, err := r.git.tracked(ctx)
	r.tracked = append([]string{}, paths...)
	return digest.New("needle/tracked/1").List(paths).Sum(), err
}

// decision is what becomes of a file or folder.
type decision uint8

const (
	undecided decision = iota
	leftOut
	untracked
	tracked // of a folder: it has tracked files below it
)

// decide judges paths, of which those of folders end in a slash.
func (r *rules) decide(ctx context.Context, paths []string) (map[string]decision, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	if r.git.exists() && r.tracked == nil {
		sum, err := r.loadTracked(ctx)
		if err != nil {
			return nil, err
		}
		if sum != r.trackedSum { // the index is being written, and the next check will see it
			r.trackedSum = [32]byte{}
		}
	}
	decisions := make(map[string]decision, len(paths))
	var ask []string
	for _, path := range paths {
		d := r.byName(path)
		if decisions[path] = d; d == untracked {
			ask = append(ask, path)
		}
	}
	if !r.git.exists() || len(ask) == 0 {
		return decisions, nil
	}
	ignored, err := r.git.ignored(ctx, ask)
	for _, path := range ignored {
		decisions[path], decisions[path+"/"] = leftOut, leftOut
	}
	return decisions, err
}

// byName decides all that does not take the ignore rules.
func (r *rules) byName(path string) decision {
	isFolder := strings.HasSuffix(path, "/")
	i, listed := slices.BinarySearch(r.tracked, path)
	switch {
	case isFolder && (listed || slices.Contains(r.excluded, path)): // a listed folder is a submodule
		return leftOut
	case listed, isFolder && i < len(r.tracked) && strings.HasPrefix(r.tracked[i], path):
		return tracked
	case credential(path):
		return leftOut
	default:
		return untracked
	}
}
