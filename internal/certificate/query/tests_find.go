package query

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/claim/evidence"
	"github.com/needle/needle/internal/graph"
	"github.com/needle/needle/internal/snapshot"
	"github.com/needle/needle/internal/snapshot/facts"
	"github.com/needle/needle/internal/snapshot/parsed"
	"github.com/needle/needle/internal/words"
	"github.com/needle/needle/snapshot/outline"
)

// Tests are all the tests that are known to bear on a subject, the most focused first.
type Tests struct {
	// Proved tests use the subject. Leads reach it through other code, or only may use it.
	Proved, Leads []claim.Lead
	// Commands run whole files or packages in which many of the tests are.
	Commands []claim.TestPlan
	// Itself is set if the subject is a symbol that is a test. That test is then among the leads.
	Itself bool
}

// The bounds of the search for tests. It goes on past the direct ones only while few are known.
const (
	enoughTests = 12
	maxOffered  = 200
	maxReached  = 400
	// maxSearched bounds the bytes of source in which the users of other code than the subject are sought.
	maxSearched = 8 << 20
	// maxTraced bounds the bytes that are searched to prove calls through interfaces. Past it, such tests are leads.
	maxTraced = 32 << 20
	maxTests  = 2000
	// manyTests is how many one file must have for a command that runs all of it to be given.
	manyTests = 4
)

type foundTest struct {
	site   parsed.Site
	lead   claim.Lead
	proved bool
	cost   int
}

// Tests finds the tests of a normalised subject. It proves them by the rule that the validator checks by.
func (x *Index) Tests(ctx context.Context, snap *snapshot.Snapshot, subject claim.Subject, world claim.World) (*Tests, error) {
	return ofSubject(ctx, x, snap, "tests", subject, world, func(g *graph.Graph, m *Meaning) *Tests {
		if len(m.Primaries) == 0 {
			return &Tests{}
		}
		prover := TestProver{Graph: g, Subject: m.Subject, Chosen: slices.DeleteFunc(slices.Clone(m.Primaries), func(h Primary) bool { return h.Container })}
		found := prover.search(m)
		slices.SortStableFunc(found, func(a, b foundTest) int {
			return cmp.Or(a.cost-b.cost, (a.site.End-a.site.Start)-(b.site.End-b.site.Start), evidence.CompareRefs(a.site.Ref(), b.site.Ref()))
		})
		tests, files := &Tests{Itself: len(prover.Chosen) > 0 && prover.isItself(prover.Chosen[0].Site)}, map[*parsed.Unit]int{}
		for _, test := range found {
			if files[test.site.Unit]++; test.proved {
				tests.Proved = append(tests.Proved, test.lead)
			} else {
				tests.Leads = append(tests.Leads, test.lead)
			}
		}
		maps.DeleteFunc(files, func(_ *parsed.Unit, count int) bool { return count < manyTests })
		tests.Commands = suitePlans(slices.Collect(maps.Keys(files)))
		return tests
	})
}

// noCommand ends the reason of a test that has none. Evidence needs one, so such a test is only a lead.
const noCommand = "; no command is known to run it alone"

// search returns the tests that lead to a subject, less those that their runner does not collect.
func (j TestProver) search(m *Meaning) []foundTest {
	// What much of a large repository names is first sought in its tests alone.
	if def := j.Chosen[0].Node(); j.Subject.Kind == claim.Symbol && j.Cost(def) > maxSearched/2 {
		testing := map[string]bool{}
		for _, file := range j.FilesIn("", def.Text(), "test") {
			testing[file.Path] = true
		}
		edges := j.UsesIn(def, func(u *parsed.Unit) bool { return u.Test || u.InlineTests && testing[u.Path] })
		if found := j.follow(slices.DeleteFunc(edges, func(e graph.Edge) bool { return !e.From.InTests() })); len(found) > 0 {
			return found
		}
	}
	edges := append(m.edges(j.Graph), j.setters()...)
	if h := j.Chosen[0]; h.Decl != nil && h.Kind == outline.Type {
		for _, member := range j.Members(h.Node()) {
			edges = append(edges, j.Uses(member)...)
		}
	} else if h.Decl != nil && j.Subject.Kind == claim.Test || j.isItself(h.Site) {
		edges = append(edges, graph.Edge{From: h.Site, Line: h.Start})
	} else if h.Decl != nil && h.Kind == outline.Function && !IsSetting(j.Subject.Kind) {
		edges = append(edges, j.Implied(h.Site)...)
	}
	return j.follow(edges)
}

