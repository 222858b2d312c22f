package settings

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/graph"
	"github.com/needle/needle/internal/snapshot/facts"
	"github.com/needle/needle/internal/snapshot/parsed"
	"github.com/needle/needle/internal/words"
	"github.com/needle/needle/snapshot/outline"
)

// Value says whether an expression directly yields the setting's value: as the defining call's result, a name of
// its Storage, a lookup in the library's store, or a member of the parser's result. The expression may also be a
// Pair that destructures such a member. Reads and writes are not distinguished.
func (d Definition) Value(g *graph.Graph, n graph.Node) (c graph.Certainty) {
	if n.Exists() && n == d.result {
		return graph.Certain
	}
	switch n.Op() {
	case outline.Name, outline.Select, outline.Pair:
		for _, def := range d.Storage {
			if def.Text() == n.Text() {
				refers, _ := g.Refers(n, def)
				c = max(c, refers)
			}
		}
		switch {
		case c == graph.Certain || !d.isID(n.Text()):
		case n.Op() == outline.Select:
			c = max(c, d.member(g, n, n.Kid(0)))
		case n.Op() == outline.Pair && graph.InPattern(n):
			c = max(c, d.member(g, n, n.Parent()))
		}
	case outline.Index:
		if d.isID(constant(g, n.Kid(1)).Text()) {
			c = d.member(g, n, n.Kid(0))
		}
	case outline.Call:
		c = d.byName(g, n, "get")
	}
	return c
}

func (d Definition) isID(name string) bool {
	if d.kind == env && name == d.subject.Name {
		return true
	}
	if d.kind == key {
		return alike(name, d.subject.Name)
	}
	return name != "" && slices.ContainsFunc(d.ids, func(id string) bool { return alike(id, name) && (len(id) > 1 || id == name) })
}

// member says whether an access to a member with the setting's name yields the setting.
func (d Definition) member(g *graph.Graph, access, of node) graph.Certainty {
	if d.kind == env && producedBy(g, of, "store", nil, 0) == graph.Certain {
		return graph.Certain
	}
	if !access.Unit.Untyped || access.Unit.Family != d.At.Unit.Family || d.kind != option && access.Op() != outline.Index {
		return graph.No
	}
	if d.kind == key {
		return graph.Possible
	}
	if len(d.Storage) > 0 && access.Op() != outline.Index { // the library stores it in Storage, not in a result
		return graph.No
	}
	return min(producedBy(g, of, "result", d.library, 0), d.owns(g, access))
}

// producedBy says whether a value is produced by a row with the given role, of the library in if that
// is not nil.
func producedBy(g *graph.Graph, value node, role string, in *library, hops int) graph.Certainty {
	fits := func(r *row) bool { return in == nil || r.library == in }
	name := value
	if value.Op() == outline.Call {
		name = value.Kid(0)
	}
	path, names := g.Library(value)
	last := names[strings.LastIndexByte(names, '.')+1:]
	switch {
	case hops > maxHops:
		return graph.Possible
	case slices.ContainsFunc(rowsFor(g, name, role == "result" && strings.HasPrefix(name.Text(), "parse_"), role), fits),
		slices.ContainsFunc(rows(), func(r *row) bool {
			return r.role == role && fits(r) && r.path.matches(dotted(path, names)) && r.callee.matches(last)
		}):
		return graph.Certain
	case hops > 0 && value.Parent().Op() == outline.Call && !value.IsFirst() && (value.Op() == outline.Func || g.Target(value).Op() == outline.Func):
		if role == "result" && slices.ContainsFunc(rowsFor(g, value.Parent().Kid(0), false, "handler"), fits) {
			return graph.Certain
		}
		return graph.Possible
	case value.Op() == outline.Call && name.Text() == "vars" && !g.Target(name).Site().Node().Exists():
		return producedBy(g, value.Kid(1), role, in, hops+1)
	case value.Op() == outline.Record && !graph.InPattern(value) && !slices.ContainsFunc(value.From(1), func(e node) bool { return e.Op() == outline.Spread }),
		value.Op() == outline.String, value.Op() == outline.List, value.Op() == outline.Self && g.Class(value).Exists(),
		value.Op() == outline.Call && g.Target(name).Op() == outline.Class:
		return graph.No
	case value.Op() == outline.Tuple:
		return producedBy(g, value.Kid(0), role, in, hops+1)
	}
	values, open := sources(g, value)
	open = open || len(values) == 0
	least, most := graph.Certain, graph.No
	for _, source := range values[:min(len(values), maxHops)] {
		c := producedBy(g, source, role, in, hops+1)
		least, most = min(least, c), max(most, c)
	}
	switch {
	case !open && least == graph.Certain && len(values) <= maxHops:
		return graph.Certain
	case !open && most == graph.No && len(values) <= maxHops, most == graph.No && (path != "" || g.Class(value).Exists() && !value.Unit.Structural):
		return graph.No
	}
	return graph.Possible
}

