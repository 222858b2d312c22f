package certificate_test

import (
	"testing"

	"github.com/needle/needle/claim"
)

func TestThePrimaryOfASetting(t *testing.T) {
	j := programs(t)
	for name, c := range map[string]struct{ subject, path, symbol, refusal string }{
		"a definition":                 {"--label", "bound/main.go", "define", ""},
		"a lookup yields":              {"--label", "bound/main.go", "title", "is not the definition"},
		"an environment variable":      {"JOB_ID", "tagged/config.go", "Job", ""},
		"a JSON field that spells one": {"JOB_ID", "reply/reply.go", "Reply.JobID", unproved + "is at tagged/config.go:Job"},
		"one of two commands":          {"--force", "push/push.go", "Define", ""},
		"behind a build tag":           {"--dump", "pull/debug.go", "dump", "not built for this platform"},
	} {
		t.Run(name, func(t *testing.T) {
			primary := claim.Citation{Role: claim.Primary, Path: c.path, Symbol: c.symbol}
			j.requireVerdict(t, claim.Proposal{Subject: setting(c.subject), Locations: []claim.Citation{primary}}, c.refusal)
		})
	}
}

func TestTheTestsOfAnOption(t *testing.T) {
	j := programs(t)
	for name, refusal := range map[string]string{
		"TestField":    "",
		"TestByName":   "",
		"TestCommand":  "",
		"TestSameWord": unproved + "is not proved to use --workers",
		"TestOther":    unproved + "is not proved to use --workers",
		"start":        "is not a test",
	} {
		t.Run(name, func(t *testing.T) {
			tests := []claim.TestCitation{{Path: "bound/main_test.go", Name: name}}
			j.requireVerdict(t, claim.Proposal{Subject: setting("--workers"), Tests: tests}, refusal)
		})
	}
}