// isItself reports whether the subject was asked for as a symbol, and is this test.
func (j TestProver) isItself(test parsed.Site) bool {
	return j.Subject.Kind == claim.Symbol && test.Decl != nil && test.Test && test == j.Chosen[0].Site
}

// follow goes back from some uses of the subject to tests.
func (j TestProver) follow(edges []graph.Edge) (found []foundTest) {
	show, seen := newLeadMaker(j.Source), map[parsed.Site]bool{}
	direct, reached, before, traced := 0, 0, j.Loaded(), int64(0)
	for path := range j.Reach(edges, func(p *graph.Path) bool {
		helps := p.From.InTests() && p.Next == nil
		if reached++; p.From.Decl == nil || !helps && (direct >= enoughTests || len(found) >= maxOffered || reached > maxReached) {
			return false
		}
		return j.Loaded()-before+j.Cost(p.From.Node()) <= maxSearched
	}) {
		for _, test := range testsAt(path.From) {
			code, plan, err := TestPlan(Place{Site: test}, "")
			unplanned := errors.Is(err, parsed.ErrNoCommand)
			if seen[test] || err != nil && !unplanned || len(found) >= maxTests {
				continue
			}
			seen[test] = true
			c := foundTest{site: test, cost: 2*path.Cost - j.focus(test, path)}
			line, why := path.Line, chain(path, append(path.Names(), j.Subject.Name))
			switch {
			case j.isItself(test):
				why = "is the test that was asked about"
			case unplanned:
				why += noCommand
			case path.Next == nil || path.Next.Next == nil && (path.Next.From.InTests() || facts.IsTestSupport(path.Next.From.Unit) || path.Next.From.Node().Op() == outline.Let):
				searched := j.Searched()
				at, _, err := j.Exercises(test, code)
				traced += j.Searched() - searched
				if j.noTracing = traced > maxTraced; err == nil {
					c.proved, line, direct = true, at, direct+1
				} else if path.Next == nil {
					c.cost, why = c.cost+8, cmp.Or(path.Doubt, strings.TrimPrefix(err.Error(), "is "))
				}
			}
			if test != path.From && !c.proved {
				line = test.Start
			}
			c.lead = show.line(test, line, why)
			c.lead.Symbol, c.lead.Argv, c.lead.Cwd = test.Symbol(), plan.Argv, plan.Cwd
			found = append(found, c)
		}
	}
	return found
}

// setters returns the places where test code may give a setting a value by its name.
func (j TestProver) setters() (edges []graph.Edge) {
	if !IsSetting(j.Subject.Kind) {
		return nil
	}
	word := j.Subject.Word()
	query := facts.Query{Words: []string{word[strings.LastIndexByte(word, '.')+1:]}, Folded: true, Keep: func(u *parsed.Unit) bool { return u.MayTest() && !u.Foreign }}
	for unit := range j.Search(query) {
		for site := range unit.Sites() {
			for _, d := range j.Chosen[0].definitions {
				if !site.InTests() || site.Kind == outline.Type || site.Kind == outline.Namespace {
					continue
				}
				if line, certainty := d.SetBy(j.Graph, site.Node()); certainty == graph.Certain {
					edges = append(edges, graph.Edge{From: site, Line: line})
				} else if certainty == graph.Possible {
					edges = append(edges, graph.Edge{From: site, Line: line, Doubt: "it may set " + j.Subject.Name})
				}
			}
		}
	}
	return edges
}

