package settings

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/needle/needle/internal/graph"
	"github.com/needle/needle/internal/snapshot/parsed"
	"github.com/needle/needle/internal/words"
	"github.com/needle/needle/snapshot/outline"
)

// settingsWords are names that usually mean settings, and optionWords names that sometimes do.
const (
	settingsWords = "config configs configuration conf cfg settings setting preferences prefs properties"
	optionWords   = "options opts option defaults default params schema"
)

// isEnv reports whether a name is spelt as an environment variable is.
func isEnv(name string) bool { return name == strings.ToUpper(name) && name != strings.ToLower(name) }

// key classifies a node that has the name of a key or of an environment variable.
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
	if def := describedBy(n.Above(outline.Call)); def.Op() == outline.Let || def.Op() == outline.Func {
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
		return []occurrence{{strength: mentioned, why: "it is a string that mentions the key"}}
	case entry.Op() == outline.Pair && entry.Parent().Op() == outline.Record && !s.Filled(entry).Exists() || entry == s.Filled(entry):
		return []occurrence{s.tableEntry(entry)}
	case whole && n.Op() == outline.String:
		o := occurrence{strength: plausible, score: s.nameScore(n.Unit, n.Parent().Kid(0).Kid(0).Text()+" "+n.Parent().Kid(0).Text()), why: "it has the key as a whole string"}
		if alike(n.Parent().Text(), n.Text()) { // a constant that is named for it
			o.score += 4
		}
		if n.Text() != s.subject.Name || len(s.byLibrary(at, "set")) > 0 {
			o.strength = sameName
		}
		return []occurrence{o}
	}
	return []occurrence{{strength: mentioned, why: "it has the name"}}
}

// isRepeated reports whether an entry of a destructuring pattern is a duplicate. An outline repeats
// a module-level pattern for each variable that it declares, and only the entry for that variable
// counts.
func isRepeated(entry node) bool {
	values := graph.Outcomes(entry.Within().Node().Kid(outline.LetValue))
	return entry.Op() == outline.Pair && entry.Within().Node().Op() == outline.Let && graph.InPattern(entry) &&
		len(values) == 1 && values[0].Has(outline.Implicit) && !entry.Contains(values[0].Binding())
}

// inDocuments returns the first line that sets the key in each of a few configuration files.
func (s *search) inDocuments() (found []occurrence) {
	for _, file := range s.FilesIn(s.subject.Within, s.word) {
		if len(found) == maxDocuments {
			break
		} else if !words.In(path.Ext(file.Path), ".properties .toml .yaml .yml .ini .cfg .conf") {
			continue
		}
		unit := s.Describe(file)
		if line := lineSetting(string(s.Text(file)), s.subject.Name); line > 0 {
			found = append(found, occurrence{Definition: Definition{Site: parsed.Site{Unit: unit}, Line: line}, strength: sameName, score: 4,
				why: "it sets the key in a configuration file", tier: tierOf(unit, s.subject.Within)})
		}
	}
	return found
}

const maxDocuments = 8

