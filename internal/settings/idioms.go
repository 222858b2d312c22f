package settings

import (
	"slices"
	"strings"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/graph"
	"github.com/needle/needle/internal/snapshot/parsed"
	"github.com/needle/needle/internal/words"
	"github.com/needle/needle/snapshot/outline"
)

const (
	// minNames is the number of distinct names needed to recognise an idiom or a hand-written parser.
	minNames = 3
	// manyNames is the number of branches needed to recognise a parser whose input cannot be traced to
	// argv.
	manyNames = 12
)

// A shape identifies a group of similar entries in a file, and the argument that has their names.
type shape struct {
	unit       *parsed.Unit
	form, slot string
	dashed     bool
}

// hasHelp reports whether code contains what looks like help text, ignoring the node but and nested functions.
func hasHelp(code, but node) bool {
	if code.Op() == outline.Block && !code.Has(outline.Flat) {
		return false
	}
	for i, part := range code.Kids() {
		if i == 0 && code.Op() == outline.Call {
			continue
		}
		if part.Op() == outline.Pair && words.In(strings.ToLower(keyOf(part)), "help usage description describe") {
			return true
		}
		for n := range part.Walk() {
			if n.Op() == outline.String && n != but && strings.Contains(strings.TrimSpace(n.Text()), " ") && flags(n.Text()) == nil &&
				(code.Op() == outline.Impl || code.Op() == outline.Class || n.Above(outline.Func) == code.Above(outline.Func)) {
				return true
			}
		}
	}
	return false
}

// entryOf returns the call, table row or implementation that a place is in. Similar entries have
// the same form, which is made of the names that the program gives their callee, table or
// interface.
func entryOf(p place) (entry node, form, slot string) {
	switch whole := p.call; {
	case p.outer.Exists():
	case p.at.Op() == outline.Pair && strings.HasPrefix(p.slot, "*") && whole.Op() == outline.Record:
		return p.at, "keys of " + tableName(whole), "*"
	case whole.Op() == outline.Call && !graph.InPattern(whole), whole.Op() == outline.Record && whole.Kid(0).Exists() && whole.Kid(0).Op() != outline.Generic:
		return whole, strings.TrimLeft(p.callee().Text(), "_"), strings.TrimLeft(p.slot, "0123456789")
	case whole.Op() == outline.Record, whole.Op() == outline.Tuple, whole.Op() == outline.List:
		if table := whole.Parent(); table.Op() == outline.List || table.Op() == outline.Record {
			return whole, "rows of " + tableName(table), strings.TrimLeft(p.slot, "0123456789")
		}
	case whole.Op() == outline.Return, whole.Op() == outline.Block && whole.Has(outline.Valued) && p.at.IsLast():
		method := p.at.Above(outline.Func)
		if owner := method.Above(outline.Impl, outline.Class); owner.Kid(outline.ClassBases).Exists() && len(method.Kid(outline.FuncBody).From(0)) == 1 {
			return owner, owner.Kid(outline.ClassBases).Kid(0).Text(), method.Text()
		}
	}
	return node{}, "", ""
}

// tableName returns the names of a table's type, and of the key or the variable that it is stored
// under.
func tableName(table node) (name string) {
	for n := range table.Kid(0).Walk() {
		if table.Op() == outline.Record && n.Op() != outline.String && !n.Has(outline.Implicit) {
			name += n.Text() + " "
		}
	}
	parent := table.Above(outline.Pair, outline.Let, outline.Assign, outline.Func)
	return name + parent.Text() + " " + parent.Kid(outline.LetPattern).Text() + " " + parent.Kid(0).Text()
}

