//go:build cgo

package e2e_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/needle/needle"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/needletest/testrepo"
	"github.com/needle/needle/needletest"
	"github.com/needle/needle/resolver"
	"github.com/needle/needle/snapshot/outline/treesitter"
)

func TestARunHoldsForOneSetOfDependencies(t *testing.T) {
	testrepo.Program(t, "bwrap")
	for name, c := range map[string]struct{ archive, dependency, broken string }{
		"node_modules": {`-- package.json --
{}
-- double.js --
function double(n) { return require("factor") * n; }
module.exports = { double };
-- double.test.js --
const { double } = require("./double");
const { test } = require("node:test");
test("doubles", () => { require("assert").equal(double(2), 4); });
-- node_modules/factor/index.js --
module.exports = 2;
`, "node_modules/factor/index.js", "module.exports = 3;\n"},
		".venv": {`-- doubling.py --
import factor
def double(n: int) -> int: return factor.FACTOR * n
-- test_double.py --
from doubling import double
def test_doubles() -> None: assert double(2) == 4
`, "", "FACTOR = 3\n"},
	} {
		t.Run(name, func(t *testing.T) {
			p := attach(t, needletest.FromTxtar(t, "-- .gitignore --\n"+name+"\n"+c.archive), needle.Options{TrustTests: true, Languages: treesitter.All()})
			if name == "node_modules" {
				testrepo.Program(t, "node")
			} else {
				testrepo.Pytest(t)
				require.NoError(t, exec.CommandContext(t.Context(), testrepo.Program(t, "python3"), "-m", "venv", "--without-pip", "--system-site-packages", p.Path(name)).Run())
				packages, _ := filepath.Glob(p.Path(".venv/lib/*/site-packages"))
				c.dependency, _ = filepath.Rel(p.Dir, filepath.Join(packages[0], "factor.py"))
				p.Write(c.dependency, "FACTOR = 2\n")
			}
			need := needle.Tests("double")
			status := func() claim.TestStatus { return p.cached(need, resolver.ExactHit).Evidence[0].Status }
			test := p.resolve(need.Run()).Evidence[0]
			require.Equal(t, claim.Passed, test.Status, test.Reason)

			printed := exec.CommandContext(t.Context(), test.Argv[0], test.Argv[1:]...)
			printed.Dir, printed.Env = p.Dir, append(os.Environ(), "PYTHONDONTWRITEBYTECODE=1", "PYTEST_ADDOPTS=-p no:cacheprovider")
			output, err := printed.CombinedOutput()
			require.NoError(t, err, "the printed command has the same packages: %s", output)
			assert.Equal(t, []claim.TestStatus{claim.Passed, claim.Passed}, []claim.TestStatus{status(), status()})

			p.Write(c.dependency, c.broken)
			assert.Equal(t, claim.Located, status())
			assert.Equal(t, claim.Failed, p.resolve(need.Run()).Evidence[0].Status)
		})
	}
}
