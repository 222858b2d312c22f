package graph

import (
	"slices"
	"strings"

	"github.com/needle/needle/internal/snapshot/parsed"
	"github.com/needle/needle/snapshot/outline"
)

// This file has the rules of the languages with a preprocessor and a linker. A file sees what
// it includes, a prototype stands for a definition, and a macro may change any name.

// maxIncluded bounds the headers that are followed from one file.
const maxIncluded = 2048

// A view is a file and its transitive includes. units[:always] are included unconditionally.
type view struct {
	units  []*parsed.Unit
	always int
}

func (g *Graph) visible(unit *parsed.Unit) []*parsed.Unit { return g.view(unit).units }

func (g *Graph) view(unit *parsed.Unit) view {
	v, known := g.includes[unit]
	if known {
		return v
	}
	v.units = []*parsed.Unit{unit}
	for _, guessed := range []bool{false, true} {
		v.always = len(v.units)
		for next := 0; next < len(v.units) && len(v.units) < maxIncluded; next++ {
			for _, i := range v.units[next].Outline.Imports {
				if i.Name != outline.Include || i.Guessed && !guessed {
					continue
				}
				if path, ok := unit.Project.Import(v.units[next].Path, i.Path); ok {
					if header := g.Unit(path); header != nil && header.Family == unit.Family && !slices.Contains(v.units, header) {
						v.units = append(v.units, header)
					}
				}
			}
		}
	}
	g.includes[unit] = v
	return v
}

// included returns what a file and its headers have under a name in one namespace.
func (g *Graph) included(from *parsed.Unit, scope, name string) (entries []entry) {
	add := func(more ...entry) {
		for _, e := range more {
			if !slices.ContainsFunc(entries, func(o entry) bool { return o.def == e.def && same(o.typ, e.typ, 0) }) {
				entries = append(entries, e)
			}
		}
	}
	forwardDeclared := false
	for _, unit := range g.visible(from) {
		for _, site := range unit.Named(name) {
			switch def := site.Node(); {
			case site.Owner != scope || site.Inner || len(site.Titles) > 0 || def.Has(outline.Macro):
			case def.Has(outline.Scope):
				add(entry{typ: namespace(join(scope, name), from)})
			default:
				add(entry{def: def})
			}
		}
		for _, i := range unit.Outline.Imports {
			if i.Name == name && i.Within == scope && i.Member == "" {
				forwardDeclared = true
			} else if i.Name == name && i.Within == scope {
				add(g.lookUpPath(from, scope, i.Member)...)
			}
		}
	}
	if forwardDeclared && !slices.ContainsFunc(entries, func(e entry) bool { return e.def.Op() == outline.Class }) {
		classes := slices.DeleteFunc(g.declaredAt(from, scope, name), func(def Node) bool { return def.Op() != outline.Class })
		if add(mapped(classes, func(def Node) entry { return entry{def: def} })...); len(classes) == 0 {
			add(entry{typ: &typ{kind: foreign, name: name, like: from}})
		}
	}
	return entries
}

// lookUpPath follows a dotted name that is written in a namespace.
func (g *Graph) lookUpPath(from *parsed.Unit, scope, path string) []entry {
	names := strings.Split(path, ".")
	if names[0] == "" {
		return g.descend(from, []entry{{typ: namespace("", from)}}, names[1:])
	}
	for ; ; scope = outer(scope) {
		if entries := g.scoped(from, scope, names[0]); len(entries) > 0 {
			return g.descend(from, entries, names[1:])
		}
		if scope == "" {
			return g.descend(from, []entry{{typ: &typ{kind: foreign, path: names[0], like: from}}}, names[1:])
		}
	}
}

// inNamespaces looks in a namespace and the enclosing ones, following their using-directives.
func (g *Graph) inNamespaces(n Node, scope string, s *scopeSearch) {
	var used []entry
	for ; ; scope = outer(scope) {
		for _, e := range g.usedIn(n.Unit, scope) {
			used = append(used, g.scoped(n.Unit, e.typ.path, n.Text())...)
		}
		if entries := fitting(g.scoped(n.Unit, scope, n.Text()), n); len(entries) > 0 || scope == "" {
			s.add(n, members{}, slices.Concat(entries, used)...)
			return
		}
	}
}

