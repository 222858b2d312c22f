package settings

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/needle/needle/internal/parsed"

	"github.com/needle/needle/internal/graph"
	"github.com/needle/needle/internal/words"
	"github.com/needle/needle/snapshot/outline"
)

// settingsWords are what programs call their settings, and optionWords what they may.
const (
	settingsWords = "config configs configuration conf cfg settings setting preferences prefs properties"
	optionWords   = "options opts option defaults default params schema"
)

// isEnv reports whether a name is spelt as an environment variable is.
func isEnv(name string) bool { return name == strings.ToUpper(name) && name != strings.ToLower(name) }

// key judges a node that has the name of a key or of an environment variable.
func (s *search) key(n node) []occurrence {
	switch n.Op() {
	case outline.Bind:
		return nil
	case outline.Let, outline.Func, outline.Assign:
		return s.member(n, n)
	case outline.Select:
		return s.inStore(n, n, n.Kid(0))
	case outline.Pair:
		if isRepeated(n) {
			return nil
		} else if graph.InPattern(n) {
			return s.inStore(n, n, n.Parent())
		}
	}
	at := places(s.Graph, n)
	if def := holder(n.Above(outline.Call)); def.Op() == outline.Let || def.Op() == outline.Func {
		if names, r := s.keysOf(def); r != nil && slices.ContainsFunc(names, func(name string) bool { return alike(name, s.word) || alike(name, s.subject.Name) }) &&
			len(s.byLibrary(at, "default")) == 0 && !slices.ContainsFunc(s.byLibrary(at, "define"), func(o occurrence) bool { return o.kind == env }) {
			return s.member(def, n)
		}
	}
	if found := s.byLibrary(at, "define", "default", "get"); len(found) > 0 {
		return found
	}
	whole := alike(n.Text(), s.subject.Name)
	for _, p := range at {
		if o, ok := s.byIdiom(p); ok {
			return []occurrence{o}
		}
		if p.call.Op() == outline.Index && !p.at.IsFirst() && whole && p.outer.Parent().Op() != outline.Block {
			if found := s.inStore(n, p.call, p.call.Kid(0)); len(found) > 0 && found[0].strength == lookedUp {
				return found
			}
		}
	}
	entry := n
	if n.Parent().Op() == outline.Pair && n.IsFirst() {
		entry = n.Parent()
	}
	switch {
	case !whole && !alike(n.Text(), s.word):
		if !words.Occurs([]byte(n.Text()), s.subject.Name) {
			return nil
		}
		return []occurrence{{strength: mentioned, why: "it is a text that mentions the key"}}
	case entry.Op() == outline.Pair && entry.Parent().Op() == outline.Record && !s.Filled(entry).Exists() || entry == s.Filled(entry):
		return []occurrence{s.tableEntry(entry)}
	case whole && n.Op() == outline.String:
		o := occurrence{strength: plausible, merit: s.merit(n.Unit, n.Parent().Kid(0).Kid(0).Text()+" "+n.Parent().Kid(0).Text()), why: "it has the key as a whole string"}
		if alike(n.Parent().Text(), n.Text()) { // a constant that is named for it
			o.merit += 4
		}
		if n.Text() != s.subject.Name || len(s.byLibrary(at, "set")) > 0 {
			o.strength = spelt
		}
		return []occurrence{o}
	}
	return []occurrence{{strength: mentioned, why: "it has the name"}}
}

// isRepeated reports whether an entry of a pattern is in the code of another
// variable than its own. Each variable that a module's pattern declares has all of it.
func isRepeated(entry node) bool {
	values := graph.Outcomes(entry.Within().Node().Kid(outline.LetValue))
	return entry.Op() == outline.Pair && entry.Within().Node().Op() == outline.Let && graph.InPattern(entry) &&
		len(values) == 1 && values[0].Has(outline.Implicit) && !entry.Contains(values[0].Binding())
}

