// Package settings recognises where a program defines its options, keys and environment variables.
//
// A definition is proved only when it is recognised: as a row of libraries.txt, as one of many
// similar entries in the program's own idiom, or as a member of a type that is decoded. Every other
// occurrence is a lead. Words such as "config" rank the leads and can prevent a proof, but are not
// enough for one.
//
// Names are resolved by package graph alone.
package settings

import (
	"cmp"
	"embed"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/graph"
	"github.com/needle/needle/internal/snapshot/facts"
	"github.com/needle/needle/internal/snapshot/parsed"
	"github.com/needle/needle/internal/words"
	"github.com/needle/needle/snapshot/outline"
)

// Code is the package's source and data, for the keys of caches.
//
//go:embed *.go libraries.txt
var Code embed.FS

type node = graph.Node

// A Definition is a place that is proved to define a setting. It belongs to the graph that it was found in.
type Definition struct {
	// At is the string that has the name, or the field or parameter that the name is made from.
	At graph.Node
	// Site is the declaration that is the setting's primary.
	Site parsed.Site
	Line int
	// Default is the value that it has when it is not given, if the definition says.
	Default graph.Node
	// Storage has the fields, variables and Binds of parameters that the value is put in.
	Storage []graph.Node
	// Handler is the code that runs only when the option is given, such as a case of a parser's switch.
	Handler graph.Node
	// Lookup is set if nothing declares the setting, so that reading it defines it. All such
	// definitions of one subject are reads of the same setting.
	Lookup bool

	subject claim.Subject
	kind    string
	// library is nil for the program's own idiom.
	library *library
	// call is what declares it, and result is the expression there that has the value.
	call, result node
	// spellings has all its names on a command line, and ids those that it is read by.
	spellings, ids []string
	// types has the type that a key is a member of, and the types that contain that one.
	types []node
	// negatable marks an option that the library also takes after "no-".
	negatable bool
	// allDefinitions gives the other definitions of the name, in any scope.
	allDefinitions func() []Definition
}

// A Lead is an occurrence of a setting's name that is not proved to define it.
type Lead struct {
	Site parsed.Site
	Line int
	Why  string
	// Unread marks code that did not parse, and so may have another definition.
	Unread bool
}

// The strengths of an occurrence. Those from lookedUp on are recognised, and the strongest of them are the definitions.
const (
	mentioned = 10
	sameName  = 20
	// plausible is the lowest strength that may be a definition in an unrecognised idiom.
	plausible = 40
	likely    = 60
	lookedUp  = 100
	helpTable = 105
	compared  = 110
	defaulted = 120
	declared  = 130
)

// competingScore is the merit of a plausible occurrence that may well be the definition. It keeps an isolated check of the
// arguments from being proved as one.
const competingScore = 2

// An occurrence is a place that has the name, with its classification.
type occurrence struct {
	Definition
	strength int
	// score ranks occurrences of equal strength.
	score  int
	why    string
	tier   tier
	unread bool
}

// A search is one call of Find.
type search struct {
	*graph.Graph
	subject claim.Subject
	// word is the name without its dashes, or the last part of a dotted key. folded is word without case or
	// separators.
	word, folded string
	types        map[node]*usage
	shapes       map[shape]bool
	parsers      map[node]int
	// path is the stack of types that isUnder is visiting.
	path []node
}