// usedIn returns the repository's namespaces that using-directives bring into a scope.
func (g *Graph) usedIn(from *parsed.Unit, scope string) []entry {
	return g.lookUp(lookup{from.Path, "used in", scope}, func() (used []entry) {
		for _, unit := range g.visible(from) {
			for _, i := range unit.Outline.Imports {
				if i.Name == "" && i.Within == scope {
					used = append(used, g.lookUpPath(from, scope, i.Member)...)
				}
			}
		}
		return slices.DeleteFunc(used, func(e entry) bool { return !e.typ.is(module) })
	})
}

// isPrototype reports whether a declaration is a prototype or an extern declaration.
func isPrototype(def Node) bool {
	return def.Unit != nil && def.Unit.Includes && def.Has(outline.Optional) && def.Site().Decl != nil
}

// definitions returns those that a prototype may stand for in a file, and whether it is surely one of them.
func (g *Graph) definitions(prototype Node, from *parsed.Unit) (defs []Node, sure bool) {
	if !isPrototype(prototype) {
		return []Node{prototype}, true
	}
	class := g.container(prototype)
	defines := func(def Node) bool {
		if def.Op() != prototype.Op() || isPrototype(def) || def.Has(outline.Macro) || def.Site().Inner {
			return false
		}
		return scopeOf(def) == scopeOf(prototype) || class.Exists() && g.container(def).Op() == outline.Impl && g.Owner(def) == class
	}
	for _, unit := range g.visible(from) {
		defs = append(defs, mapped(unit.Named(prototype.Text()), parsed.Site.Node)...)
	}
	signature := prototype.Site().Selector
	matches := func(def Node) bool {
		return def.Site().Selector == signature || def.Site().Selector == "" || signature == "" // C has no overloads
	}
	defs = slices.DeleteFunc(defs, func(def Node) bool { return !defines(def) })
	if !slices.ContainsFunc(defs, matches) && !prototype.Has(outline.Private) {
		defs = slices.DeleteFunc(g.named(from, prototype.Text()), func(def Node) bool {
			return !defines(def) || g.container(def).Op() == outline.Impl && g.Owner(def).Exists() && g.Owner(def) != class
		})
	}
	if sure = slices.ContainsFunc(defs, matches); sure {
		return slices.DeleteFunc(defs, func(def Node) bool { return !matches(def) }), true
	}
	// A type may be spelt in two ways.
	defs = slices.DeleteFunc(defs, func(def Node) bool { return len(Parameters(def)) != len(Parameters(prototype)) })
	return append(defs, prototype), len(defs) == 0
}

// link replaces prototypes with their definitions. It follows overload resolution, because only prototypes have
// default arguments.
func (g *Graph) link(found *members, use Node) {
	all := *found
	found.defs, found.envs = nil, nil
	for i, prototype := range all.defs {
		defs, sure := g.definitions(prototype, use.Unit)
		for _, def := range defs {
			found.add(def, all.envs[i])
		}
		found.unsure = found.unsure || !sure
	}
	// A name that is declared or included conditionally may come from a dependency when the condition
	// is false.
	here := ""
	if site := use.Within(); site.Decl != nil {
		here = site.Build
	}
	always := func(def Node) bool {
		class, v := g.container(def), g.view(use.Unit)
		if slices.Contains(v.units[v.always:], def.Unit) {
			return false
		}
		return def.Site().Decl == nil || strings.HasPrefix(here, def.Site().Build) || use.Op() != outline.Name && g.isMember(def) && class.Site().Decl != nil
	}
	found.unsure = found.unsure || len(all.defs) > 0 && !slices.ContainsFunc(all.defs, always)
}

