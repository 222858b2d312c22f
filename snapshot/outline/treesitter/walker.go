//go:build cgo

package treesitter

import (
	"cmp"
	"maps"
	"slices"

	"github.com/needle/needle/snapshot/outline"
	"github.com/needle/needle/snapshot/outline/internal/draft"
)

// A walker collects the uses of one declaration.
type walker struct {
	*reader
	draft.Draft
	index int
	in    *scope
	// names is where a bare name that is no local is sought first.
	names *outline.Expr
	// opened is the line on which the present block starts.
	opened  int
	returns outline.Shape
	result  *outline.Expr
	// inBase is set while "super" is read as its class's base, which may itself say "super".
	inBase bool
}

func newWalker(r *reader, index int, in *scope) *walker {
	return &walker{reader: r, Draft: draft.New(r.file.Decls[index]), index: index, in: in, names: in.names, returns: outline.Statement}
}

func (w *walker) finish() {
	w.Decl.Uses, w.Decl.Groups = slices.Clone(w.Decl.Uses), slices.Clone(w.Decl.Groups)
	w.file.Decls[w.index] = w.Decl
}

// captures returns the types of the names that a declaration inside this one can see.
func (w *walker) captures() map[string]*outline.Expr {
	if len(w.Bound) == 0 {
		return w.in.captured
	}
	w.visits -= len(w.in.captured)
	captured := map[string]*outline.Expr{}
	maps.Copy(captured, w.in.captured)
	for _, b := range w.Bound {
		if b.Local != draft.IsGlobal {
			captured[b.Name] = b.Type
		}
	}
	return captured
}

func (w *walker) use(use outline.Use, at *node) { w.Record(use, w.line(at.start)) }

func (w *walker) imply(local, group int32, mode outline.Mode, at *node) {
	w.Imply(local, group, mode, w.line(at.start))
}

// writeOwn records that a variable or a field is given its initial value.
func (w *walker) writeOwn(name string, group int32, at *node) {
	use := outline.Use{Form: outline.Global, Name: name, Mode: outline.Write, Group: group}
	if w.Decl.Owner != "" {
		use.Form, use.Of = outline.Member, own(w.Decl.Owner)
	}
	w.use(use, at)
}

// local records a use of a binding, and returns its type.
func (w *walker) local(b *draft.Binding, group int32, mode outline.Mode, at *node) *outline.Expr {
	if b.Local < 0 {
		return b.Type
	}
	w.Touch(b, group, mode, w.line(at.start))
	return &outline.Expr{Op: outline.Held, Name: b.Name, Of: b.Type}
}

func (w *walker) inBlock(guard int32, at *node, f func()) {
	outer := w.opened
	w.opened = w.line(at.start)
	w.InBlock(guard, f)
	w.opened = outer
}

func (w *walker) typeParameters(n *node) {
	for _, parameter := range n.part("type_parameters").operands() {
		name := cmp.Or(parameter.part("name"), parameter.first("0"), parameter)
		w.BindAs(name.lastName(), w.typeExpr(parameter.first("bounds/0"), w.NewStatement()), draft.OnlyType)
	}
}