// inDocuments returns the first line that gives the key a value, in each of a few files of data.
func (s *search) inDocuments() (found []occurrence) {
	for _, file := range s.FilesIn(s.subject.Within, s.word) {
		if len(found) == maxDocuments {
			break
		} else if !words.In(path.Ext(file.Path), ".properties .toml .yaml .yml .ini .cfg .conf") {
			continue
		}
		unit := s.Describe(file)
		if line := lineGiving(string(s.Text(file)), s.subject.Name); line > 0 {
			found = append(found, occurrence{Definition: Definition{Site: parsed.Site{Unit: unit}, Line: line}, strength: spelt, merit: 4,
				why: "it gives the key a value in a file of data", tier: tierOf(unit, s.subject.Within)})
		}
	}
	return found
}

const maxDocuments = 8

// lineGiving returns the line at which a document gives a key a value, after its parents' names, or 0.
func lineGiving(document, name string) (number int) {
	keys, seen := strings.Split(name, "."), 0
	for line := range strings.Lines(document) {
		number++
		for entry := range strings.FieldsFuncSeq(line, func(r rune) bool { return r == '{' || r == ',' }) {
			written, _, gives := strings.Cut(strings.ReplaceAll(entry, "=", ":"), ":")
			parts := strings.Split(strings.Trim(written, " \t\r\n\"'[]-"), ".")
			for i, part := range parts {
				switch {
				case !alike(part, keys[seen]) || isEnv(name) && part != name:
				case seen < len(keys)-1:
					seen++
				case gives && i == len(parts)-1 && i <= seen:
					return number
				}
			}
		}
	}
	return 0
}

// inStore judges a member of some value, which defines a setting if that value is the environment.
func (s *search) inStore(name, access, of node) []occurrence {
	if name.Text() == s.subject.Name && !graph.Writes(access) && isShown(s.Graph, of, "store", nil, 0) == graph.Certain {
		d := Definition{kind: env, result: access}
		if def := access.Within().Node(); access.Op() == outline.Pair && def.Op() == outline.Let {
			d.Storage = []node{def}
		}
		return []occurrence{{Definition: d, strength: lookedUp, why: "it reads the setting"}}
	}
	if s.Target(name).Exists() || !words.AnyIn(of.Text(), settingsWords+" "+optionWords+" env") {
		return nil
	}
	return []occurrence{{strength: spelt, merit: 1, why: "it uses a member that spells the key"}}
}

// tableEntry weighs a key of a dictionary or an object, of which nothing shows that it is a setting.
func (s *search) tableEntry(entry node) occurrence {
	o := occurrence{strength: spelt, why: "it is a key of a table"}
	names, above := "", s.parents()
	for n := range entry.Ancestors() {
		if n.Op() == outline.Pair && len(above) > 0 && alike(keyOf(n), above[len(above)-1]) {
			above = above[:len(above)-1]
		} else if n.Op() == outline.Let || n.Op() == outline.Assign || n.Op() == outline.Func {
			names = n.Text() + " " + n.Kid(0).Text() + " " + n.Kid(outline.LetPattern).Text()
			break
		}
	}
	if o.merit = s.merit(entry.Unit, names); o.merit >= 2 {
		o.strength, o.why = plausible, "it is a key of a table that is named like settings"
	}
	if o.merit >= 4 && len(above) == 0 || len(above) == 0 && len(s.parents()) > 0 {
		o.strength = likely
	}
	return o
}

// merit says how much some names, and the file that they are in, sound like settings.
func (s *search) merit(u *parsed.Unit, names string) (merit int) {
	for _, hint := range []struct {
		text, words string
		weight      int
	}{
		{names, settingsWords + " defaults", 4}, {names, optionWords, 2},
		{path.Base(u.Path), settingsWords + " options defaults", 2}, {path.Dir(u.Path), settingsWords, 1},
	} {
		if words.AnyIn(hint.text, hint.words) {
			merit += hint.weight
		}
	}
	return merit
}

