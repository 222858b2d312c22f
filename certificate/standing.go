package certificate

import (
	"strings"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/words"
	"github.com/needle/needle/snapshot/outline"
)

// A standing says how much a holder of an option or a key looks like its definition.
type standing int

const (
	none standing = iota
	// echoes: it has the name of an environment variable, and neither reads nor defines that.
	echoes
	// looksUp: it fetches or annotates a setting that something else defines.
	looksUp
	// borrows: it has the word for another purpose, such as a command line for a child process.
	borrows
	mentions
	// compares: it recognises the word, as a parser written by hand does.
	compares
	declares
)

// likely reports whether a holder is sure enough to be chosen without reading it.
func (s standing) likely(kind claim.Kind, unit *outline.Unit) bool {
	if unit.Aside() && isSetting(kind) {
		return s == declares && !unit.Test
	}
	return s >= mentions || s > none && s <= looksUp && kind == claim.ConfigurationKey
}

// The tables below are words of identifiers and keys of tags, apart by spaces.
const (
	messageWords = "print printf println sprint sprintf sprintln fprint fprintf fprintln eprintln error errorf errors " +
		"err exception fatal fatalf fatalln panic panicf log logf debug debugf info infof warn warnf warning warningf " +
		"trace tracef wrap wrapf die fail failf skip skipf bail usage invalid bad missing unknown unexpected"
	lookupWords = "get getenv lookup changed has is mark bind complete completion annotation hidden deprecated " +
		"required unsetenv delete"
	conversions = "to_string to_owned into from format formatted"
	optionWords = "flag flags option options opt opts argument arg args switch"
	parserWords = "prefix contains equal equals parse match starts includes index"
	// typeWords name the functions that define a typed flag, such as IntVar and StringSliceP.
	typeWords = "var func bool int int8 int16 int32 int64 uint uint8 uint16 uint32 uint64 float32 float64 string duration count"

	optionTags = "long short name flag arg cli opt opts option kong aliases alias"
	// helpTags mark a field as an option without naming it.
	helpTags = "help usage description desc placeholder"
	// otherTags neither name a field nor say what it is.
	otherTags = "default envDefault validate binding required example enum choice type group xor and sep format hidden " +
		"optional doc jsonschema gorm protobuf value-name env-default env-description"
)

// literalStanding judges one use by what surrounds it.
func literalStanding(site outline.Site, use *outline.Use, subject claim.Subject) standing {
	if use.Form == outline.Member {
		return keyStanding(site, use, subject)
	}
	if use.Form != outline.Literal {
		return none
	}
	is, dashed := matchLiteral(use.Name, subject)
	if !is {
		return none
	}
	s := surroundings(site, use, subject.Kind == claim.CLIOption, dashed)
	if !isEnvironment(subject) || s == none || s >= compares {
		return s
	}
	if called := callee(site, use); words.AnyIn(called, "set setenv unsetenv") || s != looksUp && !words.AnyIn(called, "env") {
		return echoes
	}
	return looksUp
}

func surroundings(site outline.Site, use *outline.Use, option, dashed bool) standing {
	group := site.Groups[use.Group]
	switch {
	case group.Shape == outline.Tag:
		return tagStanding(group.Label, option)
	case use.Is(outline.Key):
		return looksUp
	case use.Is(outline.Compared) && (dashed || !option):
		return compares
	case use.Is(outline.Compared):
		return mentions
	case inMessage(site, use):
		return none
	case use.Is(outline.Fragment):
		return borrows
	case group.Shape == outline.Argument && words.In(group.Label, "help description metavar default dest"):
		return none
	case group.Shape == outline.Argument && !option && words.In(group.Label, "env envvar alias validation_alias"):
		return declares
	case group.Shape == outline.Argument:
		return argumentStanding(site, group, option, dashed)
	case group.Shape == outline.Entry:
		return entryStanding(site, group, option, dashed)
	case isValue(site) && (!option || dashed || words.AnyIn(site.Name, optionWords)):
		return declares // a constant that names it
	default:
		return mentions
	}
}

