package cli

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// clone is the root of this repository.
const clone = "../../../.."

// A manualPage is the README or a page of docs/.
type manualPage struct {
	name   string
	prose  string
	blocks []fencedBlock
}

type fencedBlock struct{ language, text string }

func readPage(t *testing.T, name string) manualPage {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(clone, name))
	require.NoError(t, err)
	text, fence := strings.ReplaceAll(string(content), "\r\n", "\n"), regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")
	p := manualPage{name: name, prose: fence.ReplaceAllString(text, "")}
	require.NotContains(t, p.prose, "```", "%s has a block that these tests would miss", name)
	for _, match := range fence.FindAllStringSubmatch(text, -1) {
		p.blocks = append(p.blocks, fencedBlock{match[1], match[2]})
	}
	return p
}

func readManual(t *testing.T) []manualPage {
	t.Helper()
	files, err := filepath.Glob(filepath.Join(clone, "docs", "*.md"))
	require.NoError(t, err)
	require.NotEmpty(t, files)
	pages := []manualPage{readPage(t, "README.md")}
	for _, file := range files {
		pages = append(pages, readPage(t, "docs/"+filepath.Base(file)))
	}
	return pages
}

// captures returns the first group of each match.
func captures(pattern, text string) []string {
	return each(regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1), func(match []string) string { return match[1] })
}

func TestManualLinksResolve(t *testing.T) {
	anchorOf := func(heading string) string {
		return regexp.MustCompile(`[^\w-]`).ReplaceAllString(strings.ReplaceAll(strings.ToLower(heading), " ", "-"), "")
	}
	pages := readManual(t)
	for _, p := range pages {
		for _, link := range captures(`\]\(([^):]+)\)`, p.prose) {
			file, anchor, _ := strings.Cut(link, "#")
			target := p.name
			if file != "" {
				target = filepath.Join(filepath.Dir(p.name), file)
			}
			if _, err := os.Stat(filepath.Join(clone, target)); assert.NoError(t, err, p.name) && anchor != "" {
				assert.Contains(t, each(captures(`(?m)^#+ (.*)`, readPage(t, target).prose), anchorOf), anchor, "%s links to %s", p.name, link)
			}
		}
	}
	for _, p := range pages[1:] {
		assert.True(t, strings.Contains(pages[0].prose, "("+p.name+")"), "the README does not list %s", p.name)
	}
}

func TestManualNamesEveryCommandAndFlag(t *testing.T) {
	var text string
	for _, name := range []string{"cli", "changes", "console"} {
		text += readPage(t, "docs/"+name+".md").prose
	}
	var check func(cmd *cobra.Command)
	check = func(cmd *cobra.Command) {
		cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
			assert.True(t, strings.Contains(text, "`"+typedFlag(flag.Name, flag.Shorthand)), "%s --%s", cmd.CommandPath(), flag.Name)
		})
		for _, sub := range cmd.Commands() {
			assert.True(t, strings.Contains(text, "`"+strings.TrimPrefix(sub.CommandPath(), "needle ")), sub.CommandPath())
			check(sub)
		}
	}
	check((&app{}).root())
}