// parents returns the parts of a dotted key before the last.
func (s *search) parents() []string {
	parts := strings.Split(s.subject.Name, ".")
	return parts[:len(parts)-1]
}

// keysOf returns the names that a member has in a document, and a row that says so, if there is one.
func (s *search) keysOf(member node) (names []string, by *row) {
	for _, description := range descriptions(member) {
		for _, r := range rowsFor(s.Graph, calleeOf(description), false, "define") {
			if r.kind != key {
				continue
			}
			var own []string
			slots(description, 0, func(slot string, value node) {
				for _, text := range append(value.From(0), value) {
					if text = constant(s.Graph, text); text.Exists() {
						own = append(own, r.names(slot, text.Text())...)
					}
				}
				if strings.Contains(slot, "alias") && !member.Unit.Untyped {
					own = append(own, ownName(member))
				}
			})
			if !r.allows(member) {
				return []string{"-"}, nil
			}
			if len(own) == 0 {
				own = []string{ownName(member)}
			}
			if names = append(names, own...); own[0] != "-" && (by == nil || by.has("data")) {
				by = r
			}
		}
	}
	// A field that one format leaves out is still read by another, which needs no tag.
	if len(names) == 0 || by == nil && len(descriptions(member)) == 1 && calleeOf(descriptions(member)[0]).Text() == "json" && s.usage(s.Owner(member), 0).byCall {
		names = []string{ownName(member)}
	}
	return names, by
}

func ownName(member node) string {
	if member.Op() == outline.Func && len(member.Text()) > 3 && words.In(member.Text()[:3], "set get") {
		return member.Text()[3:]
	}
	return cmp.Or(member.Text(), member.Kid(outline.LetPattern).Text())
}

// member judges a field or a setter that has the key's name, at the node that spells it.
func (s *search) member(def, at node) []occurrence {
	class := firstOf(s.Owner(def), graph.FunctionOf(def).Above(outline.Class))
	if class.Op() != outline.Class || class.Has(outline.Scope) {
		if def.Op() == outline.Func {
			return nil
		}
		return []occurrence{{strength: spelt, merit: s.merit(def.Unit, ""), why: "it is a variable that spells the key"}}
	}
	if def == at && def.Op() == outline.Func && slices.ContainsFunc(s.Fields(class), func(field node) bool { return alike(field.Text(), s.word) }) {
		return nil
	}
	names, tag := s.keysOf(def)
	o := occurrence{strength: spelt, merit: s.merit(def.Unit, class.Text()), why: "it is a member of " + describe(class) + ", which is not shown to be read as settings"}
	flat := slices.ContainsFunc(names, func(name string) bool { return alike(name, s.subject.Name) })
	switch {
	case !flat && !slices.ContainsFunc(names, func(name string) bool { return alike(name, s.word) }):
		o.why = "it is a member that spells the key, but has another name in documents"
		return []occurrence{o}
	case def.Has(outline.Static) && !def.Unit.Untyped, def.Has(outline.Private) && def.Unit.PackageTypes, def.Has(outline.Embedded) && tag == nil:
		return []occurrence{o}
	}
	u := s.usage(class, 0)
	if !flat && !s.isUnder(class, s.parents()) {
		if o.why = "it is a member of " + describe(class) + ", which is not shown to be under " + strings.Join(s.parents(), "."); o.merit >= 2 {
			o.strength = plausible
		}
		if parents := s.parents(); strings.Contains(words.Fold(class.Text()+class.Unit.Path), words.Fold(parents[len(parents)-1])) {
			o.strength, o.merit = plausible, o.merit+8
		}
		return []occurrence{o}
	}
	by := u.by
	if tag != nil && (by == nil || by.has("data")) {
		by = tag
	}
	named := u.named || words.AnyIn(path.Base(class.Unit.Path), settingsWords)
	o.merit = 4*o.merit - 8*min(u.depth, 2) + min(len(s.Fields(class))/4, 16)
	switch {
	case isEnv(s.subject.Name) && !by.has(env) && !slices.Contains(names, s.subject.Name):
		o.why = "it is a member that spells the name, but is not shown to be read from the environment"
	case by != nil && (named || !by.has("data")), tag == nil && isTagged(def) && (!flat && len(u.prefixes) > 0 || u.named && s.describesFields(class)):
		o.strength, o.why = declared, "it is a member of "+describe(class)+", which is read as settings"
		o.Definition = Definition{kind: key, Storage: []node{def}, ids: []string{s.subject.Name}, types: s.holding(class)}
		if def.Op() == outline.Func {
			o.Storage = s.assigned(def.Kid(outline.FuncBody))
		} else if !isField(def) && def.Op() == outline.Let {
			o.Storage = []node{def.Kid(outline.LetPattern)}
		}
		if def.Op() == outline.Let {
			o.Default = def.Kid(outline.LetValue)
		}
		for _, description := range descriptions(def) {
			for _, r := range rowsFor(s.Graph, calleeOf(description), false, "define") {
				o.Default = firstOf(place{call: description}.argument(r, "default"), o.Default)
			}
		}
	case u.named || !flat || words.AnyIn(class.Text(), optionWords) && s.merit(def.Unit, "") > 0:
		o.strength = likely
	case by != nil || s.merit(def.Unit, class.Text()) >= 2:
		o.strength = plausible
	}
	return []occurrence{o}
}

