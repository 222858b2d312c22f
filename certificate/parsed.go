package certificate

import (
	"slices"
	"strings"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/words"
	"github.com/needle/needle/snapshot/outline"
)

// In many languages a parser hands a setting back under a name that nothing
// declares: args.dry_run, opts.dryRun, or a parameter of the command's function.

const (
	// parsedOptions and parsedKeys are words in the names of values that hold every option, or every key.
	parsedOptions  = "args argv arguments opts options flags namespace ns program cli values parsed"
	parsedKeys     = "config cfg conf configuration settings opts options defaults"
	parsedSettings = parsedOptions + " " + parsedKeys
	// fetchWords are in the names of calls that give one option's value.
	fetchWords = "get getattr has is value values contains occurrences remove pop"
	// parserCalls give all that was parsed.
	parserCalls = "opts optsWithGlobals parse parseSync parseAsync parseArgs parse_args parse_known_args"
)

func parsedWords(subject claim.Subject) string {
	if subject.Kind == claim.CLIOption {
		return parsedOptions
	}
	return parsedKeys
}

// learnNames finds the names under which a definition's value is handed back.
func (t *trail) learnNames(h holder) {
	names := []string{t.subject.Word()}
	for use := range usesIn(h.Site) {
		if h.Groups[use.Group].Shape != outline.Argument || literalStanding(h.Site, use, t.subject) != declares {
			continue
		}
		call := h.Groups[use.Group].Parent
		t.learnID(h.Site, call)
		_, dashed := matchLiteral(use.Name, t.subject)
		if positive, negated := strings.CutPrefix(names[0], "no-"); negated && h.Unit.Family == "script" {
			names = []string{positive}
		}
		for other := range usesIn(h.Site) {
			group := h.Groups[other.Group]
			// dest="name", or a bare name after the flags, as Click has it.
			bare := group.Label == "" && dashed && h.Unit.Family == "python" && !strings.ContainsAny(other.Name, "- /")
			if other.Form == outline.Literal && group.Shape == outline.Argument && group.Parent == call && (group.Label == "dest" || bare) {
				names = []string{other.Name}
			}
		}
	}
	for _, name := range names {
		t.names = appendNew(t.names, words.Fold(name))
	}
}

func (t *trail) isNamed(name string) bool { return slices.Contains(t.names, words.Fold(name)) }

// learnID finds the id in Arg::new("id").long("name"), given the second call.
func (t *trail) learnID(site outline.Site, call int32) {
	for use := range usesIn(site) {
		argument := site.Groups[use.Group]
		if site.Groups[call].Label != "long" || use.Form != outline.Literal || argument.Shape != outline.Argument ||
			!words.In(callee(site, use), "new with_name") {
			continue
		}
		chain := argument.Parent
		for chain != call && chain != outline.NoGroup && site.Groups[chain].Shape == outline.Invocation {
			chain = site.Groups[chain].Parent
		}
		if chain == call {
			t.ids = appendNew(t.ids, use.Name)
		}
	}
}

func (t *trail) fetchesByID(site outline.Site, use *outline.Use) bool {
	return use.Form == outline.Literal && slices.Contains(t.ids, use.Name) && words.AnyIn(callee(site, use), fetchWords) && !t.nearerRival(site.Unit)
}

// learnShapes takes a field of an interface for the option, where the file that
// defines the option describes what was parsed by that interface.
func (t *trail) learnShapes(h holder) {
	for site := range h.Unit.Sites() {
		types := []outline.Site{site}
		for use := range usesIn(site) {
			if use.Form == outline.Global && words.AnyIn(use.Name, parsedOptions) {
				types = append(types, t.source.Target(h.Unit, use))
			}
		}
		for _, typ := range types {
			if typ.Decl == nil || !typ.Abstract || !words.AnyIn(typ.Name, parsedOptions) {
				continue
			}
			for _, field := range outline.Members(typ) {
				writesField := func(site outline.Site) bool { return writes(t.source, site, field) }
				if isValue(field) && t.isNamed(field.Name) && !slices.ContainsFunc(slices.Collect(h.Unit.Sites()), writesField) {
					t.reached(field, itself, false)
					t.shapes = append(t.shapes, field)
				}
			}
		}
	}
}

// injected returns the parameters that a framework fills with the setting that a function's decorators define.
func (t *trail) injected(site outline.Site) []int {
	if site.Unit.Modules == nil || !slices.ContainsFunc(t.chosen, func(h holder) bool {
		return h.Same(site) && h.standing == declares && (h.focus < h.Start || h.Tagged() || typerLine(site, t.subject) > 0)
	}) {
		return nil
	}
	var parameters []int
	for i, p := range site.Parameters {
		if t.isNamed(p.Name) || site.Tagged() && site.Params == 1 {
			parameters = append(parameters, i)
		}
	}
	return parameters
}

// parses reports whether a call, in the file that defines the setting, gives all that was parsed.
func (t *trail) parses(site outline.Site, use *outline.Use) bool {
	return site.Unit.Untyped && use.Is(outline.Call) && words.In(use.Name, parserCalls) &&
		slices.ContainsFunc(t.chosen, func(h holder) bool { return h.Unit.Path == site.Unit.Path && h.standing == declares }) &&
		t.source.Target(site.Unit, use).Decl == nil
}

// followMappings gives the setting to the field of its name, in a record that a step fills from all that was parsed.
func (f *flow) followMappings(s *step) {
	for use := range usesIn(s.Site) {
		if use.Name != outline.EveryField || use.Form != outline.Member || use.Of == nil || s.groups[use.Group] != inside {
			continue
		}
		typ := f.source.TypeOf(outline.Site{Unit: s.Unit, Decl: &outline.Decl{Kind: outline.Variable, Type: use.Of.Of}})
		if typ.Decl == nil {
			continue
		}
		for _, field := range outline.Members(typ) {
			if isValue(field) && f.isNamed(field.Name) && f.source.Refers(s.Unit, asField(use, field), field) == outline.Yes {
				f.reached(field, itself, false)
				s.sets = append(s.sets, field)
			}
		}
	}
}
