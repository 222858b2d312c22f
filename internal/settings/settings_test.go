package settings_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/graph"
	"github.com/needle/needle/internal/needletest/testrepo"
	"github.com/needle/needle/internal/settings"
	"github.com/needle/needle/internal/snapshot"
	"github.com/needle/needle/internal/snapshot/facts"
	"github.com/needle/needle/internal/snapshot/parsed"
	"github.com/needle/needle/snapshot/outline/treesitter/all"
)

// Each archive in testdata is a repository, whose comments say what is true of their lines:
//
//	def(S)        S is defined here, and only at such lines      none(S)   this is no definition of S
//	lead(S)       S has no definition, and this is its first lead
//	default(S V)  its default is V                               into(S V) its storage is V
//	use(S)        this certainly uses S, and only such lines do  maybe(S)  this possibly does
//	sets(S)       this test certainly gives S, and only such tests do
//
// S is a name, or PATH:NAME.
var marker = regexp.MustCompile(`\b(def|none|lead|default|into|use|maybe|sets)\(([^ )]+) ?([^)]*)\)`)

func TestArchives(t *testing.T) {
	files, _ := filepath.Glob("testdata/*.txtar")
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			if !strings.HasPrefix(filepath.Base(file), "go") && len(all.Languages()) == 0 {
				t.Skip("this build reads only Go")
			}
			archive, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			g := open(t, string(archive))
			for name, want := range expectations(archive) {
				got := observe(g, name, want)
				for _, fact := range []string{"def", "lead", "default", "into", "use", "maybe", "sets"} {
					if (fact == "def" || want[fact] != nil) && !sameSet(got[fact], want[fact]) {
						t.Errorf("%s(%s) = %v, want %v; leads: %v", fact, name, got[fact], want[fact], got["why"])
					}
				}
			}
			if err := g.Err(); err != nil {
				t.Fatal(err)
			}
		})
	}
}

func open(t *testing.T, archive string) *graph.Graph {
	t.Helper()
	tree, err := snapshot.Open(t.Context(), testrepo.Plain(t, archive).Dir, &snapshot.Options{Sweep: true})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = tree.Close() })
	snap, err := tree.Snapshot(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	world, err := claim.World{}.Normalize()
	if err != nil {
		t.Fatal(err)
	}
	return graph.New(facts.NewLibrary(all.Languages()...).Source(t.Context(), snap, world))
}

type observed map[string][]string

func expectations(archive []byte) map[string]observed {
	marked := map[string]observed{}
	for _, file := range txtar.Parse(archive).Files {
		for i, line := range strings.Split(string(file.Data), "\n") {
			_, comment, _ := strings.Cut(strings.ReplaceAll(line, " # ", " // "), " // ")
			for _, m := range marker.FindAllStringSubmatch(comment, -1) {
				if marked[m[2]] == nil {
					marked[m[2]] = observed{}
				}
				if m[3] == "" {
					m[3] = fmt.Sprintf("%s:%d", file.Name, i+1)
				}
				marked[m[2]][m[1]] = append(marked[m[2]][m[1]], m[3])
			}
		}
	}
	return marked
}

func observe(g *graph.Graph, name string, want observed) observed {
	subject := claim.Subject{Kind: claim.ConfigurationKey, Name: name}
	if within, name, ok := strings.Cut(name, ":"); ok {
		subject.Within, subject.Name = within, name
	}
	if strings.HasPrefix(subject.Name, "-") {
		subject.Kind = claim.CLIOption
	}
	got := observed{}
	note := func(fact string, site parsed.Site, line int) {
		got[fact] = append(got[fact], fmt.Sprintf("%s:%d", site.Unit.Path, line))
	}
	defs, leads := settings.Find(g, subject)
	for i, lead := range leads {
		if got["why"] = append(got["why"], fmt.Sprintf("%d: %s", lead.Line, lead.Why)); i == 0 {
			note("lead", lead.Site, lead.Line)
		}
	}
	for _, d := range defs {
		note("def", d.Site, d.Line)
		got["default"] = append(got["default"], d.Default.Text())
		for _, def := range d.Storage {
			got["into"] = append(got["into"], def.Text())
		}
		for _, edge := range d.Uses(g) {
			if !edge.Certain() {
				note("maybe", edge.From, edge.Line)
			} else if !edge.From.InTests() {
				note("use", edge.From, edge.Line)
			}
		}
		for unit := range g.Search(facts.Query{Keep: func(u *parsed.Unit) bool { return u.MayTest() && want["sets"] != nil }}) {
			for site := range unit.Sites() {
				if line, c := d.SetBy(g, site.Node()); site.Test && c == graph.Certain {
					note("sets", site, line)
				}
			}
		}
	}
	return got
}

func sameSet(a, b []string) bool {
	return slices.Equal(slices.Compact(slices.Sorted(slices.Values(a))), slices.Compact(slices.Sorted(slices.Values(b))))
}

func TestDecodes(t *testing.T) {
	g := open(t, `-- go.mod --
module example.com/app
-- app.go --
package app

import "github.com/mitchellh/mapstructure"

type Config struct{ Server Server }
type Server struct{ Port int }

func Load(c *Config) { mapstructure.NewDecoder(&mapstructure.DecoderConfig{Result: c, TagName: "x"}) }
func Show(c *Config) { println(c) }
`)
	defs, _ := settings.Find(g, claim.Subject{Kind: claim.ConfigurationKey, Name: "server.port"})
	if len(defs) != 1 {
		t.Fatalf("%d definitions", len(defs))
	}
	for name, want := range map[string]bool{"Load": true, "Show": false} {
		if got := defs[0].Decodes(g, g.Unit("app.go").Named(name)[0].Node()).Exists(); got != want {
			t.Errorf("%s decodes it: %v", name, got)
		}
	}
}

func TestResults(t *testing.T) {
	if len(all.Languages()) == 0 {
		t.Skip("this build reads only Go")
	}
	g := open(t, `-- app.py --
import argparse
parser = argparse.ArgumentParser()
parser.add_argument("--dry-run")
class Other:
    def parse_args(self): pass
def main():
    Other().parse_args()
    return parser.parse_args()
-- env.js --
const { APP_HOME, APP_USER = "me" } = process.env;
`)
	defs, _ := settings.Find(g, claim.Subject{Kind: claim.CLIOption, Name: "--dry-run"})
	if results, member := defs[0].Results(g); len(results) != 1 || results[0].Line() != 8 || member != "dry_run" {
		t.Errorf("Results = %v, %q", results, member)
	}
	if defs, _ = settings.Find(g, claim.Subject{Kind: claim.ConfigurationKey, Name: "APP_USER"}); defs[0].Site.Describe() != "APP_USER" {
		t.Errorf("APP_USER is defined by %s", defs[0].Site.Describe())
	}
}
