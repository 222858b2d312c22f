package certificate_test

import (
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/claim/evidence"
	"github.com/needle/needle/internal/needletest/testrepo"
	"github.com/needle/needle/internal/snapshot/public"
	"github.com/needle/needle/internal/worker/runner"
)

const suites = `
-- a/a.go --
package a

func Get() int { return 1 }
-- a/a_test.go --
package a

import (
	"testing"

	"github.com/stretchr/testify/suite"
)

type Store struct{ suite.Suite }
type Cache struct{ suite.Suite }
type Idle struct{ suite.Suite }
type Nested struct{ suite.Suite }

func TestStore(t *testing.T) { suite.Run(t, new(Store)) }
func TestCache(t *testing.T) { suite.Run(t, &Cache{}) }
func TestNested(t *testing.T) {
	t.Run("inner", func(t *testing.T) { suite.Run(t, new(Nested)) })
}

func (s *Store) TestGet()    { s.Equal(1, Get()) }
func (s *Store) TestGetAll() { s.Fail("another test ran") }
func (s *Store) check()      { Get() }
func (s *Cache) TestGet()    { s.Equal(2, Get()) }
func (s *Idle) TestGet()     { Get() }
func (s *Nested) TestGet()   { Get() }
`

func TestAMethodOfASuiteRunsAlone(t *testing.T) {
	archive := suites
	for _, name := range []string{"go.mod", "go.sum"} { // for a testify that is already downloaded
		text, err := os.ReadFile("../" + name)
		require.NoError(t, err)
		archive += "-- " + name + " --\n" + string(text)
	}
	j, dir := newJudge(t, archive), testrepo.Plain(t, archive).Dir
	cite := func(name string) claim.Proposal {
		return claim.Proposal{Subject: claim.Subject{Name: "Get"}, Tests: []claim.TestCitation{{Path: "a/a_test.go", Name: name}}}
	}
	for _, name := range []string{"Store.check", "Idle.TestGet", "Nested.TestGet"} {
		j.requireVerdict(t, cite(name), "is not a test")
	}

	p, err := evidence.Normalize(cite("Store.TestGet"))
	require.NoError(t, err)
	found := j.provedTests(t, p.Subject, p.World, 8)
	assert.ElementsMatch(t, append(cite("Cache.TestGet").Tests, p.Tests...), found)

	golang, err := runner.Named("go")
	require.NoError(t, err)
	for name, passes := range map[string]bool{"Store.TestGet": true, "Cache.TestGet": false} {
		certificates, err := j.Validate(t.Context(), public.Of(j.snap), "repository", cite(name))
		require.NoError(t, err)
		plan := certificates[0].Artifact.Parts[0].Plan
		command := exec.CommandContext(t.Context(), testrepo.Program(t, "go"), golang.Reporting(runner.Site{}, plan.Argv)[1:]...)
		command.Dir = dir
		output, _ := command.Output()
		judged := golang.Judge(runner.Run{Plans: [][]string{plan.Argv}, Status: command.ProcessState.ExitCode(), Stdout: output})
		verdict := judged.Results[0]
		assert.Equal(t, []bool{passes, !passes}, []bool{verdict.Passed, verdict.Failed}, "%s: %s", name, judged.Output)
	}
}
