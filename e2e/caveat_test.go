package e2e_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/needletest"
)

func TestAStepThatIsNotHandedTheSettingSaysSo(t *testing.T) {
	archive, err := os.ReadFile("../certificate/testdata/loose.txtar")
	require.NoError(t, err)
	for _, c := range []struct{ option, field, last, caveat string }{
		{"--reverse", "Reverse", "flip", "is not passed --reverse, but is called under a condition on it"},
		{"--port", "Port", "fetch", "gets only a value that is computed from --port and others"},
		{"--port", "Port", "join", ""},
	} {
		n := needletest.Open(t, needletest.FromTxtar(t, string(archive)).Dir, nil)
		result := needletest.Submit(t, n, claim.Proposal{Subject: claim.Subject{Name: c.option}, Flow: []claim.Citation{
			{Role: claim.Producer, Path: "main.go", Symbol: "define"},
			{Role: claim.Carrier, Path: "main.go", Symbol: "run", Via: c.field},
			{Role: claim.Consumer, Path: "main.go", Symbol: c.last, Via: c.last},
		}})
		assert.Equal(t, c.caveat, result.Evidence[len(result.Evidence)-1].Caveat)
		assert.Contains(t, result.View, c.caveat)
	}
}