// owns says whether a use by name refers to this definition, rather than to another command's option with
// the same name.
func (d Definition) owns(g *graph.Graph, use node) graph.Certainty {
	near := func(at node) (nearness int) {
		for _, same := range []bool{path.Dir(at.Unit.Path) == path.Dir(use.Unit.Path), at.Unit == use.Unit,
			at.Unit == use.Unit && at.Above(outline.Class).Contains(use), at.Within().Node().Contains(use)} {
			if same {
				nearness++
			}
		}
		return nearness
	}
	if d.kind != option {
		return graph.Certain
	}
	others := d.allDefinitions()
	if use.Unit != d.At.Unit && tierOf(use.Unit, "") != own { // a script may define its own option with this name
		local, _ := Find(g, claim.Subject{Kind: d.subject.Kind, Name: d.subject.Name, Within: use.Unit.Path})
		others = slices.Concat(others, local)
	}
	if slices.ContainsFunc(others, func(rival Definition) bool { return rival.At != d.At && near(rival.At) >= near(d.At) }) {
		return graph.Possible
	}
	return graph.Certain
}

// byName says whether a call gets or sets the setting by its name.
func (d Definition) byName(g *graph.Graph, call node, role string) (c graph.Certainty) {
	for _, argument := range call.From(1) {
		name := constant(g, unpaired(argument))
		if !d.isID(name.Text()) && !slices.Contains(d.boundKeys(g, name), name.Text()) {
			continue
		}
		c = max(c, d.untypedLookup(g, call, argument, role))
		for _, p := range places(g, unpaired(argument)) {
			if p.call.Op() != outline.Call || firstOf(p.outer, p.call) != call {
				continue
			}
			for _, r := range rowsFor(g, p.callee(), true, role) {
				switch {
				case len(r.names(p.slot, name.Text())) == 0, r.kind == env && name.Text() != d.subject.Name:
				case r.kind == key && d.kind == option && slices.Contains(d.boundKeys(g, name), name.Text()),
					r.kind == d.kind || r.kind == option && r.library == d.library || r.kind == env && d.kind == key && isEnv(d.subject.Name):
					sure := slices.Contains(rowsFor(g, p.callee(), false, role), r) && (r.kind != option || d.library == nil || r.library == d.library)
					if c = max(c, graph.Possible); sure {
						return d.owns(g, call)
					}
				case r.kind == key && d.kind == option:
					c = max(c, graph.Possible) // something may copy options to keys
				}
			}
		}
	}
	return c
}

// untypedLookup handles getattr(args, "name") and values.get("name").
func (d Definition) untypedLookup(g *graph.Graph, call, argument node, role string) graph.Certainty {
	switch callee := call.Kid(0); {
	case callee.Text() == role+"attr" && argument.Position() == 2:
		return d.member(g, call, call.Kid(1))
	case callee.Op() != outline.Select || argument.Position() != 1 || !strings.HasPrefix(strings.ToLower(callee.Text()), role):
		return graph.No
	case callee.Text() == role && call.Unit.Untyped && d.kind == option:
		return d.member(g, call, callee.Kid(0))
	case d.kind == key || d.library == nil:
		return graph.Possible
	}
	return graph.No
}