// lineSetting returns the line at which a document sets a dotted key, after the names of its parents,
// or 0.
func lineSetting(document, name string) (number int) {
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

// inStore classifies a member access, which defines a setting if its receiver is the process
// environment.
func (s *search) inStore(name, access, of node) []occurrence {
	if name.Text() == s.subject.Name && !graph.Writes(access) && producedBy(s.Graph, of, "store", nil, 0) == graph.Certain {
		d := Definition{kind: env, result: access}
		if def := access.Within().Node(); access.Op() == outline.Pair && def.Op() == outline.Let {
			d.Storage = []node{def}
		}
		return []occurrence{{Definition: d, strength: lookedUp, why: "it reads the setting"}}
	}
	if s.Target(name).Exists() || !words.AnyIn(of.Text(), settingsWords+" "+optionWords+" env") {
		return nil
	}
	return []occurrence{{strength: sameName, score: 1, why: "it uses a member named like the key"}}
}

// tableEntry ranks, as a lead, a key of a dictionary or an object that is not known to be a setting.
func (s *search) tableEntry(entry node) occurrence {
	o := occurrence{strength: sameName, why: "it is a key of a table"}
	names, above := "", s.parents()
	for n := range entry.Ancestors() {
		if n.Op() == outline.Pair && len(above) > 0 && alike(keyOf(n), above[len(above)-1]) {
			above = above[:len(above)-1]
		} else if n.Op() == outline.Let || n.Op() == outline.Assign || n.Op() == outline.Func {
			names = n.Text() + " " + n.Kid(0).Text() + " " + n.Kid(outline.LetPattern).Text()
			break
		}
	}
	if o.score = s.nameScore(entry.Unit, names); o.score >= 2 {
		o.strength, o.why = plausible, "it is a key of a table that is named like settings"
	}
	if o.score >= 4 && len(above) == 0 || len(above) == 0 && len(s.parents()) > 0 {
		o.strength = likely
	}
	return o
}

// nameScore scores how strongly some names, and their file's path, suggest settings.
func (s *search) nameScore(u *parsed.Unit, names string) (score int) {
	for _, hint := range []struct {
		text, words string
		weight      int
	}{
		{names, settingsWords + " defaults", 4}, {names, optionWords, 2},
		{path.Base(u.Path), settingsWords + " options defaults", 2}, {path.Dir(u.Path), settingsWords, 1},
	} {
		if words.AnyIn(hint.text, hint.words) {
			score += hint.weight
		}
	}
	return score
}

// parents returns the parts of a dotted key before the last.
func (s *search) parents() []string {
	parts := strings.Split(s.subject.Name, ".")
	return parts[:len(parts)-1]
}

// keysOf returns the serialised names of a member, and the row of libraries.txt that gives them, if
// any.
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

// member classifies a field or a setter that has the key's name. at is the node where the name is
// written.
func (s *search) member(def, at node) []occurrence {
	class := firstOf(s.Owner(def), graph.FunctionOf(def).Above(outline.Class))
	if class.Op() != outline.Class || class.Has(outline.Scope) {
		if def.Op() == outline.Func {
			return nil
		}
		return []occurrence{{strength: sameName, score: s.nameScore(def.Unit, ""), why: "it is a variable named like the key"}}
	}
	if def == at && def.Op() == outline.Func && slices.ContainsFunc(s.Fields(class), func(field node) bool { return alike(field.Text(), s.word) }) {
		return nil
	}
	names, tag := s.keysOf(def)
	o := occurrence{strength: sameName, score: s.nameScore(def.Unit, class.Text()), why: "it is a member of " + describe(class) + ", which may not be loaded as settings"}
	flat := slices.ContainsFunc(names, func(name string) bool { return alike(name, s.subject.Name) })
	switch {
	case !flat && !slices.ContainsFunc(names, func(name string) bool { return alike(name, s.word) }):
		o.why = "it is a member named like the key, but has another name in configuration files"
		return []occurrence{o}
	case def.Has(outline.Static) && !def.Unit.Untyped, def.Has(outline.Private) && def.Unit.PackageTypes, def.Has(outline.Embedded) && tag == nil:
		return []occurrence{o}
	}
	u := s.usage(class, 0)
	if !flat && !s.isUnder(class, s.parents()) {
		if o.why = "it is a member of " + describe(class) + ", which may not be nested under " + strings.Join(s.parents(), "."); o.score >= 2 {
			o.strength = plausible
		}
		if parents := s.parents(); strings.Contains(words.Fold(class.Text()+class.Unit.Path), words.Fold(parents[len(parents)-1])) {
			o.strength, o.score = plausible, o.score+8
		}
		return []occurrence{o}
	}
	by := u.by
	if tag != nil && (by == nil || by.has("data")) {
		by = tag
	}
	named := u.named || words.AnyIn(path.Base(class.Unit.Path), settingsWords)
	o.score = 4*o.score - 8*min(u.depth, 2) + min(len(s.Fields(class))/4, 16)
	switch {
	case isEnv(s.subject.Name) && !by.has(env) && !slices.Contains(names, s.subject.Name):
		o.why = "it is a member named like the variable, but may not be read from the environment"
	case by != nil && (named || !by.has("data")), tag == nil && isTagged(def) && (!flat && len(u.prefixes) > 0 || u.named && s.describesFields(class)):
		o.strength, o.why = declared, "it is a member of "+describe(class)+", which is read as settings"
		o.Definition = Definition{kind: key, Storage: []node{def}, ids: []string{s.subject.Name}, types: s.withContainers(class)}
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
	case u.named || !flat || words.AnyIn(class.Text(), optionWords) && s.nameScore(def.Unit, "") > 0:
		o.strength = likely
	case by != nil || s.nameScore(def.Unit, class.Text()) >= 2:
		o.strength = plausible
	}
	return []occurrence{o}
}

// isTagged reports whether an attribute of a field repeats its name, as a custom decoder may require.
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

// isUnder reports whether a path of keys leads to a type: through the types of fields, or as a prefix that it is
// registered under.
func (s *search) isUnder(class node, keys []string) bool {
	if len(keys) == 0 {
		return true
	}
	u := s.usage(class, 0)
	if slices.ContainsFunc(u.prefixes, func(prefix string) bool { return alike(prefix, strings.Join(keys, ".")) }) {
		return true
	}
	for _, h := range u.containers {
		names, _ := s.keysOf(h.field)
		if slices.Equal(names, []string{"-"}) && u.byCall { // the owner's decoder skips it, and a separate call decodes it
			names = []string{ownName(h.field)}
		}
		for _, skipped := range []int{0, 1} { // a map's key may be anything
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
	// by is the row that decodes the type, or one that contains it. byCall is set if that is a call
	// rather than a tag.
	by     *row
	byCall bool
	// named is set if the type, or one that contains it, has a name such as Config.
	named bool
	// depth is the number of keys that lead to it.
	depth      int
	prefixes   []string
	containers []container
}

// A container records that owner contains a type as a field, or extends it.
type container struct {
	owner, field node
	inline       bool
}

func (u *usage) take(r *row) {
	if r != nil && r.kind == key && (u.by == nil || u.by.has("data")) {
		u.by = r
	}
}

// usage finds a type's annotations, the types that contain it, and the calls that decode it.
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
			u.containers = append(u.containers, container{owner: def, inline: true})
		case isField(def) && def.Kid(outline.LetType).Contains(use) && (!def.Has(outline.Private) || !def.Unit.PackageTypes || def.Has(outline.Embedded)):
			u.containers = append(u.containers, container{s.Owner(def), def, s.isInline(def)})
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
	for _, h := range u.containers {
		// Many types that contain it are not configuration, so only one that is decoded counts.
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

// workingWith returns the code that may handle a value of the type which use names.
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
		// With no output argument, the result is converted to the type or spread into its constructor.
		for _, r := range rowsFor(g, call.Kid(0), false, "decode") {
			if slices.ContainsFunc(append(reads(g, localOf(g, call), nil), call), takes) {
				return call, r
			}
		}
	}
	return node{}, nil
}

// Decodes returns a call in some code that decodes a document into the type that has the key as a
// member, or into a type that contains that one. It returns the zero Node if there is none.
func (d Definition) Decodes(g *graph.Graph, code graph.Node) graph.Node {
	for _, class := range d.types {
		if call, _ := decoding(g, code, class); call.Exists() {
			return call
		}
	}
	return node{}
}

// withContainers returns a type, and the types that contain it.
func (s *search) withContainers(class node) []node {
	classes := []node{class}
	for i := 0; i < len(classes) && i < maxHops*maxHops; i++ {
		for _, h := range s.usage(classes[i], maxHops).containers {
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

// decoder returns the row that decodes into an argument, directly or through a wrapper that takes any value. If class
// is given, the argument must have that type.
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
