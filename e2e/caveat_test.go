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
		{"--reverse", "Reverse", "flip", "is tied to --reverse only by a condition on its call"},
		{"--port", "Port", "fetch", "is tied to --port only by a value that this has a part in"},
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