// Find returns the definitions of an option or a key, and the other occurrences, each best first.
// With several definitions, the subject is ambiguous.
func Find(g *graph.Graph, subject claim.Subject) (defs []Definition, leads []Lead) {
	s := &search{Graph: g, subject: subject, word: subject.Word(), types: map[node]*usage{}, shapes: map[shape]bool{}, parsers: map[node]int{}}
	if subject.Kind != claim.CLIOption {
		s.word = s.word[strings.LastIndexByte(s.word, '.')+1:]
	}
	if s.folded = words.Fold(s.word); s.folded == "" {
		return nil, nil
	}
	found := s.occurrences(false)
	if !slices.ContainsFunc(found, func(o occurrence) bool { return o.strength >= lookedUp && o.tier == own }) {
		if found = s.occurrences(true); subject.Kind != claim.CLIOption {
			found = slices.Concat(found, s.inNestedTables(), s.inDocuments())
		}
	}
	slices.SortStableFunc(found, func(a, b occurrence) int {
		return cmp.Or(int(a.order()-b.order()), b.strength-a.strength, b.score-a.score, strings.Compare(a.Site.Unit.Path, b.Site.Unit.Path), a.Line-b.Line)
	})
	var all []Definition
	others := func() []Definition {
		if all == nil {
			all, _ = Find(g, claim.Subject{Kind: subject.Kind, Name: subject.Name})
		}
		return all
	}
	type line struct {
		unit *parsed.Unit
		line int
	}
	seen, bySite := map[line]bool{}, map[parsed.Site][]int{}
	for _, o := range found {
		if seen[line{o.Site.Unit, o.Line}] {
			continue
		}
		seen[line{o.Site.Unit, o.Line}] = true
		why := s.whyOnlyLead(o, found)
		if o.subject, o.allDefinitions, o.Lookup = subject, others, o.strength == lookedUp; why != "" {
			leads = append(leads, Lead{o.Site, o.Line, why, o.unread})
		} else if i := slices.IndexFunc(bySite[o.Site], func(i int) bool { return o.continues(defs[i]) }); i >= 0 {
			first := &defs[bySite[o.Site][i]]
			first.Storage = append(first.Storage, o.Storage...)
		} else {
			bySite[o.Site], defs = append(bySite[o.Site], len(defs)), append(defs, o.Definition)
		}
	}
	if subject.Within == "" {
		all = defs
	}
	if positive, negated := strings.CutPrefix(subject.Name, "--no-"); negated && len(defs) == 0 {
		others, _ := Find(g, claim.Subject{Kind: subject.Kind, Name: "--" + positive, Within: subject.Within})
		for _, d := range slices.Backward(others) {
			if d.negatable {
				d.subject, d.spellings = subject, nil
				defs = slices.Insert(defs, 0, d)
			} else {
				leads = slices.Insert(leads, 0, Lead{Site: d.Site, Line: d.Line, Why: "it defines --" + positive + ", which this may negate"})
			}
		}
	}
	return defs, leads
}

// continues reports whether an occurrence belongs to an existing definition, as another read or comparison in its
// declaration.
func (o occurrence) continues(d Definition) bool {
	return d.Site == o.Site && (o.strength <= defaulted || o.Handler.Exists() && o.library == nil || d.At == o.At)
}

// order sorts production code first, except where it merely mentions the name.
func (o occurrence) order() tier {
	if o.tier == own && o.strength < plausible {
		return sample + 1
	}
	if o.tier == sample && o.strength < plausible || o.tier > sample {
		return o.tier + 2
	}
	return o.tier
}

// whyOnlyLead returns the reason why an occurrence is only a lead, or "" if it is a definition.
func (s *search) whyOnlyLead(o occurrence, all []occurrence) string {
	switch {
	case o.strength < lookedUp && o.tier != own:
		return o.why + ", in " + o.tier.String()
	case o.strength < lookedUp:
		return o.why
	case o.tier > sample, o.tier == sample && (all[0].tier == own && all[0].strength >= plausible || s.inUnreadCode()):
		return o.why + ", but in " + o.tier.String()
	}
	for i := 0; i < len(all) && o.strength < declared; i++ {
		switch other := &all[i]; {
		case other.tier != o.tier:
		case other.strength > o.strength:
			return o.why + ", but " + other.Site.Unit.Path + " declares it"
		case o.strength == lookedUp && o.kind == key && other.strength == likely,
			o.strength == compared && o.score < minNames && other.Site != o.Site && (other.strength == likely || other.strength == plausible && other.score == competingScore):
			return o.why + ", but " + other.Site.Unit.Path + " may declare it"
		}
	}
	return ""
}

