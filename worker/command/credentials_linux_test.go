package command_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/needle/needle/approval"
)

func TestNoCommandPrintsACredential(t *testing.T) {
	p := newProject(t, "-- .env --\ncanary\n-- .env.production --\ncanary\n-- .env.example --\ntemplate\n")
	p.Remove(".env")
	p.Commit()
	p.opts.Approver = always(approval.Accept)
	s, _ := p.begin()
	for _, line := range []string{
		"cat .env.production", "grep -r canary .", "git grep canary HEAD", "git diff HEAD", "git log -p -3",
		"git show HEAD:.env.production", "git show HEAD~1:.env", "git cat-file --batch-all-objects --batch",
	} {
		outcome := p.run(s, line)
		assert.True(t, outcome.Ran, line)
		assert.NotContains(t, outcome.Text, "canary", line)
	}
	assert.Contains(t, p.run(s, "git show HEAD:.env.example").Text, "template")
}
