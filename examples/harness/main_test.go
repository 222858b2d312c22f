package main

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheAgentAsksSubmitsMendsAndHits(t *testing.T) {
	var out strings.Builder
	require.NoError(t, run(t.Context(), &out))

	var resolutions []string
	for _, reply := range regexp.MustCompile(`\[tool\]\n(\w+):`).FindAllStringSubmatch(out.String(), -1) {
		resolutions = append(resolutions, reply[1])
	}
	assert.Equal(t, []string{"Miss", "Rejected", "ExactHit", "CompositeHit"}, resolutions, out.String())
	assert.Contains(t, out.String(), "satisfied: location; missing: flow", "the worker found the location")
	assert.Contains(t, out.String(), "send_legacy.go is being retired")
}
