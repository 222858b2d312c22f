package settings

import (
	"slices"
	"strings"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/graph"
	"github.com/needle/needle/internal/words"
	"github.com/needle/needle/snapshot/outline"
)

// option classifies a node that has an option's name.
func (s *search) option(n node) []occurrence {
	switch n.Op() {
	case outline.Select:
		return nil
	case outline.Let, outline.Bind, outline.Assign:
		if o, ok := s.derivedOption(n); ok {
			return []occurrence{o}
		}
		if isField(n) && len(n.Kid(outline.Attributes).From(0)) > 0 && hasHelp(n.Kid(outline.Attributes), node{}) {
			return []occurrence{{strength: plausible, why: "it is a field named like the option, with help text"}}
		}
		if n.Op() == outline.Bind {
			return nil
		}
		return []occurrence{{strength: sameName, why: "it is a field or a variable named like the option"}}
	case outline.Pair:
		if o, ok := s.derivedOption(n); ok {
			return []occurrence{o}
		}
	}
	whole := s.isOption(flags(n.Text())...)
	if !whole && !alike(n.Text(), s.word) && !annotated(n.Parent()).Exists() && !slices.Contains(listed(n.Text()), s.word) {
		if n.Op() == outline.String && words.Occurs([]byte(n.Text()), "-"+s.word) {
			return []occurrence{{strength: mentioned, why: "it is a string that mentions the option"}}
		}
		return nil
	}
	at := places(s.Graph, n)
	if found := s.byLibrary(at, "define"); len(found) > 0 {
		return found
	}
	for _, p := range at {
		if o, ok := s.byIdiom(p); ok {
			return []occurrence{o}
		}
		if o, ok := s.byParser(p, at); ok && whole {
			return []occurrence{o}
		}
	}
	switch described := hasHelp(n.Parent(), n) || n.Op() == outline.Pair && hasHelp(n.Kid(1), n); {
	case len(s.byLibrary(at, "get", "set")) > 0:
		return []occurrence{{strength: plausible, why: "it looks the option up"}}
	case whole && described:
		return []occurrence{{strength: likely, why: "it has the option beside help text, in a form that is not recognised"}}
	case whole:
		o := occurrence{strength: plausible, score: 1, why: "it has the option as a whole string"}
		if branch := n.Above(outline.If, outline.Case); branch.Kid(0).Contains(n) || branch.Op() == outline.Case && branch.Kid(1).Contains(n) {
			o.score, o.why = competingScore, "it has the option in a condition, in a form that is not recognised"
		}
		return []occurrence{o}
	case described && n.Text() == s.word:
		return []occurrence{{strength: plausible, score: competingScore, why: "it has the name beside help text, in a form that is not recognised"}}
	}
	return []occurrence{{strength: sameName, score: -1, why: "it has the name without its dashes"}}
}

func (s *search) isOption(spellings ...string) bool {
	return slices.ContainsFunc(spellings, func(flag string) bool {
		return flag == s.subject.Name || s.subject.Name == s.word && strings.TrimLeft(flag, "-") == s.word
	})
}

// flags returns the options in a text such as "-r, --retries <n>", or nil if it has anything but options and
// placeholders.
func flags(text string) (found []string) {
	if !strings.HasPrefix(strings.TrimLeft(text, " /"), "-") || strings.Contains(text, "\n") {
		return nil
	}
	if before, after, ok := strings.Cut(text, "[no-]"); ok {
		text = before + after + " --no-" + after
	}
	inValue := false
	for part := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(" ,|/", r) }) {
		switch end := strings.IndexAny(part+"=", "=:[<"); {
		case !inValue && len(strings.Trim(part, "-")) > 0 && part[0] == '-':
			found, part = append(found, part[:end]), part[end:]
		case !inValue && end > 0 && part != strings.ToUpper(part) && !strings.HasPrefix(part, "env:") && part != "required":
			return nil
		}
		inValue = (inValue || strings.ContainsAny(part, "[<")) && !strings.ContainsAny(part, "]>")
	}
	return found
}

// listed splits a text such as "retries, r".
func listed(text string) []string {
	names := strings.Split(text, ",")
	for i := range names {
		names[i] = strings.TrimSpace(names[i])
	}
	return names
}

// names returns the names that a row finds in the text of a slot. Those of options have their dashes, if the text does.
func (r *row) names(slot, text string) (names []string) {
	if r.traits["name"].matches(slot) {
		names = flags(text)
	}
	switch {
	case !r.traits["bare"].matches(slot):
	case r.has("cut"):
		for _, match := range r.traits["cut"]().FindAllStringSubmatch(text, -1) {
			names = append(names, match[len(match)-1])
		}
	case !strings.HasPrefix(text, "-") || r.role == "get":
		names = append(names, listed(text)...)
	}
	return names
}

