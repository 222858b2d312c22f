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
	parsedOptions = "args argv arguments opts options flags namespace ns program cli values parsed"
	parsedKeys    = "config cfg conf configuration settings opts options defaults"
	// fetchWords are in the names of calls that give one option's value.
	fetchWords = "get getattr has is value values contains occurrences remove pop"
	// parserCalls give such a value.
	parserCalls = "opts optsWithGlobals parse parseSync parseAsync parseArgs parse_args parse_known_args"
)

func holderWords(subject claim.Subject) string {
	if subject.Kind == claim.CLIOption {
		return parsedOptions
	}
	return parsedKeys
}

// keyStanding judges a name that is written as the key of an object: in
// options({retries: {type: "number"}}), or in const defaults = {retries: 3}.
func keyStanding(site outline.Site, use *outline.Use, subject claim.Subject) standing {
	entry := site.Groups[use.Group]
	if !site.Unit.Untyped || entry.Shape != outline.Entry || !use.Is(outline.Write) || strings.HasPrefix(use.Name, "[") {
		return none
	}
	if is, _ := isSetting(use.Name, subject); !is && (subject.Kind != claim.CLIOption || !spells(use.Name, subject)) {
		return none
	}
	outer := site.Groups[max(0, site.Groups[entry.Parent].Parent)]
	label := outer.Label
	if outer.Shape == outline.Argument {
		label = site.Groups[outer.Parent].Label
	} else if outer.Shape == outline.Statement && isValue(site) {
		label = site.Name
	}
	next := site.Groups[min(int(use.Group)+1, len(site.Groups)-1)]
	described := next.Shape == outline.Composite && next.Parent == use.Group
	switch {
	case subject.Kind == claim.CLIOption && described && words.AnyIn(label, "options flags args"):
		return declares
	case subject.Kind == claim.ConfigurationKey && outer.Shape == outline.Statement && words.AnyIn(label, "default "+parsedKeys):
		return mentions
	}
	return none
}

// fieldStanding judges a field that has no tag, in a type that is named as a configuration is.
func fieldStanding(site outline.Site, subject claim.Subject) standing {
	if site.Unit.Untyped && subject.Kind == claim.ConfigurationKey && site.Kind == outline.Variable && site.Name == subject.Name &&
		!site.Assigned && words.AnyIn(site.Owner, "config configuration settings") {
		return mentions
	}
	return none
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
		_, dashed := isSetting(use.Name, t.subject)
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
			if isValue(field) && f.isNamed(field.Name) && f.source.Refers(s.Unit, spelt(use, field), field) == outline.Yes {
				f.reached(field, itself, false)
				s.sets = append(s.sets, field)
			}
		}
	}
}

func (t *trail) isNamed(name string) bool { return slices.Contains(t.names, words.Fold(name)) }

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
				if isValue(field) && t.isNamed(field.Name) && !t.writtenIn(h.Unit, field) {
					t.reached(field, itself, false)
					t.shapes = append(t.shapes, field)
				}
			}
		}
	}
}

func (t *trail) writtenIn(unit *outline.Unit, field outline.Site) bool {
	for site := range unit.Sites() {
		for use := range usesIn(site) {
			if use.Is(outline.Write) && t.source.Refers(unit, use, field) == outline.Yes {
				return true
			}
		}
	}
	return false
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

// spellsMember reports whether a use takes the setting, by name, from a value that is called what a parser's result is.
func (t *trail) spellsMember(site outline.Site, use *outline.Use) bool {
	if strings.HasPrefix(use.Name, "[") && !t.namesSettings(use.Receiver()) {
		return false
	}
	return t.selects(site, use) && t.isNamed(use.Name) && use.From(holderWords(t.subject)) && t.source.Undeclared(site.Unit, use) &&
		(t.subject.Kind != claim.CLIOption || !t.nearerRival(site.Unit)) && !t.namesakes[use]
}

func (*trail) selects(site outline.Site, use *outline.Use) bool {
	return site.Unit.Untyped && use.Form == outline.Member && use.Is(outline.Read)
}

// takesMember reports whether a use takes the subject from a value that has it inside, under a name that nothing declares.
func (t *trail) takesMember(s *spread, use *outline.Use, base reach) bool {
	if t.spellsMember(s.Site, use) || slices.Contains(t.shared, use.Name) && t.selects(s.Site, use) &&
		use.From(parsedOptions+" "+parsedKeys) && t.source.Undeclared(s.Unit, use) && !t.namesakes[use] {
		return true
	}
	if base != inside || !t.selects(s.Site, use) || !t.isNamed(use.Name) && !slices.Contains(t.undeclared, use.Name) {
		return false
	}
	target := t.source.Target(s.Unit, use)
	return target.Decl == nil || target.Abstract && len(t.shapes) == 0
}

// byMember links a step by a member that nothing declares. It must get that from
// a parser's result, from a carrier, or from what an earlier step passes to it.
func (f *flow) byMember(site outline.Site, role claim.Role, via string) (link, error) {
	if !site.Unit.Untyped {
		return link{}, errOtherKind
	}
	l, err := f.byCall(site, role, site.Name)
	if err != nil {
		l = link{after: len(f.steps) - 1}
	}
	l = f.resumed(site, l)
	if use := f.memberIn(site, l.entrance, via); use != nil {
		l.line = int(use.Line)
		return l, nil
	}
	if l, ok := f.byCaller(site, via); ok {
		return l, nil
	}
	return link{}, errOtherKind
}

// memberIn returns the use by which a declaration takes the subject from a member that nothing declares, or nil.
func (f *flow) memberIn(site outline.Site, in entrance, via string) *outline.Use {
	for _, use := range f.trial().spread(site, entrance{locals: in.locals}).members {
		if use.Name == via || use.Name == outline.Keyed(via) || f.isNamed(use.Name) && spells(via, f.subject) {
			return use
		}
	}
	return nil
}

// dependOnMember makes a step rest on all that writes a member which nothing declares.
func (d *deriver) dependOnMember(part int, in outline.Site, name string) {
	writers := Dependency{Question: Writers, About: "." + name}
	like, word := outline.Site{Unit: in.Unit, Decl: &outline.Decl{}}, strings.Trim(name, "[]")
	for unit := range usersOf(d.source, like, word) {
		writers.Answer = append(writers.Answer, unparsedHolding(d.source, unit, word)...)
		for site := range unit.Sites() {
			if !site.Testing && slices.ContainsFunc(site.Uses, func(u outline.Use) bool {
				return u.Name == name && u.Form == outline.Member && u.Is(outline.Write) && d.source.Target(unit, &u).Decl == nil
			}) {
				writers.Answer = append(writers.Answer, Fact{Ref: site.Ref(), Digest: site.Meaning()})
			}
		}
	}
	d.depend(part, writers)
}
