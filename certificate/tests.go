package certificate

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/words"
	"github.com/needle/needle/snapshot/outline"
)

func (d *deriver) tests() {
	t := newTrail(d.source, d.Subject, d.chosen)
	for i, part := range d.artifact.Parts {
		test, ok := d.place(i)
		if !ok {
			continue
		}
		plan, err := testPlan(test)
		if err == nil && (plan.Cwd != part.Plan.Cwd || plan.Runner != part.Plan.Runner || !slices.Equal(plan.Argv, part.Plan.Argv)) {
			err = fmt.Errorf("the command that runs %s changed", part.Ref)
		}
		if err != nil {
			d.fail(i, err)
			continue
		}
		line, helper := t.testedBy(test.Site)
		if line == 0 {
			d.fail(i, fmt.Errorf("%s does not use %s, itself or through one helper or table; its name does not count%s",
				part.Ref, d.Subject.Name, t.whatCounts()))
			continue
		}
		if helper.Decl != nil {
			d.depend(i, place{Site: helper}.content())
		}
		d.Parts[i].Anchor, d.Parts[i].Facets = test.anchor(d.source, line, 1), claim.Representative
		if t.inPackage(test.Unit) {
			d.Parts[i].Facets |= claim.InPackage
		}
	}
}

// whatCounts says how a test can use a setting.
func (t *trail) whatCounts() string {
	if !t.isSetting() {
		return ""
	}
	var names []string
	for _, carriers := range t.carriers {
		for _, c := range carriers {
			if c.reach == itself {
				names = append(names, c.FullName())
			}
		}
	}
	slices.Sort(names)
	return ". Cite one that has " + some(append([]string{"it in a string"}, names...))
}

// inPackage reports whether a file is in, or imports, the package of the subject.
func (t *trail) inPackage(unit *outline.Unit) bool {
	return t.subject.Kind == claim.Behavior && t.subject.Covers(unit.Path) ||
		len(t.chosen) > 0 && t.source.Sees(unit, t.chosen[0].Unit.Package)
}

// testedBy returns the line at which a test uses the subject, or 0, and any helper that it does so through.
func (t *trail) testedBy(test outline.Site) (int, outline.Site) {
	if t.subject.Kind == claim.Behavior || t.subject.Kind != claim.Symbol && t.isSubject(test) {
		return test.Start, outline.Site{}
	}
	if line := t.usedBy(test); line > 0 {
		return line, outline.Site{}
	}
	packages := t.source.Visible(test.Unit)
	for use := range usesIn(test) {
		if !t.hasParts() && !slices.ContainsFunc(packages, func(pkg string) bool { return t.helperNames(pkg)[use.Name] }) {
			continue // resolving every name would read the whole package
		}
		if helper := t.source.Target(test.Unit, use); helper.Decl != nil && (helper.Unit.Helps() || helper.Testing) && helper.Kind != outline.Namespace && t.usedBy(helper) > 0 {
			return int(use.Line), helper
		}
	}
	return t.throughFixture(test)
}

// helperNames returns the names of a package's test code that uses the subject.
func (t *trail) helperNames(pkg string) map[string]bool {
	names, ok := t.helpers[pkg]
	if ok {
		return names
	}
	names = map[string]bool{}
	for _, word := range t.searchWords() {
		keep := func(u *outline.Unit) bool { return (u.Helps() || u.InlineTests) && u.Package == pkg }
		for unit := range t.source.Search(outline.Query{Within: pkg, Words: []string{word}, Keep: keep}) {
			for site := range unit.Sites() {
				if t.usedBy(site) > 0 {
					names[site.Called()] = true
				}
			}
		}
	}
	t.helpers[pkg] = names
	return names
}

// usedBy returns the first line at which a declaration uses the subject, or 0.
func (t *trail) usedBy(site outline.Site) int {
	for use := range usesIn(site) {
		if use.Form == outline.Literal && t.isSetting() && t.givesSetting(site, use) {
			return int(use.Line)
		}
		if t.isSetting() && use.Is(outline.Write) && site.Unit.Untyped && t.isNamed(use.Name) && use.From(parsedWords(t.subject)) {
			return int(use.Line)
		}
		// A function that returns a whole configuration is used by the tests of every setting.
		if c := t.carrierOf(site, use); c != nil && c.reach == itself && !c.Same(site) && !t.fixtureDenies(site, use) {
			return int(use.Line)
		}
	}
	return 0
}

// isExpected reports whether a literal is what some result is compared with.
func isExpected(site outline.Site, use *outline.Use) bool {
	called := callee(site, use)
	return use.Is(outline.Compared) || words.In(called, "assertIn assertNotIn") ||
		words.AnyIn(called, "contain contains includes equal equals regex regexp") || words.In(called, "toMatch toBe toThrow")
}

// givesSetting reports whether a test's literal gives the option or the key, alone or
// in a command line or a document.
func (t *trail) givesSetting(site outline.Site, use *outline.Use) bool {
	group := site.Groups[use.Group]
	label := cmp.Or(callee(site, use), group.Label)
	is, dashed := matchLiteral(use.Name, t.subject)
	caption := group.Shape == outline.Argument && group.Count == 0 && words.In(label, "Run it test describe") && !dashed ||
		group.Shape == outline.Entry && words.AnyIn(label, "name desc description title err error")
	switch {
	case caption || inMessage(site, use) || is && use.Is(outline.Key) && t.looksElsewhere(site, use):
		return false
	case t.subject.Kind == claim.CLIOption && isExpected(site, use):
		return false // a usage text or an error names options that the test never gives
	case t.subject.Kind == claim.ConfigurationKey && !strings.ContainsAny(t.subject.Name, "._-") && !t.inPackage(site.Unit) &&
		!words.AnyIn(label, "env setenv config"):
		return false // far from the key, one plain word may be anything
	case t.subject.Kind == claim.ConfigurationKey:
		key := lastPart(t.subject.Name)
		section := strings.TrimSuffix(strings.TrimSuffix(t.subject.Name, key), ".")
		return is || strings.Contains(use.Name, section) && words.Find([]byte(use.Name), key, func(_, after []byte) bool {
			after = bytes.TrimLeft(after, `"' `)
			return len(after) > 0 && (after[0] == ':' || after[0] == '=')
		})
	case is:
		return dashed || group.Shape == outline.Argument && t.inPackage(site.Unit) && words.AnyIn(label, "set "+lookupWords+" "+optionWords+" "+typeWords)
	}
	return words.Find([]byte(use.Name), "-"+t.subject.Word(), func(before, after []byte) bool {
		before = bytes.TrimSuffix(before, []byte("-"))
		return (len(before) == 0 || before[len(before)-1] == ' ') && (len(after) == 0 || after[0] == ' ' || after[0] == '=')
	})
}

func testPlan(test place) (claim.TestPlan, error) {
	if test.Decl == nil {
		return claim.TestPlan{}, errors.New(test.ref().String() + " is read as plain text, in which no test can be found" + because(missingParser(test.Unit)))
	}
	plan, err := test.Unit.Project.TestPlan(test.Site)
	if err != nil {
		return plan, fmt.Errorf("%s is not a test: %w", test.ref(), err)
	}
	return plan, nil
}
