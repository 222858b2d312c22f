package query

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"path"
	"slices"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/graph"
	"github.com/needle/needle/internal/lists"
	"github.com/needle/needle/internal/snapshot"
	"github.com/needle/needle/internal/snapshot/facts"
	"github.com/needle/needle/internal/snapshot/parsed"
	"github.com/needle/needle/internal/words"
	"github.com/needle/needle/snapshot/outline"
)

// Affected are the tests that some changes can reach.
type Affected struct {
	Tests    []claim.Lead
	Commands []claim.TestPlan
	// Unmapped are the changed files whose effect is not known. Their package's tests are all included.
	Unmapped []string
}

// maxAffected is how many declarations are followed. Past it, whatever imports a changed file counts.
const maxAffected = 5000

// An impact gathers the tests that some changes reach.
type impact struct {
	*graph.Graph
	Affected
	wanted func(testFile string) bool
	seen   map[parsed.Site]bool
	files  []*parsed.Unit
	// changed has an edge from each edited declaration, and from each use of one that is gone.
	changed []graph.Edge
	loaded  map[*parsed.Unit]bool
}

// Affected finds the tests that can reach what differs from some files' earlier content, which is nil for a new file.
// It follows possible edges too, and errs towards more. The nearest come first.
func (x *Index) Affected(ctx context.Context, snap *snapshot.Snapshot, world claim.World, before map[string][]byte, wanted func(testFile string) bool) (*Affected, error) {
	g := graph.New(x.Source(ctx, snap, world))
	a := &impact{Graph: g, wanted: wanted, seen: map[parsed.Site]bool{}, loaded: map[*parsed.Unit]bool{}}
	var whole []*parsed.Unit
	for _, file := range slices.Sorted(maps.Keys(before)) {
		if was, now := g.Parse(file, before[file]), g.Unit(file); !a.compare(was, now, before[file] == nil) {
			whole = append(whole, was)
		}
	}
	reached := 0
	var unseen []*graph.Path
	for p := range g.Reach(a.changed, func(*graph.Path) bool { reached++; return reached <= maxAffected }) {
		why := "it was edited"
		if names := p.Names(); len(names) > 1 {
			why = chain(p, names)
		} else if !p.Certain() {
			why = p.Doubt
		}
		for _, test := range testsAt(p.From) {
			a.add(test, why)
		}
		if p.Unseen || reached > maxAffected || p.From.Decl != nil && p.From.InTests() && !p.From.Test && p.From.Kind == outline.Function && len(g.Uses(p.From.Node())) == 0 {
			unseen = append(unseen, p)
		}
	}
	for _, p := range unseen {
		a.loads(p.From.Unit, "it loads "+p.From.Unit.Path+", whose code may run without a call")
	}
	for _, unit := range whole {
		a.unmapped(unit)
	}
	a.Commands = suitePlans(a.files)
	return &a.Affected, g.Err()
}

// compare notes what differs between two versions of a file, of which the present one may be missing. It reports whether that tells the change's effect.
func (a *impact) compare(was, now *parsed.Unit, isNew bool) bool {
	if !was.Parsed() {
		return facts.IsProse(was) && !was.Test && !a.isNamed(was.Path)
	}
	if was.Test && was.Foreign {
		return false // it is a test's data
	}
	earlier := map[string]parsed.Site{}
	for site := range was.Sites() {
		earlier[site.Symbol()] = site
	}
	if now != nil {
		for site := range now.Sites() {
			old, existed := earlier[site.Symbol()]
			if delete(earlier, site.Symbol()); site.Kind != outline.Module && (!existed || a.differs(old, site)) {
				edge := graph.Edge{From: site, Line: site.Start}
				if existed && old.Digest == site.Digest && facts.Digest(old) != facts.Digest(site) {
					edge.Doubt = "an import or a build constraint of its file changed"
				}
				a.changed = append(a.changed, edge)
			}
		}
		unused := func(u *parsed.Unit) []outline.Import {
			return slices.DeleteFunc(slices.Clone(u.Outline.Imports), func(i outline.Import) bool {
				return i.Name != "" && slices.ContainsFunc(slices.Collect(u.Root().WithText(i.Name)), graph.Node.Exists)
			})
		}
		if sameImport := func(a, b outline.Import) bool { return a.Name == b.Name && a.Path == b.Path && a.Member == b.Member }; !isNew &&
			(!slices.EqualFunc(unused(was), unused(now), sameImport) || !slices.Equal(was.Outline.Submodules, now.Outline.Submodules)) {
			a.changed = append(a.changed, graph.Edge{From: parsed.Site{Unit: now}, Line: 1})
		}
	}
	for _, symbol := range slices.Sorted(maps.Keys(earlier)) {
		if gone := earlier[symbol]; gone.Kind == outline.Statements && now != nil {
			a.changed = append(a.changed, graph.Edge{From: parsed.Site{Unit: now}, Line: 1})
		} else if gone.Kind != outline.Module && !gone.Test {
			a.changed = append(a.changed, a.Mentioning(gone)...)
		}
	}
	return now == nil || len(now.Outline.Unparsed) == 0
}

