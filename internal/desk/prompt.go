package desk

import (
	_ "embed"
	"fmt"
	"strings"

	"github.com/needle/needle/internal/display"
	"github.com/needle/needle/worker/change"

	"github.com/needle/needle/approval"
)

var (
	//go:embed patcher.txt
	patcherInstructions string
	//go:embed verifier.txt
	verifierInstructions string
)

// A prompt is a list of titled paragraphs.
type prompt struct{ strings.Builder }

func (p *prompt) text(title, text string) {
	if text != "" {
		fmt.Fprintf(p, "%s:\n%s\n\n", title, strings.TrimSuffix(text, "\n"))
	}
}

func (p *prompt) list(title string, items []string) {
	var text strings.Builder
	for _, item := range items {
		text.WriteString("- " + item + "\n")
	}
	p.text(title, text.String())
}

func (p *prompt) request(r change.Request) {
	p.text("Task", r.Task)
	p.list("Criteria", r.Criteria)
	p.list("Scopes, of which one that ends in a slash is a subtree", r.Scopes)
}

func patcherPrompt(c *revision, evidence Briefing) string {
	var p prompt
	p.request(c.Request)
	p.text("Certified evidence, true of the files before any edit", evidence.View)
	p.list("This is a repair. Mend these findings on the patch below", c.complaints())
	p.text("The patch to repair, which the files already have", c.Diff)
	return p.String()
}

// verifierPrompt holds nothing that the patch worker said.
func verifierPrompt(c *revision) string {
	var p prompt
	p.request(c.Request)
	var tests []string
	for _, t := range c.Tests {
		about := fmt.Sprintf("%s (%s; command: %s; cwd: %s)", t, t.Source, approval.Payload{Argv: t.Argv}.Line(), t.Cwd)
		tests = append(tests, strings.Join(append([]string{display.Text(about)}, t.Failure...), "\n  ! "))
	}
	p.list("Tests, on the patched files", tests)
	p.text("Other tests", c.LeftOut())
	p.list("Earlier findings on this same patch, to check again", c.Findings)
	p.text("Patch, which the files already have, to the end of this message", c.Diff)
	return p.String()
}
