//go:build cgo

package treesitter

import (
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/snapshot/outline"
)

type maven struct {
	project
	// folders has those with Java files. It is listed when first needed.
	folders []string
}

func newMaven(files outline.Files, world claim.World) outline.Project {
	return &maven{project: project{files, world}}
}

func (*maven) Package(file string) string { return path.Dir("/" + file)[1:] }

func (*maven) Name(file string) string { return dotted(path.Dir(file)+"/x", "x") }

func (*maven) IsTest(file string) bool {
	return !strings.Contains("/"+file, "/src/main/") && inFolder(file, "test tests testFixtures javatests")
}

// Import finds the folder of a class or a package, and prefers the one nearest to the file.
func (m *maven) Import(from, name string) (string, bool) {
	suffix := "/" + strings.ReplaceAll(name, ".", "/")
	var found []string
	if class := path.Base(suffix); isCapital(class) {
		for _, file := range m.files.Named(class + ".java") {
			if strings.HasSuffix("/"+file.Path, suffix+".java") {
				found = append(found, m.Package(file.Path))
			}
		}
	} else {
		for _, folder := range m.listFolders() {
			if strings.HasSuffix("/"+folder, suffix) && folder != m.Package(from) && (m.IsTest(from) || !m.IsTest(folder+"/x")) {
				found = append(found, folder)
			}
		}
	}
	unusual := func(folder string) bool { return !strings.HasSuffix(folder, "/java"+suffix) }
	if slices.ContainsFunc(found, unusual) { // such as a folder of templates
		found = slices.Concat(slices.DeleteFunc(slices.Clone(found), unusual), found)
	}
	for above := range foldersAbove(from) {
		for _, folder := range found {
			if above == "." || strings.HasPrefix(folder+"/", above+"/") {
				return folder, true
			}
		}
	}
	return "", false
}

func (m *maven) listFolders() []string {
	if m.folders == nil {
		for _, file := range m.files.Holding("") {
			if path.Ext(file.Path) == ".java" {
				m.folders = append(m.folders, m.Package(file.Path))
			}
		}
		slices.Sort(m.folders)
		m.folders = slices.Compact(m.folders)
	}
	return m.folders
}

func (m *maven) TestPlan(test outline.Site) (claim.TestPlan, error) {
	if err := runs(test, "JUnit runs only @Test methods that are neither private nor static, in a concrete class that is static or @Nested if it is inside another"); err != nil {
		return claim.TestPlan{}, err
	}
	module, reactor := m.modules(test.Unit.Path)
	switch {
	case !test.Unit.Test:
		return claim.TestPlan{}, errors.New("it is not in a folder of tests, such as src/test/java")
	case module == "":
		return claim.TestPlan{}, errors.New("there is no pom.xml above it, and Maven is the Java runner that Needle knows")
	}
	for other := range test.Unit.Sites() {
		if other.Test && other.Repeat > 0 && other.FullName() == test.FullName() && !other.Same(test) {
			return claim.TestPlan{}, errors.New("no command selects it without its overloads")
		}
	}
	class := qualify(test.Unit.Outline.Package, strings.ReplaceAll(test.Owner, ".", "$"))
	argv := []string{"mvn", "test", "-Dtest=" + class + "#" + test.Name}
	if module != reactor {
		argv = append(argv, "-pl", operand(below(reactor, module)), "-am", "-Dsurefire.failIfNoSpecifiedTests=false")
	}
	return claim.TestPlan{Runner: "maven", Argv: argv, Cwd: reactor}, nil
}

// modules returns the folder of a file's pom.xml, and of the outermost that lists it, itself or through others.
func (m *maven) modules(file string) (module, reactor string) {
	for folder := range foldersAbove(file) {
		text, ok := m.text(path.Join(folder, "pom.xml"))
		var pom struct {
			Modules []string `xml:"modules>module"`
		}
		decoder := xml.NewDecoder(bytes.NewReader(text))
		decoder.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil }
		lists := func(name string) bool {
			return path.Join(folder, strings.TrimSuffix(strings.TrimSpace(name), "pom.xml")) == reactor
		}
		if ok && module == "" {
			module, reactor = folder, folder
		} else if ok && decoder.Decode(&pom) == nil && slices.ContainsFunc(pom.Modules, lists) {
			reactor = folder
		}
	}
	return module, reactor
}
