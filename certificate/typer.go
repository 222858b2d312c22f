package certificate

import (
	"slices"
	"strings"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/words"
	"github.com/needle/needle/snapshot/outline"
)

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
