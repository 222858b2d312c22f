package changes

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/needle/needle/approval"
	"github.com/needle/needle/internal/display"
	"github.com/needle/needle/worker/change"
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
	p.list("Scopes (a path that ends in a slash includes everything under it)", r.Scopes)
}

func patcherPrompt(c *revision, evidence Briefing) string {
	var p prompt
	p.request(c.Request)
	p.text("Certified evidence, true of the files before any edit", evidence.View)
	p.list("This is a repair. Fix these problems in the patch below", c.problems())
	p.text("The patch to repair (already applied to the files)", c.Diff)
	return p.String()
}

// verifierPrompt contains nothing that the patch worker said.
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
	p.list("Earlier findings on this patch (check them again)", c.Findings)
	p.text("Patch (already applied to the files; it runs to the end of this message)", c.Diff)
	return p.String()
}

// maxText bounds what is kept of a summary or a finding.
const maxText = 2000

// texts is a list of strings, which a model may also give as one string, or as objects.
type texts []string

func (t *texts) UnmarshalJSON(data []byte) error {
	var value any
	if err := json.Unmarshal(data, &value); err != nil {
		return err
	}
	items, isList := value.([]any)
	if !isList {
		items = []any{value}
	}
	for _, item := range items {
		if text := asText(item); strings.TrimSpace(text) != "" {
			*t = append(*t, text)
		}
	}
	return nil
}

func asText(value any) string {
	switch value := value.(type) {
	case nil:
		return ""
	case string:
		return value
	case map[string]any:
		var fields []string
		for _, name := range slices.Sorted(maps.Keys(value)) {
			if len(value) == 1 {
				return asText(value[name])
			}
			fields = append(fields, name+": "+asText(value[name]))
		}
		return strings.Join(fields, "; ")
	default:
		text, _ := json.Marshal(value) // it was decoded from JSON
		return string(text)
	}
}

func clip(text string) string { return display.Clip(strings.TrimSpace(text), maxText) }
