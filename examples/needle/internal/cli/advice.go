package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/claim/evidence"
	"github.com/needle/needle/resolver"
)

// advise says what to do next about an incomplete result.
func (v resultView) advise(p *page) {
	near := each(v.Near, func(name string) string { return v.app.suggest(v.route(), name, v.app.given("platform", "tags")...) })
	p.section("Did you mean:", near...)
	switch {
	case v.Complete() || v.Kept():
	case v.Resolution == resolver.Ambiguous && v.app.cmd.Name() == "submit":
		p.section("Nothing was stored. Give the subject one of these names:", v.Candidates...)
	case v.Resolution == resolver.Ambiguous:
		v.app.adviseAmbiguous(p, v.route(), v.Subject, v.Candidates)
	case v.Resolution == resolver.Contradicted:
		p.section("The stored evidence disagrees. Remove whichever is wrong:", each(v.Conflicts, func(id string) string { return v.app.suggest("forget", id) })...)
	case v.Resolution == resolver.Rejected && v.app.cmd.Name() == "submit":
		p.heading("Nothing was stored. Fix the proposal and submit it again.")
	case v.Resolution == resolver.Bypass:
	case v.app.cmd.Name() == "replay":
		p.section("The proof is no longer valid. See what changed:", v.explanation())
	case slices.Equal(v.Missing, []string{resolver.Executed}):
		v.adviseRun(p)
	default:
		v.adviseMissing(p)
	}
	var similar []string
	for i, name := range v.Related {
		if command := v.app.suggestAbout(v.route(), claim.Subject{Kind: v.RelatedKinds[i], Name: name}); !slices.Contains(near, command) {
			similar = append(similar, command)
		}
	}
	p.section("Stored subjects with similar names:", similar...)
	if v.Shadow != "" {
		p.section(fmt.Sprintf("Part of the stale evidence is still true. To have it served, as a %s:", v.Shadow),
			each(typesOf(v.Missing, v.Satisfied), func(t claim.Predicate) string { return v.app.suggest("promote", string(t)) })...)
	}
}

// route returns the command that asks the question again.
func (v resultView) route() string { return string(cmp.Or(v.need.Route, claim.LocateRoute)) }

// explanation returns the command that explains what is missing. Without --with, explain covers only the location.
func (v resultView) explanation() string {
	var flags []string
	if more := slices.DeleteFunc(typesOf(v.Missing), func(t claim.Predicate) bool { return t == claim.ImplementationLocation }); len(more) > 0 {
		flags = []string{"--with", strings.Join(plainWords(more), ",")}
	}
	return v.app.suggestAbout("explain", v.Subject, flags...)
}

func (a *app) adviseAmbiguous(p *page, command string, asked claim.Subject, names []string) {
	p.section("Ask for one of them:", each(names, func(name string) string {
		meaning, _ := claim.Subject{Kind: asked.Kind, Name: name}.Normalize() // the library made the name
		return a.suggestAbout(command, meaning, a.givenNeedFlags("cache-only")...)
	})...)
}

// adviseRun covers tests that were found but did not all run.
func (v resultView) adviseRun(p *page) {
	if slices.ContainsFunc(v.Evidence, func(e resolver.Evidence) bool { return e.Status == claim.Located && e.Reason != "" }) {
		p.section("Running a test executes the repository's code. Approve each at a terminal, or trust them all:",
			v.app.suggestAbout(v.route(), v.Subject, append(v.app.given("with"), "--run", "--trust-tests")...))
	}
	if slices.ContainsFunc(v.Evidence, func(e resolver.Evidence) bool { return e.Status == claim.Inconclusive }) {
		p.section("Tests run offline, with the dependencies that are already installed. Check the set-up:", v.app.suggest("doctor", ""))
	}
}

