package golang_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/needletest/testrepo"
	"github.com/needle/needle/internal/snapshot"
	"github.com/needle/needle/internal/snapshot/facts"
	"github.com/needle/needle/internal/snapshot/golang"
)

const twoModules = `
-- go.mod --
module example.com/outer
-- main.go --
package outer
-- tools/go.mod --
module example.com/tools

go 1.22
-- tools/gen/gen_test.go --
package gen

import (
	"fmt"
	"testing"
)

func TestGen(t *testing.T)      {}
func TestGenMore(t *testing.T)  {}
func Testify(t *testing.T)      {}
func BenchmarkGen(b *testing.B) {}
func FuzzGen(f *testing.F)      { f.Fuzz(func(*testing.T, int) {}) }
func Example_unchecked()        {}
func Example() {
	fmt.Println(1)
	// Output: 1
}
`

func open(t *testing.T, repo *testrepo.Repo, world claim.World) *facts.Source {
	t.Helper()
	tree, err := snapshot.Open(t.Context(), repo.Dir, &snapshot.Options{Sweep: true})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, tree.Close()) })
	snap, err := tree.Snapshot(t.Context())
	require.NoError(t, err)
	return facts.NewLibrary().Source(t.Context(), snap, world)
}

func TestBuildConstraints(t *testing.T) {
	project := golang.Language{}.Project(nil, claim.World{OS: "linux", Arch: "arm64", Tags: []string{"extra"}})
	for _, c := range []struct {
		name, header string
		builds       bool
	}{
		{"a_linux_test.go", "", true},
		{"windows.go", "", true},
		{"a_windows.go", "", false},
		{"a_linux_amd64.go", "", false},
		{"_a.go", "", false},
		{"a.go", "//go:build unix && extra\n\n", true},
		{"a.go", "//go:build ignore\n\n", false},
		{"a.go", "// +build !extra\n\n", false},
	} {
		assert.Equal(t, c.builds, project.Builds(c.name, read(c.header+"package p")), "%s %s", c.name, c.header)
	}
}

func TestImportsAcrossModules(t *testing.T) {
	project := open(t, testrepo.New(t, twoModules), claim.World{}).Unit("main.go").Project
	for path, want := range map[string]string{"example.com/tools/gen": "tools/gen", "example.com/outer": ""} {
		folder, ok := project.Import("main.go", path)
		assert.True(t, ok, path)
		assert.Equal(t, want, folder)
	}
	for _, path := range []string{"fmt", "example.com/outermost"} {
		_, ok := project.Import("main.go", path)
		assert.False(t, ok, path)
	}
}

func TestEachPlanRunsOneTest(t *testing.T) {
	repo := testrepo.New(t, twoModules)
	unit := open(t, repo, claim.World{}).Unit("tools/gen/gen_test.go")
	var planned []string
	for site := range unit.Sites() {
		plan, err := unit.Project.TestPlan(site.Unit.Path, site.Decl)
		if err != nil {
			continue
		}
		planned = append(planned, site.Name)
		require.Equal(t, "tools", plan.Cwd)
		require.Equal(t, []string{"go", "test", "./gen", "-run", "^" + site.Name + "$"}, plan.Argv)
		if testing.Short() {
			continue
		}
		command := exec.CommandContext(t.Context(), "go", append(plan.Argv[1:], "-v", "-vet=off")...)
		command.Dir = repo.Path(plan.Cwd)
		output, err := command.CombinedOutput()
		require.NoError(t, err, "%s", output)
		assert.Equal(t, 1, strings.Count(string(output), "--- PASS"), "%s", output)
		assert.Contains(t, string(output), "--- PASS: "+site.Name+" ")
	}
	assert.Equal(t, []string{"TestGen", "TestGenMore", "FuzzGen", "Example"}, planned)
}