// macros returns the macros that may be defined for a name where it is used.
func (g *Graph) macros(n Node) (macros []Node) {
	entries := g.lookUp(lookup{n.Unit.Path, "macro", n.Text()}, func() (entries []entry) {
		for _, unit := range g.visible(n.Unit) {
			for _, site := range unit.Named(n.Text()) {
				if site.Node().Has(outline.Macro) {
					entries = append(entries, entry{def: site.Node()})
				}
			}
		}
		return entries
	})
	for _, e := range fitting(entries, n) {
		if e.def.Unit != n.Unit || e.def.Line() < n.Line() || n.Within().Node().Has(outline.Macro) {
			macros = append(macros, e.def)
		}
	}
	return macros
}

// preprocessed adds to a resolution the macros that may take the place of a name, and reports whether it is in doubt.
func (g *Graph) preprocessed(n Node, m *resolution) (doubt bool) {
	if macros := g.macros(n); len(macros) > 0 {
		found := members{defs: macros, envs: make([]*env, len(macros))}
		g.link(&found, n)
		others := slices.DeleteFunc(slices.Clone(m.targets), func(def Node) bool { return def.Has(outline.Macro) })
		*m = resolution{targets: append(macros, others...), open: m.open, unsure: found.unsure || slices.ContainsFunc(macros, func(def Node) bool { return def.Has(outline.Unsure) })}
	}
	if object := n.Kid(0); n.Op() == outline.Select && len(m.targets) == 0 && (object.Has(outline.Typed) || object.Has(outline.Scope)) {
		m.free = m.outside == nil || !m.outside.standard() // a macro may have opened the namespace
	}
	if n.Op() == outline.Name && CallOf(n).Exists() && n.Unit.ImplicitSelf && len(CallOf(n).From(1)) > 0 {
		g.addByArguments(n, m)
	}
	return len(m.targets) > 0 && !g.survivesMacros(n, 0)
}

// addByArguments adds the functions that argument-dependent lookup may find in other namespaces.
func (g *Graph) addByArguments(n Node, m *resolution) {
	if slices.ContainsFunc(m.targets, func(def Node) bool { return def.Op() != outline.Func || def.Has(outline.Macro) || g.isMember(def) }) {
		return
	}
	for _, unit := range g.visible(n.Unit) {
		for _, site := range unit.Named(n.Text()) {
			def := site.Node()
			if def.Op() != outline.Func || site.Inner || g.isMember(def) || !takes(def, CallOf(n), true) ||
				slices.ContainsFunc(m.targets, func(target Node) bool { return scopeOf(target) == scopeOf(def) }) {
				continue
			}
			m.targets, m.unsure, m.typ = slices.Concat(m.targets, []Node{g.Definition(def)}), true, nil
		}
	}
}

// survivesMacros reports whether a name survives unchanged the expansion of every macro that it is an
// argument of.
func (g *Graph) survivesMacros(n Node, depth int) bool {
	for argument, call := n, n.Parent(); call.Exists(); argument, call = call, call.Parent() {
		if call.Op() != outline.Call || argument.IsFirst() || call.Kid(0).Op() != outline.Name {
			continue
		}
		for _, macro := range g.macros(call.Kid(0)) {
			param := parameterFor(argument, macro, true).Kid(outline.LetPattern)
			if macro.Op() != outline.Func || depth > maxNesting || param.Has(outline.Unsure) && (argument == n || argument.Kid(0) == n) {
				return false
			}
			if !param.Exists() || !g.keepsArgument(param, depth) {
				return false
			}
		}
	}
	return true
}

// A macroParam is a macro's parameter, at some depth of nested expansions.
type macroParam struct {
	param Node
	depth int
}

// keepsArgument reports whether some use of a macro's parameter survives expansion.
// It is memoised, since macros that repeat an argument have exponentially many expansions.
func (g *Graph) keepsArgument(param Node, depth int) bool {
	keeps, known := g.kept[macroParam{param, depth}]
	if !known {
		keeps = slices.ContainsFunc(g.Mentions(param), func(use Node) bool { return use != param && g.survivesMacros(use, depth+1) })
		g.kept[macroParam{param, depth}] = keeps
	}
	return keeps
}