// isTagged reports whether an attribute of a field repeats its name, as a program's own decoder may want.
func isTagged(field node) bool {
	return slices.ContainsFunc(field.Kid(outline.Attributes).From(0), func(tag node) bool { return tag.Op() == outline.Call && alike(tag.Kid(1).Text(), field.Text()) })
}

// describesFields reports whether many fields of a type have their name and help text in attributes.
func (s *search) describesFields(class node) bool {
	return len(slices.DeleteFunc(slices.Clone(s.Fields(class)), func(f node) bool { return !isTagged(f) || !hasHelp(f.Kid(outline.Attributes), node{}) })) >= minNames
}

func describe(class node) string {
	if class.Text() == "" {
		return "a type in " + class.Within().Describe()
	}
	return class.Text()
}

// isUnder reports whether a type is reached by some keys: through the types of fields, or by a name that it is given.
func (s *search) isUnder(class node, keys []string) bool {
	if len(keys) == 0 {
		return true
	}
	u := s.usage(class, 0)
	if slices.ContainsFunc(u.prefixes, func(prefix string) bool { return alike(prefix, strings.Join(keys, ".")) }) {
		return true
	}
	for _, h := range u.holders {
		names, _ := s.keysOf(h.field)
		if slices.Equal(names, []string{"-"}) && u.byCall { // its owner's decoder leaves it to one of its own
			names = []string{ownName(h.field)}
		}
		for _, skipped := range []int{0, 1} { // a map's own keys are any
			last := len(keys) - 1 - skipped
			switch {
			case h.inline && skipped == 0 && len(s.path) < maxHops && !slices.Contains(s.path, h.owner):
				s.path = append(s.path, h.owner)
				under := s.isUnder(h.owner, keys)
				if s.path = s.path[:len(s.path)-1]; under {
					return true
				}
			case h.inline, last < 0, skipped > 0 && s.Class(h.field) == class:
			case slices.ContainsFunc(names, func(name string) bool { return alike(name, keys[last]) }) && s.isUnder(h.owner, keys[:last]):
				return true
			}
		}
	}
	return false
}

// A usage is what a program does with a type.
type usage struct {
	// by is the row that decodes it, or a type that holds it. byCall marks one that is no tag.
	by     *row
	byCall bool
	// named marks a type that is called settings, or is held by one.
	named bool
	// depth is the number of keys that lead to it.
	depth    int
	prefixes []string
	holders  []holding
}

