package snapshot

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os/exec"
	"strings"
	"unicode"
)

// ErrRevision means that there is no such commit to compare a snapshot with.
var ErrRevision = errors.New("cannot compare with the revision")

// blobIDsFile keeps, by digest, the ID of the blob that a file was found to equal.
const blobIDsFile = blobPrefix + "ids"

// ChangedSince returns the content that a commit has at each path where the
// snapshot differs from it, in submodules too. That is nil for a path that is
// new, tracked or not, and empty for a credential file or one that is larger
// than [MaxRead]. The default revision is HEAD; before the first commit all is new.
//
// No filter is run. A file counts as unchanged if it differs only in CRLF for
// LF, or is what its Git LFS pointer names.
func (s *Snapshot) ChangedSince(ctx context.Context, revision string) (map[string][]byte, error) {
	s.recorder.invalidate() // commits are no part of the source
	top := s.tree.repositories()
	commit, err := top.git.resolve(ctx, revision)
	if err != nil {
		return nil, err
	}
	c := comparison{Snapshot: s, before: map[string][]byte{}, present: map[string]File{}, off: map[string]bool{}, cached: map[Digest]string{}, equal: map[Digest]string{}}
	for _, entries := range [][]*entry{s.entries, s.credentials} {
		for _, e := range entries {
			c.before[e.Path], c.present[e.Path] = nil, e.File
		}
	}
	for sum, id := range s.tree.cache.table(blobIDsFile, len(s.entries)) {
		c.cached[sum] = string(id)
	}
	if err := c.compare(ctx, top, commit); err != nil {
		return nil, err
	}
	if c.updated {
		putTable(s.tree.cache, blobIDsFile, maps.All(c.equal))
	}
	return c.before, nil
}

// resolve returns the commit that a user's revision names, or "" for a HEAD that has none yet.
func (g git) resolve(ctx context.Context, revision string) (string, error) {
	if revision == "" {
		revision = "HEAD"
	}
	refuse := func(why string) (string, error) { return "", fmt.Errorf("%w %.100q: %s", ErrRevision, revision, why) }
	switch {
	case !g.exists():
		return refuse("the folder is not a git repository")
	case revision[0] == '-' || len(revision) > 1024 || strings.ContainsFunc(revision, unicode.IsControl):
		return refuse("give a branch, a tag or a commit, such as main or HEAD~2")
	}
	commit, err := g.commitOf(ctx, revision)
	_, refused := errors.AsType[*exec.ExitError](err) // as for @{upstream} where there is none
	if revision != "HEAD" && commit == "" && (err == nil || refused) {
		return refuse("it does not name one commit of this repository; give a branch, a tag or a commit, such as main or HEAD~2")
	}
	return commit, err
}

// A comparison starts with every file as new, and takes in one commit for each repository.
type comparison struct {
	*Snapshot
	before  map[string][]byte
	present map[string]File
	off     map[string]bool // by the name of a git setting

	cached, equal map[Digest]string // blob IDs, from the cache and for it
	updated       bool
}

func (c *comparison) compare(ctx context.Context, r *repository, commit string) error {
	if commit == "" {
		return nil
	}
	lines, err := r.git.run(ctx, "", "ls-tree", "-r", "-z", "--full-tree", commit)
	if err != nil {
		return err
	}
	skipped := make(map[string]string, len(r.skipped))
	for _, b := range r.skipped {
		skipped[b.path] = b.id
	}
	var unsure []*blob
	for _, line := range lines {
		about, path, _ := strings.Cut(line, "\t") // about is "MODE TYPE ID"
		mode, _, _ := strings.Cut(about, " ")
		b := &blob{path: r.prefix + path, id: about[strings.LastIndexByte(about, ' ')+1:], mode: modeFromGit(mode)}
		if mode == gitlinkMode {
			if err := c.compareSubmodule(ctx, r, b); err != nil {
				return err
			}
			continue
		}
		file, present := c.present[b.path]
		if !present && skipped[path] == b.id || present && c.cached[file.Digest] == b.id && c.unchanged(ctx, file, b) {
			continue
		}
		unsure = append(unsure, b)
	}
	// Hashing a file is much cheaper than having git unpack it.
	same := make([]bool, len(unsure))
	positions := make([]int, len(unsure))
	for i := range positions {
		positions[i] = i
	}
	err = parallel(ctx, positions, batchSize, func(_ *struct{}, i int) error {
		data, err := c.contentAt(unsure[i].path)
		same[i] = data != nil && hashOf(commit).blobID(data) == unsure[i].id
		return err
	})
	if err != nil {
		return err
	}
	var differing []*blob
	for i, b := range unsure {
		if !same[i] || !c.unchanged(ctx, c.present[b.path], b) {
			differing = append(differing, b)
		}
	}
	return c.readEarlier(ctx, r.git, differing)
}

