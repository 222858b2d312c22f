package certificate_test

import (
	"cmp"
	"math/rand/v2"
	"path"
	"slices"
	"strings"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/graph"
	"github.com/needle/needle/internal/snapshot/facts"
	"github.com/needle/needle/internal/snapshot/parsed"
	"github.com/needle/needle/snapshot/outline"
)

// A proposer guesses, from what the source has in it, so that many of its guesses are nearly true.
type proposer struct {
	*rand.Rand
	source *facts.Source
	sites  []parsed.Site
	// users has the declarations that use each name.
	users    map[string][]parsed.Site
	literals []string
}

func newProposer(source *facts.Source, random *rand.Rand) *proposer {
	p := &proposer{Rand: random, source: source, users: map[string][]parsed.Site{}}
	for unit := range source.Search(facts.Query{Words: []string{""}}) {
		for site := range unit.Sites() {
			p.sites = append(p.sites, site)
			for use := range site.Node().Walk() {
				p.users[use.Text()] = append(p.users[use.Text()], site)
				if use.Op() == outline.String && !site.InTests() && len(use.Text()) < 40 {
					p.literals = append(p.literals, use.Text())
				}
			}
		}
	}
	return p
}

// pick returns the zero value for an empty list.
func pick[T any](random *rand.Rand, list []T) (item T) {
	if len(list) > 0 {
		item = list[random.IntN(len(list))]
	}
	return item
}

func (p *proposer) subject() claim.Subject {
	site := pick(p.Rand, p.sites)
	word := cmp.Or(pick(p.Rand, []string{site.Name, "", ""}), pick(p.Rand, p.literals))
	flag := "--" + strings.TrimLeft(pick(p.Rand, strings.Fields(word)), "-")
	return pick(p.Rand, []claim.Subject{
		{Kind: claim.CLIOption, Name: flag},
		{Kind: claim.CLIOption, Name: flag},
		{Kind: claim.CLIOption, Name: flag, Within: cmp.Or(pick(p.Rand, p.users[word]), site).Unit.Path},
		{Kind: claim.ConfigurationKey, Name: word},
		{Kind: claim.ConfigurationKey, Name: word + "." + pick(p.Rand, p.literals)},
		{Kind: pick(p.Rand, []claim.Kind{claim.Symbol, claim.Test}), Name: site.FullName()},
		{Kind: claim.Symbol, Name: site.Symbol(), Within: site.Unit.Path},
		pick(p.Rand, []claim.Subject{
			{Kind: claim.File, Name: site.Unit.Path},
			{Kind: claim.Module, Name: path.Dir(site.Unit.Path)},
			{Kind: claim.Behavior, Name: "what happens to " + word},
		}),
	})
}

// near returns a declaration that may have to do with a cited one, and a name that may link them.
func (p *proposer) near(c claim.Citation) (parsed.Site, string) {
	from := pick(p.Rand, p.sites)
	if i := slices.IndexFunc(p.sites, func(s parsed.Site) bool { return s.Unit.Path == c.Path && s.Symbol() == c.Symbol }); i >= 0 {
		from = p.sites[i]
	}
	use := pick(p.Rand, slices.Collect(from.Node().Walk()))
	site, via := pick(p.Rand, p.users[use.Text()]), use.Text()
	switch p.IntN(4) {
	case 0:
		site, via = pick(p.Rand, p.users[from.Name]), from.Name
	case 1:
		site = graph.New(p.source).Target(use).Site()
	case 2:
		site = pick(p.Rand, p.sites)
		via = pick(p.Rand, slices.Collect(site.Node().Walk())).Text()
	}
	if site.Decl == nil || site.Unit.Builtin {
		return from, via
	}
	return site, via
}

func (p *proposer) cite(role claim.Role, site parsed.Site) claim.Citation {
	if p.IntN(8) == 0 {
		return claim.Citation{Role: role, Path: site.Unit.Path, Line: site.Start + p.IntN(3) - 1}
	}
	return claim.Citation{Role: role, Path: site.Unit.Path, Symbol: site.Symbol()}
}

// extend returns a proposal with one more guess in it. It needs a primary, which it need not cite.
func (p *proposer) extend(proposal claim.Proposal, primary claim.Citation) claim.Proposal {
	site, via := p.near(cmp.Or(pick(p.Rand, proposal.Flow), primary))
	switch n := p.IntN(12); {
	case n == 0:
		proposal.Locations = []claim.Citation{primary, p.cite(claim.Supporting, site)}[:1+p.IntN(2)]
	case n == 1:
		proposal.Absent = []string{via + pick(p.Rand, []string{"", "Z"})}
	case n == 2 || site.InTests():
		test := p.cite("", site)
		proposal.Tests = []claim.TestCitation{{Path: test.Path, Name: test.Symbol, Line: test.Line}}
	default:
		flow := slices.Clone(proposal.Flow)
		if len(flow) == 0 {
			flow = []claim.Citation{pick(p.Rand, []claim.Citation{primary, primary, p.cite("", site)})}
		}
		step := p.cite(claim.Consumer, site)
		step.Via = pick(p.Rand, []string{via, via, via, site.Name, proposal.Subject.Name})
		flow[len(flow)-1].Role = claim.Carrier
		flow[0].Role = claim.Producer
		proposal.Flow = slices.Concat(flow, []claim.Citation{step})
	}
	return proposal
}
