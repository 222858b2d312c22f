package flow

import (
	"slices"
	"strconv"
	"strings"

	"github.com/needle/needle/internal/graph"
	"github.com/needle/needle/snapshot/outline"
)

// The bounds of a search. Past them a flow is not proved, and is not disproved either.
const (
	maxFacts = 20_000
	// maxUncited is how many declarations in a row may pass the value on without being steps.
	maxUncited = 4
	// maxMixes is how often the value may be combined with others and still count.
	maxMixes = 2
	maxKeys  = 3
)

// A fact says that a node has the value.
type fact struct {
	at   node
	from *fact
	// key is the path to the value inside what the node has, with a slash after each part. It is empty for the value itself.
	key string
	// call is the one that the node's function was entered by, if any.
	call *frame
	// via is the name by which the value came into the node's declaration.
	via string
	// mixes counts the times that the value was stored or passed together with others. mixing says that it now is with some.
	mixes  int
	mixing bool
	// guarded marks a function that only runs because of the value, and controlled a value that it only selects.
	guarded, controlled bool
	// acts is set if the code does more with the value than pass it on.
	acts    bool
	uncited int
	Trace
}

type frame struct {
	call  node
	outer *frame
}

type search struct {
	*graph.Graph
	origin Origin
	steps  []Step
	// admitted is the last step that the search may enter. It waits at the later ones.
	admitted int

	facts    []*fact
	queue    []*fact
	waiting  []*fact
	seen     map[state]int // the lowest cost of each
	carriers map[node]bool
	entire   map[node]bool // the functions that are wholly the subject's doing
	traced   map[node]*sources
	// cut is set if a bound kept the search from going on.
	cut bool
}

type state struct {
	at, call node
	key      string
}

func newSearch(g *graph.Graph, origin Origin, steps []Step) *search {
	s := &search{Graph: g, origin: origin, steps: steps, seen: map[state]int{}, carriers: map[node]bool{}, entire: map[node]bool{}, traced: map[node]*sources{}}
	start := &fact{at: origin.At}
	for _, def := range origin.Storage {
		if def.Op() == outline.Bind {
			s.store(start, def)
		} else {
			s.keep(start, def, s.definingWrite(def))
		}
	}
	for _, value := range origin.Values {
		s.add(start.to(value).named(origin.Name))
	}
	for _, handler := range origin.Handlers {
		s.handle(start, handler)
	}
	for n := range origin.At.Walk() {
		if origin.Whole && (n.Op() == outline.Func && n.Text() != "" || n == origin.At) {
			s.wholly(start, n)
		}
	}
	return s
}

// definingWrite returns the name by which the definition itself hands a field over to be written, if it does.
func (s *search) definingWrite(def node) node {
	for n := range s.origin.At.Above(outline.Assign, outline.Case, outline.Block).Spelling(def.Text()) {
		if graph.Writes(n) && s.Target(n) == def {
			return n
		}
	}
	return node{}
}

// handle takes what some code stores and passes for the value, since it runs only when that is given.
func (s *search) handle(f *fact, handler node) {
	for n := range handler.Walk() {
		switch parent := n.Parent(); {
		case parent.Op() == outline.Assign && !n.IsFirst() && parent.Text() == "", parent.Op() == outline.Pair && !n.IsFirst():
			s.add(f.to(n))
		case parent.Op() == outline.Call && !n.IsFirst() && parent.Parent().Op() == outline.Block:
			s.add(f.to(n))
		case n.Op() == outline.Name || n.Op() == outline.Select:
			s.caused(f, n, false)
		}
	}
}

// wholly takes all that a function does and gives for the subject's.
func (s *search) wholly(f *fact, function node) {
	s.entire[function] = true
	s.control(f, function.Kid(outline.FuncBody), true)
	for _, value := range graph.Returns(function) {
		s.add(f.to(value))
	}
}

// to returns the fact that the same value is at another node.
func (f *fact) to(at node) *fact {
	return &fact{at: at, from: f, key: f.key, call: f.call, mixes: f.mixes, mixing: f.mixing, controlled: f.controlled, uncited: f.uncited}
}

func (f *fact) named(via string) *fact { f.via = strings.TrimLeft(via, "-"); return f }

func (f *fact) keyed(key string) *fact { f.key = key; return f }

// settled counts a mixture, as the value is stored or passed.
func (f *fact) settled() *fact {
	if f.mixing {
		f.mixes, f.mixing = f.mixes+1, false
	}
	return f
}

func (f *fact) cost() int {
	cost := 4*f.mixes + f.uncited
	if f.controlled {
		cost += 16
	}
	if f.guarded {
		cost += 32
	}
	return cost
}

