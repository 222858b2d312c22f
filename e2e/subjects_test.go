package e2e_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/needle/needle"
)

func TestALinePastTheEndOfAFileIsReported(t *testing.T) {
	p := fetcher(t)
	p.Write("short.go", "package main\n\nfunc short() {}\n")
	for _, name := range []string{"short.go", "short.go:2", "short.go:3"} {
		result := p.resolve(needle.Locate(name))
		assert.True(t, result.Complete(), result.View)
	}
	result := p.resolve(needle.Locate("short.go:4"))
	assert.Empty(t, result.Evidence)
	assert.Contains(t, result.View, "short.go has 3 lines, so no line 4")
}

func TestTheTestsOfATestAreItsOwnCommand(t *testing.T) {
	result := fetcher(t).resolve(needle.Tests("TestOnce"))
	assert.Empty(t, result.Evidence)
	assert.Contains(t, result.View, "TestOnce is itself a test")
	assert.Contains(t, result.View, "^TestOnce$")
	require.Len(t, result.Leads, 1)
	assert.Contains(t, result.Leads[0].Argv, "^TestOnce$")
}