// boundKeys returns the keys that the defining file binds an option to, as Viper's BindPFlag does,
// if candidate could be a key.
func (d Definition) boundKeys(g *graph.Graph, candidate node) (keys []string) {
	if d.kind != option || !d.At.Unit.PackageTypes || !isName(candidate.Text()) {
		return nil
	}
	for _, name := range []string{"BindPFlag", "BindPFlags"} {
		for n := range d.At.Unit.Root().WithText(name) {
			switch call := graph.CallOf(n); {
			case !call.Exists() || !is(g, n, "bind"):
			case !call.Kid(2).Exists():
				keys = append(keys, d.ids...)
			case d.isID(constant(g, call.Kid(2).Kid(1)).Text()):
				keys = append(keys, constant(g, call.Kid(1)).Text())
			}
		}
	}
	return keys
}

// Results returns the expressions, outside tests, that yield the result of the option's parser, and the name
// of the option's member in it. There are none if the library stores the value in Storage.
func (d Definition) Results(g *graph.Graph) (results []graph.Node, member string) {
	if d.kind != option || len(d.Storage) > 0 || len(d.ids) == 0 || !d.At.Unit.Untyped {
		return nil, ""
	}
	keep := func(u *parsed.Unit) bool { return u.Family == d.At.Unit.Family && (u == d.At.Unit || !u.Aside()) }
	for _, r := range rows() {
		if r.role != "result" || r.family != d.At.Unit.Family || d.library != nil && r.library != d.library {
			continue
		}
		for _, name := range r.calleeNames {
			for unit := range g.Search(facts.Query{Words: []string{name}, Keep: keep}) {
				for n := range unit.Root().WithText(name) {
					value := firstOf(graph.CallOf(n), n)
					if value.Op() != outline.Name && value.Op() != outline.String && !slices.Contains(results, value) &&
						min(producedBy(g, value, "result", d.library, 0), d.owns(g, value)) == graph.Certain {
						results = append(results, value)
					}
				}
			}
		}
	}
	if member = strings.ReplaceAll(d.ids[0], "-", "_"); d.At.Unit.Structural {
		parts := strings.Split(d.ids[0], "-")
		for i, part := range parts[1:] {
			parts[i+1] = strings.ToUpper(part[:min(1, len(part))]) + part[min(1, len(part)):]
		}
		member = strings.Join(parts, "")
	}
	return results, member
}

// Uses returns the setting's readers and writers, certain and possible, by path and line. The Name of an edge
// that looks the setting up is the whole Call or Index.
func (d Definition) Uses(g *graph.Graph) (edges []graph.Edge) {
	seen := map[node]bool{}
	for _, def := range d.Storage {
		for _, edge := range g.Uses(def) {
			if !edge.Name.Exists() || !seen[edge.Name] && edge.Name != def && (!d.call.Contains(edge.Name) || d.Handler.Contains(edge.Name)) {
				seen[edge.Name], edges = true, append(edges, edge)
			}
		}
	}
	consider := func(n node) {
		if seen[n] || !n.Exists() || isRepeated(n) || d.call.Contains(n) && !d.Handler.Contains(n) {
			return
		}
		seen[n] = true
		edge := graph.Edge{From: n.Within(), Name: n, Line: n.Line(), Role: claim.Read}
		c := d.Value(g, n)
		if set := d.byName(g, n, "set"); n.Op() == outline.Call && set > c {
			c, edge.Role = set, claim.Write
		} else if n.Op() != outline.Call && graph.Writes(n) {
			edge.Role = claim.Write
		}
		if c == graph.Possible {
			edge.Doubt = "it has the setting's name, but may be something else"
		}
		if c != graph.No {
			edges = append(edges, edge)
		}
	}
	for _, id := range slices.Concat(d.ids, d.boundKeys(g, d.At), []string{d.subject.Word()}) {
		for _, q := range []facts.Query{{Words: []string{id}}, {Words: []string{words.Fold(id)}, Folded: true}} {
			q.Keep = func(u *parsed.Unit) bool {
				return (u.Family == d.At.Unit.Family || d.kind == env) && (!u.Foreign || d.At.Unit.Foreign)
			}
			for unit := range g.Search(q) {
				for n := range unit.Root().Walk() {
					if !alike(n.Text(), id) && n.Text() != d.subject.Name {
						continue
					} else if consider(n); n.Op() == outline.String {
						for _, p := range places(g, n) {
							consider(firstOf(p.outer, p.call))
						}
					}
				}
			}
		}
	}
	slices.SortStableFunc(edges, func(a, b graph.Edge) int {
		return cmp.Or(strings.Compare(a.From.Unit.Path, b.From.Unit.Path), a.Line-b.Line)
	})
	return edges
}

