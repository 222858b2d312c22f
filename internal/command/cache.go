package command

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"time"

	"github.com/needle/needle/internal/codec"
	"github.com/needle/needle/internal/leftover"
	"github.com/needle/needle/internal/snapshot"
)

// A cache is the folder that keeps one runner's builds. A command sees only the
// folders inside its "mounts", so it cannot turn one of them into a link to another place.
type cache string

func (c cache) path(names ...string) string {
	return filepath.Join(append([]string{string(c)}, names...)...)
}

// cacheFor returns the slot's own cache only for the user's source, run at the user's word.
// A patch or a model gets a copy, which goes with the session, so it can spoil no later run.
func (s *Session) cacheFor(at *slot, use purpose, runner string) (cache, error) {
	name := string(use) + "-" + runner
	shared := filepath.Join(at.dir, name)
	if s.keepsBuilds {
		return cache(shared), os.MkdirAll(shared, 0o700)
	}
	own := filepath.Join(s.folder, name)
	if _, err := os.Stat(own); err != nil && copyTree(shared, own) != nil {
		_ = leftover.Remove(own) // there is none yet, or a part of one is worse than none
	}
	return cache(own), os.MkdirAll(own, 0o700)
}

// mountCaches gives the toolchain the folders that it asked for.
func (st *stage) mountCaches(c cache) (err error) {
	for name, target := range st.toolchain.Caches {
		err = errors.Join(err, st.addWritable(c.path("mounts", name), target))
	}
	return err
}

// A dated is a file's or a folder's content, and the time at which the cache first saw it so.
type dated struct {
	Digest [32]byte
	Since  int64
}

// date gives each file of a new copy the time that it had in the last, unless it differs. Cargo and Maven
// tell an edit by a later time, so with new times they would build everything, and with the worktree's miss an undo.
func (c cache) date(tree string, source *snapshot.Snapshot) error {
	var last map[string]dated
	if text, err := os.ReadFile(c.path("times")); err == nil && codec.Unmarshal(text, &last) != nil {
		last = nil
	}
	contents, now := map[string][32]byte{}, time.Now().UnixNano()
	for _, f := range source.Holding("") {
		if f.Mode != snapshot.Symlink {
			contents[f.Path] = f.Digest
		}
		for dir := f.Path; dir != "."; { // a folder is as new as the list of all that is below it
			dir = path.Dir(dir)
			names := contents[dir]
			contents[dir] = sha256.Sum256(append(names[:], f.Path...))
		}
	}
	times := make(map[string]dated, len(contents))
	for name, digest := range contents {
		d, known := last[name]
		if !known || d.Digest != digest {
			d = dated{digest, now}
		}
		times[name] = d
		if err := os.Chtimes(filepath.Join(tree, name), time.Time{}, time.Unix(0, d.Since)); err != nil {
			return err
		}
	}
	text, err := codec.Marshal(times)
	if err != nil {
		return err
	}
	return os.WriteFile(c.path("times"), text, 0o600)
}

// lendOutputs moves into the copy what was built from the same source by the same toolchain, and drops
// the rest. It returns a function that takes them back, for after a command that was not cut short.
func (c cache) lendOutputs(st *stage, source snapshot.ID) (takeBack func(), err error) {
	place := func(output string) string {
		return c.path("outputs", fmt.Sprintf("%x", sha256.Sum256(fmt.Append(source[:], output, stamp(st.toolchain.Files)))))
	}
	var lent []string
	for _, output := range st.toolchain.Outputs {
		if _, err := os.Lstat(filepath.Join(st.Tree, output)); err != nil { // else it is part of the source
			lent = append(lent, output)
			_ = os.Rename(place(output), filepath.Join(st.Tree, output)) // the first run has none
		}
	}
	return func() {
		for _, output := range lent {
			// The command may have put a link on the way.
			built := filepath.Join(st.Tree, output)
			if resolved, err := filepath.EvalSymlinks(built); err == nil && resolved == built {
				_ = os.Rename(built, place(output)) // losing it costs only time
			}
		}
	}, errors.Join(leftover.Remove(c.path("outputs")), os.Mkdir(c.path("outputs"), 0o700))
}
