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

func TestFalseFlowsAreRejected(t *testing.T) {
	j := programs(t)
	for name, c := range map[string]struct{ subject, flow, refusal string }{
		"a neighbour's name":          {"--quiet", define + "run N", "flow[1]: Config.N does not carry --quiet"},
		"a neighbour's field":         {"--workers", define + "hush Quiet", "does not carry"},
		"reversed":                    {"--workers", "bound/main.go:run > define N", "flow[0]"},
		"a context, before it is set": {"--workers", run + "greet greet", "flow[2]: run calls greet, but not with"},
		"a callback beside it":        {"--workers", run + "farewell farewell", "but not with"},
		"a logger":                    {"--workers", run + "Logf Logf", "only reports"},
		"the rest of what is built":   {"--workers", run + "pool/pool.go:Crew.Title Title", "no consumer"},
		"a setter's other field":      {"--workers", run + "pool/pool.go:Pool.SetSize SetSize > Pool.Idle idle", "no earlier step writes"},
		"another argument":            {"--workers", run + "lease ctx", "flow[2]"},
		"another type's Set":          {"--workers", define + "Colour.Set N > run N", "flow[1]"},
		"its definition, twice":       {"--workers", define + "define workers", "does not look up"},
		"a map entry that is set":     {"--label", define + "query label", "does not look up"},
		"a neighbouring tag":          {"host", "tagged/config.go:Load > Listen Port", "flow[1]"},
		"another type's tag":          {"tagged:port", "reply/reply.go:Reply.Port > Show Port", "flow[0]"},
		"a local that cases share":    {"--width", parse + "rows height", "does not carry"},
		"a closure of another case":   {"--wrap", parse + "inset margin", "does not carry"},
		"another command's flow":      {"push:--force", "pull/pull.go:Define > Run force", "flow[0]"},
		"another command's flag":      {"push:--force", "push/push.go:Define > pull/pull.go:Define force", "flow[1]"},
		"another command's lookup":    {"push:--force", "push/push.go:Define > pull/pull.go:Asked force", "flow[1]"},
		"no via":                      {"--width", parse + "parse", `it has no "via"`},
	} {
		t.Run(name, func(t *testing.T) {
			j.requireVerdict(t, claim.Proposal{Subject: setting(c.subject), Flow: steps(c.flow)}, c.refusal)
		})
	}
}