// differs reports whether a declaration itself was edited. A test's comments count, since a runner may read its expected output from one.
func (a *impact) differs(was, now parsed.Site) bool {
	lines := func(site parsed.Site) [][]byte {
		all := slices.Collect(bytes.Lines(a.Text(site.Unit.File)))
		return all[min(site.Start-1, len(all)):min(site.End, len(all))]
	}
	switch {
	case facts.Digest(was) == facts.Digest(now):
		return now.Test && !slices.EqualFunc(lines(was), lines(now), bytes.Equal)
	case now.Kind == outline.Type || now.Kind == outline.Namespace:
		return facts.HeaderDigest(was) != facts.HeaderDigest(now)
	}
	return true
}

// isNamed reports whether some code has the name of a file, which it may then read.
func (a *impact) isNamed(file string) bool {
	return slices.ContainsFunc(a.FilesIn("", path.Base(file)), func(other snapshot.File) bool {
		return a.Describe(other).Parsed() && words.Occurs(a.Text(other), path.Base(file))
	})
}

func (a *impact) add(test parsed.Site, why string) {
	if a.seen[test] {
		return
	}
	_, plan, err := TestPlan(Place{Site: test}, "")
	if err != nil && !errors.Is(err, parsed.ErrNoCommand) || !a.wanted(test.Unit.Path) {
		return
	}
	if err != nil {
		why += noCommand
	}
	lead := claim.Lead{Path: test.Unit.Path, Symbol: test.Symbol(), StartLine: test.Start, EndLine: test.End, Line: test.Start, Why: why, Argv: plan.Argv, Cwd: plan.Cwd}
	a.seen[test], a.Tests, a.files = true, append(a.Tests, lead), lists.AppendNew(a.files, test.Unit)
}

func (a *impact) addAll(unit *parsed.Unit, why string) {
	for site := range unit.Sites() {
		if site.Kind == outline.Function && site.InTests() || site.Test {
			a.add(site, why)
		}
	}
}

// loads adds the tests of all that is loaded after a file. Test code that no test names may be a fixture for any beside or below it.
func (a *impact) loads(unit *parsed.Unit, why string) {
	if a.loaded[unit] || unit.Outline == nil {
		return
	}
	for _, other := range a.Importers(unit, a.loaded) {
		a.addAll(other, why)
	}
	if unit.Test && !slices.ContainsFunc(unit.Outline.Decls, func(d outline.Decl) bool { return d.Test }) {
		a.below(path.Dir(unit.Path), why)
	}
}

// below adds the tests in a folder, and reports whether it has any.
func (a *impact) below(folder, why string) (has bool) {
	for unit := range a.Search(facts.Query{Within: folder, Keep: func(u *parsed.Unit) bool { return u.MayTest() && !u.Foreign }}) {
		a.addAll(unit, why)
		has = has || slices.Contains(a.files, unit)
	}
	return has
}

// unmapped adds the tests of the nearest folder above a file that has any, and for code those that load it.
func (a *impact) unmapped(unit *parsed.Unit) {
	a.Unmapped = append(a.Unmapped, unit.Path)
	why := "the effect of " + unit.Path + " is not known"
	if now := a.Unit(unit.Path); now != nil && now.Parsed() {
		a.loads(now, why)
	}
	for folder := path.Dir(unit.Path); !a.below(folder, why) && folder != "."; {
		folder = path.Dir(folder)
	}
}
