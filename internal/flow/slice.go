package flow

import (
	"slices"

	"github.com/needle/needle/internal/digest"
	"github.com/needle/needle/snapshot/outline"
)

// Names returns what some ways through one declaration spell, for [Slice].
func Names(ways []node) (names []string) {
	for _, n := range ways {
		for n.Op() == outline.Call || n.Op() == outline.Record || n.Op() == outline.Unary || n.Op() == outline.Generic {
			n = n.Kid(0)
		}
		if op := n.Op(); op == outline.Name || op == outline.Bind || op == outline.Select || op == outline.Pair {
			names = append(names, n.Text())
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Slice digests the part of a declaration that bears on some names: the statements that have one,
// the conditions that those are under, and whatever may leave before the last of them.
func Slice(site outline.Site, names []string) [32]byte {
	code := site.Node()
	var last node
	kept := map[node]bool{}
	keep := func(n node) {
		for ; n != code && !kept[n]; n = n.Parent() {
			kept[n] = true
		}
	}
	for n := range code.Walk() {
		if n.Op() != outline.String && slices.Contains(names, n.Text()) && n != code {
			keep(n)
			last = n
		}
	}
	for n := range code.Walk() {
		if op := n.Op(); (op == outline.Return || op == outline.Jump) && n.Before(last) && n.Above(outline.Func).Contains(last) {
			keep(n)
		}
	}
	f := digest.New("needle slice 1")
	var write func(node)
	write = func(n node) {
		f = f.Int(int(n.Op())).Text(n.Text())
		for _, kid := range n.Kids() {
			if n.Op() != outline.Block || kept[kid] {
				write(kid)
			}
		}
		f = f.Int(-1)
	}
	write(code)
	return f.Sum()
}