// inMessage reports whether a literal is given to something that prints or reports it.
func inMessage(site outline.Site, use *outline.Use) bool {
	called := callee(site, use)
	// Making a string of it, as in Err("--x".into()), changes nothing.
	for g := site.Groups[use.Group]; site.Unit.Modules != nil && g.Parent != outline.NoGroup; g = site.Groups[g.Parent] {
		if g.Shape == outline.Invocation && !words.In(g.Label, conversions) {
			break
		}
		if g.Shape == outline.Argument {
			called = site.Groups[g.Parent].Label
		} else if g.Shape != outline.Invocation {
			break
		}
	}
	// GetOrDie and its like still look the setting up.
	return words.AnyIn(called, messageWords) && !words.AnyIn(called, lookupWords) && !words.AnyIn(called, typeWords)
}

func tagStanding(key string, option bool) standing {
	switch {
	case words.In(key, helpTags) || words.In(key, otherTags):
		return none
	case words.In(key, optionTags) == option:
		return declares
	default:
		return borrows
	}
}

func argumentStanding(site outline.Site, argument outline.Group, option, dashed bool) standing {
	call := site.Groups[argument.Parent]
	definesFlag := call.Count >= 3 && words.AnyIn(call.Label, typeWords) || call.Count >= 2 && words.AnyIn(call.Label, optionWords)
	// Flag("name") alone asks for one that exists.
	adds := argument.Count == 0 && words.AnyIn(call.Label, optionWords) && (dashed || words.AnyIn(call.Label, "new add define register"))
	switch {
	case words.AnyIn(call.Label, lookupWords) && !call.Binds && !dashed:
		return looksUp
	case !option && words.AnyIn(call.Label, "default"):
		return declares
	case !option && (call.Binds || definesFlag):
		return compares
	case option && site.Unit.Family == "python" && !dashed && call.Label == "add_argument":
		return none // a positional argument
	case option && site.Unit.Modules != nil && !dashed && !words.AnyIn(call.Label, optionWords+" long"):
		return looksUp
	case option && site.Unit.Modules != nil && words.In(call.Label, "arg args"):
		return borrows // for a child process
	case option && (call.Binds || definesFlag || adds || site.Unit.Modules != nil && words.In(call.Label, "long longOpt option")):
		return declares
	case dashed && (words.AnyIn(call.Label, parserWords) || words.AnyIn(call.Label, optionWords)):
		return compares
	case call.Count == 1 || words.AnyIn(call.Label, "set setenv"):
		return looksUp
	case dashed:
		return borrows
	default:
		return mentions
	}
}

// entryStanding judges a literal in a descriptor such as IntFlag{Name: "retries"}, or in a list.
func entryStanding(site outline.Site, entry outline.Group, option, dashed bool) standing {
	composite := site.Groups[entry.Parent]
	if entry.Label == "" && composite.Parent != outline.NoGroup && site.Groups[composite.Parent].Shape == outline.Entry {
		entry = site.Groups[composite.Parent] // a list of aliases
		composite = site.Groups[entry.Parent]
	}
	names := entry.Label == "" || strings.HasPrefix(entry.Label, "#") || words.AnyIn(entry.Label, "name names long short aliases flag key")
	switch {
	case words.AnyIn(composite.Label, "error err exception"):
		return none
	case option && names && words.AnyIn(composite.Label, optionWords):
		return declares
	case dashed && composite.Parent != outline.NoGroup && callOf(site, composite.Parent) == "Option":
		return declares // click.Option(["--debug"])
	case !option && (words.AnyIn(entry.Label, "key env") || names && words.AnyIn(composite.Label, "option setting key")):
		return declares
	case dashed && !words.AnyIn(entry.Label, "name long short flag"):
		return borrows
	default:
		return mentions
	}
}
