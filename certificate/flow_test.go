package certificate_test

import (
	"testing"

	"github.com/needle/needle/claim"
)

const (
	define = "bound/main.go:define > "
	run    = define + "run N > "
	parse  = "byhand/main.go:parse > "
)

func TestTrueFlowsAreAccepted(t *testing.T) {
	j := programs(t)
	for name, c := range map[string]struct{ subject, flow string }{
		"a bound field":               {"--workers", define + "Config N > run N"},
		"a setter in another package": {"--workers", run + "pool/pool.go:Pool.SetSize SetSize > Pool.Full size"},
		"an interface call":           {"--workers", run + "pool/pool.go:Ring.Resize Resize"},
		"a constructor":               {"--workers", run + "pool/pool.go:NewCrew NewCrew > Crew.Heads heads"},
		"a map's keys":                {"--workers", run + "pool/pool.go:NewCrew NewCrew > Rota.Total heads"},
		"the callee's parameter":      {"--workers", run + "reserve slots"},
		"the caller's local":          {"--workers", run + "reserve count"},
		"the field that is passed":    {"--workers", run + "pool/pool.go:Ring.Resize cfg.N"},
		"a mistaken via":              {"--workers", run + "lease ctx"},
		"no via, and a step left out": {"--workers", define + "reserve"},
		"a value that sets itself":    {"--colour", define + "Colour.Set Colour > paint Colour"},
		"a package's variable":        {"--depth", "bound/main.go:depth > descend depth"},
		"a lookup by the literal":     {"--label", define + "title label"},
		"a tag":                       {"tagged:port", "tagged/config.go:File > Listen Port"},
		"a tag, decoded first":        {"tagged:port", "tagged/config.go:Load > File Port > Listen Port"},
		"a registered section":        {"store.tier", "tagged/config.go:Store > Put Tier"},
		"a switch with an index":      {"--width", parse + "columns width"},
		"a local closure":             {"--margin", parse + "inset margin"},
		"a local set in a branch":     {"--width", parse + "layout width > fill fill"},
		"a loop's next round":         {"--height", parse + "layout height > again again"},
		"one of two commands":         {"push:--force", "push/push.go:Define > Run force"},
		"that command's lookup":       {"push:--force", "push/push.go:Define > Asked force"},
	} {
		t.Run(name, func(t *testing.T) {
			j.requireVerdict(t, claim.Proposal{Subject: setting(c.subject), Flow: steps(c.flow)}, "")
		})
	}
}

func TestFalseFlowsAreNotProved(t *testing.T) {
	j := programs(t)
	for name, c := range map[string]struct{ subject, flow, refusal string }{
		"a neighbour's name":          {"--quiet", define + "run N", unproved + "flow[1]"},
		"a neighbour's field":         {"--workers", define + "hush Quiet", unproved + "flow[1]"},
		"reversed":                    {"--workers", "bound/main.go:run > define N", "wrong order"},
		"a context, before it is set": {"--workers", run + "greet greet", unproved + "flow[2]"},
		"a callback beside it":        {"--workers", run + "farewell farewell", unproved + "flow[2]"},
		"a logger":                    {"--workers", run + "Logf Logf", unproved + "flow[2]"},
		"the rest of what is built":   {"--workers", run + "pool/pool.go:Crew.Title Title", unproved + "flow[2]"},
		"a setter's other field":      {"--workers", run + "pool/pool.go:Pool.SetSize SetSize > Pool.Idle idle", unproved + "flow[3]"},
		"another type's Set":          {"--workers", define + "Colour.Set N > run N", unproved + "flow[1]"},
		"its definition, twice":       {"--workers", define + "define workers", unproved + "flow[1]"},
		"a map entry that is set":     {"--label", define + "query label", unproved + "flow[1]"},
		"a neighbouring tag":          {"host", "tagged/config.go:Load > Listen Port", unproved + "flow[1]"},
		"another type's tag":          {"tagged:port", "reply/reply.go:Reply.Port > Show Port", "is reply/reply.go:Reply.Port"},
		"a local that cases share":    {"--width", parse + "rows height", unproved + "flow[1]"},
		"a closure of another case":   {"--wrap", parse + "inset margin", unproved + "flow[1]"},
		"another command's flow":      {"push:--force", "pull/pull.go:Define > Run force", unproved + "flow[0]"},
		"another command's flag":      {"push:--force", "push/push.go:Define > pull/pull.go:Define force", unproved + "flow[1]"},
		"another command's lookup":    {"push:--force", "push/push.go:Define > pull/pull.go:Asked force", unproved + "flow[1]"},
	} {
		t.Run(name, func(t *testing.T) {
			j.requireVerdict(t, claim.Proposal{Subject: setting(c.subject), Flow: steps(c.flow)}, c.refusal)
		})
	}
}
