package parsed

import (
	"encoding/binary"
	"iter"
	"sort"

	"github.com/needle/needle/snapshot/outline"
)

// A tree is stored in preorder, as records of 32-bit words, and is read in place.
const (
	wordOp     = iota // the line is in its upper 24 bits
	wordFlags         // Flags
	wordText          // an index into the file's strings, or its declarations
	wordEnd           // the index after the node's last descendant; for a Name or a Bind, its binding
	wordParent        // the root is its own
	nodeWords
	nodeBytes = 4 * nodeWords
)

type tree []byte

func (t tree) word(node int32, word int) int32 {
	return int32(binary.LittleEndian.Uint32(t[int(node)*nodeBytes+4*word:]))
}

func (t tree) set(node int32, word int, value int32) {
	binary.LittleEndian.PutUint32(t[int(node)*nodeBytes+4*word:], uint32(value))
}

func (t tree) op(node int32) outline.Op { return outline.Op(t[int(node)*nodeBytes]) }

func (t tree) end(node int32) int32 {
	if op := t.op(node); op == outline.Name || op == outline.Bind {
		return node + 1
	}
	return t.word(node, wordEnd)
}

// A Node is one node of a file's [outline.Syntax], in its place in a [Unit]. Nodes can be
// compared. The zero Node is a part that is left out, and every method takes it.
type Node struct {
	Unit *Unit
	at   int32
}

// Root returns the Block that has all of a file's code, or the zero Node for plain text.
func (u *Unit) Root() Node {
	if u == nil || u.Outline == nil || len(u.Outline.tree) == 0 {
		return Node{}
	}
	return Node{u, 0}
}

func (n Node) word(word int) int32 { return n.Unit.Outline.tree.word(n.at, word) }

func (n Node) end() int32 { return n.Unit.Outline.tree.end(n.at) }

// to returns another node of the same file.
func (n Node) to(at int32) Node {
	if n.Unit.Outline.tree.op(at) == outline.Empty {
		return Node{}
	}
	return Node{n.Unit, at}
}

// Exists reports whether the node is not the zero Node.
func (n Node) Exists() bool { return n.Unit != nil }

// Op returns what the node is.
func (n Node) Op() outline.Op {
	if n.Unit == nil {
		return outline.Empty
	}
	return n.Unit.Outline.tree.op(n.at)
}

// Has reports whether the node has any of some flags.
func (n Node) Has(flags outline.Flags) bool {
	return n.Unit != nil && outline.Flags(n.word(wordFlags))&flags != 0
}

// Line returns the node's line, counted from 1.
func (n Node) Line() int {
	if n.Unit == nil {
		return 0
	}
	return int(uint32(n.word(wordOp)) >> 8)
}

// Text returns the node's name, value or operator.
func (n Node) Text() string {
	switch {
	case n.Unit == nil:
		return ""
	case n.Has(declares):
		return n.Unit.Outline.Decls[n.word(wordText)].Name
	}
	return n.Unit.Outline.strings[n.word(wordText)]
}

// Parent returns the node that this is a child of.
func (n Node) Parent() Node {
	if n.Unit == nil || n.at == 0 {
		return Node{}
	}
	return Node{n.Unit, n.word(wordParent)}
}

// Kid returns the child at a position.
func (n Node) Kid(position int) Node {
	for i, kid := range n.Kids() {
		if i == position {
			return kid
		}
	}
	return Node{}
}

// Kids yields each child with its position, those that are left out too.
func (n Node) Kids() iter.Seq2[int, Node] {
	return func(yield func(int, Node) bool) {
		if n.Unit == nil {
			return
		}
		t := n.Unit.Outline.tree
		for i, at, end := 0, n.at+1, n.end(); at < end && yield(i, n.to(at)); i++ {
			at = t.end(at)
		}
	}
}

// From returns the children from a position on, such as the arguments of a Call from 1.
func (n Node) From(position int) (kids []Node) {
	for i, kid := range n.Kids() {
		if i >= position {
			kids = append(kids, kid)
		}
	}
	return kids
}

// Position returns which of its parent's children the node is.
func (n Node) Position() int {
	for i, kid := range n.Parent().Kids() {
		if kid == n {
			return i
		}
	}
	return -1
}

