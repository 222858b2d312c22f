package flow

import (
	"slices"
	"strconv"
	"strings"

	"github.com/needle/needle/internal/graph"
	"github.com/needle/needle/internal/snapshot/parsed"
	"github.com/needle/needle/snapshot/outline"
)

// The bounds of a search. Past them a flow is not proved, and is not disproved either.
const (
	maxFacts = 50_000
	// manyFacts is how many facts and traces are enough, once a link is found.
	manyFacts = 1_000
	// maxUncited is how many declarations in a row may pass the value on without being steps.
	maxUncited = 4
	// maxMixes is how often the value may be combined with others, between two steps, and still count.
	maxMixes = 1
	maxPath  = 3
	// maxLevels is how far up the callers of a step are followed, and how many it may have for that.
	maxLevels = 3
)

// A fact says that a node is tainted.
type fact struct {
	at   node
	from *fact
	// path is the access path from the node to the value, with a slash after each part. It is empty for the value itself.
	path string
	// call is the calling context.
	call *frame
	// reader is the context in which the value was last read from a field.
	reader *frame
	// via is the name by which the value came into the node's declaration.
	via string
	// mixes counts the times, since the last step, that the value was combined with others and then stored or passed.
	// mixing says that the current expression combines it, and mixed that any did.
	mixes         int
	mixing, mixed bool
	// guarded marks a call, and controlled a value, that is only control-dependent on the value.
	guarded, controlled bool
	// alias is the least sure relation between an object that the value was stored in and one that it was read from.
	alias relation
	// write is set on a queued field or variable whose reads are yet to be found. It is the write that tainted it, if any.
	write *node
	// whole marks a function that is called by a source which is code.
	whole bool
	// consumed is set if the code does more with the value than pass it on.
	consumed bool
	// step is the last step that the value passed through, or -1 before the first.
	step int
	// uncited counts the functions since then, and detours all such functions and skipped steps.
	uncited, detours int
	Basis
}

type search struct {
	*graph.Graph
	source Source
	steps  []Step
	// admitted is the last step that the search may enter. Facts in later ones are waiting.
	admitted int

	facts, waiting   []*fact
	queues           [maxUncited + 2][]*fact
	seen             map[state]int // the lowest cost of each
	carriers         map[node]bool
	taintedFunctions map[node]bool // the functions that a source which is code calls
	decided          node          // the last branch whose code was followed
	unreachable      map[node]bool
	traced           map[query]*pointsTo
	nested           int // the traces that are under way
	spreads          map[node]spread
	frames           map[frame]*frame
	// unaliased has the reads of a field that contains the value in other objects.
	unaliased []node
	// truncated is set if a bound kept the search from going on.
	truncated bool
}

type state struct {
	at, call node
	path     string
}

func newSearch(g *graph.Graph, source Source, steps []Step) *search {
	s := &search{Graph: g, source: source, steps: steps, seen: map[state]int{}, carriers: map[node]bool{},
		taintedFunctions: map[node]bool{}, unreachable: map[node]bool{}, traced: map[query]*pointsTo{},
		spreads: map[node]spread{}, frames: map[frame]*frame{}}
	start := &fact{at: source.At, alias: traced, step: slices.IndexFunc(steps, func(step Step) bool { return s.produces(step.Site).Exists() })}
	for _, def := range source.Storage {
		if def.Op() == outline.Bind {
			given := *start
			if function := graph.FunctionOf(def.Parent()); function.Exists() {
				given.call = s.push(node{}, function, nil) // the library calls it, and the program's own calls pass other values
			}
			s.store(&given, def)
		} else if write := s.definingWrite(def); write.Exists() || !slices.ContainsFunc(source.Handlers, node.Exists) {
			s.storeField(start, def, write) // or else the handler passes the value to a setter
		}
	}
	for _, value := range source.Values {
		if s.isParsed(value) {
			s.add(s.member(start, value).named(source.Name))
		}
	}
	for _, result := range source.Results {
		s.add(start.to(result).within(source.Member + "/").named(source.Name))
	}
	for _, handler := range source.Handlers {
		s.taintHandler(start, handler)
	}
	for n := range source.At.Walk() {
		if source.IsCode && (n.Op() == outline.Func && n.Text() != "" || n == source.At) {
			s.taintFunction(start, n)
		}
	}
	return s
}

// isParsed reports whether a read of a member of the parser's result may get what the parser put there.
// It does not if that is always overwritten first, or if the object is only of the result's type.
func (s *search) isParsed(read node) bool {
	if op := read.Op(); op != outline.Select && op != outline.Index || !read.Unit.Untyped {
		return true
	}
	object := s.trace(query{start: place{at: read.Kid(0), position: whole}, field: KeyOf(read), after: &pointsTo{}})
	return slices.ContainsFunc(slices.Concat(object.allocs, object.unknown, object.uncalled), func(n node) bool { return !slices.Contains(s.source.Blanks, n) })
}

