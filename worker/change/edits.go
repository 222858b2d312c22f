package change

import (
	"slices"
	"strings"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/snapshot/outline"
)

// edits returns the declarations that the patch adds or edits: its tests, and the rest.
func (s *selection) edits() (subjects []claim.Subject, written []claim.TestCitation) {
	for _, f := range s.patch.Files {
		unit := s.after.Unit(f.Path)
		if unit == nil {
			continue
		}
		old, now := versions(s.rules.Outline(f.Path, []byte(f.Before)), f.Before), versions(unit.Outline, f.After)
		edited := func(site outline.Site) bool { return old[site.Symbol()] != now[site.Symbol()] }
		for site := range unit.Sites() {
			if edited(site) && !site.Test && !unit.Test && site.Kind != outline.Module {
				subjects = append(subjects, claim.Subject{Kind: claim.Symbol, Name: site.Symbol(), Within: f.Path})
			}
		}
		written = append(written, editedTests(unit, edited)...)
	}
	return subjects, written
}

// editedTests returns the tests that were edited, or that name a type with an edited method, as one that runs a
// suite does. If a file of tests has none, a table or a helper was edited, and any of them may depend on it.
func editedTests(unit *outline.Unit, edited func(outline.Site) bool) (tests []claim.TestCitation) {
	owners := map[string]bool{}
	for site := range unit.Sites() {
		if unit.Test && !site.Test && site.Owner != "" && edited(site) {
			owners[site.Owner] = true
		}
	}
	var all []claim.TestCitation
	for site := range unit.Sites() {
		if !site.Test {
			continue
		}
		test := claim.TestCitation{Path: unit.Path, Name: site.Symbol()}
		if all = append(all, test); edited(site) || slices.ContainsFunc(slices.Collect(site.Node().Walk()), func(n outline.Node) bool { return owners[n.Text()] }) {
			tests = append(tests, test)
		}
	}
	if tests == nil && unit.Test {
		return all
	}
	return tests
}

// versions returns, by symbol, what tells whether a declaration was itself edited: its
// tokens, and the lines of a test, since an example's expected output is a comment.
func versions(file *outline.File, text string) map[string]string {
	if file == nil {
		return nil
	}
	found, lines := map[string]string{}, slices.Collect(strings.Lines(text))
	for i := range file.Decls {
		d := &file.Decls[i]
		if found[d.Symbol()] = string(d.Digest[:]); d.Test {
			found[d.Symbol()] += strings.Join(lines[min(d.Start-1, len(lines)):min(d.End, len(lines))], "")
		}
	}
	return found
}