func (c *comparison) compareSubmodule(ctx context.Context, parent *repository, link *blob) error {
	submodule := parent.submodule(link.path + "/")
	if submodule == nil || submodule.prefix != link.path+"/" {
		c.before[link.path] = []byte{} // it has been removed, and its files are not known
		return nil
	}
	if !submodule.git.exists() {
		return nil
	}
	commit, err := submodule.git.commitOf(ctx, link.id) // if it was not fetched, all is new
	if err != nil {
		return err
	}
	return c.compare(ctx, submodule, commit)
}

// unchanged takes a file whose content is that of a blob, and reports whether its mode is too.
func (c *comparison) unchanged(ctx context.Context, file File, b *blob) bool {
	c.equal[file.Digest], c.updated = b.id, c.updated || c.cached[file.Digest] != b.id
	setting := "core.fileMode"
	if file.Mode == Symlink || b.mode == Symlink {
		setting = "core.symlinks"
	}
	if file.Mode != b.mode && !c.isOff(ctx, setting) {
		return false
	}
	delete(c.before, b.path)
	return true
}

// isOff reports whether the user's git has a setting turned off, as it does where the file system has no such mode.
func (c *comparison) isOff(ctx context.Context, setting string) bool {
	if _, known := c.off[setting]; !known {
		value, _ := gitAt(c.tree.root).output(ctx, "", "config", "--type=bool", "--get", setting) // fails if it is not set
		c.off[setting] = string(value) == "false\n"
	}
	return c.off[setting]
}

// contentAt returns what the snapshot has at path, or nil if that is nothing, too large or a credential file.
func (c *comparison) contentAt(path string) ([]byte, error) {
	if file, ok := c.File(path); ok && file.Size <= MaxRead {
		return c.Read(file)
	}
	return nil, nil
}

// readEarlier records the content of blobs that are not byte for byte what is at their paths now.
func (c *comparison) readEarlier(ctx context.Context, g git, blobs []*blob) error {
	var ids []string
	waiting := map[string][]*blob{}
	for _, b := range blobs {
		ids, waiting[b.id] = append(ids, b.id), append(waiting[b.id], b)
	}
	var unread error
	err := g.readBlobs(ctx, ids, func(id string, data []byte) {
		for _, b := range waiting[id] {
			file, present := c.present[b.path]
			if present && checksOutAs(data, file.Digest) && c.unchanged(ctx, file, b) {
				continue
			}
			if c.before[b.path] = data; data == nil || credential(b.path) {
				c.before[b.path] = []byte{}
			}
		}
		delete(waiting, id)
	})
	for _, b := range blobs {
		_, absent := c.absent.at(b.path)
		switch {
		case waiting[b.id] == nil:
		case absent || credential(b.path):
			c.before[b.path] = []byte{}
		case unread == nil:
			unread = fmt.Errorf("%w: git has not fetched what %q was then; git diff with that revision fetches it", ErrRevision, b.path)
		}
	}
	return cmp.Or(err, unread)
}

// checksOutAs reports whether git could write a blob to the disk as the content with this digest.
func checksOutAs(data []byte, sum Digest) bool {
	const pointer = "version https://git-lfs.github.com/spec/v1\n"
	switch {
	case data == nil:
		return false
	case bytes.HasPrefix(data, []byte(pointer)) && bytes.Contains(data, fmt.Appendf(nil, "\noid sha256:%x\n", sum[:])):
		return true
	default:
		return sha256.Sum256(data) == sum || sha256.Sum256(bytes.ReplaceAll(data, []byte("\n"), []byte("\r\n"))) == sum
	}
}