// definingWrite returns the write of a field in the definition itself, such as the address that it passes, or the zero Node.
func (s *search) definingWrite(def node) node {
	for _, code := range append(slices.Clone(s.source.Handlers), s.source.At.Above(outline.Assign, outline.Case, outline.Block)) {
		for n := range code.WithText(def.Text()) {
			if graph.Writes(n) && s.Target(n) == def {
				return n
			}
		}
	}
	return node{}
}

// taintHandler taints what a handler stores and passes, since it runs only when the subject is given.
func (s *search) taintHandler(f *fact, handler node) {
	for n := range handler.Walk() {
		switch parent := n.Parent(); {
		case parent.Op() == outline.Assign && !n.IsFirst() && parent.Text() == "", parent.Op() == outline.Pair && !n.IsFirst():
			s.add(f.to(n))
		case parent.Op() == outline.Call && !n.IsFirst() && parent.Parent().Op() == outline.Block:
			s.add(f.to(n))
		case n.Op() == outline.Name || n.Op() == outline.Select:
			s.controlledCall(f, n, false)
		}
	}
}

// taintFunction taints all that a function stores, calls and returns.
func (s *search) taintFunction(f *fact, function node) {
	s.taintedFunctions[function] = true
	s.control(f, function.Kid(outline.FuncBody), true)
	for _, value := range graph.Returns(function) {
		s.add(f.to(value))
	}
}

// to returns the fact that the taint has moved to another node.
func (f *fact) to(at node) *fact {
	next := *f
	next.at, next.from, next.via, next.Basis = at, f, "", Basis{}
	next.guarded, next.whole, next.consumed, next.write = false, false, false, nil
	return &next
}

// member is like to, for a read of a member or an element by name.
func (s *search) member(f *fact, access node) *fact {
	next := f.to(access)
	if s.Target(access).Site().Decl == nil && KeyOf(access) != "" {
		next.Keys = []node{access}
	}
	return next
}

// KeyOf returns the name by which a Select, an Index, a Call or a Pair picks a member, or "".
func KeyOf(access node) string {
	if (access.Op() == outline.Index || access.Op() == outline.Call) && access.Kid(1).Op() == outline.String {
		return access.Kid(1).Text()
	} else if _, err := strconv.Atoi(access.Text()); err != nil && (access.Op() == outline.Select || access.Op() == outline.Pair) {
		return access.Text()
	}
	return ""
}

func (f *fact) named(via string) *fact { f.via = strings.TrimLeft(via, "-"); return f }

func (f *fact) within(key string) *fact { f.path = key; return f }

// countMix counts a combination with other values, once its result is stored or passed.
func (f *fact) countMix() *fact {
	if f.mixing {
		f.mixes, f.mixing, f.mixed = f.mixes+1, false, true
	}
	return f
}

// weak is the least cost of a fact that only depends on the value, or that has not passed through the first step.
const weak = 64

func (f *fact) cost() int {
	cost := 2 * min(f.detours, weak/2-1)
	if f.alias < traced {
		cost++
	}
	for i, is := range []bool{f.mixed, f.mixes > 0, f.controlled, f.guarded, f.step < 0} {
		if is {
			cost += weak << i
		}
	}
	return cost
}

// stepAt returns the last admitted step that has a node in it, or else the first, or -1.
func (s *search) stepAt(n node) int {
	at := -1
	for i, step := range s.steps {
		if (at < 0 || i <= s.admitted) && step.Site.Node().Contains(n) {
			at = i
		}
	}
	return at
}

// inProgram reports whether some code can be part of the flow. A test can only if the subject is defined in one.
func (s *search) inProgram(site parsed.Site) bool { return !site.InTests() || s.source.Site.InTests() }

func (s *search) add(f *fact) {
	site, step := f.at.Within(), s.stepAt(f.at)
	switch {
	case !f.at.Exists() || f.mixes > maxMixes || strings.Count(f.path, "/") > maxPath || !s.inProgram(site) || s.isDead(f.at):
		return
	case f.mixing && step < 0 && (f.call == nil || f.call == f.reader):
		return // a function that is not cited may combine the value with others only if it was passed it
	case step > s.admitted:
		s.waiting = append(s.waiting, f)
		return
	case step == 0 || step > 0 && f.step >= 0:
		if step > f.step {
			f.detours, f.mixes = f.detours+step-f.step-1, 0
		}
		f.step, f.uncited = step, 0
	case site != f.from.at.Within() && site.Decl != nil && site.Kind == outline.Function:
		f.uncited, f.detours = f.uncited+1, f.detours+1
	}
	key := state{at: f.at, path: f.path}
	if f.call != nil {
		key.call = f.call.call
	}
	if cost, known := s.seen[key]; known && cost <= f.cost() {
		return
	}
	if f.uncited > maxUncited || len(s.facts) >= maxFacts {
		s.truncated = true
		return
	}
	s.seen[key] = f.cost()
	s.facts, s.queues[f.uncited] = append(s.facts, f), append(s.queues[f.uncited], f)
}

