package snapshot

import (
	"bufio"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"strings"

	"golang.org/x/sync/errgroup"
)

// blobPrefix starts the names of the cache files that are about git's objects.
const blobPrefix = "blobs-"

// gitlinkMode is the mode of a submodule in an index or a tree.
const gitlinkMode = "160000"

// A blob is a file as git has it.
type blob struct {
	path string // from the root of its repository
	id   string // in hexadecimal
	mode Mode
}

func (m Mode) forGit() string {
	return [...]string{Regular: "100644", Executable: "100755", Symlink: "120000"}[m]
}

func modeFromGit(mode string) Mode {
	for _, m := range []Mode{Executable, Symlink} {
		if m.forGit() == mode {
			return m
		}
	}
	return Regular
}

// commitOf returns the ID of the commit that a revision names, or "" if it names none.
func (g git) commitOf(ctx context.Context, revision string) (string, error) {
	out, err := g.output(ctx, "", "rev-parse", "--quiet", "--verify", revision+"^{commit}")
	if id := strings.TrimSpace(string(out)); strings.Trim(id, "0123456789abcdef") == "" {
		return id, err
	}
	return "", err // a range, or a negation
}

// readBlobs calls found for each of the blobs that the repository has, with
// nil for one that is larger than MaxRead. It fetches none.
func (g git) readBlobs(ctx context.Context, ids []string, found func(id string, data []byte)) error {
	if len(ids) == 0 {
		return nil
	}
	// In a partial clone cat-file gives up at the first blob that it cannot fetch.
	present, err := g.output(ctx, strings.Join(ids, "\n")+"\n",
		"rev-list", "--objects", "--no-object-names", "--ignore-missing", "--missing=allow-any", "--stdin")
	if err != nil {
		return err
	}
	out, in := io.Pipe()
	var parsing errgroup.Group
	parsing.Go(func() error {
		err := parseBlobs(bufio.NewReader(out), found)
		return errors.Join(err, out.CloseWithError(err))
	})
	err = g.pipe(ctx, strings.NewReader(string(present)), in, "cat-file", "--batch", "--buffer")
	return errors.Join(err, in.Close(), parsing.Wait())
}

// parseBlobs reads the output of git cat-file --batch.
func parseBlobs(out *bufio.Reader, found func(id string, data []byte)) error {
	for {
		header, err := out.ReadString('\n')
		if errors.Is(err, io.EOF) {
			return nil
		}
		var id, kind string
		var size int64
		if _, err := fmt.Sscan(header, &id, &kind, &size); err != nil {
			return fmt.Errorf("git cat-file printed %.100q: %w", header, err)
		}
		var data []byte
		if size <= MaxRead {
			data = make([]byte, size)
		}
		if _, err := io.ReadFull(out, data); err != nil {
			return err
		}
		if _, err := io.CopyN(io.Discard, out, size-int64(len(data))+1); err != nil {
			return err
		}
		found(id, data)
	}
}

// An objectFormat is the hash function of a repository.
type objectFormat struct {
	name    string
	newHash func() hash.Hash
}

// hashOf returns the format that an object's ID is in.
func hashOf(id string) objectFormat {
	if len(id) == 2*sha256.Size {
		return objectFormat{"sha256", sha256.New}
	}
	return objectFormat{"sha1", sha1.New}
}

func (f objectFormat) blobID(data []byte) string {
	sum := f.newHash()
	_, _ = fmt.Fprintf(sum, "blob %d\x00", len(data))
	sum.Write(data)
	return hex.EncodeToString(sum.Sum(nil))
}