// occurrences classifies each node that has the name. Unless all is set, it reads only the
// production files that could have a definition.
func (s *search) occurrences(all bool) (found []occurrence) {
	queries := []facts.Query{{Words: []string{s.folded}, Folded: true}}
	spellings := []string{s.subject.Word()}
	if s.subject.Kind != claim.CLIOption {
		queries, spellings = append(queries, facts.Query{Words: []string{"set" + s.folded}, Folded: true}), append(spellings, kebab(s.word))
	} else if !all {
		spellings = []string{"-" + s.word, `"` + s.word, "'" + s.word, s.word + `"`, "=" + s.word, "]" + s.word}
		queries[0].Keep = s.derivesNames()
	}
	for _, spelling := range spellings {
		queries = append(queries, facts.Query{Words: []string{spelling}})
	}
	seen := map[*parsed.Unit]bool{}
	for _, q := range queries {
		keep := q.Keep
		q.Within, q.Keep = s.subject.Within, func(u *parsed.Unit) bool {
			return (all || tierOf(u, s.subject.Within) == own) && (keep == nil || keep(u))
		}
		for unit := range s.Search(q) {
			if !seen[unit] {
				seen[unit] = true
				found = append(found, s.occurrencesIn(unit)...)
			}
		}
	}
	if s.subject.Kind == claim.CLIOption {
		promoteParsers(found)
	}
	return found
}

// derivesNames returns a test of whether a file may define an option without a string: as a field, a parameter or a key.
func (s *search) derivesNames() func(*parsed.Unit) bool {
	families := map[string]bool{}
	for _, r := range rows() {
		if r.kind == option && !families[r.family] && (r.has("derive") || r.has("folded")) {
			families[r.family] = r.needs == "" || len(s.FilesIn("", r.needs)) > 0
		}
	}
	return func(u *parsed.Unit) bool { return families[u.Family] }
}

func (s *search) occurrencesIn(unit *parsed.Unit) (found []occurrence) {
	judge := s.key
	if s.subject.Kind == claim.CLIOption {
		judge = s.option
	}
	place, derived := tierOf(unit, s.subject.Within), sync.OnceValue(func() bool { return s.Derived(unit) })
	for n := range unit.Root().Walk() {
		if !s.mayName(n) {
			continue
		}
		site, at := n.Within(), place
		if site.Decl != nil && !site.Builds() {
			continue
		} else if site.Decl != nil && site.Testing {
			at = test
		}
		judged := []occurrence{{strength: mentioned, why: "it has the name"}}
		if at != test || n.Op() == outline.String && s.subject.Kind == claim.CLIOption && hasHelp(n.Parent(), n) {
			judged = judge(n)
		}
		for _, o := range judged {
			if o.strength >= plausible && at == own && s.subject.Within != unit.Path && derived() && !unit.Foreign {
				at = sample
			}
			o.At, o.tier = firstOf(o.At, n), at
			o.Site, o.Line = o.At.Within(), o.At.Line()
			found = append(found, o)
		}
	}
	for _, line := range graph.UnparsedLines(s.Source, unit, s.subject.Word()) {
		found = append(found, occurrence{Definition: Definition{Site: unit.At(line), Line: line}, strength: plausible, why: "it is in code that does not parse", tier: place, unread: true})
	}
	return found
}