// admit lets the search into one more step.
func (s *search) admit(step int) {
	waiting := s.waiting
	s.admitted, s.waiting = step, nil
	for _, f := range waiting {
		s.add(f)
	}
}

// run works through the queues until a fact is enough, or none is left. Facts in the steps come
// first, so that the rest of the program is read only if the steps do not link directly.
func (s *search) run(enough func(*fact) bool) {
	for checked := 0; s.Err() == nil; {
		next := slices.IndexFunc(s.queues[:], func(queue []*fact) bool { return len(queue) > 0 })
		for ; (next != 0 || s.hasDoneMuch()) && checked < len(s.facts); checked++ {
			if enough(s.facts[checked]) {
				return
			}
		}
		if next < 0 {
			return
		}
		f := s.queues[next][0]
		if s.queues[next] = s.queues[next][1:]; f.write != nil {
			s.read(f, next > f.uncited)
		} else if !f.guarded {
			s.follow(f)
		}
	}
}

// hasDoneMuch reports whether it is time to stop looking for a better link than one that is found.
func (s *search) hasDoneMuch() bool { return len(s.facts)+len(s.traced) > manyFacts }

// isSink reports whether a fact proves a step.
func (s *search) isSink(f *fact, step int) bool {
	code := s.steps[step].Site.Node()
	if !code.Contains(f.at) || f.step < 0 {
		return false
	}
	op := f.at.Op()
	return !s.steps[step].Consumer || op == outline.Func && (f.guarded || f.whole) ||
		f.path == "" && (op == outline.Name || op == outline.Select || op == outline.Call || op == outline.Index || op == outline.Pair) &&
			!f.at.IsTarget() && !f.at.Parent().Has(outline.Mutable) && !f.at.Contains(s.source.At)
}

// sink returns the cheapest fact that proves a step, or nil.
func (s *search) sink(step int) (best *fact) {
	found := false
	s.run(func(f *fact) bool {
		isSink := s.isSink(f, step)
		found = found || isSink
		return isSink && f.cost() < weak || found && s.hasDoneMuch()
	})
	for _, f := range s.facts {
		if s.isSink(f, step) && (best == nil || f.cost() < best.cost() || f.cost() == best.cost() && best.path != "" && f.path == "") {
			best = f
		}
	}
	return best
}

// isDead reports whether a node is unreachable: after a return or a throw, or under a constant false.
func (s *search) isDead(n node) bool {
	if !n.Exists() || n.Op() == outline.Func && n.Text() != "" {
		return false
	}
	if _, known := s.unreachable[n]; !known {
		parent := n.Parent()
		dead := s.isDead(parent)
		s.unreachable[n] = dead || parent.Op() == outline.If && parent.Kid(1) == n && isLiteral(parent.Kid(0), "false")
		for _, statement := range parent.Kids() {
			if parent.Op() != outline.Block {
				break
			}
			s.unreachable[statement], dead = dead, dead || terminates(statement)
		}
	}
	return s.unreachable[n]
}

func isLiteral(n node, constant string) bool {
	return n.Op() != outline.String && !n.Binding().Exists() && strings.EqualFold(n.Text(), constant)
}

func terminates(statement node) bool {
	op := statement.Op()
	return op == outline.Return && !statement.Has(outline.Implicit) || op == outline.Jump && statement.Text() == "throw" ||
		op == outline.If && isLiteral(statement.Kid(0), "true") && graph.Exits(statement.Kid(1))
}

