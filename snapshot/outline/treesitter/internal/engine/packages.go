//go:build cgo

package engine

import (
	"encoding/json"
	"path"
	"strings"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/snapshot/parsed"
	"github.com/needle/needle/internal/words"
	"github.com/needle/needle/snapshot/outline"
	"github.com/needle/needle/snapshot/outline/internal/testplan"
)

const scriptEndings = ".ts .tsx .js .jsx .mts .mjs .cts .cjs"

// packages has the conventions of npm packages.
type packages struct {
	project
	*testplan.Node
	// workspace has the folder of each package in the repository, by name. It is read when first needed.
	workspace map[string]string
	aliases   map[string][]alias // by folder
}

type packageJSON struct {
	Name, Main             string
	Jest, Exports, Imports any
}

func newPackages(typescript Grammar) func(parsed.Files, claim.World) outline.Project {
	return func(files parsed.Files, world claim.World) outline.Project {
		return &packages{project: project{files, world}, Node: testplan.NewNode(files, typescript), aliases: map[string][]alias{}}
	}
}

func (*packages) Name(file string) string { return dotted(file, "index") }

func (*packages) IsTest(file string) bool {
	return isSpec(file) || inFolder(file, "test tests __tests__ __mocks__")
}

// isSpec takes names such as a.test.ts and a.e2e-spec.ts.
func isSpec(file string) bool {
	kind := path.Ext(stem(file))
	return words.In(stem(file), "test spec") || words.In(kind[strings.LastIndexAny(kind, ".-")+1:], "test spec")
}

func (p *packages) manifest(folder string) (m packageJSON, ok bool) {
	text, ok := p.text(path.Join(folder, "package.json"))
	_ = json.Unmarshal(text, &m) // a field of another type is left out, and the others are read
	return m, ok
}
