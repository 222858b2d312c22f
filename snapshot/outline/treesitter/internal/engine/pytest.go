//go:build cgo

package engine

import (
	"cmp"
	"slices"
	"strings"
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