// testsAt returns the tests that run some code: itself if it is one, or else those that it is the set-up or the suite of.
func testsAt(site parsed.Site) (tests []parsed.Site) {
	if site.Decl == nil || !site.InTests() {
		return nil
	}
	if _, _, err := TestPlan(Place{Site: site}, ""); site.Test || err == nil {
		return []parsed.Site{site}
	}
	fixtures, _ := site.Unit.Project.(facts.Fixtures)
	injector, _ := site.Unit.Project.(facts.Injector)
	for test := range site.Unit.Sites() {
		if !test.Test {
			continue
		}
		runs := func(def graph.Node) bool { return def.Exists() && site.Node().Contains(def) }
		if site.Kind == outline.Type && site.Node().Contains(test.Node()) || fixtures != nil && slices.ContainsFunc(fixtures.SetUp(test), runs) ||
			injector != nil && slices.ContainsFunc(graph.Parameters(test.Node()), func(p graph.Node) bool { return runs(injector.Provider(p)) }) {
			tests = append(tests, test)
		}
	}
	return tests
}

// focus is higher the more a test seems to be about the subject, or about the code on the way to it. It only orders tests.
func (j TestProver) focus(test parsed.Site, path *graph.Path) (focus int) {
	word, _, _ := strings.Cut(j.Subject.Word(), ".")
	if name := words.Fold(test.FullName()); strings.HasSuffix(name, words.Fold(word)) {
		focus += 4
	}
	title, body := stems(test.FullName()), map[string]bool{}
	for n := range test.Node().Walk() {
		if n.Op() != outline.String && n.Op() != outline.Bind && !body[" "+n.Text()] {
			body[" "+n.Text()] = true
			for _, term := range stems(n.Text()) {
				body[term] = true
			}
		}
	}
	// What decides whether the subject runs is a sign too: a test that has those names is likelier to meet the conditions.
	terms := stems(strings.Join(append([]string{word}, path.Conditions()...), " "))
	own := len(stems(word))
	for i, term := range terms {
		weight := 1
		if i < own {
			weight = 2
		}
		if slices.Index(terms, term) < i {
			continue
		}
		if slices.Contains(title, term) {
			focus += 2 * weight
		}
		if body[term] {
			focus += weight
		}
	}
	home := j.Chosen[0].Unit
	if stem, _, _ := strings.Cut(home.Path[strings.LastIndexByte(home.Path, '/')+1:], "."); strings.Contains(test.Unit.Path[strings.LastIndexByte(test.Unit.Path, '/')+1:], strings.Trim(stem, "_")) {
		focus += 2
	}
	if test.Unit.Package == home.Package {
		focus++
	}
	// A test that only parses a setting goes no further than its definition.
	if IsSetting(j.Subject.Kind) && !slices.ContainsFunc(slices.Collect(test.Node().WithText(j.Chosen[0].Name)), graph.Node.Exists) {
		focus++
	}
	return focus
}

// chain writes the names on a path, and says if any of it is only possible.
func chain(path *graph.Path, names []string) string {
	why := strings.Join(names, " → ")
	for p := path; p != nil; p = p.Next {
		if !p.Certain() {
			return why + " (possibly)"
		}
	}
	return why
}

// suitePlans returns a few commands that run all the tests of some files.
func suitePlans(units []*parsed.Unit) (plans []claim.TestPlan) {
	slices.SortFunc(units, func(a, b *parsed.Unit) int {
		return cmp.Or(strings.Compare(a.Family, b.Family), strings.Compare(a.Path, b.Path))
	})
	var paths []string
	for i, unit := range units {
		if paths = append(paths, unit.Path); i+1 < len(units) && units[i+1].Family == unit.Family {
			continue
		}
		if suites, ok := unit.Project.(outline.Suites); ok {
			plans = append(plans, suites.SuitePlans(paths)...)
		}
		paths = nil
	}
	return plans
}

func stems(name string) (terms []string) {
	for word := range words.Split(name) {
		terms = append(terms, strings.TrimSuffix(word, "s"))
	}
	return terms
}
