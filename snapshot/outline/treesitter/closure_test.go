//go:build cgo

package treesitter_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/needle/needle/claim"
)

// Each archive starts with evidence, as "flow SUBJECT | STEPS" or "location PATH:SYMBOL", each followed by
// edits: "fresh | FILE | OLD | NEW", or "stale" with the same and perhaps a part of the reason.
func TestClosures(t *testing.T) {
	for _, name := range []string{"detached", "replaced", "writers", "statements", "classes"} {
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