// byIdiom recognises a definition in the program's own idiom: one of many entries of the same form, each
// with a distinct name and help text.
func (s *search) byIdiom(p place) (occurrence, bool) {
	entry, form, slot := entryOf(p)
	dashed, kind := s.isOption(flags(p.start.Text())...), option
	if s.subject.Kind != claim.CLIOption {
		kind = key
	}
	if !entry.Exists() || !dashed && (!alike(p.start.Text(), s.subject.Word()) || kind == option && kebab(p.start.Text()) != kebab(s.word) || kindCalled(form) != kind) {
		return occurrence{}, false
	}
	// Of the strings in an entry, only the name and its aliases define anything: not a default, or an option that it conflicts with.
	if label := strings.Trim(slot, ".*"); strings.Count(slot, ".") > 1 || strings.Contains(slot, ".") && !dashed ||
		label != "" && !words.AnyIn(label, "name names long short alias aliases flag flags option options key negated") || words.AnyIn(label, "doc arg value") ||
		slot == "" && !isLeading(p.at) {
		return occurrence{}, false
	}
	if words.AnyIn(form, "deprecate deprecated removed renamed obsolete error errors exception warn warning message messages completion completions") {
		return occurrence{}, false
	}
	if entry.Op() == outline.Call && (is(s.Graph, entry.Kid(0), "check", "input", "text", "wrap") || s.isForeign(p)) || !s.isIdiom(entry, shape{entry.Unit, form, slot, dashed}) {
		return occurrence{}, false
	}
	o := occurrence{Definition: Definition{kind: kind}, strength: declared, why: "it defines the setting the way the program defines its others"}
	if entry.Op() != outline.Call && !slices.ContainsFunc(entry.From(1), func(part node) bool { return unpaired(part).Op() != outline.String }) {
		o.strength = helpTable // a table of strings alone may just be a parser's help text
	}
	if !entry.Contains(p.start) {
		o.At = p.at
	}
	if entry.Op() == outline.Impl || entry.Op() == outline.Class {
		for method := range entry.Kid(outline.ClassMembers).Items() {
			if stored := s.assigned(method.Kid(outline.FuncBody)); len(stored) > 0 {
				o.Storage, o.Handler = append(o.Storage, stored...), method.Kid(outline.FuncBody)
			}
		}
		return o, true
	}
	if entry.Op() == outline.Pair {
		p.call = entry.Kid(1)
	}
	slots(p.call, p.skip, func(slot string, value node) {
		if strings.HasPrefix(strings.ToLower(slot), "default") {
			o.Default = value
		}
	})
	s.name(&o.Definition, p, nil)
	s.store(&o.Definition, entry)
	return o, true
}

// isConditional reports whether code runs only in a branch, as an error message about an option does.
func isConditional(code node) bool {
	op := code.Above(outline.If, outline.Case, outline.Jump, outline.Func).Op()
	return op != outline.Func && op != outline.Empty && code.Above(outline.Func).Exists()
}

// isForeign reports whether a call goes to a known library. Only libraries.txt decides whether such a
// call defines a setting.
func (s *search) isForeign(p place) bool {
	path, known := origin(s.Graph, p.callee(), 0)
	return known && path != "" && slices.ContainsFunc(rows(), func(r *row) bool { return r.family == p.call.Unit.Family && r.path.matches(path) })
}

// isLeading reports whether the only strings before an argument are other spellings of an option.
func isLeading(argument node) bool {
	return !slices.ContainsFunc(argument.Parent().From(0)[:argument.Position()], func(n node) bool {
		return n.Op() == outline.String && len(n.Text()) > 1 && flags(n.Text()) == nil
	})
}

// kindCalled guesses from an idiom's form whether its entries are options or keys. Without dashes, nothing else
// distinguishes options from commands or metrics.
func kindCalled(form string) string {
	switch {
	case words.AnyIn(form, "flag flags cli"):
		return option
	case words.AnyIn(form, "config conf setting settings ini addini"):
		return key
	case words.AnyIn(form, "option options opt opts switch"):
		return option
	}
	return ""
}