// isNamed reports whether a name that a row found is the subject's.
func (s *search) isNamed(r *row, name string) bool {
	switch {
	case (r.kind == option) != (s.subject.Kind == claim.CLIOption):
		return false
	case r.kind == option:
		return s.isOption(name) || name == s.word || r.has("folded") && name[:min(1, len(name))] != "-" && kebab(name) == kebab(s.word) && len(name) > 1
	case r.kind == env || isEnv(s.subject.Name) && !r.has(env):
		return name == s.subject.Name
	}
	return alike(name, s.subject.Name)
}

// byLibrary returns an occurrence for each place at which a row, of some roles, has the subject's name.
func (s *search) byLibrary(at []place, roles ...string) (found []occurrence) {
	for _, p := range at {
		if p.call.Op() != outline.Call && p.call.Op() != outline.Record {
			continue
		}
		// A dashed name with help text, passed to a method with a library's name, is enough even if the
		// receiver is unknown.
		unsure := strings.HasPrefix(p.start.Text(), "-") && (hasHelp(p.call, p.start) || slices.ContainsFunc(p.call.From(1), func(a node) bool { return a.Op() == outline.Pair }))
		for _, r := range rowsFor(s.Graph, p.callee(), unsure, roles...) {
			if slices.ContainsFunc(r.names(p.slot, p.start.Text()), func(name string) bool { return s.isNamed(r, name) }) && r.allows(describedBy(p.call)) {
				found = append(found, s.defined(p, r))
				break
			}
		}
	}
	return found
}

func (r *row) allows(def node) bool { return !mentions(def, r.traits["unless"]) }

// defined builds the definition made by a call that matches a row.
func (s *search) defined(p place, r *row) occurrence {
	o := occurrence{Definition: Definition{kind: r.kind, library: r.library, Default: p.argument(r, "default"), Handler: p.argument(r, "run")}}
	o.strength, o.why = map[string]int{"define": declared, "default": defaulted, "get": lookedUp}[r.role], "it defines the setting"
	o.negatable = words.AnyIn(p.argument(r, "negates").Text(), "boolean true") || r.has("negates") && mentions(describedBy(p.call), r.traits["negates"]) && p.call.Unit.PackageTypes
	call := firstOf(p.outer, p.call)
	if r.role == "get" {
		o.why = "it reads the setting"
	}
	// If the name is in a constant, the definition is where the constant is used.
	if !call.Contains(p.start) && p.start.Op() == outline.String && !p.start.Above(outline.Record).Exists() {
		o.At = firstOf(p.at, call)
		if p.outer.Exists() {
			o.At = call
		}
	}
	if r.has("builder") && (!p.outer.Exists() || isReturned(p.call)) {
		calls := chain(call)
		call = calls[len(calls)-1]
	}
	if p.outer.Exists() {
		o.Default, o.Handler = node{}, node{}
	} else if into := s.Target(unaddressed(p.argument(r, "into"))); isVariable(into) {
		o.Storage = append(o.Storage, into)
	}
	if r.has("gives") || r.role == "get" {
		o.result = call
	}
	if r.role != "get" {
		o.call = firstOf(p.outer, p.call)
		s.name(&o.Definition, p, r)
		s.store(&o.Definition, call)
	}
	if arm := p.call.Above(outline.Case); graph.InPattern(p.call) && arm.Exists() {
		o.Handler = arm.Kid(2)
		o.Storage = s.assigned(o.Handler)
	} else if handler := s.handler(p, r); handler.Exists() && len(o.Storage) == 0 {
		o.Handler, o.Storage = handler, s.assigned(handler)
	}
	return o
}

func unaddressed(n node) node {
	if n.Op() == outline.Unary && n.Text() == "&" {
		return n.Kid(0)
	}
	return n
}

// handler returns the code that a library runs, or has the program run, when an option is given.
func (s *search) handler(p place, r *row) node {
	switch parts := p.call.From(0); {
	case p.outer.Exists():
	case r.has("block"):
		return parts[len(parts)-1].Kid(outline.FuncBody)
	case r.has("case"):
		return s.getoptCase(p, r)
	}
	return node{}
}

// isReturned reports whether a wrapper returns the builder that a call starts, for its caller to continue.
func isReturned(call node) bool {
	calls := chain(call)
	return len(calls) > 0 && calls[len(calls)-1].Parent().Op() == outline.Return
}

