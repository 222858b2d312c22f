package certificate_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/needle/needle/certificate"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/needletest/testrepo"
	"github.com/needle/needle/internal/snapshot/public"
	"github.com/needle/needle/snapshot/outline/treesitter"
)

// coldAndWarm opens a repository twice, and has the second judge parse all of it.
func coldAndWarm(t *testing.T, archive string) (cold, warm judge) {
	t.Helper()
	dir := testrepo.Plain(t, archive).Dir
	cold, warm = openJudge(t, dir, treesitter.All()...), openJudge(t, dir, treesitter.All()...)
	source := warm.Index.Source(t.Context(), warm.snap, claim.World{})
	for _, file := range warm.snap.FilesIn("") {
		source.Unit(file.Path)
	}
	return cold, warm
}

func needsScripts(t *testing.T) {
	t.Helper()
	if len(treesitter.All()) == 0 {
		t.Skip("this build has no cgo")
	}
}

func TestAMadeNameIsFoundByANewValidator(t *testing.T) {
	needsScripts(t)
	for _, name := range []string{"<listen ready>", "<start>", "<code>", "<describe Client>.client"} {
		cold, warm := coldAndWarm(t, `-- main.js --
listen("ready");
start();
if (debug) level = 1;
-- main.test.js --
describe("Client", () => {
  const client = open();
  it("opens", () => client.get());
});
`)
		for _, j := range []judge{warm, cold} {
			identity, err := j.Identify(t.Context(), public.Of(j.snap), claim.Subject{Kind: claim.Symbol, Name: name}, claim.World{})
			require.NoError(t, err)
			assert.True(t, identity.Known(), identity.Reason)
		}
	}
}

func TestTheCallsOfAStepDoNotDependOnWhatWasReadBefore(t *testing.T) {
	cold, warm := coldAndWarm(t, `-- go.mod --
module m
-- a.go --
package a
func Open() { println() }
-- a_test.go --
package a
func Start() { Open() }
-- b/b_test.go --
package b
import a "m"
func start() { a.Open() }
`)
	p := claim.Proposal{Subject: claim.Subject{Kind: claim.Symbol, Name: "Start"}, Flow: steps("a_test.go:Start > a.go:Open Open")}
	requireOneClosure(t, p, cold, warm)
}

func TestEachTestThatIsFoundIsAccepted(t *testing.T) {
	j := newJudge(t, "-- a.go --\npackage a\nimport \"flag\"\n"+
		"func define(s *Stats) { flag.IntVar(&s.Blobs.Used, \"used\", 0, \"\") }\n"+
		"type Stats struct {\nBlobs struct{ Used int `json:\"used\"` }\nSize struct{ Used int `json:\"used\"` }\n}\n"+`-- a_test.go --
package a
import "testing"
func TestBlobs(t *testing.T) { var s Stats; s.Blobs.Used = 1 }
func TestSize(t *testing.T) { var s Stats; s.Size.Used = 1 }
`)
	subject := claim.Subject{Kind: claim.CLIOption, Name: "--used"}
	tests := j.provedTests(t, subject, claim.World{}, 4)
	j.requireVerdict(t, claim.Proposal{Subject: subject, Tests: tests}, "")
}

func TestAKeyOfTwoStarsFillsNoRecord(t *testing.T) {
	needsScripts(t)
	j, _ := coldAndWarm(t, `-- cli.js --
import { program } from "commander";
function main() {
  const all = program.option("--depth <n>").opts();
  [1]["**"] = all;
  (1 + 2)["**"] = all;
  walk(all.depth);
}
function walk(depth) { return depth + 1; }
`)
	j.requireVerdict(t, claim.Proposal{Subject: setting("--depth"), Flow: steps("cli.js:main > walk walk")}, "")
}

// A file that only may have a word is passed over by a new process, so it must be by one that has read it.
func TestWritersDoNotDependOnWhatWasReadBefore(t *testing.T) {
	needsScripts(t)
	cold, warm := coldAndWarm(t, `-- a.py --
class Bag:
    def __init__(self): self._items = []
    def size(self): return len(self._items)
-- b.py --
class Group:
    name: str
def copy(values): return Group(**values).items()
`)
	requireOneClosure(t, claim.Proposal{Subject: claim.Subject{Name: "Bag._items"}, Flow: steps("a.py:Bag.__init__ > Bag.size _items")}, cold, warm)
}

func requireOneClosure(t *testing.T, p claim.Proposal, cold, warm judge) {
	t.Helper()
	var closures [][]certificate.Dependency
	for _, j := range []judge{cold, warm} {
		certificates, err := j.Validate(t.Context(), public.Of(j.snap), "repository", p)
		require.NoError(t, err)
		closures = append(closures, certificates[0].Closure)
	}
	assert.Equal(t, closures[0], closures[1])
}