// stepAt returns the last admitted step that has a node in it, or else the first, or -1.
func (s *search) stepAt(n node) int {
	at := -1
	for i, step := range s.steps {
		if code := step.Site.Node(); (at < 0 || i <= s.admitted) && (code.Contains(n) || code.Op() == outline.Class && n.Unit.OpenTypes && s.Owner(n.Within().Node()) == code) {
			at = i
		}
	}
	return at
}

func (s *search) add(f *fact) {
	site := f.at.Within()
	if !f.at.Exists() || f.mixes > maxMixes || strings.Count(f.key, "/") > maxKeys || site.InTests() && !s.origin.Site.InTests() || isDead(f.at) {
		return
	}
	step := s.stepAt(f.at)
	if step >= 0 {
		f.uncited = 0
	} else if site != f.from.at.Within() && site.Decl != nil && site.Kind == outline.Function {
		f.uncited++
	}
	key := state{at: f.at, key: f.key}
	if f.call != nil {
		key.call = f.call.call
	}
	if cost, known := s.seen[key]; known && cost <= f.cost() {
		return
	}
	if f.uncited > maxUncited || len(s.facts) >= maxFacts {
		s.cut = true
		return
	}
	if step > s.admitted {
		s.waiting = append(s.waiting, f)
		return
	}
	s.seen[key] = f.cost()
	s.facts, s.queue = append(s.facts, f), append(s.queue, f)
}

// admit lets the search into one more step, and goes on until that is reached by the value itself or nothing is left.
func (s *search) admit(step int) {
	waiting := s.waiting
	s.admitted, s.waiting = step, nil
	for _, f := range waiting {
		s.add(f)
	}
	for checked := 0; len(s.queue) > 0 && s.Err() == nil; {
		// What is in the steps comes first, so that the rest of the program is read only if they do not link by themselves.
		next := 0
		for i, f := range s.queue[:min(len(s.queue), 256)] {
			if f.uncited < s.queue[next].uncited {
				next = i
			}
		}
		f := s.queue[next]
		for ; len(s.steps) > 1 && f.uncited > 0 && checked < len(s.facts); checked++ {
			if found := s.facts[checked]; found.cost() == 0 && s.ends(found, step) || step == 0 && s.produces(s.steps[0].Site).Exists() {
				return
			}
		}
		if s.queue = slices.Delete(s.queue, next, next+1); !f.guarded {
			s.follow(f)
		}
	}
}

// ends reports whether a fact shows that a step has the value.
func (s *search) ends(f *fact, step int) bool {
	site := s.steps[step].Site
	within := site.Node().Contains(f.at) || site.Kind == outline.Type && s.stepAt(f.at) == step
	if !within || !s.steps[step].Consumer || f.guarded {
		return within
	}
	op := f.at.Op()
	return f.key == "" && (op == outline.Name || op == outline.Select || op == outline.Call || op == outline.Index || op == outline.Pair) &&
		!f.at.IsTarget() && !f.at.Parent().Has(outline.Mutable) && !f.at.Contains(s.origin.At)
}

// reached returns the best fact that shows a step to have the value, or nil.
func (s *search) reached(step int) (best *fact) {
	for _, f := range s.facts {
		if s.ends(f, step) && (best == nil || f.cost() < best.cost() || f.cost() == best.cost() && best.key != "" && f.key == "") {
			best = f
		}
	}
	return best
}

// isDead reports whether a node comes after a statement that never runs on.
func isDead(n node) bool {
	for ; n.Exists() && (n.Op() != outline.Func || n.Text() == ""); n = n.Parent() {
		for _, earlier := range n.Parent().Kids() {
			if n.Parent().Op() != outline.Block || earlier == n {
				break
			}
			if op := earlier.Op(); op == outline.Return && !earlier.Has(outline.Implicit) || op == outline.Jump && earlier.Text() == "throw" {
				return true
			}
		}
	}
	return false
}

// follow takes the value one step on from an expression.
func (s *search) follow(f *fact) {
	n, parent := f.at, f.at.Parent()
	if n.Op() == outline.Bind || n.Site().Decl != nil && n.Op() != outline.Block {
		return // it is kept there, and its readers have been added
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
		s.gathered(f, parent)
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
			f.acts = true
			s.store(f.to(n).keyed(strings.TrimPrefix(f.key, "*/")), parent.Kid(0))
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
		s.decided(f, parent)
	}
}

func constantKey(index node) string {
	if op := index.Op(); op == outline.String || op == outline.Literal {
		return index.Text()
	}
	return "*"
}