// A holding is a field that has a type, or a type that extends it.
type holding struct {
	owner, field node
	inline       bool
}

func (u *usage) take(r *row) {
	if r != nil && r.kind == key && (u.by == nil || u.by.has("data")) {
		u.by = r
	}
}

// usage finds what marks a type, what holds it and what decodes it.
func (s *search) usage(class node, depth int) *usage {
	u := s.types[class]
	if u != nil {
		return u
	}
	u = &usage{named: words.AnyIn(class.Text(), settingsWords)}
	if depth > maxHops || !class.Exists() {
		return u
	}
	s.types[class] = u
	for _, description := range slices.Concat(descriptions(class), class.Kid(outline.ClassBases).From(0)) {
		for _, name := range append(description.From(1), calleeOf(description)) {
			for _, r := range rowsFor(s.Graph, name, false, "members") {
				u.take(r)
				if prefix := constant(s.Graph, place{call: description}.argument(r, "prefix")); prefix.Exists() {
					u.prefixes = append(u.prefixes, prefix.Text())
				}
			}
		}
	}
	uses, functions := []node{class}, []node{}
	if class.Text() != "" {
		uses = reads(s.Graph, class, notAside(class))
	}
	for _, use := range uses {
		def := use.Above(outline.Let, outline.Class, outline.Func)
		switch {
		case def.Op() == outline.Class && (def.Kid(outline.ClassBases).Contains(use) || def.Kid(outline.ClassType).Contains(use)):
			u.holders = append(u.holders, holding{owner: def, inline: true})
		case isField(def) && def.Kid(outline.LetType).Contains(use) && (!def.Has(outline.Private) || !def.Unit.PackageTypes || def.Has(outline.Embedded)):
			u.holders = append(u.holders, holding{s.Owner(def), def, s.isInline(def)})
		}
		functions = append(functions, s.workingWith(use)...)
		for _, argument := range use.Above(outline.Call).From(1) { // as in register("store", Store{})
			if argument.Op() == outline.String && (use.Parent().Parent() == argument.Parent() || use.Parent() == argument.Parent()) && !graph.CallOf(use).Contains(argument) {
				u.prefixes = append(u.prefixes, argument.Text())
			}
		}
	}
	seen := map[node]bool{}
	for _, code := range functions {
		if !seen[code] && (u.by == nil || !u.byCall) {
			seen[code] = true
			if call, r := decoding(s.Graph, code, class); r != nil {
				if u.take(r); call.Kid(1).Op() == outline.String {
					u.prefixes = append(u.prefixes, call.Kid(1).Text())
				}
				u.byCall = true
			}
		}
	}
	for _, h := range u.holders {
		// A type is held by many that are no documents, and so is settings only by a holder that is decoded.
		if outer := s.usage(h.owner, depth+1); outer.by != nil || h.field.Exists() && len(descriptions(h.field)) > 0 {
			names, tag := s.keysOf(h.field)
			if tag == nil && outer.by == nil || slices.Equal(names, []string{"-"}) {
				continue
			}
			u.take(outer.by)
			u.take(tag)
			u.named, u.byCall = u.named || outer.named, u.byCall || outer.byCall
			if u.depth = max(u.depth, outer.depth); !h.inline && outer.named {
				u.depth = max(u.depth, outer.depth+1)
			}
		}
	}
	return u
}

// workingWith returns the code that may have a value of the type which a name stands for.
func (s *search) workingWith(use node) []node {
	def := use.Within().Node()
	found := []node{def}
	if def.Op() == outline.Let || def.Op() == outline.Func && def.Kid(outline.FuncResult).Contains(use) {
		for _, edge := range s.UsesIn(def, func(u *parsed.Unit) bool { return u.Package == def.Unit.Package && !u.Test }) {
			found = append(found, edge.From.Node())
		}
	}
	return found
}

