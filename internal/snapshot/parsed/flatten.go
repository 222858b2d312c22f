package parsed

import (
	"maps"
	"slices"

	"github.com/needle/needle/snapshot/outline"
)

// flatten turns the file's Syntax into its stored tree, and binds the local names in it.
func (f *Outline) flatten() {
	root := f.Syntax
	if f.Syntax = nil; root == nil {
		root = &outline.Syntax{Op: outline.Block}
	}
	texts, count := map[string]int32{"": 0}, 0
	var gather func(*outline.Syntax)
	gather = func(s *outline.Syntax) {
		if count++; s == nil {
			return
		}
		if s.Decl == 0 {
			texts[s.Text] = 0
		}
		for _, kid := range s.Kids {
			gather(kid)
		}
	}
	gather(root)
	f.strings = slices.Sorted(maps.Keys(texts))
	for i, text := range f.strings {
		texts[text] = int32(i)
	}
	f.tree, f.nodes = make(tree, count*nodeBytes), make([]int, len(f.Decls))
	next := int32(0)
	var store func(*outline.Syntax, int32)
	store = func(s *outline.Syntax, parent int32) {
		at := next
		next++
		f.tree.set(at, wordParent, parent)
		if s != nil {
			flags, text := s.Flags, texts[s.Text]
			if s.Decl > 0 {
				flags, text, f.nodes[s.Decl-1] = flags|declares, int32(s.Decl-1), int(at)
			}
			f.tree.set(at, wordOp, int32(s.Op)|int32(s.Line)<<8)
			f.tree.set(at, wordFlags, int32(flags))
			f.tree.set(at, wordText, text)
			if s.Op == outline.Name || s.Op == outline.Bind {
				return
			}
			for _, kid := range s.Kids {
				store(kid, at)
			}
		}
		f.tree.set(at, wordEnd, next)
	}
	store(root, 0)
	f.tree = f.tree[:int(next)*nodeBytes]
	(&binder{tree: f.tree, visible: map[string]*binding{}}).visit((&Unit{Outline: f}).Root())
}