// selected follows the value into a member or an element of what has it.
func (s *search) selected(f *fact, part node, name string) {
	first, rest, _ := strings.Cut(f.key, "/")
	call := graph.CallOf(part)
	switch target := s.Target(part); {
	case part.IsTarget():
	case call.Exists() && first != name:
		s.calledOn(f, call)
	case f.key != "" && (first == name || first == "*" && part.Op() == outline.Index):
		s.add(f.to(part).keyed(rest))
	case f.key == "" && target.Has(outline.Getter):
		s.enter(f, part, target, graph.Receiver(target))
	case f.key == "":
		s.add(f.to(part))
	}
}

// combined follows the value into an expression that it has a part in.
func (s *search) combined(f *fact, whole node) {
	if f.key != "" && whole.Text() != "||" {
		return
	}
	next := f.to(whole)
	if whole.Text() != "||" { // which only gives it a default
		f.acts = true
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

// gathered follows the value into a record or a collection.
func (s *search) gathered(f *fact, parent node) {
	entry, whole := f.at, parent
	if op := parent.Op(); op == outline.Pair || op == outline.Spread {
		entry, whole = parent, parent.Parent()
	}
	if whole.Op() == outline.Call {
		s.passed(f, whole, entry)
		return
	}
	next := f.to(whole)
	switch field := s.Filled(entry); {
	case field.Site().Decl != nil && field.Op() != outline.Func:
		s.keep(f, field, entry)
		return
	case entry.Op() == outline.Spread:
	case entry.Op() == outline.Pair && entry.Text() != "":
		next.key = entry.Text() + "/" + f.key
	case entry.Op() == outline.Pair && !f.at.IsFirst():
		next.key = constantKey(entry.Kid(0)) + "/" + f.key
	case whole.Op() == outline.Tuple:
		next.key = strconv.Itoa(entry.Position()) + "/" + f.key
	case f.key != "":
		next.key = "*/" + f.key
	default:
		next.mixing = next.mixing || len(whole.From(0)) > 2
	}
	s.add(next)
}

func (s *search) assigned(f *fact, let node) {
	switch {
	case let.Kid(outline.LetValue) != f.at:
	case let.Text() != "" && !let.Kid(outline.LetPattern).Exists():
		s.keep(f, let, node{})
	default:
		s.store(f, let.Kid(outline.LetPattern))
		if let.IsFirst() && let.Parent().Op() != outline.Block {
			s.decided(f.to(let), let.Parent())
		}
	}
}

// store gives the value to a pattern, or to what is assigned to.
func (s *search) store(f *fact, target node) {
	first, rest, _ := strings.Cut(f.key, "/")
	switch target.Op() {
	case outline.Bind, outline.Name:
		if variable := target.Binding(); variable.Op() == outline.Bind {
			s.storeLocal(f, target, variable)
		} else if def := s.Target(target); def.Site().Decl != nil && def.Op() != outline.Class {
			s.keep(f, def, target)
		}
	case outline.Select:
		if def := s.Target(target); def.Has(outline.Setter) {
			s.enter(f, target, def, append(graph.Parameters(def), node{})[0])
		} else if def.Site().Decl != nil {
			s.keep(f, def, target)
		} else {
			s.storeIn(f.to(f.at).keyed(target.Text()+"/"+f.key), target.Kid(0))
		}
	case outline.Index:
		key := constantKey(target.Kid(1)) + "/" + f.key
		if key == "*/" {
			key = ""
		}
		s.storeIn(f.to(f.at).keyed(key), target.Kid(0))
	case outline.Tuple, outline.List:
		for i, part := range target.Kids() {
			// What a dependency gives beside its result, such as an error, is not the value.
			if first == strconv.Itoa(i) || first == "*" || f.key == "" && (i == 0 || !part.IsLast() || !target.Unit.PackageTypes || f.at.Has(outline.Implicit)) {
				s.store(f.to(f.at).keyed(rest), part)
			}
		}
	case outline.Record, outline.Call:
		for _, part := range target.From(1) {
			if part.Op() == outline.Pair && (f.key == "" || first == part.Text()) {
				s.store(f.to(f.at).keyed(rest), part.Kid(1))
			} else if part.Op() != outline.Pair {
				s.store(f, part)
			}
		}
	case outline.Unary, outline.Cast, outline.Spread, outline.Binary:
		s.store(f, target.Kid(0))
	case outline.Union, outline.Block:
		for _, part := range target.Kids() {
			s.store(f, part)
		}
	}
}

// storeIn adds the value to the object that an expression stands for.
func (s *search) storeIn(f *fact, object node) {
	if op := object.Op(); op == outline.Name || op == outline.Select || op == outline.Index || op == outline.Unary {
		s.store(f, object)
	}
}

func (s *search) storeLocal(f *fact, write, variable node) {
	kept := f.to(write).settled()
	if write.Op() == outline.Bind {
		s.add(kept)
	}
	replaces := write.Op() == outline.Bind || write.IsTarget()
	for _, use := range s.Mentions(variable) {
		revises := use.IsTarget() && use.Parent().Text() != ""
		if use.Op() == outline.Name && (!use.IsTarget() || revises) && (replaces && slices.Contains(s.Reaching(use), write) || !replaces && write.Before(use)) {
			s.add(kept.to(use))
		}
	}
}

// keep puts the value in a field or a module's variable, by a write that may be missing, and follows it to their readers.
func (s *search) keep(f *fact, def, write node) {
	s.carriers[def] = true
	kept := f.to(def).settled().named(def.Text())
	kept.call, kept.Carriers = nil, []node{def}
	// Whoever calls a function that stores its argument writes the field too.
	if function := write.Above(outline.Func); function.Site().Decl != nil && graph.FunctionOf(f.at.Binding().Parent()) == function {
		kept.Carriers = append(kept.Carriers, function)
	}
	if write.Exists() && !graph.Writes(write) { // it fills the field by its position
		write = node{}
	}
	if s.stepAt(def) >= 0 {
		s.add(kept)
	}
	for _, use := range s.Uses(def) {
		reads := !graph.Writes(use.Name) || !use.Name.IsTarget() && use.Name.Op() != outline.Pair && use.Name != write || use.Name.Parent().Text() != "" && use.Name.IsTarget()
		if !use.Certain() || !reads || use.From.InTests() && !s.origin.Site.InTests() {
			continue
		}
		read := kept.to(use.Name).named(def.Text())
		if call := graph.CallOf(use.Name); s.Target(use.Name).Has(outline.Implicit) && call.Exists() {
			read.at = call // of an accessor that the compiler makes
		}
		// Tracing an object reads more of the program, so it is done only for a read that matters.
		if s.stepAt(use.Name) >= 0 || len(s.steps) == 1 && f.uncited == 0 {
			var joined bool
			if read.Ways, joined = s.joins(write, use.Name); !joined {
				continue
			}
		}
		s.add(read)
	}
}

// decided follows the value into what a condition or a choice on it controls.
func (s *search) decided(f *fact, statement node) {
	subject := f.at.IsFirst() && statement.Op() != outline.Case || statement.Op() == outline.Case && statement.Kid(1) == f.at
	if !subject {
		if statement.Op() == outline.Case {
			statement = statement.Parent()
		}
		s.add(f.to(statement)) // it is the value of a branch
		return
	}
	f.acts = f.acts || f.key == ""
	for _, branch := range statement.From(1) {
		if statement.Op() == outline.Switch {
			s.store(f, branch.Kid(0))
		}
		// The next test of a chain is about something else.
		if f.key == "" && f.mixes == 0 && !f.controlled && branch != f.at && (branch.Op() != outline.If || !branch.IsLast()) {
			s.control(f, branch, false)
		}
	}
	if f.key == "" && f.mixes == 0 && statement.Op() != outline.Loop && statement.Op() != outline.Assert {
		chosen := f.to(statement)
		chosen.controlled = true
		s.add(chosen)
	}
}

// control follows the value into what some code stores and calls, which it decides to run.
func (s *search) control(f *fact, code node, whole bool) {
	for n := range code.Walk() {
		next := f.to(n)
		next.controlled, next.mixing = !whole, false
		switch n.Op() {
		case outline.Assign:
			next.at = n.Kid(1)
			s.add(next)
		case outline.Return:
			if next.at = n.Kid(0); whole || isConstant(next.at) {
				s.add(next)
			}
		case outline.Pair:
			if next.at = n.Kid(1); whole {
				s.add(next)
			}
		case outline.Name, outline.Select:
			s.caused(next, n, whole)
		}
	}
}

// caused notes a step that is called, or handed on, because of the value.
func (s *search) caused(f *fact, name node, whole bool) {
	if !slices.ContainsFunc(s.steps, func(step Step) bool {
		return step.Site.Name == name.Text() || step.Site.Node().Has(outline.Constructor) && strings.HasSuffix("."+step.Site.Owner, "."+name.Text())
	}) {
		return
	}
	functions, trace := []node{s.Target(name)}, Trace{}
	if call := graph.CallOf(name); call.Exists() {
		functions, trace = s.callees(call)
	}
	for _, function := range functions {
		if function.Op() != outline.Func || s.stepAt(function) < 0 {
			continue
		}
		runs := f.to(function).named(function.Text())
		runs.guarded, runs.Trace = !whole, trace
		if s.add(runs); whole && !s.entire[function] {
			s.wholly(runs, function)
		}
	}
}