// isIdiom reports whether enough entries have a shape: in the file, or else among all the calls of
// the same function.
func (s *search) isIdiom(entry node, want shape) bool {
	is, known := s.shapes[want]
	if known {
		return is
	}
	names, entries, described := map[string]bool{}, map[node]bool{}, 0
	count := func(code node) {
		for n := range code.Walk() {
			text := n.Text()
			if n.Op() != outline.String && (n.Op() != outline.Pair || want.slot != "*") || want.dashed != (flags(text) != nil) || !want.dashed && !isName(text) {
				continue
			}
			for _, p := range climb(s.Graph, n, false) {
				if other, form, _ := entryOf(p); form == want.form && !entries[other] && (other.Op() == outline.Pair) == (want.slot == "*") {
					if entries[other], names[text] = true, true; hasHelp(other, n) && !isConditional(other) {
						described++
					}
				}
			}
		}
	}
	if count(entry.Unit.Root()); len(names) < minNames && entry.Op() != outline.Impl && s.Target(entry.Kid(0)).Site().Decl != nil {
		seen := map[node]bool{}
		for _, edge := range s.UsesIn(s.Target(entry.Kid(0)), notAside(entry)) {
			if code := edge.From.Node(); !seen[code] {
				seen[code] = true
				count(code)
			}
		}
	}
	s.shapes[want] = len(names) >= minNames && 4*len(names) >= 3*len(entries) && 2*described > len(entries) && described >= minNames
	return s.shapes[want]
}

// comparers are words in the names of standard functions that compare strings.
const comparers = "equals eq includes contains starts startswith prefix"

// comparison returns the value that a place compares a name with, and the code that runs if they
// are equal.
func comparison(p place) (value, handler node) {
	at, whole := p.at, p.call
	helper := false
	switch {
	case graph.InPattern(at) && at.Above(outline.Case).Exists():
		arm := at.Above(outline.Case)
		for !arm.Kid(2).Exists() && !arm.IsLast() { // it falls through
			arm = arm.Parent().Kid(arm.Position() + 1)
		}
		return arm.Parent().Kid(0), arm.Kid(2)
	case whole.Op() == outline.Binary && words.In(whole.Text(), "== in"):
		value = whole.Kid(1 - at.Position())
	case whole.Op() == outline.Select && at.IsFirst() && graph.CallOf(whole).Exists() && words.AnyIn(whole.Text(), "equals includes contains"):
		whole = graph.CallOf(whole)
		value = whole.Kid(1)
	case whole.Op() == outline.Call && words.AnyIn(whole.Kid(0).Text(), comparers):
		if value = whole.Kid(0).Kid(0); at.Position() > 1 {
			value = whole.Kid(1)
		}
	case whole.Op() == outline.Call && len(whole.From(1)) == 2: // it may be a helper that compares the two
		value, helper = whole.Kid(3-at.Position()), true
	}
	for whole.Parent().Op() == outline.Binary && words.In(whole.Parent().Text(), "|| &&") || whole.Parent().Op() == outline.Let && whole.Parent().Parent().Op() == outline.If {
		whole = whole.Parent()
	}
	switch branch := whole.Parent(); {
	case branch.Op() == outline.If && whole.IsFirst():
		handler = branch.Kid(1)
	case branch.Op() == outline.Case:
		handler = branch.Kid(2)
	case helper:
		return node{}, node{}
	default:
		handler = whole
	}
	return value, handler
}

