//go:build cgo

package command_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/needletest/testrepo"
	"github.com/needle/needle/internal/snapshot/facts"
	"github.com/needle/needle/snapshot/outline/treesitter/all"
)

// derived returns the command that Needle gives for each test of a file, by the test's name.
func (p *project) derived(file string) map[string][]string {
	p.t.Helper()
	world, err := claim.World{}.Normalize()
	require.NoError(p.t, err)
	unit := facts.NewLibrary(all.Languages()...).Source(p.t.Context(), p.snapshot(), world).Unit(file)
	commands := map[string][]string{}
	for site := range unit.Sites() {
		if site.Test {
			plan, err := unit.Project.TestPlan(file, site.Decl)
			require.NoError(p.t, err, site.Name)
			commands[site.Name] = plan.Argv
		}
	}
	return commands
}

func TestGradleRunsOneTestOfKotlin(t *testing.T) {
	testrepo.SlowIfHeavy(t, "gradle")
	testrepo.EachRelease(t, func(t *testing.T, r testrepo.Release) {
		if filepath.Base(r.Folder) != "runners-new" {
			t.Skip("Kotlin's plugin is installed only for the newest Gradle")
		}
		p := sample(t, "kotlin")
		test := p.derived("src/test/kotlin/CartTest.kt")
		p.expect("gradle",
			expectation{test["adds up"], claim.Passed, ""},
			expectation{test["adds up wrongly"], claim.Failed, "expected: <3> but was: <2>"},
			expectation{test["isEmpty"], claim.Passed, ""})
	})
}

func TestBundlerRunsOneTestOfRuby(t *testing.T) {
	t.Parallel()
	testrepo.Program(t, "bundle")
	for runner, file := range map[string]string{"rspec": "spec/cart_spec.rb", "minitest": "test/cart_test.rb"} {
		p := sample(t, "bundler")
		var expected []expectation
		for name, argv := range p.derived(file) {
			require.Equal(t, []string{"bundle", "exec"}, argv[:2])
			expected = append(expected, expectation{argv, map[bool]claim.TestStatus{true: claim.Failed, false: claim.Passed}[strings.HasSuffix(name, "fails")], ""})
		}
		require.Len(t, expected, 2)
		p.expect(runner, expected...)
	}
}
