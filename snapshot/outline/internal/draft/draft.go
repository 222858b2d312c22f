// Package draft fills in a declaration's uses and groups, and numbers its
// locals, in the same way for every language.
package draft

import (
	"math"

	"github.com/needle/needle/snapshot/outline"
)

// MaxLiteral is the length of the longest string whose text an outline keeps.
const MaxLiteral = 16 << 10

// OperandModes describe a whole operand, and not what it is selected from.
const OperandModes = outline.Compared | outline.Key | outline.Fragment

// A Draft is a declaration that is being read.
type Draft struct {
	Decl outline.Decl
	// Guard decides whether the present block runs.
	Guard int32
	// Unordered is set where statements may run again, or later than they are written.
	Unordered bool
	// Depth is that of the present block, and Closure that of the innermost
	// function's. Names bound outside that are captured.
	Depth, Closure int
	// Bindings has the local names in scope. Bound has them in order, with those that they hide.
	Bindings map[string]*Binding
	Bound    []*Binding

	forks []fork
}

// New starts on a declaration.
func New(decl outline.Decl) Draft { return Draft{Decl: decl, Guard: outline.NoGroup} }

// Group adds a group to the present block.
func (d *Draft) Group(shape outline.Shape, parent int32, label string) int32 {
	d.Decl.Groups = append(d.Decl.Groups, outline.Group{Shape: shape, Parent: parent, Guard: d.Guard, Label: label})
	return int32(len(d.Decl.Groups) - 1)
}

// CountedGroup adds a call with its number of arguments, or an argument with its position.
func (d *Draft) CountedGroup(shape outline.Shape, parent int32, label string, count int) int32 {
	group := d.Group(shape, parent, label)
	d.Decl.Groups[group].Count = int16(min(count, math.MaxInt16))
	return group
}

// NewStatement adds a group whose value goes nowhere.
func (d *Draft) NewStatement() int32 { return d.Group(outline.Statement, outline.NoGroup, "") }

// Record adds a use.
func (d *Draft) Record(use outline.Use, line int) {
	if d.Unordered && use.Form == outline.Local {
		use.Mode |= outline.Unordered
	}
	use.Line = int32(line)
	d.Decl.Uses = append(d.Decl.Uses, use)
}

// OutOfOrder runs f on the body of a loop or a closure.
func (d *Draft) OutOfOrder(f func()) {
	outer := d.Unordered
	d.Unordered = true
	f()
	d.Unordered = outer
}

// Wrap applies an operation to a type that may be unknown.
func Wrap(op outline.Op, of *outline.Expr) *outline.Expr {
	if of == nil {
		return nil
	}
	return &outline.Expr{Op: op, Of: of}
}

// PlainText returns the outline of a file of which nothing is read.
func PlainText(source []byte) *outline.File {
	return &outline.File{Unparsed: []outline.Span{{End: len(source)}}}
}