// SetBy says whether some code, such as a test's, gives the setting a value, and at which line: in a
// command line or a document that it feeds to the program, by its name, or by writing its Storage.
func (d Definition) SetBy(g *graph.Graph, code graph.Node) (line int, c graph.Certainty) {
	for n := range code.Walk() {
		here := graph.No
		switch op := n.Op(); {
		case op == outline.String && d.isGivenIn(n.Text()), op == outline.Pair && d.kind != option && d.isID(keyOf(n)) && !isVariable(g.Target(n)):
			if here = isInput(g, n, map[node]graph.Certainty{}, 0); d.kind == option {
				here = min(here, d.ownsTest(g, n))
			}
			if isMessage(n) {
				here = min(here, graph.Possible)
			}
		case op == outline.Call && slices.Contains(d.Storage, setBy(g, n)):
			here = graph.Certain
		case op == outline.Call:
			here = d.byName(g, n, "set")
		case op == outline.Pair && n.Parent().Op() == outline.Call && d.isID(n.Text()) && len(d.Storage) == 0:
			here = producedBy(g, n.Parent(), "result", d.library, 0)
		case op != outline.Bind && graph.Writes(n), op == outline.Index && n.IsTarget():
			// A value that is only compared with what the program made sets nothing.
			if here = d.Value(g, n); here != graph.No && op == outline.Pair && isInput(g, n.Parent(), map[node]graph.Certainty{}, 0) == graph.No {
				here = graph.Possible
			}
		}
		if here > c {
			line, c = n.Line(), here
		}
	}
	return line, c
}

// isMessage reports whether a string is a one-line sentence, or is among the expected values of a table-driven
// test.
func isMessage(n node) bool {
	for above := range n.Ancestors() {
		if above.Op() == outline.Func {
			break
		} else if above.Op() == outline.Pair && words.AnyIn(above.Text(), "want wants expect expected") {
			return true
		}
	}
	before, _, _ := strings.Cut(n.Text(), " -")
	return before != n.Text() && !strings.Contains(n.Text(), "\n") && (strings.Contains(before, ": ") || strings.HasSuffix(before, ":") || len(strings.Fields(before)) > 4)
}

// ownsTest is owns, for a command line. The nearest definition is only likely to be the one that a test runs.
func (d Definition) ownsTest(g *graph.Graph, text node) graph.Certainty {
	if d.owns(g, text) == graph.Certain && (len(d.allDefinitions()) < 2 || path.Dir(text.Unit.Path) == path.Dir(d.At.Unit.Path)) {
		return graph.Certain
	}
	return graph.Possible
}

// isGivenIn reports whether a text has the option as an argument, or gives the key a value.
func (d Definition) isGivenIn(text string) bool {
	if d.kind == option {
		spellings := []string{d.subject.Name, "--" + d.subject.Word()}
		for _, name := range append(slices.Clone(d.spellings), d.subject.Word()) {
			if name = strings.TrimLeft(name, "-"); len(name) > 1 {
				spellings = append(spellings, "--"+name)
			}
			if len(name) == 1 || d.At.Unit.PackageTypes && d.library != nil && name == d.subject.Word() {
				spellings = append(spellings, "-"+name)
			}
		}
		return strings.Contains(text, "-") && slices.ContainsFunc(strings.Fields(text), func(argument string) bool {
			name, _, _ := strings.Cut(strings.Trim(argument, `"'`), "=")
			return slices.Contains(spellings, name)
		})
	}
	return lineSetting(text, d.subject.Name) > 0
}

