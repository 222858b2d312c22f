package flow

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/needle/needle/internal/graph"
	"github.com/needle/needle/snapshot/outline"
)

func (s *search) assigned(f *fact, let node) {
	switch {
	case let.Kid(outline.LetValue) != f.at:
	case let.Text() != "" && !let.Kid(outline.LetPattern).Exists():
		s.storeField(f, let, node{})
	default:
		s.store(f, let.Kid(outline.LetPattern))
		if let.IsFirst() && let.Parent().Op() != outline.Block {
			s.branch(f.to(let), let.Parent())
		}
	}
}

// store taints a pattern, or the target of an assignment.
func (s *search) store(f *fact, target node) {
	first, rest, _ := strings.Cut(f.path, "/")
	if op := target.Op(); (op == outline.Name || op == outline.Select) && graph.InPattern(target) && !target.IsTarget() {
		return // a constant that the value is compared with
	}
	switch target.Op() {
	case outline.Bind, outline.Name:
		if variable := target.Binding(); variable.Op() == outline.Bind {
			s.storeLocal(f, target, variable)
		} else if def := s.Target(target); def.Site().Decl != nil && def.Op() != outline.Class {
			s.storeField(f, def, target)
		}
	case outline.Select:
		if def := s.resolve(target); def.Has(outline.Setter) {
			s.enter(f, target, def, append(graph.Parameters(def), node{})[0])
		} else if def.Site().Decl != nil {
			s.storeField(f, def, target)
		} else {
			s.storeIn(f.to(f.at).within(target.Text()+"/"+f.path), target.Kid(0))
		}
	case outline.Index:
		key := constantKey(target.Kid(1)) + "/" + f.path
		if key == "*/" {
			key = ""
		}
		s.storeIn(f.to(f.at).within(key), target.Kid(0))
	case outline.Tuple, outline.List:
		for i, part := range target.Kids() {
			// The last of a dependency's several results is its error, which is not tainted.
			if first == strconv.Itoa(i) || first == "*" || f.path == "" && (i == 0 || !part.IsLast() || !target.Unit.PackageTypes || f.at.Has(outline.Implicit) || f.at.Op() == outline.Tuple) {
				s.store(f.to(f.at).within(rest), part)
			}
		}
	case outline.Record, outline.Call:
		for _, part := range target.From(1) {
			if part.Op() == outline.Pair && (f.path == "" || first == part.Text()) {
				s.store(f.to(f.at).within(rest), part.Kid(1))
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

// copiedEntries follows an entry of a map through a loop that stores each value under its own key in another.
func (s *search) copiedEntries(f *fact, loop node) {
	pattern := loop.Kid(0).From(0)
	if f.path == "" || len(pattern) != 2 || pattern[0].Op() != outline.Bind || pattern[1].Op() != outline.Bind {
		return
	}
	isKey := func(n node) bool { return n.Op() == outline.Name && n.Binding() == pattern[0].Binding() }
	for _, value := range s.Mentions(pattern[1].Binding()) {
		switch parent := value.Parent(); {
		case !loop.Kid(2).Contains(value) || !value.IsLast():
		case parent.Op() == outline.Assign && parent.Kid(0).Op() == outline.Index && isKey(parent.Kid(0).Kid(1)):
			s.storeIn(f.to(value), parent.Kid(0).Kid(0))
		case !isKey(parent.Kid(value.Position() - 1)):
		case parent.Op() == outline.Tuple && loop.Parent().Parent().Op() == outline.Call: // a comprehension
			s.add(f.to(loop.Parent().Parent()))
		case parent.Op() == outline.Call && !hasCode(s.Callee(parent)): // a setter, of its receiver or of the argument before the key
			s.storeIn(f.to(value), cmp.Or(parent.Kid(0).Kid(0), parent.Kid(value.Position()-2)))
		}
	}
}

// storeIn taints a member of the object that an expression stands for.
func (s *search) storeIn(f *fact, object node) {
	if op := object.Op(); op == outline.Name || op == outline.Select || op == outline.Index || op == outline.Unary {
		s.store(f, object)
	}
}

func (s *search) storeLocal(f *fact, write, variable node) {
	kept := f.to(write).countMix()
	if write.Op() == outline.Bind {
		s.add(kept)
	}
	field, _, _ := strings.Cut(f.path, "/")
	replaces := write.Op() == outline.Bind || write.IsTarget()
	for _, use := range s.Mentions(variable) {
		if field != "" && s.replacedSince(write, use, field) {
			continue
		}
		updates := use.IsTarget() && use.Parent().Text() != ""
		if use.Op() == outline.Name && (!use.IsTarget() || updates) && (replaces && slices.Contains(s.Reaching(use), write) || !replaces && write.Before(use)) {
			s.add(kept.to(use))
		}
	}
	// What is stored in a parameter's object is in the caller's too.
	if function := graph.FunctionOf(variable.Parent()); !replaces && f.path != "" && function.Exists() && !s.seenAt(kept, variable) {
		calls, _, _ := s.callersOf(function, f.call)
		for _, call := range calls {
			back := kept.to(write).named(function.Text())
			back.call = nil
			s.storeIn(back, s.argument(call, function, variable.Parent()))
		}
	}
}

// seenAt reports whether a fact's access path has been stored in a variable before, and notes that it now has.
func (s *search) seenAt(f *fact, variable node) bool {
	key := state{at: variable, call: variable, path: f.path}
	_, seen := s.seen[key]
	s.seen[key] = 0
	return seen || strings.Count(f.path, "/") > maxPath
}

// storeField taints a field or a module's variable. The write is missing if a decoder does it.
func (s *search) storeField(f *fact, def, write node) {
	s.carriers[def] = true
	kept := f.to(def).countMix().named(def.Text())
	kept.call, kept.Carriers = nil, []node{def}
	if s.stepAt(def) >= 0 {
		s.add(kept)
	}
	pending := *kept
	pending.write = &write
	s.queues[min(kept.uncited, maxUncited)] = append(s.queues[min(kept.uncited, maxUncited)], &pending)
}

// read follows the value from a field or a module's variable to its readers in the steps, or else to the others.
// Those wait for their turn, since tracing their objects reads more of the program.
func (s *search) read(kept *fact, uncited bool) {
	def, write := kept.at, *kept.write
	if later := min(kept.uncited, maxUncited) + 1; !uncited {
		s.queues[later] = append(s.queues[later], kept)
	}
	for _, use := range s.Uses(def) {
		reads := !graph.Writes(use.Name) || !use.Name.IsTarget() && use.Name.Op() != outline.Pair && use.Name != write || use.Name.Parent().Text() != "" && use.Name.IsTarget()
		if !reads || !s.inProgram(use.From) || uncited != (s.stepAt(use.Name) < 0) ||
			!use.Certain() && (!use.Name.Exists() || s.Target(use.Name).Exists() || s.resolve(use.Name) != def) {
			continue
		}
		read := kept.to(use.Name).named(def.Text())
		if call := graph.CallOf(use.Name); s.Target(use.Name).Has(outline.Implicit) && call.Exists() {
			read.at = call // of an accessor that the compiler generates
		}
		if inner, _, _ := strings.Cut(kept.path, "/"); inner != "" && s.replacedSince(write, use.Name, inner) {
			continue
		}
		object, has := s.objectOf(use.Name, def)
		if !has {
			s.add(read)
			continue
		}
		written := decoded
		if target, has := s.objectWritten(write, def); has {
			target.frames = kept.from.call
			written = s.trace(query{start: target, field: def.Text(), writes: true})
		}
		accesses := s.accesses(written, object, def.Text(), nil)
		if len(accesses) == 0 {
			s.unaliased = append(s.unaliased, use.Name)
		}
		for _, a := range accesses {
			in := *read
			in.call, in.reader, in.Route, in.alias = a.frames, a.frames, a.route, min(read.alias, a.relation)
			s.add(&in)
		}
	}
}

// replacedSince reports whether a member of an object is always replaced between a write and a use of the object.
func (s *search) replacedSince(write, use node, member string) bool {
	last := s.lastWrite(use, member)
	return last.Exists() && (last.Op() == outline.Assign || write.Above(outline.Func) == use.Above(outline.Func)) &&
		(write.Above(outline.Func) != use.Above(outline.Func) || write.Before(last))
}

// storedAt returns the expression whose value a write stores, or the zero Node if it stores a part of one, or none.
func storedAt(write node) node {
	switch parent := write.Parent(); {
	case write.Op() == outline.Pair:
		return write.Kid(1)
	case parent.Op() == outline.Assign && write.IsFirst():
		return parent.Kid(1)
	case parent.Op() == outline.Let:
		return parent.Kid(outline.LetValue)
	}
	return node{}
}