func (v resultView) adviseMissing(p *page) {
	found := slices.DeleteFunc(slices.Clone(v.Missing), func(o string) bool { return o == resolver.Executed })
	missing := typesOf(found)
	constrained := slices.Contains(v.Missing, resolver.Constraint)
	// Only a subject that exists has pending evidence. A constraint is pending either way.
	exists := len(v.Pending) >= len(found)
	switch {
	case v.Subject.Kind == claim.Behavior:
		p.section("This is a question, not a name. To see the code that may answer it:", v.app.suggest("ask", v.Subject.Name))
	case !exists:
		v.adviseKinds(p)
		v.adviseScope(p)
	case len(missing) > 0 && v.need.CacheOnly:
		p.section("To look for it, leave out --cache-only:", v.app.suggestAbout(v.route(), v.Subject, v.app.givenNeedFlags()...))
	case len(missing) > 0:
		if slices.Contains(missing, claim.RuntimeFlow) && v.app.settings.worker == staticWorker {
			p.heading("Needle could not prove a flow by itself.")
			p.line("To have a model trace it, add --worker codex, or --worker chat --base-url URL --model NAME.")
		}
		p.section("If you find it yourself, write it to proposal.json like this:", v.proposalShape(missing)...)
		p.section("Then have it checked and stored:", v.app.suggest("submit", "proposal.json"))
	}
	if v.Resolution == resolver.Stale {
		p.section("See what changed:", v.explanation())
	}
	if exists && constrained {
		p.heading("Needle cannot check a constraint. Check it against the code yourself.")
	}
}

// adviseKinds covers a word that was read as a symbol only because no kind was given.
func (v resultView) adviseKinds(p *page) {
	if v.need.Subject.Kind != "" || v.Subject.Kind != claim.Symbol || v.Subject.Within != "" {
		return
	}
	name := v.Subject.Name
	asKey := v.app.suggestAbout(v.route(), claim.Subject{Kind: claim.ConfigurationKey, Name: name})
	if name != strings.ToLower(name) {
		p.section("Check the spelling. If it is a configuration key:", asKey)
		return
	}
	p.section("If it is an option or a configuration key:",
		v.app.suggestAbout(v.route(), claim.Subject{Kind: claim.CLIOption, Name: "--" + name}), asKey)
}

// adviseScope covers a path written from the working folder, which is how results print paths.
func (v resultView) adviseScope(p *page) {
	subject := v.Subject
	if subject.Within = v.paths.fromRoot(subject.Within); subject.Within != v.Subject.Within {
		p.section("Paths start at the repository's root:", v.app.suggestAbout(v.route(), subject, v.app.givenNeedFlags("cache-only")...))
	}
}

func (v resultView) proposalShape(missing []claim.Predicate) []string {
	lines := []string{`{"subject": ` + compact(v.Subject) + ","}
	if v.app.given("platform", "tags") != nil {
		lines = append(lines, ` "world": `+compact(v.need.World)+",")
	}
	for _, t := range missing {
		switch t {
		case claim.ImplementationLocation:
			lines = append(lines, ` "locations": [{"role": "primary", "path": "FILE", "symbol": "NAME"}],`)
		case claim.RuntimeFlow:
			lines = append(lines,
				` "flow": [{"path": "FILE", "symbol": "WHERE_IT_IS_DEFINED"},`,
				`          {"path": "FILE", "symbol": "WHERE_IT_IS_USED"}],`)
		case claim.FocusedTests:
			lines = append(lines, ` "tests": [{"path": "FILE", "name": "TEST"}],`)
		}
	}
	lines[len(lines)-1] = strings.TrimSuffix(lines[len(lines)-1], ",") + "}"
	return lines
}

func compact(value any) string {
	text, _ := json.Marshal(value) // a subject or a world contains only strings
	return string(text)
}

// typesOf returns the types of evidence in the first list of obligations that names any.
func typesOf(lists ...[]string) (types []claim.Predicate) {
	for _, obligations := range lists {
		types = slices.DeleteFunc(evidence.Predicates(), func(t claim.Predicate) bool {
			return !slices.ContainsFunc(obligations, func(o string) bool { return strings.HasPrefix(o, string(t)) })
		})
		if len(types) > 0 {
			break
		}
	}
	return types
}