// isInput says whether a value is passed to the program as input. It is No if the value is only compared or reported.
// seen has the answer for each variable already followed, so that each is followed once.
func isInput(g *graph.Graph, n node, seen map[node]graph.Certainty, hops int) graph.Certainty {
	whole := n.Parent()
	through := func(variable node) graph.Certainty {
		c, known := seen[variable]
		if known {
			return c
		}
		seen[variable] = graph.No // a cycle, as in args = args + more, adds no use
		defer func() { seen[variable] = c }()
		for _, read := range reads(g, variable, func(u *parsed.Unit) bool { return u == n.Unit || u == variable.Unit }) {
			if c = max(c, isInput(g, read, seen, hops+1)); c == graph.Certain {
				break
			}
		}
		return c
	}
	if hops > maxHops+2 {
		return graph.Possible
	}
	switch whole.Op() {
	case outline.Binary:
		if whole.Text() != "+" && whole.Text() != "%" && whole.Text() != "||" {
			return graph.No
		}
	case outline.Pair, outline.Record:
		if field := variableOf(g, n); isVariable(field) && field.Within().InTests() && field.Op() == outline.Let {
			return through(field)
		}
		if whole.Op() == outline.Pair && words.AnyIn(whole.Text(), "want wants expect expected match msg message reason id ids title name desc description") {
			return graph.No
		}
	case outline.Let, outline.Assign:
		variable := variableOf(g, n)
		switch target := whole.Kid(0); {
		case whole.Op() == outline.Assign && is(g, target, "argv"):
			return graph.Certain
		case !variable.Exists() || !variable.Within().InTests() && variable.Op() != outline.Bind:
			return graph.Possible
		}
		return through(variable)
	case outline.Each:
		for bind := range whole.Kid(0).Walk() {
			if bind.Op() == outline.Bind && (bind.IsLast() || bind.Parent() == whole) {
				return through(bind)
			}
		}
	case outline.Select:
		call := graph.CallOf(whole)
		switch {
		case call.Exists() && is(g, whole, "check"), !call.Exists() && !whole.Has(outline.Implicit):
			return graph.No // reads of a field are followed separately
		case call.Exists() && !whole.Has(outline.Implicit) && !is(g, whole, "text", "wrap"):
			return isProgram(g, whole)
		}
		whole = firstOf(call, whole)
	case outline.Call:
		return isInputOfCall(g, n, seen, hops, through)
	case outline.List, outline.Tuple, outline.Spread, outline.Unary, outline.Cast, outline.String, outline.Index:
	case outline.Return, outline.Other:
		return graph.Possible
	default:
		return graph.No
	}
	return isInput(g, whole, seen, hops)
}

// isProgram is Certain if a name leads to the program's own code, and not to a test's or a library's.
func isProgram(g *graph.Graph, name node) graph.Certainty {
	if targets, _ := g.Targets(name); len(targets) > 0 && targets[0].Op() != outline.Bind && !targets[0].Unit.Builtin && !targets[0].Within().InTests() && tierOf(targets[0].Unit, "") < vendored {
		return graph.Certain
	}
	return graph.Possible
}

func isInputOfCall(g *graph.Graph, argument node, seen map[node]graph.Certainty, hops int, through func(node) graph.Certainty) graph.Certainty {
	call := argument.Parent()
	callee, function := call.Kid(0), g.Callee(call)
	switch bind := parameterOf(g, argument); {
	case bind.Exists() && function.Within().InTests():
		return through(bind)
	case !call.Has(outline.Macro) && isProgram(g, callee) == graph.Certain:
		return graph.Certain
	case argument.Op() == outline.String && argument.Position() == 1 && call.From(0)[len(call.From(0))-1].Op() == outline.Func, is(g, callee, "check") && !is(g, callee, "text", "wrap"):
		return graph.No // a caption, or what is expected
	case annotated(call).Exists():
		return isInputOfTable(argument, through)
	case is(g, callee, "input"):
		return graph.Certain
	case is(g, callee, "text", "wrap"), callee.Op() == outline.Generic:
		return isInput(g, call, seen, hops)
	}
	return graph.Possible
}

// isInputOfTable judges a value in a test's attribute. It is input only if each of the test's parameters is.
func isInputOfTable(argument node, through func(node) graph.Certainty) graph.Certainty {
	least, most := graph.Certain, graph.No
	for _, parameter := range graph.Parameters(annotated(argument.Parent())) {
		bind := parameter.Kid(outline.LetPattern)
		if names := argument.Parent().Kid(1); names == argument || names.Op() != outline.String || slices.Contains(listed(names.Text()), bind.Text()) {
			c := through(bind)
			least, most = min(least, c), max(most, c)
		}
	}
	if most == graph.Certain && least != most {
		return graph.Possible
	}
	return most
}