func (s *search) isInline(field node) bool {
	for _, description := range descriptions(field) {
		for _, r := range rowsFor(s.Graph, calleeOf(description), false, "define") {
			if slices.ContainsFunc(description.From(1), func(argument node) bool { return r.traits["inline"].matches(argument.Text()) }) {
				return true
			}
		}
	}
	_, tag := s.keysOf(field)
	return field.Has(outline.Embedded) && tag == nil
}

// decoding returns the first call in some code that fills a type from a document, and the row that does so.
func decoding(g *graph.Graph, code, class node) (node, *row) {
	takes := func(result node) bool {
		taker := result.Parent()
		if taker.Op() == outline.Spread {
			taker = taker.Parent()
		}
		return (taker.Op() == outline.Cast || taker.Op() == outline.Let || result.Parent().Has(outline.Keyed)) && g.Class(taker) == class ||
			taker.Op() == outline.Return && g.Class(taker.Above(outline.Func).Kid(outline.FuncResult)) == class
	}
	for call := range code.Walk() {
		if call.Op() != outline.Call && (call.Op() != outline.Record || !call.Kid(0).Exists()) || call.Has(outline.Implicit) {
			continue
		}
		for _, argument := range call.From(1) {
			if r := decoder(g, argument, class, 0); r != nil {
				return call, r
			}
		}
		// Where nothing is handed in to be filled, the result is given the type, or is spread over its constructor.
		for _, r := range rowsFor(g, call.Kid(0), false, "decode") {
			if slices.ContainsFunc(append(reads(g, localOf(g, call), nil), call), takes) {
				return call, r
			}
		}
	}
	return node{}, nil
}

// Decodes returns a call in some code that fills, from a document, the type that
// has the key as a member or one that holds it. It is the zero Node if there is none.
func (d Definition) Decodes(g *graph.Graph, code graph.Node) graph.Node {
	for _, class := range d.types {
		if call, _ := decoding(g, code, class); call.Exists() {
			return call
		}
	}
	return node{}
}

// holding returns a type, and those that hold it.
func (s *search) holding(class node) []node {
	classes := []node{class}
	for i := 0; i < len(classes) && i < maxHops*maxHops; i++ {
		for _, h := range s.usage(classes[i], maxHops).holders {
			if !slices.Contains(classes, h.owner) {
				classes = append(classes, h.owner)
			}
		}
	}
	return classes
}

func localOf(g *graph.Graph, value node) node {
	if variable := variableOf(g, value); variable.Op() == outline.Bind {
		return variable
	}
	return node{}
}

// decoder returns the row that fills an argument, there or in a function that takes any value. The argument must have a type, if one is given.
func decoder(g *graph.Graph, argument, class node, hops int) *row {
	value := unpaired(argument)
	if value.Op() == outline.Select && value.Text() == "class" {
		value = value.Kid(0)
	}
	if op := value.Op(); hops > 2 || op == outline.String || op == outline.Literal && !value.Kid(0).Exists() || op == outline.Func || class.Exists() && !slices.Contains(g.Classes(value), class) {
		return nil
	}
	// Of a source and a target, the target is the last.
	if found := rowsFor(g, argument.Parent().Kid(0), false, "decode"); len(found) > 0 && (argument.IsLast() || argument.Op() == outline.Pair || !argument.IsFirst() && argument.Position() > 1 || value.Has(outline.Mutable)) {
		return found[0]
	}
	if argument.Parent().Op() != outline.Call {
		return nil
	}
	if bind := parameterOf(g, argument); bind.Exists() && !g.Class(bind).Exists() {
		for _, read := range reads(g, bind, nil) {
			if read.Parent().Op() == outline.Pair || read.Parent().Op() == outline.Unary {
				read = read.Parent()
			}
			if op := read.Parent().Op(); op == outline.Call || op == outline.Record {
				if r := decoder(g, read, node{}, hops+1); r != nil {
					return r
				}
			}
		}
	}
	return nil
}
