package settings

import (
	_ "embed" // for the rows
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/needle/needle/internal/graph"
	"github.com/needle/needle/internal/snapshot/parsed"
	"github.com/needle/needle/snapshot/outline"
)

//go:embed libraries.txt
var libraries string

// The kinds of setting that a row is about.
const (
	option = "option"
	key    = "key"
	env    = "env"
)

// goTypes is what $T stands for.
const goTypes = `(?:Bool|U?[iI]nt\d*|Float\d*|String|Duration|Count|Text|IP(?:Mask|Net)?|Bytes(?:Hex|Base64))(?:Slice|Array|To(?:String|Int\d*))?`

// A pattern is compiled when it is first needed, since a process asks about few of them.
type pattern func() *regexp.Regexp

func compile(expression string) pattern {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

func (p pattern) matches(text string) bool { return p != nil && p().MatchString(text) }

type library struct {
	family, source string
	path           pattern
}

// A row is one line of libraries.txt. That file's header explains the fields.
type row struct {
	*library
	role, kind string
	callee     pattern
	// calleeNames has the alternatives of the callee pattern. For the role result they are plain names.
	calleeNames []string
	traits      map[string]pattern
	needs       string
}

func (r *row) has(trait string) bool {
	if r == nil {
		return false
	}
	_, ok := r.traits[trait]
	return ok
}

var rows = sync.OnceValue(func() (all []*row) {
	var current *library
	for line := range strings.Lines(libraries) {
		fields := strings.Fields(strings.ReplaceAll(line, "$T", goTypes))
		switch {
		case len(fields) == 0 || fields[0] == "#":
		case fields[0] == "library":
			current = &library{fields[1], fields[2], compile(`^(?:` + strings.TrimPrefix(fields[2], "*") + `)(?:[./]|$)`)}
		default:
			r := &row{library: current, role: fields[0], kind: fields[1], callee: compile(`^(?:` + fields[2] + `)$`), traits: map[string]pattern{}}
			r.calleeNames = strings.Split(fields[2], "|")
			for _, trait := range fields[3:] {
				switch name, value, _ := strings.Cut(trait, "="); name {
				case "needs":
					r.needs = value
				case "cut", "via", "inline":
					r.traits[name] = compile(value)
				default:
					r.traits[name] = compile(`^(?:` + value + `)$`)
				}
			}
			all = append(all, r)
		}
	}
	return all
})

// rowsFor returns the rows with one of some roles that a name is proved to match. If unsure is set,
// a name whose receiver is unknown also matches by its spelling alone.
func rowsFor(g *graph.Graph, callee node, unsure bool, roles ...string) (found []*row) {
	for callee.Op() == outline.Generic {
		callee = callee.Kid(0)
	}
	if callee.Op() != outline.Name && callee.Op() != outline.Select {
		return nil
	}
	from := sync.OnceValues(func() (string, bool) { return origin(g, callee, 0) })
	renamed := func() bool { // by an import, a variable or a subclass
		return !callee.Has(outline.Implicit) && (callee.Op() == outline.Name && callee.Binding().Op() != outline.Bind || callee.Unit.Untyped && graph.CallOf(callee).Exists() && g.Target(callee).Op() == outline.Class)
	}
	for _, r := range rows() {
		if !slices.Contains(roles, r.role) || r.family != "*" && r.family != callee.Unit.Family {
			continue
		}
		named := r.callee.matches(callee.Text())
		if !named && r.source != "*" && !r.has("tag") && renamed() {
			path, _ := from()
			named = r.callee.matches(path[strings.LastIndexAny(path, "./")+1:])
		}
		switch {
		case !named:
			continue
		case r.source == "*":
		case r.has("tag"):
			if !annotated(callee.Parent()).Exists() || r.needs != "" && len(g.FilesIn("", r.needs)) == 0 {
				continue
			}
		default:
			path, known := from()
			// An unresolved method is assumed to be the library's if the file imports that. An unresolved
			// field is not.
			assumed := unsure || graph.CallOf(callee).Exists() && r.role != "result" && !callee.Binding().Exists() && imports(callee.Unit, r.library)
			if known && !r.path.matches(path) || !known && !assumed || r.has("via") && !r.traits["via"].matches(path) {
				continue
			}
		}
		found = append(found, r)
	}
	return found
}

// is reports whether a name is shown to have a role in some library.
func is(g *graph.Graph, name node, roles ...string) bool {
	return len(rowsFor(g, name, false, roles...)) > 0
}

func imports(unit *parsed.Unit, l *library) bool {
	return slices.ContainsFunc(unit.Outline.Imports, func(i outline.Import) bool { return l.path.matches(dotted(i.Path, i.Member)) })
}

func dotted(parts ...string) string {
	return strings.ReplaceAll(strings.Trim(strings.Join(parts, "."), "."), "::", ".")
}

// origin returns the qualified name of the library symbol that an expression comes from. For the repository's
// own code, path is "" and known is set. If known is not set, path is the name as written.
func origin(g *graph.Graph, n node, depth int) (path string, known bool) {
	if depth > maxChain || !n.Exists() {
		return "", false
	}
	if n.Op() == outline.Call || n.Op() == outline.Generic {
		if path, known = origin(g, n.Kid(0), depth+1); path != "" {
			return path, known
		}
	}
	target := g.Target(n)
	switch path, names := g.Library(n); {
	case target.Exists() && !target.Unit.Builtin && vendoredPath(target.Unit.Path) != "":
		return dotted(strings.TrimSuffix(vendoredPath(target.Unit.Path), ".py"), target.Site().Describe()), true
	case libraryImport(n.Unit, target) != "":
		return dotted(libraryImport(n.Unit, target), target.Site().Describe()), true
	case target.Op() == outline.Func && !target.Unit.Builtin:
		return "", true
	case target.Op() == outline.Class && !target.Unit.Builtin:
		for base := range target.Kid(outline.ClassBases).Items() {
			if path, _ := origin(g, base, depth+maxChain/8); path != "" {
				return path, true
			}
		}
		return "", true
	case path != "" && n.Op() == outline.Select && !strings.HasSuffix(names, n.Text()):
		return dotted(path, names, n.Text()), true
	case path != "":
		return dotted(path, names), true
	case n.Op() == outline.Select && (!target.Exists() || target.Unit.Builtin):
		path, known := origin(g, n.Kid(0), depth+1)
		if path == "" && known {
			return "", !g.Class(n.Kid(0)).Exists() || target.Exists()
		}
		return dotted(path, n.Text()), known
	case n.Op() == outline.Name && (!target.Exists() || target.Unit.Builtin):
		return n.Text(), !slices.ContainsFunc(n.Unit.Outline.Imports, func(i outline.Import) bool { return i.Name == "" }) || isGlobal(n)
	}
	if values, _ := sources(g, n); len(values) > 0 {
		if path, known := origin(g, values[0], depth+maxChain/8); path != "" {
			return path, known
		}
	}
	return n.Text(), g.Class(n).Exists()
}

// libraryImport returns the path by which a file imports a definition's package, if the repository has the source of a known library there.
func libraryImport(from *parsed.Unit, def node) string {
	if !def.Exists() || def.Unit.Builtin || !from.PackageTypes || def.Unit.Package == from.Package {
		return ""
	}
	for _, i := range from.Outline.Imports {
		if pkg, ok := from.Project.Import(from.Path, i.Path); ok && pkg == def.Unit.Package &&
			slices.ContainsFunc(rows(), func(r *row) bool {
				return r.family == from.Family && r.path.matches(dotted(i.Path, def.Site().Describe()))
			}) {
			return i.Path
		}
	}
	return ""
}

// maxChain bounds the chained calls that are followed back to a library. A step through a variable costs an eighth of
// it.
const maxChain = 512

// isGlobal reports whether a name that nothing declares is that of a library, as System and process are.
func isGlobal(n node) bool {
	return slices.ContainsFunc(rows(), func(r *row) bool { return r.family == n.Unit.Family && r.path.matches(n.Text()) })
}

// annotated returns the definition of which a node is an attribute.
func annotated(attribute node) node {
	if block := attribute.Parent(); block.Op() == outline.Block && block.IsFirst() && block.Parent().Op() >= outline.Let {
		return block.Parent()
	}
	return node{}
}

// describedBy returns the definition that a call describes: as its attribute, as its value, or in its type.
func describedBy(call node) node {
	parent := call.Parent()
	switch {
	case annotated(call).Exists():
		return annotated(call)
	case parent.Op() == outline.Pair && parent.Parent().Op() == outline.Record:
		return parent
	case parent.Op() == outline.Index || parent.Op() == outline.Generic:
		parent = parent.Parent()
	}
	if parent.Op() == outline.Let && (isField(parent) || graph.FunctionOf(parent).Exists()) {
		return parent
	}
	return node{}
}

// descriptions returns the calls and names that describe a definition.
func descriptions(def node) []node {
	if def.Op() == outline.Pair {
		return def.From(1)
	}
	found := slices.Collect(def.Kid(outline.Attributes).Items())
	if def.Op() == outline.Let {
		for _, n := range append(def.Kid(outline.LetType).From(1), def.Kid(outline.LetValue)) {
			if n.Op() == outline.Call && def.Unit.Global && def.Unit.Overloads { // a delegate is made by the first call of a chain
				found = append(found, chain(n)[0])
			} else if n.Op() == outline.Call {
				found = append(found, n)
			}
		}
	}
	return found
}

func calleeOf(n node) node {
	if n.Op() == outline.Call || n.Op() == outline.Record {
		return n.Kid(0)
	}
	return n
}

// chain returns all the calls of the method chain that a call is part of, first to last.
func chain(call node) (calls []node) {
	for graph.CallOf(call.Parent()).Exists() && call.Parent().Op() == outline.Select {
		call = graph.CallOf(call.Parent())
	}
	for ; call.Op() == outline.Call; call = call.Kid(0).Kid(0) {
		calls = append(calls, call)
	}
	slices.Reverse(calls)
	return calls
}

// slots visits each argument of a call, and each entry of a record argument. Its slot is its position or keyword,
// dotted if nested.
func slots(call node, skip int, visit func(slot string, value node)) {
	var enter func(slot string, value node)
	enter = func(slot string, value node) {
		if value.Op() == outline.Pair {
			slot, value = dotted(slot, keyOf(value)), value.Kid(1)
		}
		if visit(slot, value); value.Op() == outline.Record {
			for _, entry := range value.From(1) {
				if entry.Op() == outline.Pair {
					enter(slot, entry)
				}
			}
		}
	}
	for i, argument := range call.From(1 + skip) {
		switch {
		case argument.Op() == outline.Pair:
			enter("", argument)
		case isKeyword(argument):
			enter(argument.Kid(0).Text(), argument.Kid(1))
		default:
			enter(strconv.Itoa(i), argument)
		}
	}
}

// argument returns the argument in the slot that one of a row's traits names.
func (p place) argument(r *row, trait string) (found node) {
	if !r.has(trait) {
		return node{}
	}
	take := func(slot string, value node) {
		if !found.Exists() && r.traits[trait].matches(slot) {
			found = value
		}
	}
	// An entry of a table has its own arguments, which take precedence.
	switch pair := p.start.Parent(); {
	case p.start.Op() == outline.Pair:
		slots(p.start.Kid(1), 0, take)
	case pair.Op() == outline.Pair && p.start.IsFirst():
		slots(pair.Kid(1), 0, take)
	case pair.Op() == outline.Pair && pair.Parent().Op() == outline.Record:
		slots(pair.Parent(), 0, take)
	}
	slots(p.call, p.skip, take)
	others := annotated(p.call).Kid(outline.Attributes).From(0)
	if r.has("builder") {
		others = chain(p.call)
	}
	for _, other := range others {
		if other.Kid(0).Text() != "" && other.Op() == outline.Call {
			take(other.Kid(0).Text(), other.Kid(1))
		}
	}
	return found
}

// mentions reports whether the descriptions of a definition have a keyword, a tag or a callee that a pattern matches.
func mentions(def node, p pattern) bool {
	for _, description := range descriptions(def) {
		if p.matches(calleeOf(description).Text()) {
			return true
		}
		for _, argument := range description.From(1) {
			if argument.Op() != outline.String && p.matches(calleeOf(argument).Text()) ||
				argument.Op() == outline.String && calleeOf(description).Has(outline.Builtin) && slices.ContainsFunc(strings.Split(argument.Text(), ","), p.matches) {
				return true
			}
		}
	}
	return false
}

// keyOf returns the key of a Pair, whether that is written as a name or as a string.
func keyOf(pair node) string {
	if pair.Kid(0).Op() == outline.String {
		return pair.Kid(0).Text()
	}
	return pair.Text()
}

func isField(n node) bool {
	return n.Op() == outline.Let && n.Text() != "" && (n.Has(outline.Field) || n.Above(outline.Class, outline.Func).Op() == outline.Class && !n.Above(outline.Class).Has(outline.Scope))
}
