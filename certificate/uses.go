package certificate

import (
	"iter"
	"slices"
	"strings"

	"github.com/needle/needle/internal/words"
	"github.com/needle/needle/snapshot/outline"
)

// usesIn yields the uses in a declaration itself. Plain text has none.
func usesIn(site outline.Site) iter.Seq[*outline.Use] {
	return func(yield func(*outline.Use) bool) {
		for i := 0; site.Decl != nil && i < len(site.Uses); i++ {
			if !yield(&site.Uses[i]) {
				return
			}
		}
	}
}

func usesName(site outline.Site, name string) bool {
	return slices.ContainsFunc(site.Uses, func(u outline.Use) bool { return u.Name == name })
}

// writes reports whether a declaration surely writes a field or a variable.
func writes(source *outline.Source, site, target outline.Site) bool {
	return slices.ContainsFunc(site.Uses, func(use outline.Use) bool {
		return use.Is(outline.Write) && source.Refers(site.Unit, &use, target) == outline.Yes
	})
}

// reads reports whether a use takes a value. Calling a method on a field does, whatever else it does.
func reads(site outline.Site, use *outline.Use) bool {
	return use.Is(outline.Read|outline.Call) || site.Groups[use.Group].Shape == outline.Invocation
}

// callee returns the name of what a use is an argument of, or "".
func callee(site outline.Site, use *outline.Use) string { return callOf(site, use.Group) }

func callOf(site outline.Site, argument int32) string {
	if group := site.Groups[argument]; group.Shape == outline.Argument {
		return site.Groups[group.Parent].Label
	}
	return ""
}

// parameterOf returns the parameter that an argument fills, or -1.
func parameterOf(argument outline.Group, callee outline.Site) int {
	if argument.Label != "" {
		return parameterNamed(callee, argument.Label)
	}
	return min(int(argument.Count), callee.Params-1)
}

func parameterNamed(function outline.Site, name string) int {
	return slices.IndexFunc(function.Parameters, func(p outline.Parameter) bool { return p.Name == name })
}

// heads reports whether a use gives a group its value, as a variable, a receiver or what is called, and not as an argument.
func heads(site outline.Site, use *outline.Use, group int32) bool {
	g := use.Group
	for g > group && (site.Groups[g].Shape == outline.Invocation || site.Groups[g].Shape == outline.Statement ||
		site.Groups[g].Shape == outline.Argument && words.In(site.Groups[site.Groups[g].Parent].Label, "vars dict")) {
		g = site.Groups[g].Parent
	}
	return g == group
}

func isValue(site outline.Site) bool {
	return site.Decl != nil && (site.Kind == outline.Variable || site.Kind == outline.Constant)
}

// memberOf returns what OWNER.NAME would mean in a file, where the owner may be dotted, or a zero Site.
func memberOf(source *outline.Source, unit *outline.Unit, owner, name string) outline.Site {
	var of *outline.Expr
	op := outline.Named
	for part := range strings.SplitSeq(owner, ".") {
		of, op = &outline.Expr{Op: op, Name: part, Of: of}, outline.Selected
	}
	return source.Target(unit, &outline.Use{Form: outline.Member, Name: name, Of: of})
}
