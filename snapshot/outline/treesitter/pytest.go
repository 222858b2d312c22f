//go:build cgo

package treesitter

import (
	"bytes"
	"cmp"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/snapshot/outline"
)

// pythonTest follows pytest's default collection, which takes in unittest's.
func pythonTest(r *reader, it item, in *scope) (is bool, skipped string) {
	if !strings.HasPrefix(it.part("name").String(), "test") || slices.ContainsFunc(it.attributes, isFixture) {
		return false, ""
	}
	c := r.collects(in)
	if !c.takes {
		return false, ""
	}
	return true, cmp.Or(r.marked(it, "skip-marks"), c.skipped)
}

// A collection says whether pytest takes the tests of a class or a file, and what skips them all.
type collection struct {
	takes   bool
	skipped string
}

func (r *reader) collects(in *scope) collection {
	c, known := r.collected[in.node]
	switch {
	case known:
	case in.outer == nil:
		c = collection{true, skippedByBody(r.root)}
	case in.is(aClass):
		isCase := slices.ContainsFunc(in.all("bases"), func(base *node) bool { return strings.HasSuffix(base.lastName(), "TestCase") })
		constructs := slices.ContainsFunc(in.find("body/function_definition/name"), func(n *node) bool { return n.text == "__init__" })
		c = r.collects(in.outer)
		c.takes = c.takes && (isCase || !constructs && strings.HasPrefix(in.part("name").String(), "Test"))
		c.skipped = cmp.Or(r.marked(in.item, "skip-marks"), skippedByBody(in.part("body")), c.skipped)
	}
	r.collected[in.node] = c
	return c
}

func isFixture(decorator *node) bool { return decorator.lastName() == "fixture" }

// skippedByBody finds the statement by which a module or a class skips all its tests.
func skippedByBody(body *node) string {
	for _, statement := range body.children {
		if !statement.is(aStatement) {
			continue
		}
		n := statement.first("0")
		switch name := n.part("name").String(); {
		case name == "__test__" && n.part("value").String() == "False":
			return "__test__ = False"
		case name == "pytestmark" || n.is(aCall):
			for part := range n.below() {
				if part.is(aMember) && part.lastName() == "skip" {
					return "skip"
				}
			}
		}
	}
	return ""
}

func (p pythonProject) TestPlan(test outline.Site) (claim.TestPlan, error) {
	if err := runs(test, "pytest runs only functions named test*, at the top of a file or in a class named Test* or a TestCase"); err != nil {
		return claim.TestPlan{}, err
	}
	if !test.Unit.Test || stem(test.Unit.Path) == "conftest" {
		return claim.TestPlan{}, errors.New("it is not in a test file, such as test_*.py")
	}
	for other := range test.Unit.Sites() {
		if other.Repeat > test.Repeat && other.FullName() == test.FullName() || other.Repeat > 1 && other.FullName() == test.Owner && other.Start > test.End {
			return claim.TestPlan{}, errors.New("a later definition of the same name replaces it")
		}
	}
	root, program := p.rootdir(test.Unit.Path), "python3"
	if p.world.OS == "windows" {
		program = "python"
	}
	id := operand(below(root, test.Unit.Path)) + "::" + strings.ReplaceAll(test.FullName(), ".", "::")
	return claim.TestPlan{Runner: "pytest", Argv: []string{program, "-m", "pytest", id}, Cwd: root}, nil
}

// rootdir is the nearest folder that configures pytest, or else that has a project's manifest.
func (p pythonProject) rootdir(file string) string {
	var manifest string
	for folder := range foldersAbove(file) {
		tox, _ := p.text(path.Join(folder, "tox.ini"))
		setup, _ := p.text(path.Join(folder, "setup.cfg"))
		var pyproject struct{ Tool map[string]any }
		_, own := p.existing(folder+"/pytest.ini", folder+"/.pytest.ini", folder+"/pytest.toml", folder+"/.pytest.toml")
		if own || bytes.Contains(tox, []byte("[pytest]")) || bytes.Contains(setup, []byte("[tool:pytest]")) ||
			p.readTOML(path.Join(folder, "pyproject.toml"), &pyproject) && pyproject.Tool["pytest"] != nil {
			return folder
		}
		if _, ok := p.existing(folder+"/pyproject.toml", folder+"/setup.py"); ok {
			manifest = cmp.Or(manifest, folder)
		}
	}
	return cmp.Or(manifest, ".")
}
