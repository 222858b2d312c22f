package outline

import "strconv"

// A Use is one appearance of a name or a string literal in a declaration.
type Use struct {
	// Name is the identifier, or the literal's value. It is empty for a local
	// that is only implied, such as a closure's parameter where that is called.
	Name string
	// Of is what a member is selected from, or nil where the syntax does not show it.
	// For a global it is the type or namespace that is searched before the file, or an [Alias].
	Of   *Expr
	Form Form
	// Arguments is the number that a call has, where overloads are told apart by it.
	Arguments uint8
	Mode      Mode
	// Local numbers a local variable within its declaration.
	Local int32
	// Group is an index into the declaration's groups.
	Group int32
	Line  int32
}

// Form says how a use is written.
type Form uint8

// The forms of a use.
const (
	// Global is a bare name that nothing inside the declaration binds.
	Global Form = iota + 1
	// Member is a name selected from a value, a type or a package.
	Member
	Local
	Literal
)

// Mode is a set of things that a use does.
type Mode uint16

// The modes of a use.
const (
	Read Mode = 1 << iota
	Write
	Call
	// Address: a reference is handed on, for something else to write through.
	Address
	// Base: only a member of this is read or written.
	Base
	// Revises: the value written depends on the old one, as in i++.
	Revises
	// Compared: it is tested for equality, or is a case.
	Compared
	// Key: it indexes a collection. With Write, it names the entry that is set.
	Key
	// Fragment: it is joined to something else.
	Fragment
	// Unordered: the use is in a loop or a closure, so it may see what later statements write.
	Unordered
)

// Is reports whether the use has any of the modes.
func (u *Use) Is(modes Mode) bool { return u.Mode&modes != 0 }

// Positional returns the name of a member use that sets the field at an index,
// in a literal that names none.
func Positional(index int) string { return "#" + strconv.Itoa(index) }

// EveryField is the name of a member use that fills a record from a mapping, as in Config(**values).
const EveryField = "**"

// Keyed returns the name of a member use that stands for a dictionary's key.
func Keyed(key string) string { return "[" + key + "]" }

// NoGroup stands for a missing parent or guard.
const NoGroup = -1

// A Group is a statement, or a part of one whose value is distinct from that
// of its neighbours. Groups tell what a use shares a value with: in
// f(a, T{X: b, Y: c}), b reaches X and f, and neither a nor Y.
type Group struct {
	Shape Shape
	// Binds marks a call or a literal that is handed an [Address]. A language need not set it.
	Binds bool
	// Count is the position of an argument, or the number that a call has. It
	// is 1 for a tag that adds a name to a declaration's own.
	Count int16
	// Parent is the earlier group that this one's value goes into.
	Parent int32
	// Guard is the earlier group whose value decides whether this one runs.
	Guard int32
	// Label is the name called, the type built, the key set, an argument's keyword, or the key of a tag.
	Label string
}

// Shape says what a group is.
type Shape uint8

// The shapes of a group.
const (
	// Statement is also a condition, or the initial value of a variable.
	Statement Shape = iota + 1
	// Return gives the declaration's result. One that can give only an error is a Statement.
	Return
	// Invocation holds what is called, and its receiver.
	Invocation
	Argument
	// Composite is a literal of a struct or a collection.
	Composite
	// Entry is one member of a Composite, with its value.
	Entry
	// Tag is one tag or attribute on a declaration. Its literals are the names that it gives.
	Tag
)

// An Expr is the little of an expression that decides its type. It is resolved
// later, against other files. A nil Expr is one whose type the syntax does not show.
type Expr struct {
	Op Op
	// Index picks one of the results of a call.
	Index int16
	Name  string
	Of    *Expr
	// By is the type of a Collection's keys, if it has any.
	By *Expr
}

// Op says how an Expr is built. Pointers and references are left out.
type Op uint8

// The operations. The zero Op is a type that is not known.
const (
	// Named is Name, in the scope of Of, if that is set, and then of the file.
	Named Op = iota + 1
	// Selected is the member Name of Of.
	Selected
	// Result is what calling, or converting to, Of gives.
	Result
	// Element is what the collection Of holds.
	Element
	// KeyOf is what the collection Of is indexed by.
	KeyOf
	// Collection is a collection of Of.
	Collection
	// Instance is the generic type Of, with arguments.
	Instance
	// Inline is a type without a name whose members the declaration itself owns.
	Inline
	// Other is a type that has no member declared in any outline.
	Other
	// Own is the declaration in the same file whose full name is Name.
	Own
	// Held is a value of type Of, in the local variable Name.
	Held
	// Alias is what an import calls Name, in the scope Of.
	Alias
	// Accepted is the type of parameter Index of the function Of.
	Accepted
	// Built is a call of the type Of. Its members are the fields that its arguments, by keyword or position, are stored in.
	Built
)
