package certificate

import (
	"slices"
	"strings"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/words"
	"github.com/needle/needle/snapshot/outline"
)

// A setting need not be in any string: a framework may make it from the name of a field, a key or a parameter.

// taggedStanding judges a tagged declaration whose name spells the subject. A tag
// that hides it, or gives it another name of the same sort (long or short), takes its own away.
func taggedStanding(site outline.Site, subject claim.Subject) standing {
	if site.Kind == outline.Function || !site.Tagged() || !spells(site.Name, subject) {
		return none
	}
	best, option := none, subject.Kind == claim.CLIOption
	for i, group := range site.Groups {
		renames := slices.ContainsFunc(site.Uses, func(u outline.Use) bool {
			return int(u.Group) == i && (u.Name == "-" || (len(u.Name) > 1) == (len(subject.Word()) > 1) && !spells(u.Name, subject))
		})
		switch s := tagStanding(group.Label, option); {
		case group.Shape != outline.Tag || group.Count > 0:
		case group.Label == "skipped":
			return none
		case s != none && !renames && isEnvironment(subject) && !strings.HasPrefix(group.Label, "env"):
			best = max(best, echoes)
		case s != none && !renames:
			best = max(best, s)
		case s == declares:
			return none
		case option && words.In(group.Label, helpTags):
			best = declares
		case s == none && isEnvironment(subject):
			best = max(best, echoes)
		case s == none:
			best = max(best, mentions)
		}
	}
	return best
}

// fieldStanding judges a field that has no tag, in a type that is named as a configuration is.
func fieldStanding(site outline.Site, subject claim.Subject) standing {
	if site.Unit.Untyped && subject.Kind == claim.ConfigurationKey && site.Kind == outline.Variable && site.Name == subject.Name &&
		!site.Assigned && words.AnyIn(site.Owner, "config configuration settings") {
		return mentions
	}
	return none
}

// keyStanding judges a name that is written as the key of an object: in
// options({retries: {type: "number"}}), or in const defaults = {retries: 3}.
func keyStanding(site outline.Site, use *outline.Use, subject claim.Subject) standing {
	entry := site.Groups[use.Group]
	if !site.Unit.Untyped || entry.Shape != outline.Entry || !use.Is(outline.Write) || strings.HasPrefix(use.Name, "[") {
		return none
	}
	if is, _ := matchLiteral(use.Name, subject); !is && (subject.Kind != claim.CLIOption || !spells(use.Name, subject)) {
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

// typerLine returns the line of the parameter from whose name Typer makes an option, or 0.
// It must have a default, and be neither an Argument nor given other flags.
func typerLine(site outline.Site, subject claim.Subject) int {
	parameter := slices.IndexFunc(site.Parameters, func(p outline.Parameter) bool { return strings.ReplaceAll(p.Name, "_", "-") == subject.Word() })
	if parameter < 0 || subject.Kind != claim.CLIOption ||
		!slices.ContainsFunc(site.Unit.Outline.Imports, func(i outline.Import) bool { return i.Path == "typer" }) {
		return 0
	}
	last := slices.IndexFunc(site.Uses, func(u outline.Use) bool {
		return u.Form == outline.Local && u.Name == "" && int(u.Local) == parameter && u.Is(outline.Write)
	})
	if last < 0 {
		return 0
	}
	command, marked, plain := false, false, true
	for _, use := range site.Uses[:last] {
		switch {
		case use.Group < site.Uses[last].Group:
			command = command || int(use.Line) < site.Start && words.In(use.Name, "command callback")
		case use.Form == outline.Literal && strings.HasPrefix(use.Name, "-"):
			return 0
		case use.Is(outline.Call) && use.Name == "Option":
			marked = true
		case use.Form != outline.Literal && !words.In(use.Name, "Optional List Path") && use.Name != strings.ToUpper(use.Name):
			plain = false // an Argument, or a type that may be an alias for one
		}
	}
	if marked || command && plain {
		return int(site.Uses[last].Line)
	}
	return 0
}
