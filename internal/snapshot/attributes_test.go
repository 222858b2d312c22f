package snapshot_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/needle/needle/internal/needletest/testrepo"
	"github.com/needle/needle/internal/snapshot"
)

func TestLinguistAttributesAgreeWithGit(t *testing.T) {
	r := testrepo.New(t, `
-- .gitattributes --
[attr]made -diff linguist-generated
* text=auto
*.pb.go linguist-generated=true
  # *.go linguist-generated
dist/** made
deps/** linguist-vendored
deps/ours/** -linguist-vendored
folder/ linguist-vendored
/top.go linguist-vendored linguist-generated
"with space/*"	linguist-vendored
-- api/.gitattributes --
kept.pb.go linguist-generated=false
sub/*.go !linguist-generated
`)
	tree := open(t, r.Dir, nil)
	states := map[string]snapshot.Attribute{"set": snapshot.Set, "true": snapshot.Set, "unset": snapshot.Unset, "false": snapshot.Unset}
	for range 2 {
		for i, path := range []string{
			"a.go", "a.pb.go", "api/a.pb.go", "api/kept.pb.go", "api/sub/a.pb.go", "dist/x/a.js", "x/dist/a.js", "deps/a/b.c", "deps/ours/b.c",
			"folder/a.go", "top.go", "api/top.go", "with space/a.go",
		} {
			fields := strings.Split(r.Git("check-attr", "-z", "linguist-generated", "linguist-vendored", "--", path), "\x00")
			got, err := snapshot.Remember(take(t, tree), [32]byte{byte(i)}, func(s *snapshot.Snapshot) (snapshot.Linguist, error) { return s.Linguist(path) })
			require.NoError(t, err)
			assert.Equal(t, snapshot.Linguist{Generated: states[fields[2]], Vendored: states[fields[5]]}, got, path)
		}
		r.Write("deps/.gitattributes", "*.c linguist-generated\n")
		r.Write("api/.gitattributes", "")
	}
}
