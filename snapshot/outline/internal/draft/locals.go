package draft

import (
	"slices"

	"github.com/needle/needle/snapshot/outline"
)

// A Binding is what a local name stands for.
type Binding struct {
	Name  string
	Type  *outline.Expr
	Local int32
	// Depth is that of the block it lives in, and Numbered of that in which it got its present local.
	Depth, Numbered int
	// Params has the locals of the parameters, if its value is a function literal.
	Params []int32
	// Member is the field that a pattern may have bound it to by reference.
	Member *outline.Expr

	// shared marks one that a reference or a closure can change.
	shared bool
	hides  *Binding
}

// The Local of a binding that has none.
const (
	OnlyType = -1
	IsGlobal = -2
)

// A fork remembers the local that an outer variable goes back to when a block ends.
type fork struct {
	binding        *Binding
	local          int32
	numbered, line int
}

// NewLocal numbers one more local.
func (d *Draft) NewLocal() int32 {
	d.Decl.Locals++
	return int32(d.Decl.Locals - 1)
}

// Bind declares a variable in the present block.
func (d *Draft) Bind(name string, typ *outline.Expr) *Binding {
	return d.BindAs(name, typ, d.NewLocal())
}

// BindAs declares a name whose local is already numbered, or that has none.
func (d *Draft) BindAs(name string, typ *outline.Expr, local int32) *Binding {
	if d.Bindings == nil {
		d.Bindings = map[string]*Binding{}
	}
	b := &Binding{Name: name, Type: typ, Local: local, Depth: d.Depth, Numbered: d.Depth, hides: d.Bindings[name]}
	d.Bindings[name], d.Bound = b, append(d.Bound, b)
	return b
}

// Touch records a use of a variable.
func (d *Draft) Touch(b *Binding, group int32, mode outline.Mode, line int) {
	d.Share(b, mode)
	d.Record(outline.Use{Form: outline.Local, Name: b.Name, Local: b.Local, Mode: mode, Group: group}, line)
}

// Share notes whether a use lets a reference or a closure change a variable.
func (d *Draft) Share(b *Binding, mode outline.Mode) {
	b.shared = b.shared || mode&outline.Address != 0 || b.Depth < d.Closure
}

// Imply records a use of a local that the source does not name.
func (d *Draft) Imply(local, group int32, mode outline.Mode, line int) {
	d.Record(outline.Use{Form: outline.Local, Local: local, Mode: mode, Group: group}, line)
}

// Overwrite gives a variable a new local, so that the rest of the block sees
// this value and none that came before, or that a sibling block stores.
func (d *Draft) Overwrite(b *Binding, line int) {
	if b.Local < 0 || b.shared || b.Depth < d.Closure {
		return
	}
	if b.Numbered < d.Depth {
		d.forks = append(d.forks, fork{b, b.Local, b.Numbered, line})
	}
	b.Local, b.Numbered = d.NewLocal(), d.Depth
}

// InBlock runs f in a nested scope, whose statements depend on a guard.
// What follows sees the values that it stored in outer variables.
func (d *Draft) InBlock(guard int32, f func()) {
	outer, bound, forks := d.Guard, len(d.Bound), len(d.forks)
	d.Guard = guard
	d.Depth++
	f()
	d.Depth--
	d.Guard = outer
	for _, fork := range d.forks[forks:] {
		b, join := fork.binding, d.NewStatement()
		d.Imply(b.Local, join, outline.Read, fork.line)
		b.Local, b.Numbered = fork.local, fork.numbered
		d.Imply(b.Local, join, outline.Write, fork.line)
	}
	d.forks = d.forks[:forks]
	// A name may outlive the block that binds it, as Python's do.
	ends := func(b *Binding) bool { return b.Depth > d.Depth }
	for _, b := range slices.Backward(d.Bound[bound:]) {
		if ends(b) {
			d.Bindings[b.Name] = b.hides
		}
	}
	d.Bound = d.Bound[:bound+len(slices.DeleteFunc(d.Bound[bound:], ends))]
}