// follow propagates a fact from an expression to its parent.
func (s *search) follow(f *fact) {
	n, parent := f.at, f.at.Parent()
	if f.whole && !s.taintedFunctions[n] {
		s.taintFunction(f, n)
	}
	if n.Op() == outline.Bind || n.Site().Decl != nil && n.Op() != outline.Block {
		return // a definition, whose uses have been added
	}
	if graph.InPattern(n) {
		if n.Op() == outline.Pair { // it takes the field out of an object
			s.store(f, n.Kid(1))
		}
		return
	}
	switch parent.Op() {
	case outline.Select:
		s.selected(f, parent, parent.Text())
	case outline.Index:
		if n.IsFirst() {
			s.selected(f, parent, constantKey(parent.Kid(1)))
		} else {
			s.combined(f, parent)
		}
	case outline.Call:
		s.passed(f, parent, n)
	case outline.Pair, outline.Spread, outline.Record, outline.Tuple, outline.List:
		s.collected(f, parent)
	case outline.Binary, outline.String, outline.Other, outline.Is:
		s.combined(f, parent)
	case outline.Unary, outline.Cast, outline.Generic:
		s.add(f.to(parent))
	case outline.Assign:
		s.store(f, parent.Kid(0))
	case outline.Let:
		s.assigned(f, parent)
	case outline.Each:
		if parent.Kid(1) == n {
			f.consumed = true
			s.store(f.to(n).within(strings.TrimPrefix(f.path, "*/")), parent.Kid(0))
			s.copiedEntries(f, parent)
		} else {
			s.add(f.to(parent))
		}
	case outline.Return:
		s.returned(f, parent.Above(outline.Func))
	case outline.Func:
		if n.IsLast() {
			s.returned(f, parent)
		}
	case outline.Block:
		if parent.Has(outline.Valued) && n.IsLast() {
			s.add(f.to(parent))
		}
	case outline.If, outline.Loop, outline.Switch, outline.Case, outline.Assert:
		s.branch(f, parent)
	}
}

func constantKey(index node) string {
	if op := index.Op(); op == outline.String || op == outline.Literal {
		return index.Text()
	}
	return "*"
}

// selected propagates a fact to a member or an element of its expression.
func (s *search) selected(f *fact, part node, name string) {
	first, rest, _ := strings.Cut(f.path, "/")
	call := graph.CallOf(part)
	switch target := s.Target(part); {
	case part.IsTarget():
	case call.Exists() && first != name:
		s.calledOn(f, call)
	case f.path != "" && (first == name || first == "*" && part.Op() == outline.Index):
		s.add(s.member(f, part).within(rest))
	case target.Has(outline.Getter):
		s.enter(f, part, target, graph.Receiver(target))
	case f.path == "":
		s.add(f.to(part))
	}
}

// combined propagates a fact from an operand to its operation.
func (s *search) combined(f *fact, whole node) {
	if f.path != "" && whole.Text() != "||" {
		return
	}
	next := f.to(whole)
	if whole.Text() != "||" { // which only gives it a default
		f.consumed = true
		next.mixing = next.mixing || slices.ContainsFunc(whole.From(0), func(part node) bool { return part != f.at && !isConstant(part) })
	}
	s.add(next)
}

func isConstant(n node) bool {
	for part := range n.Walk() {
		if op := part.Op(); op == outline.Name && part.Binding().Exists() || op == outline.Call || op == outline.Self {
			return false
		}
	}
	return true
}

// collected propagates a fact from an entry to its record or collection.
func (s *search) collected(f *fact, parent node) {
	entry, whole := f.at, parent
	if op := parent.Op(); op == outline.Pair || op == outline.Spread {
		entry, whole = parent, parent.Parent()
	}
	if whole.Op() == outline.Call {
		s.passed(f, whole, entry)
		return
	}
	next := f.to(whole)
	if field := s.Filled(entry); field.Site().Decl != nil && field.Op() != outline.Func {
		if s.storeField(f, field, entry); !entry.Unit.Untyped {
			return // elsewhere, the record may go where its type is not known
		}
	}
	switch {
	case entry.Op() == outline.Spread:
		if first, _, _ := strings.Cut(f.path, "/"); s.sets(whole, first, entry) {
			return
		}
	case entry.Op() == outline.Pair && entry.Text() != "":
		next.path = entry.Text() + "/" + f.path
	case entry.Op() == outline.Pair && !f.at.IsFirst():
		next.path = constantKey(entry.Kid(0)) + "/" + f.path
	case whole.Op() == outline.Tuple, whole.Parent().Op() == outline.Return && whole.Op() == outline.List && whole.Kid(1).Exists():
		next.path = strconv.Itoa(entry.Position()) + "/" + f.path
	case f.path != "":
		next.path = "*/" + f.path
	default:
		next.mixing = next.mixing || len(whole.From(0)) > 2
	}
	s.add(next)
}

// sets reports whether a Record gives a member a value after one of its entries: by name, or by spreading a literal that has it.
func (s *search) sets(record node, name string, after node) bool {
	return name != "" && slices.ContainsFunc(record.From(1), func(entry node) bool {
		if !after.Before(entry) || entry.Op() != outline.Spread {
			return after.Before(entry) && entry.Op() == outline.Pair && entry.Text() == name
		}
		spread := s.traceValue(entry.Kid(0))
		return !spread.open() && len(spread.allocs) > 0 && !slices.ContainsFunc(spread.allocs, func(literal node) bool {
			return !slices.ContainsFunc(literal.From(1), func(e node) bool { return e.Op() == outline.Pair && e.Text() == name })
		})
	})
}
