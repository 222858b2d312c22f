package certificate

import (
	"cmp"
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/words"
	"github.com/needle/needle/snapshot"
	"github.com/needle/needle/snapshot/outline"
)

// FindTests returns up to limit tests that use a normalised subject, the most
// focused first. It searches by the rule that [Structural.Validate] judges by.
func (v *Structural) FindTests(ctx context.Context, snap *snapshot.Snapshot, subject claim.Subject, world claim.World, limit int) ([]claim.TestCitation, error) {
	identity, err := v.Identify(ctx, snap, subject, world)
	if err != nil || len(identity.Holders) == 0 {
		return nil, err
	}
	source := v.Source(ctx, snap, world)
	f := identify(source, identity.Subject)
	if !f.Known() {
		return nil, source.Err()
	}
	if !f.needsChoice() {
		f.holders = f.holders[:1]
	}
	t := newTrail(source, f.Subject, f.holders)
	home := f.holders[0].Unit.Package
	// Tests beside the subject are the most focused, and often enough.
	found := bestTests(t.searchTests(home, func(u *outline.Unit) bool { return u.Package == home }), limit)
	if len(found) == 0 {
		found = bestTests(t.searchTests("", func(u *outline.Unit) bool { return u.Package != home }), limit)
	}
	var tests []claim.TestCitation
	for _, c := range found {
		if c.inPackage || subject.Within == "" {
			tests = append(tests, claim.TestCitation{Path: c.ref.Path, Name: c.ref.Symbol})
		}
	}
	return tests, source.Err()
}

// bestTests returns up to limit that can be run. Planning one may read all of its file, so no more are planned than need be.
func bestTests(found []foundTest, limit int) (best []foundTest) {
	slices.SortFunc(found, func(a, b foundTest) int { return cmp.Or(b.focus-a.focus, a.size-b.size, a.ref.Compare(b.ref)) })
	// Elsewhere, a string that looks like the option may be meant for another program.
	for _, inPackage := range []bool{true, false} {
		for _, c := range found {
			if len(best) < limit && c.inPackage == inPackage && hasPlan(c.site) {
				best = append(best, c)
			}
		}
		if len(best) > 0 {
			break
		}
	}
	return best
}

func hasPlan(test outline.Site) bool {
	_, err := testPlan(place{Site: test})
	return err == nil
}

type foundTest struct {
	site        outline.Site
	ref         claim.Ref
	focus, size int
	inPackage   bool
}

func (t *trail) searchTests(within string, keep func(*outline.Unit) bool) []foundTest {
	var found []foundTest
	seen := map[string]bool{}
	search := func(within, word string) (helpers []outline.Site) {
		query := outline.Query{Within: within, Words: []string{word}, Keep: func(u *outline.Unit) bool {
			return u.MayTest() && !u.Foreign && !seen[u.Path] && keep(u)
		}}
		for unit := range t.source.Search(query) {
			seen[unit.Path] = true
			for site := range unit.Sites() {
				if c, ok := t.rankTest(site); ok {
					found = append(found, c)
				} else if !site.Test && site.InTests() && t.usedBy(site) > 0 {
					helpers = append(helpers, site)
				}
			}
		}
		return helpers
	}
	var helpers []outline.Site
	for _, word := range t.searchWords() {
		helpers = append(helpers, search(within, word)...)
	}
	for _, helper := range helpers {
		within := helper.Unit.Package
		if folder, file := path.Split(helper.Unit.Path); file == conftest {
			within = strings.TrimSuffix(folder, "/")
		}
		search(within, helper.Name)
	}
	return found
}

// searchWords returns those of which a file must hold one, to use the subject.
func (t *trail) searchWords() []string {
	names := append(slices.Sorted(maps.Keys(t.carriers)), t.aliases...)
	switch t.subject.Kind {
	case claim.CLIOption, claim.ConfigurationKey:
		return append(names, t.subject.Name[strings.LastIndexAny(t.subject.Name, "-.")+1:])
	case claim.File, claim.Module:
		return []string{""}
	}
	if t.hasParts() { // a test may get a value of the type from its constructor
		for site := range t.chosen[0].Unit.Sites() {
			if site.Kind == outline.Function && site.Owner == t.chosen[0].Name {
				names = append(names, site.Name)
			}
		}
	}
	return names
}

// rankTest reports whether a declaration is a test of the subject, and how focused.
func (t *trail) rankTest(site outline.Site) (foundTest, bool) {
	// Whether a suite runs a method is for the test's plan to say.
	if !site.InTests() || !site.Test && (site.Kind != outline.Function || site.Owner == "" || !strings.HasPrefix(site.Name, "Test")) {
		return foundTest{}, false
	}
	line, helper := t.testedBy(site)
	if line == 0 || !site.Test && !hasPlan(site) {
		return foundTest{}, false
	}
	c := foundTest{site: site, ref: site.Ref(), size: site.End - site.Start, inPackage: t.inPackage(site.Unit)}
	word, _, _ := strings.Cut(t.subject.Word(), ".")
	if name := words.Fold(site.Name); strings.HasSuffix(name, words.Fold(word)) {
		c.focus += 4
	} else if strings.Contains(name, words.Fold(word)) {
		c.focus += 2
	}
	if t.isSetting() && slices.ContainsFunc(site.Uses, func(u outline.Use) bool { return u.Form == outline.Literal && t.givesSetting(site, &u) }) {
		c.focus += 2 // other settings may write the same field
	}
	if helper.Decl == nil {
		c.focus++
	}
	return c, true
}