// mayName reports whether a node is a string with the name in it, or a member or a parameter that spells it.
func (s *search) mayName(n node) bool {
	text := n.Text()
	if len(text) < len(s.folded) || n.Has(outline.Implicit) && n.Op() != outline.String {
		return false
	}
	switch n.Op() {
	case outline.String:
		if len(text) > 8*len(s.subject.Name)+64 {
			return strings.Contains(text, s.subject.Name) && words.Occurs([]byte(text), s.subject.Name)
		}
		return words.Occurs([]byte(text), s.subject.Word()) || strings.Contains(words.Fold(text), s.folded) && s.subject.Kind != claim.CLIOption || alike(text, s.word)
	case outline.Func:
		return s.subject.Kind != claim.CLIOption && strings.HasPrefix(text, "set") && alike(text[len("set"):], s.word)
	case outline.Let, outline.Pair, outline.Select:
		return alike(text, s.word)
	case outline.Assign:
		return n.Site().Decl != nil && alike(text, s.word)
	case outline.Bind:
		return alike(text, s.word) && graph.FunctionOf(n.Parent()).Exists()
	}
	return false
}

// alike reports whether two names are equal, ignoring case, hyphens and underscores.
func alike(a, b string) bool {
	between := func(c byte) bool { return c == '_' || c == '-' }
	for i, j := 0, 0; ; i, j = i+1, j+1 {
		for i < len(a) && between(a[i]) {
			i++
		}
		for j < len(b) && between(b[j]) {
			j++
		}
		if i == len(a) || j == len(b) {
			return i == len(a) && j == len(b)
		}
		if x, y := a[i], b[j]; x != y && (x|0x20 != y|0x20 || x|0x20 < 'a' || x|0x20 > 'z') {
			return false
		}
	}
}

func kebab(name string) string { return strings.Join(slices.Collect(words.Split(name)), "-") }

// A tier ranks files, with production code first.
type tier int

const (
	own tier = iota
	// sample code can define a setting only if production code shows no sign of it.
	sample
	vendored
	test
)

func (t tier) String() string {
	return [...]string{"the program", "a sample, a script or generated code", "vendored code", "a test"}[t]
}

// tierOf classifies a file by its path. It ignores the folders of the subject's scope, and those
// under a source root, where "tools" or "example" is the name of a package.
func tierOf(unit *parsed.Unit, within string) tier {
	rest := strings.TrimPrefix(unit.Path, within+"/")
	folders := strings.Split(strings.ToLower(path.Dir(rest)), "/")
	if i := slices.IndexFunc(folders, func(name string) bool { return words.In(name, "src lib pkg internal cmd") }); i >= 0 {
		folders = folders[:i]
	}
	inside := func(names string) bool {
		return slices.ContainsFunc(folders, func(name string) bool { return words.In(strings.Trim(name, "_"), names) })
	}
	switch {
	case unit.Path == within:
		return own
	case unit.Test || inside("test tests testing testdata fixtures e2e"):
		return test
	case vendoredPath(rest) != "":
		return vendored
	case unit.Foreign && vendoredPath(unit.Path) == "", words.In(path.Base(rest), "setup.py noxfile.py build.rs"),
		inside("doc docs website example examples sample samples demo demos playground bench benches benchmark benchmarks script scripts tools hack ci .ci .github contrib xtask"):
		return sample
	}
	return own
}

// vendoredPath returns the path by which a vendored file is imported, or "" if the file is not vendored.
func vendoredPath(file string) string {
	parts := strings.Split(file, "/")
	for i, name := range slices.Backward(parts) {
		if words.In(name, "vendor _vendor vendored third_party thirdparty node_modules site-packages") {
			return strings.Join(parts[i+1:], "/")
		}
	}
	return ""
}

// inUnreadCode reports whether the program's own code has the name, in a language that is not parsed.
func (s *search) inUnreadCode() bool {
	for _, file := range s.FilesIn(s.subject.Within, s.subject.Word()) {
		unit := s.Describe(file)
		if !unit.Parsed() && words.In(path.Ext(file.Path), ".c .cc .cpp .h .cs .kt .scala .swift .rb .php .zig .rs .py .java .js .ts") &&
			tierOf(unit, s.subject.Within) == own && words.Occurs(s.Text(file), s.subject.Word()) {
			return true
		}
	}
	return false
}
