//go:build cgo

package treesitter_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/needle/needle/claim"
)

// Each archive starts with evidence, as "flow SUBJECT | STEPS" or "location PATH:SYMBOL", each followed by
// edits: "fresh | FILE | OLD | NEW", or "stale" with the same and perhaps a part of the reason.
func TestClosures(t *testing.T) {
	for _, name := range []string{"detached", "replaced"} {
		j, cases := load(t, "closures/"+name)
		var p claim.Proposal
		for _, line := range cases {
			fields := strings.Split(line, " | ")
			switch verb, subject, _ := strings.Cut(fields[0], " "); verb {
			case "flow":
				p = claim.Proposal{Subject: subjectOf(subject), Flow: flowOf(fields[1])}
			case "location":
				path, symbol, _ := strings.Cut(subject, ":")
				p = claim.Proposal{
					Subject:   claim.Subject{Kind: claim.Symbol, Name: symbol, Within: path},
					Locations: []claim.Citation{{Role: claim.Primary, Path: path, Symbol: symbol}},
				}
			default:
				t.Run(name+"/"+line, func(t *testing.T) {
					verdict := j.replayEdited(t, p, fields[1], fields[2], fields[3])
					assert.Equal(t, verb == "fresh", verdict.Fresh, verdict.Reason)
					assert.Contains(t, verdict.Reason, strings.Join(fields[4:], ""))
					assert.Equal(t, verb == "fresh", verdict.Claims[len(verdict.Claims)-1] && verdict.Claims[0])
				})
			}
		}
	}
}

// A file that only may hold a word is passed over by a new process, so it must be by one that has read it.
func TestAClosureDoesNotDependOnWhatWasReadBefore(t *testing.T) {
	const files = `-- a.py --
class Bag:
    def __init__(self): self._items = []
    def size(self): return len(self._items)
-- b.py --
class Group:
    name: str
def copy(values): return Group(**values).items()
`
	p := claim.Proposal{Subject: subjectOf("Bag._items"), Flow: flowOf("a.py:Bag.__init__ > Bag.size _items")}
	cold, err := newJudge(t, files).validate(t, p)
	require.NoError(t, err)
	j := newJudge(t, files)
	require.True(t, j.identify(t, subjectOf("copy"), claim.World{}).Known())
	warm, err := j.validate(t, p)
	require.NoError(t, err)
	assert.Equal(t, cold.Closure, warm.Closure)
}
