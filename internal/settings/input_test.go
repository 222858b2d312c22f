//go:build cgo

package settings_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/graph"
	"github.com/needle/needle/internal/settings"
)

// Each read of args leads back to args, so following every path would not end.
func TestACommandLineBuiltInManyStepsIsFollowed(t *testing.T) {
	steps := "    args = ['--retries']\n" + strings.Repeat("    args = args + ['x']\n", 30)
	g := open(t, `-- app.py --
import argparse

def main(argv):
    parser = argparse.ArgumentParser()
    parser.add_argument("--retries", help="how often to try")
    return parser.parse_args(argv)
-- test_app.py --
from app import main

def test_runs():
`+steps+`    main(args)

def test_compares():
`+steps+`    assert args == []
`)
	defs, _ := settings.Find(g, claim.Subject{Kind: claim.CLIOption, Name: "--retries"})
	require.Len(t, defs, 1)
	for name, want := range map[string]graph.Certainty{"test_runs": graph.Certain, "test_compares": graph.No} {
		_, got := defs[0].SetBy(g, g.Unit("test_app.py").Named(name)[0].Node())
		assert.Equal(t, want, got, name)
	}
}