// byParser recognises a comparison of the program's arguments with an option.
func (s *search) byParser(p place, all []place) (occurrence, bool) {
	value, handler := comparison(p)
	compares := func(inner place) bool {
		other, _ := comparison(inner)
		return inner.outer == p.call && other.Exists()
	}
	if !value.Exists() || p.outer.Exists() || p.call.Op() == outline.Call && !graph.InPattern(p.at) &&
		!words.AnyIn(p.call.Kid(0).Text(), comparers) && !slices.ContainsFunc(all, compares) {
		return occurrence{}, false
	}
	scope := firstOf(p.at.Within().Node(), p.at.Unit.Root())
	count, known := s.parsers[scope]
	if !known {
		branches := map[node]bool{}
		for n := range scope.Walk() {
			if n.Op() != outline.String && !graph.InPattern(n) && n.Parent().Op() != outline.Binary || flags(constant(s.Graph, n).Text()) == nil {
				continue
			}
			for _, other := range climb(s.Graph, n, false) {
				if value, branch := comparison(other); value.Exists() {
					branches[branch] = true
				}
			}
		}
		count = len(branches)
		s.parsers[scope] = count
	}
	o := occurrence{Definition: Definition{kind: option, Handler: handler, Storage: s.assigned(handler)}, strength: compared, score: count,
		why: "it compares the program's arguments with the option"}
	if p.call.Text() == "in" && p.at.IsFirst() || words.AnyIn(p.call.Kid(0).Text(), "includes contains") && p.call.Op() == outline.Call {
		o.score = 1 // it only asks whether the option is there
	}
	if !scope.Contains(p.start) {
		o.At = p.at
	}
	if handler.Contains(p.at) { // the comparison is itself the value
		o.Handler, o.result = node{}, handler
		if variable := variableOf(s.Graph, handler); variable.Exists() {
			o.Storage = []node{variable}
		}
	}
	for n := range p.at.Above(outline.Case).Kid(0).Walk() {
		if graph.InPattern(p.at) {
			o.spellings = append(o.spellings, flags(n.Text())...)
		}
	}
	if from := fromArguments(s.Graph, value); from == graph.No && count < manyNames || from == graph.Possible && count < 2 {
		o.strength, o.why = likely, "it compares the option with a value that may not come from the command line"
	}
	return o, true
}

// promoteParsers promotes the comparisons of a full parser to declarations, unless the same package has
// a declaration or a much larger parser. An isolated check of the arguments keeps its lower strength.
func promoteParsers(found []occurrence) {
	for i, o := range found {
		beside := func(other occurrence) bool {
			return other.tier == o.tier && other.Site.Unit.Package == o.Site.Unit.Package && other.Site != o.Site &&
				(other.strength == declared && other.score == 0 || other.score > 4*o.score)
		}
		if o.strength == compared && o.score >= minNames && !slices.ContainsFunc(found, beside) {
			found[i].strength = declared
		}
	}
}

// assigned returns the fields and the outer variables that some code writes, itself or through a setter.
func (s *search) assigned(code node) (stored []node) {
	loop := code.Above(outline.Loop, outline.Each)
	for n := range code.Walk() {
		def := setBy(s.Graph, n)
		if op := n.Op(); (op == outline.Name || op == outline.Select) && graph.Writes(n) && !n.Parent().Has(outline.Mutable) {
			def = s.Target(n)
		} else if method := n.Kid(0); !def.Exists() && op == outline.Call && method.Op() == outline.Select && words.AnyIn(method.Text(), "add append push insert extend put set") &&
			(n.Parent().Op() == outline.Block || n == code) && (method.Kid(0).Op() == outline.Select || !s.Target(method).Exists() || s.Target(method).Unit.Builtin) {
			def = s.Target(method.Kid(0)) // a collection grows
		}
		if def.Op() == outline.Bind { // skip the index into the arguments, and an error variable that many branches write
			others := slices.DeleteFunc(slices.Clone(s.Mentions(def)), func(m node) bool {
				return code.Contains(m) || !loop.Contains(m) || !loop.Kid(0).Contains(m) && !graph.Writes(m)
			})
			if code.Contains(def) || loop.Kid(2).Contains(def) || len(others) > 1 || len(others) == 1 && loop.Kid(0).Contains(others[0]) || n.Parent().Op() == outline.Tuple && !n.IsFirst() {
				continue
			}
		}
		if isVariable(def) && !slices.Contains(stored, def) {
			stored = append(stored, def)
		}
	}
	return stored
}

// setBy returns the field that a call writes, if all that its callee does is to store its argument.
func setBy(g *graph.Graph, call node) node {
	if call.Op() != outline.Call || len(call.From(1)) != 1 || call.Kid(0).Op() != outline.Select {
		return node{}
	}
	body := g.Callee(call).Kid(outline.FuncBody)
	if first := body.Kid(0); first.Op() == outline.Assign && len(body.From(0)) <= 2 && graph.FunctionOf(first.Kid(1).Binding().Parent()).Exists() {
		return g.Target(first.Kid(0))
	}
	return node{}
}