// IsFirst reports whether the node is its parent's first child, such as the callee of a Call.
func (n Node) IsFirst() bool { return n.Unit != nil && n.at > 0 && n.word(wordParent) == n.at-1 }

// IsLast reports whether the node is its parent's last child.
func (n Node) IsLast() bool { return n.Unit != nil && n.at > 0 && n.end() == n.Parent().end() }

// Walk yields the node and all that is in it, in the order of the source.
func (n Node) Walk() iter.Seq[Node] {
	return func(yield func(Node) bool) {
		if n.Unit == nil {
			return
		}
		for at, end := n.at, n.end(); at < end; at++ {
			if below := n.to(at); below.Unit != nil && !yield(below) {
				return
			}
		}
	}
}

// WithText yields the nodes in this one, itself too, whose text is given. It is much quicker than Walk.
func (n Node) WithText(text string) iter.Seq[Node] {
	return func(yield func(Node) bool) {
		if n.Unit == nil {
			return
		}
		file := n.Unit.Outline
		index := sort.SearchStrings(file.strings, text)
		if index == len(file.strings) || file.strings[index] != text {
			return
		}
		end := n.end()
		for at := file.tree.nextText(n.at, end, index); at < end; at = file.tree.nextText(at+1, end, index) {
			if below := (Node{n.Unit, at}); !below.Has(declares) && !yield(below) {
				return
			}
		}
	}
}

// nextText returns the first node of a range whose text has an index, or else the range's end.
func (t tree) nextText(at, end int32, index int) int32 {
	for rest := t[int(at)*nodeBytes : int(end)*nodeBytes]; len(rest) >= nodeBytes; rest, at = rest[nodeBytes:], at+1 {
		if binary.LittleEndian.Uint32(rest[4*wordText:]) == uint32(index) {
			break
		}
	}
	return at
}

// Ancestors yields the node's parent, and each above that.
func (n Node) Ancestors() iter.Seq[Node] {
	return func(yield func(Node) bool) {
		for n = n.Parent(); n.Unit != nil && yield(n); {
			n = n.Parent()
		}
	}
}

// Above returns the nearest ancestor that is one of some ops.
func (n Node) Above(ops ...outline.Op) Node {
	for above := range n.Ancestors() {
		for _, op := range ops {
			if above.Op() == op {
				return above
			}
		}
	}
	return Node{}
}

// Contains reports whether other is this node, or is in it.
func (n Node) Contains(other Node) bool {
	return n.Unit != nil && n.Unit == other.Unit && n.at <= other.at && other.at < n.end()
}

// Before reports whether the node starts before another of the same file.
func (n Node) Before(other Node) bool { return n.at < other.at }

// Binding returns what a Name or a Bind refers to inside the enclosing functions: the first Bind of a
// variable, or a Func or a Class. It returns the zero Node for a name that none of them binds.
func (n Node) Binding() Node {
	if op := n.Op(); op != outline.Name && op != outline.Bind || n.word(wordEnd) == 0 {
		return Node{}
	}
	return Node{n.Unit, n.word(wordEnd)}
}

// Site returns the declaration that the node is, or a Site with no Decl.
func (n Node) Site() Site {
	if !n.Has(declares) {
		return Site{Unit: n.Unit}
	}
	return Site{n.Unit, &n.Unit.Outline.Decls[n.word(wordText)]}
}

// Within returns the innermost declaration that has the node in it, or a Site with no Decl.
// A field that an assignment or a parameter declares does not count, since that is a method's code.
func (n Node) Within() Site {
	for above := n; above.Unit != nil; above = above.Parent() {
		if site := above.Site(); site.Decl != nil && !site.Assigned {
			return site
		}
	}
	return Site{Unit: n.Unit}
}

// Items yields the children of a Block, with those of each flat Block among them in its place.
func (n Node) Items() iter.Seq[Node] {
	return func(yield func(Node) bool) { n.items(yield) }
}

func (n Node) items(yield func(Node) bool) bool {
	for _, kid := range n.Kids() {
		if kid.Op() == outline.Block && kid.Has(outline.Flat) && !kid.Has(declares) {
			if !kid.items(yield) {
				return false
			}
		} else if kid.Exists() && !yield(kid) {
			return false
		}
	}
	return true
}
