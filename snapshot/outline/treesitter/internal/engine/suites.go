//go:build cgo

package engine

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/needle/needle/snapshot/outline"
)

// A suite is what the describe calls around a test give it.
type suite struct {
	titles, patterns []string
	skipped          string
	focused          bool
}

// suiteCall reads describe("title", ...) and test("title", ...), and reports whether the item is either.
func (r *reader) suiteCall(it item, in *scope) bool {
	if r.lists["suites"] == "" {
		return false
	}
	if it.is(aLoop) && r.containsTests(it.part("body")) {
		r.items(it.part("body").children, in)
		return true
	}
	verb, marks := r.runnerCall(it.node)
	if verb == "" {
		return false
	}
	arguments := it.part("arguments").operands()
	i := slices.IndexFunc(arguments, func(n *node) bool { return n.is(aClosure) })
	s := r.extend(in.suite, arguments[0], append(marks, verb))
	for _, option := range arguments[min(1, max(i, 0))].find("pair") {
		if name, value := option.part("name").lastName(), option.part("value"); r.has("skip-marks", name) && (value.text == "true" || value.is(aText)) {
			s.skipped = name
		}
	}
	if r.has("suites", verb) {
		if i < 0 || !arguments[i].part("body").is(aBlock) {
			return false
		}
		inner := r.enter(r.add(outline.Namespace, label("describe", s.titles[len(s.titles)-1]), it, in, "suite"), it, in)
		inner.suite, inner.header = s, digestOf(in.header, it.callee(), arguments[0])
		r.items(arguments[i].part("body").children, inner)
		return true
	}
	index := r.add(outline.Function, strings.Join(s.titles, outline.TitleSeparator), it, in, asCode)
	d := &r.file.Decls[index]
	d.Owner, d.Titles, d.Test = "", s.titles, true
	d.Selector, d.Skipped = "^"+strings.Join(s.patterns, " ")+"$", s.skipped
	if s.focused {
		r.focused[index] = true
	}
	inner := r.enter(index, item{node: compose(aFunction, it.node), whole: it.whole}, in)
	inner.owner = qualify(in.owner, label("test", s.titles[len(s.titles)-1]))
	r.nested(it.node, inner)
	return true
}

func (r *reader) containsTests(body *node) bool {
	return body.is(aBlock) && slices.ContainsFunc(body.operands(), func(n *node) bool {
		verb, _ := r.runnerCall(n.first("0"))
		return verb != ""
	})
}

// runnerCall splits test.skip.each(table)(...) into its verb and its modifiers.
func (r *reader) runnerCall(n *node) (verb string, marks []string) {
	if !n.is(aCall) || len(n.part("arguments").operands()) == 0 {
		return "", nil
	}
	for n = n.callee(); n.is(aCall, aMember); n = cmp.Or(n.part("object"), n.callee()) {
		if n.is(aMember) {
			marks = append(marks, n.lastName())
		}
	}
	if !n.is(aName) || !r.has("suites", n.text) && !r.has("tests", n.text) ||
		slices.ContainsFunc(marks, func(mark string) bool { return !r.has("test-modifiers", mark) }) {
		return "", nil
	}
	return n.text, marks
}

func (r *reader) extend(s suite, title *node, marks []string) suite {
	text, pattern := title.text, ".*"
	if title.is(aText) {
		text = title.value()
		pattern = titlePattern(text, title.hasChild(aHole), slices.Contains(marks, "each") || slices.Contains(marks, "for"))
	}
	s.titles, s.patterns = append(slices.Clip(s.titles), text), append(slices.Clip(s.patterns), pattern)
	for _, mark := range marks {
		if r.has("skip-marks", mark) {
			s.skipped = mark
		}
		s.focused = s.focused || r.has("focus-marks", mark)
	}
	return s
}

// titlePattern quotes a title, but for what a template or a table fills in.
func titlePattern(title string, template, table bool) string {
	const fromTable, fromTemplate = `%[%sdifjopO#$]|\$[\w#]+(\.\w+)*`, `\$\{.*\}`
	var holes []string
	if template {
		holes = append(holes, fromTemplate)
	}
	if table {
		holes = append(holes, fromTable)
	}
	if holes == nil {
		return regexp.QuoteMeta(title)
	}
	parts := regexp.MustCompile(strings.Join(holes, "|")).Split(title, -1)
	for i := range parts {
		parts[i] = regexp.QuoteMeta(parts[i])
	}
	return strings.Join(parts, ".*")
}

// skipUnfocused marks the tests that another's .only keeps from running.
func (r *reader) skipUnfocused() {
	for i := 0; len(r.focused) > 0 && i < len(r.file.Decls); i++ {
		if d := &r.file.Decls[i]; d.Test && !r.focused[i] {
			d.Skipped = "only, on another test in its file"
		}
	}
}
