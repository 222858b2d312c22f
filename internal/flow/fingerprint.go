package flow

import (
	"github.com/needle/needle/internal/digest"
	"github.com/needle/needle/internal/graph"
	"github.com/needle/needle/snapshot/outline"
)

// Fingerprints digests the context of each wanted node of a declaration, in source order: the expressions that enclose it,
// the conditions that control it, the exits before it, and its reaching definitions.
// Other statements can be added and removed without changing a fingerprint.
func Fingerprints(g *graph.Graph, code node, wanted func(node) bool) (marks [][32]byte) {
	var exits [32]byte
	var visit func(n node, within, conditions [32]byte)
	visit = func(n node, within, conditions [32]byte) {
		op := n.Op()
		if op != outline.Block {
			within = hashNode(digest.Fields{}.ID(within), n, 0).Sum()
		}
		if wanted(n) {
			f := digest.New("needle way 1").ID(within).ID(conditions).ID(exits)
			if op == outline.Name && n.Binding().Has(outline.Reassigned) {
				for _, write := range g.Reaching(n) {
					f = hashNode(f, storedAt(write), 1)
				}
			}
			marks = append(marks, f.Sum())
		}
		before := exits
		for i, kid := range n.Kids() {
			inside := within
			switch op {
			case outline.Call:
				if kid.Op() != outline.Pair {
					inside = digest.Fields{}.ID(within).Int(i).Sum()
				}
			case outline.If, outline.Loop, outline.Switch, outline.Case:
				if i == 1 || i > 1 && op == outline.If {
					conditions = hashNode(digest.Fields{}.ID(conditions), n.Kid(0), -1).Sum()
				}
			}
			visit(kid, inside, conditions)
		}
		switch op {
		case outline.Func:
			exits = before
		case outline.Return, outline.Jump:
			exits = digest.Fields{}.ID(exits).ID(conditions).Sum()
		}
	}
	visit(code, exits, exits)
	return marks
}

// hashNode adds a node down to some depth, or all of it if that is negative. A call and a record always have their heads.
func hashNode(f digest.Fields, n node, depth int) digest.Fields {
	f = f.Int(int(n.Op())).Text(n.Text())
	for i, kid := range n.Kids() {
		if depth != 0 {
			f = hashNode(f, kid, depth-1)
		} else if i == 0 && (n.Op() == outline.Call || n.Op() == outline.Record) {
			for ; kid.Exists() && kid.Op() != outline.Func; kid = kid.Kid(0) {
				f = f.Text(kid.Text())
			}
		}
	}
	return f.Int(-1)
}
