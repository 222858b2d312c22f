package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/evidence"
	"github.com/needle/needle/resolver"
)

// advise says what to do next about whatever was not a hit.
func (a answer) advise(p *page) {
	switch {
	case a.Complete() || a.Kept():
	case a.Resolution == resolver.Ambiguous && a.app.cmd.Name() == "submit":
		p.section("Nothing was stored. Give the subject one of these names:", a.Candidates...)
	case a.Resolution == resolver.Ambiguous:
		a.app.adviseMeanings(p, a.route(), a.Subject, a.Candidates)
	case a.Resolution == resolver.Contradicted:
		p.section("Forget whichever is wrong:", each(a.Conflicts, func(id string) string { return a.app.suggest("forget", id) })...)
	case a.Resolution == resolver.Rejected && a.app.cmd.Name() == "submit":
		p.heading("Nothing was stored. Mend the proposal, and submit it again.")
	case a.Resolution == resolver.Bypass:
	case a.app.cmd.Name() == "replay":
		p.section("The proof no longer holds. See what changed:", a.explanation())
	case slices.Equal(a.Missing, []string{resolver.Executed}):
		a.adviseRun(p)
	default:
		a.adviseMissing(p)
	}
	p.section("Declared names that are close:", each(a.Near, func(name string) string {
		return a.app.suggest(a.route(), name)
	})...)
	var similar []string
	for i, name := range a.Related {
		similar = append(similar, a.app.suggestAbout(a.route(), claim.Subject{Kind: a.RelatedKinds[i], Name: name}))
	}
	p.section("Stored subjects with similar names:", similar...)
	if a.Shadow != "" {
		p.section(fmt.Sprintf("Stored claims still hold, and would give a %s if promoted:", a.Shadow),
			each(typesOf(a.Missing, a.Satisfied), func(t claim.Predicate) string { return a.app.suggest("promote", string(t)) })...)
	}
}

// route returns the command that asks the question again.
func (a answer) route() string { return string(cmp.Or(a.need.Route, claim.LocateRoute)) }

// explanation returns the command that explains what is missing. By itself, it would judge only the location.
func (a answer) explanation() string {
	var flags []string
	if more := slices.DeleteFunc(typesOf(a.Missing), func(t claim.Predicate) bool { return t == claim.ImplementationLocation }); len(more) > 0 {
		flags = []string{"--with", strings.Join(plainWords(more), ",")}
	}
	return a.app.suggestAbout("explain", a.Subject, flags...)
}

func (a *app) adviseMeanings(p *page, command string, asked claim.Subject, names []string) {
	p.section("Ask for one of them:", each(names, func(name string) string {
		meaning, _ := claim.Subject{Kind: asked.Kind, Name: name}.Normalize() // the library made the name
		return a.suggestAbout(command, meaning, a.givenQuestion("cache-only")...)
	})...)
}

// adviseRun helps where the tests were found, and not all of them ran.
func (a answer) adviseRun(p *page) {
	if slices.ContainsFunc(a.Evidence, func(e resolver.Evidence) bool { return e.Status == claim.Located && e.Reason != "" }) {
		p.section("Tests are the repository's own code. Approve each at a terminal, or trust them:",
			a.app.suggestAbout(a.route(), a.Subject, append(a.app.given("with"), "--run", "--trust-tests")...))
	}
	if slices.ContainsFunc(a.Evidence, func(e resolver.Evidence) bool { return e.Status == claim.Inconclusive }) {
		p.section("Tests run offline, with the dependencies that are already installed. Check the set-up:", a.app.suggest("doctor", ""))
	}
}

func (a answer) adviseMissing(p *page) {
	found := slices.DeleteFunc(slices.Clone(a.Missing), func(o string) bool { return o == resolver.Executed })
	missing := typesOf(found)
	constrained := slices.Contains(a.Missing, resolver.Constraint)
	// Only a subject that exists has pending evidence. A constraint is pending either way.
	exists := len(a.Pending) >= len(found)
	switch {
	case a.Subject.Kind == claim.Behavior:
		p.section("Free text cannot be proved. To see the code that may answer it:", a.app.suggest("ask", a.Subject.Name))
	case !exists:
		a.adviseKinds(p)
		a.adviseScope(p)
	case len(missing) > 0 && a.need.CacheOnly:
		p.section("Let the worker look for it:", a.app.suggestAbout(a.route(), a.Subject, a.app.givenQuestion()...))
	case len(missing) > 0:
		if slices.Contains(missing, claim.RuntimeFlow) && a.app.settings.worker == staticWorker {
			p.heading("The static worker could not prove a flow, but Needle checks and keeps one that you trace.")
			p.line("A model can trace it too: add --worker codex, or --worker chat --base-url URL --model NAME.")
		}
		p.section("If you find it in the code, write it to proposal.json in this shape:", a.proposalShape(missing)...)
		p.section("Then have it checked and stored:", a.app.suggest("submit", "proposal.json"))
	}
	if a.Resolution == resolver.Stale {
		p.section("See what changed:", a.explanation())
	}
	if exists && constrained {
		p.heading("Needle cannot check a constraint. Check it against the code yourself.")
	}
}

// adviseKinds helps where a word was taken for a symbol only because nothing said otherwise.
func (a answer) adviseKinds(p *page) {
	if a.need.Subject.Kind != "" || a.Subject.Kind != claim.Symbol || a.Subject.Within != "" {
		return
	}
	name := a.Subject.Name
	asKey := a.app.suggestAbout(a.route(), claim.Subject{Kind: claim.ConfigurationKey, Name: name})
	if name != strings.ToLower(name) {
		p.section("Check its spelling. If it is a configuration key, say so:", asKey)
		return
	}
	p.section("If it is an option or a configuration key, say so:",
		a.app.suggestAbout(a.route(), claim.Subject{Kind: claim.CLIOption, Name: "--" + name}), asKey)
}

// adviseScope helps where a scope was written from the working folder, as answers show their paths.
func (a answer) adviseScope(p *page) {
	subject := a.Subject
	if subject.Within = a.paths.meant(subject.Within); subject.Within != a.Subject.Within {
		p.section("Paths start at the repository's root:", a.app.suggestAbout(a.route(), subject, a.app.givenQuestion("cache-only")...))
	}
}

func (a answer) proposalShape(missing []claim.Predicate) []string {
	lines := []string{`{"subject": ` + compact(a.Subject) + ","}
	if a.app.given("platform", "tags") != nil {
		lines = append(lines, ` "world": `+compact(a.need.World)+",")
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
	text, _ := json.Marshal(value) // a subject or a world holds only strings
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
