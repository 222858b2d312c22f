package snapshot_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/needle/needle/internal/needletest/testrepo"
	"github.com/needle/needle/internal/snapshot"
)

func TestFindPath(t *testing.T) {
	r := testrepo.New(t, "")
	for _, name := range []string{"flags.go", "pkg/a.go", "pkg/sub/a.go", "README", "Readme", "odd:5", `odd\name `, ".env"} {
		r.Write(name, "")
	}
	r.Commit()
	s := once(t, r.Dir, "")
	for want, readings := range map[snapshot.Location][]string{
		{Path: "pkg/a.go"}:              {"pkg/a.go", `pkg\a.go`, `.\pkg\a.go`, "./pkg//a.go", "pkg/a.go ", "`pkg/a.go`", `PKG\A.go`},
		{Path: "flags.go", Line: 5}:     {"flags.go:5", "flags.go:5:12", "flags.go:5:", "flags.go:5-9", "flags.go#L5-L9", " Flags.go:5\n"},
		{Path: "pkg/sub", Folder: true}: {"pkg/sub", "pkg/sub/", `Pkg\Sub\`},
		{Folder: true}:                  {"", ".", "./"},
		{Path: "Readme"}:                {"Readme"},
		{Path: "odd:5"}:                 {"odd:5"},
		{Path: `odd\name `}:             {`odd\name `},
	} {
		for _, typed := range readings {
			got, err := s.FindPath(typed)
			assert.NoError(t, err, typed)
			assert.Equal(t, want, got, typed)
		}
	}
	for typed, want := range map[string]string{
		"readme":            "did you mean README or Readme?",
		"a.go":              "did you mean pkg/a.go or pkg/sub/a.go?",
		"project/flags.go":  "did you mean flags.go?",
		"../flags.go":       "did you mean flags.go?",
		"other/sub":         "did you mean pkg/sub?",
		"falgs.go":          "did you mean flags.go?",
		"flags":             "did you mean flags.go?",
		"pkg:5":             "did you mean pkg?",
		".env":              "credential file",
		"nothing/alike.txt": "or it is ignored",
		" ":                 "no file or folder",
	} {
		_, err := s.FindPath(typed)
		assert.ErrorContains(t, err, want, typed)
	}
}

func TestARememberedPathFollowsTheFiles(t *testing.T) {
	r := testrepo.New(t, "-- pkg/a.go --\n")
	tree := open(t, r.Dir, nil)
	find := func(typed string) string {
		path, err := snapshot.Remember(take(t, tree), [32]byte{typed[0]}, func(s *snapshot.Snapshot) (string, error) {
			found, _ := s.FindPath(typed)
			return found.Path, nil
		})
		require.NoError(t, err)
		return path
	}
	assert.Equal(t, []string{"pkg", "pkg"}, []string{find("pkg"), find("Pkg")})
	r.Write("PKG/b.go", "")
	assert.Empty(t, find("Pkg"))
	r.Remove("pkg")
	assert.Equal(t, "PKG", find("pkg"))
}