// name works out a definition's other spellings, and the names that it is read by.
func (s *search) name(d *Definition, p place, r *row) {
	dest := constant(s.Graph, p.argument(r, "dest")).Text()
	slots(p.call, p.skip, func(slot string, value node) {
		for _, text := range append(value.From(0), value) {
			switch text = constant(s.Graph, text); {
			case !text.Exists() || p.start.Op() == outline.Pair || strings.Count(p.slot, ".") > 1:
			case r == nil:
				if d.spellings = append(d.spellings, flags(text.Text())...); slot == "dest" {
					dest = text.Text()
				}
			case r.traits["name"].matches(slot) && annotated(p.call).Op() == outline.Func && isName(text.Text()):
				dest = text.Text() // a decorator is told which parameter to fill
			case r.kind == option:
				d.spellings = append(d.spellings, r.names(slot, text.Text())...)
			default:
				if d.ids == nil && len(flags(text.Text())) > 0 {
					d.ids = []string{strings.TrimLeft(slices.MaxFunc(flags(text.Text()), func(a, b string) int { return len(a) - len(b) }), "-")}
				}
			}
		}
	})
	if parts := strings.Split(p.slot, "."); len(parts) > 2 && p.start.Op() != outline.Pair {
		dest = parts[len(parts)-2] // it is another name in an entry of a table
	}
	long := slices.IndexFunc(d.spellings, func(flag string) bool { return len(strings.TrimLeft(flag, "-")) > 1 })
	switch {
	case dest != "" && r.has("aliases"):
		d.ids = append(listed(dest), d.spellings...)
	case dest != "":
		d.ids = listed(dest)
	case long >= 0 && p.call.Unit.Structural && p.call.Unit.Untyped:
		d.ids = []string{strings.TrimPrefix(strings.TrimLeft(d.spellings[long], "-"), "no-")}
	case long >= 0 && strings.HasPrefix(d.spellings[long], "-"):
		d.ids = []string{strings.TrimLeft(d.spellings[long], "-")}
	case d.ids == nil:
		d.ids = append(slices.Clone(d.spellings), s.subject.Word())
	}
}

// store finds where a defining call stores the value: the declaration that it annotates, a pointer argument, or the
// variable assigned its result.
func (s *search) store(d *Definition, call node) {
	add := func(def node) {
		if isVariable(def) && !slices.Contains(d.Storage, def) {
			d.Storage = append(d.Storage, def)
		}
	}
	switch def := describedBy(call); {
	case def.Op() == outline.Func:
		for _, parameter := range graph.Parameters(def) {
			if bind := parameter.Kid(outline.LetPattern); !def.Unit.Untyped || len(d.ids) > 0 && alike(bind.Text(), d.ids[0]) {
				add(bind)
			}
		}
	case def.Op() == outline.Let && !isField(def):
		add(def.Kid(outline.LetPattern))
	case def.Op() == outline.Let && (annotated(call).Exists() || def.Unit.Untyped && d.library != nil && def.Kid(outline.LetType).Exists()):
		add(def)
		if annotated(call).Exists() {
			d.Default = firstOf(d.Default, def.Kid(outline.LetValue))
		}
	}
	for n := range call.Walk() {
		if n.Has(outline.Mutable) && n.Op() == outline.Unary && n.Above(outline.Func) == call.Above(outline.Func) && call.Unit.PackageTypes &&
			(n.Parent() != call || n.Position() != 1 || !s.Class(n).Exists() || d.library != nil) {
			add(s.Target(n.Kid(0)))
		}
	}
	if d.result.Exists() {
		add(variableOf(s.Graph, d.result))
	}
}

// derivedOption recognises a field, a parameter or an entry whose own name is that of an option.
func (s *search) derivedOption(n node) (occurrence, bool) {
	def := n
	if n.Op() == outline.Bind {
		def = n.Parent()
	}
	// Libraries differ on whether a digit starts a word.
	if kebab(n.Text()) != s.word && n.Text() != s.word && (!strings.ContainsAny(s.word, "0123456789") || s.word != kebab(s.word)) || n.Op() == outline.Assign {
		return occurrence{}, false
	}
	for _, description := range descriptions(def) {
		for _, r := range rowsFor(s.Graph, calleeOf(description), false, "define") {
			if r.kind != option || !r.has("derive") || !r.allows(def) || r.has("if") && !mentions(def, r.traits["if"]) {
				continue
			}
			renamed := false
			slots(description, 0, func(slot string, value node) {
				renamed = renamed || slot == "long" || slot == "name" && !def.Unit.Untyped && value.Op() == outline.String || !strings.Contains(slot, "alias") &&
					slices.ContainsFunc(r.names(slot, constant(s.Graph, value).Text()), func(name string) bool { return len(name) > 1 })
			})
			if !renamed {
				return s.defined(place{start: description, at: description, call: description}, r), true
			}
		}
	}
	function := graph.FunctionOf(def)
	for _, description := range descriptions(function) {
		for _, r := range rowsFor(s.Graph, calleeOf(description), false, "members") {
			// An alias of a type may describe the parameter in any way.
			if r.kind == option && r.allows(def) && def.Kid(outline.LetValue).Exists() && !isVariable(s.Target(def.Kid(outline.LetType))) {
				return occurrence{Definition: Definition{kind: option, library: r.library, Default: def.Kid(outline.LetValue), Storage: []node{n},
					negatable: def.Kid(outline.LetType).Text() == "bool"},
					strength: declared, why: "it defines the setting"}, true
			}
		}
	}
	return occurrence{}, false
}

func isName(text string) bool {
	return text != "" && text[0] != '-' && !strings.ContainsFunc(text, func(r rune) bool { return words.Fold(string(r)) == "" && !strings.ContainsRune("-_.", r) })
}
