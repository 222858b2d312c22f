package outline

import (
	"embed"

	"github.com/needle/needle/internal/digest"
)

// Syntax is a file's code as a [Language] hands it over: a tree in one small
// vocabulary, which is the same for every language. A nil child stands for a
// part that is left out.
//
// Whatever a language does implicitly, its reader writes out with the flag
// [Implicit]. A loop over xs, for one, binds the result of calling xs's
// iteration methods, and [Traits.Builtins] says what those give.
type Syntax struct {
	Op    Op
	Flags Flags
	// Line is that of Text, if there is any, and else the first.
	Line int
	Text string
	Kids []*Syntax
	// Decl is one more than the index of the declaration that this node is, or 0. Text is then its name.
	Decl int
}

// Op says what a node is. The comment on each lists its children.
type Op uint8

// The kinds of node.
const (
	// Names and values. Types are written with the same nodes as values.

	// Empty is a part that is left out.
	Empty Op = iota
	// Other (parts...) has no rule. Its type is not known, and its value depends on every part.
	Other
	// Name refers to Text. With [Builtin] it is sought only among the built-ins.
	Name
	// Bind declares the local variable or type parameter Text, from here to the end
	// of its scope. It stands in the patterns of Let, Assign, Each and Case.
	Bind
	// Self is the receiver of the method around it, or with [Static] the receiver's type.
	Self
	// Super is the receiver, seen as its type's bases. Called, it is their constructor.
	Super
	// String (holes...) is a string whose value is Text, in which any holes are as they are written.
	String
	// Literal (type) is any other constant, spelt Text. With [Null] it is the lack of a value.
	Literal
	// Select (object) is the member Text of a value, a type or a module. Digits select from a tuple.
	Select
	// Index (object, indexes...) is an element. Of a generic type or function it is a Generic.
	Index
	// Generic (base, arguments...) gives a type or a function its type arguments. A Pair gives one by name.
	Generic
	// Call (callee, arguments...) calls a function, or makes a value of a type. In a pattern it takes one apart.
	Call
	// Pair (key, value) is a keyword argument, or an entry of a Record. Text is the key if that is
	// a member's name, and the key child is then left out.
	Pair
	// Spread (value) stands for the elements of a value or, with [Keyed], for its members.
	Spread
	// Record (type, entries...) is a literal of a struct, an object or a map. In a pattern it takes one apart.
	Record
	// List (elements...) is a literal of [Traits.List].
	List
	// Tuple (elements...) is several values, results, types or patterns.
	Tuple
	// Unary (operand) applies the operator Text. "&" and "*" keep the operand's type, and "!" negates.
	Unary
	// Binary (operands...) applies the operator Text. "&&", "||", "==" and "!=" are spelt so in every
	// language, and "||" is also any operator that picks the first operand which is set.
	Binary
	// Union (alternatives...) is a value or a pattern of any of several types. With [Every] it is of all of them.
	Union
	// Cast (value, type) is a value of a type. As a pattern, it matches that type and binds the first child.
	Cast
	// Is (value, type) tests a value's type. As a function's result, it says that the function tests a parameter's.
	Is

	// Statements. If, Switch and Block have a value where they stand for one.

	// Block (statements...) is a scope, unless it is [Flat]. With [Valued] its last statement gives its value.
	Block
	// Assign (target, value) stores a value. Text is the operator, if the old value has a part in the new.
	Assign
	// If (condition, then, else). What a Let in the condition binds is seen by the branches.
	If
	// Loop (condition, body, step).
	Loop
	// Each (pattern, element, body) binds a pattern to each value that an expression gives in turn.
	Each
	// Switch (subject, cases...).
	Switch
	// Case (patterns, guard, body). The patterns are a flat Block of alternatives, which is empty for the default.
	Case
	// Return (value).
	Return
	// Jump (value) leaves the block in another way. Text is "break", "continue" or "throw".
	Jump
	// Assert (condition) goes on only if the condition is true.
	Assert

	// Definitions. The first child of each is a flat Block of its attributes, annotations, decorators or
	// tags. Each of those is a Name, a Select or a Call, and a struct tag is a Call of its key with its value.

	// Let (attributes, pattern, type, value, else) is a variable, a parameter, a type parameter or a field.
	// A field or a module's variable has its name in Text, and no pattern. A type parameter's type is its bound.
	Let
	// Func (attributes, type parameters, parameters, result, body) is a function, a closure or a function's type.
	// Both kinds of parameter are flat Blocks of Let. A body that is no Block, or is a Valued one, gives the result.
	Func
	// Class (attributes, type parameters, bases, defined as, members) is a type, with or without a name, a
	// [Variant] or a namespace. Bases and members are flat Blocks.
	Class
	// Impl (attributes, type parameters, bases, type, members) gives a type more members or bases.
	Impl
)

// The positions of the children of a definition.
const (
	Attributes = 0

	LetPattern = 1
	LetType    = 2
	LetValue   = 3
	LetElse    = 4

	TypeParams = 1

	FuncParams = 2
	FuncResult = 3
	FuncBody   = 4

	ClassBases   = 2
	ClassType    = 3
	ClassMembers = 4
)

// Flags qualify a node.
type Flags uint32

// The flags.
const (
	// Implicit marks what the source does not spell, which is no use of a name.
	Implicit Flags = 1 << iota
	// Builtin marks a Name that the program cannot redefine.
	Builtin
	// Hoisted marks a Bind whose scope is the whole function. All those of one name are one variable.
	// On a Let, it says that the scope of its variables is the whole block.
	Hoisted
	// Flat marks a Block that is no scope.
	Flat
	// Valued marks a Block whose last statement is its value.
	Valued
	// Null marks the Literal for no value, and its type. On a Let, it says that it may be null.
	Null
	// Keyed marks a Spread of members, and a Variadic parameter that takes keywords.
	Keyed
	// Every marks a Union that is an intersection.
	Every
	// Mutable marks a Unary "&" through which its operand can be written.
	Mutable
	// Macro marks a macro, and a Call of one, whose arguments may not be what they seem.
	Macro
	// Static marks a member that belongs to its type and needs no value of it, and a Self that is that type.
	// On a Receiver, it says that the method is handed the type.
	Static
	// Receiver marks the parameter that a method is called on. It comes first, and takes no argument of such a call.
	Receiver
	// Variadic marks a parameter that takes all further arguments. Its type is that of the collection.
	Variadic
	// Optional marks a parameter that needs no argument, though it has no default. With
	// [Traits.Includes] it also marks a prototype, which only announces a definition. On Kotlin's
	// actual function, it says that any parameter may have a default elsewhere.
	Optional
	// Field marks a constructor's parameter that also declares a field.
	Field
	// Constructor marks a Func that runs when its type is called.
	Constructor
	// Getter and Setter mark the halves of a property, which are used as a field is.
	Getter
	Setter
	// Abstract marks an interface, and a method that has no body of its own.
	Abstract
	// Embedded marks a field through which its owner gains another type's members.
	Embedded
	// Alias marks a Class that is another name for what it is defined as, and not a new type.
	Alias
	// Variant marks a Class that is one case of the type around it. Its fields may be named by digits.
	Variant
	// Scope marks a Class that is a namespace, whose members are named without a receiver.
	// With [Traits.Global] it also marks a Name whose text is a namespace's whole dotted name.
	Scope
	// Private marks a definition that other packages cannot name.
	Private
	// Broken marks a definition whose body did not parse.
	Broken
	// Called marks a Name or a Select that can only be a method, where a field may have the same name.
	Called
	// Typed marks a Name or a Select that can only be a type, where a value may have the same name.
	Typed
	// Unsure marks a name that may not mean what it seems to, as in the body of a macro, a definition
	// that may not be in force where it seems to be, and a Class that has members which are not read.
	Unsure
	// Reassigned is set by Needle, on the first Bind of a variable that is written again.
	Reassigned
	// Tested is set by Needle, on the first Bind of a variable that a condition may narrow.
	Tested
)

//go:embed *.go
var code embed.FS

// Revision changes whenever these definitions do, so that no outline is read from a cache in another sense than it was written.
func Revision() string { return digest.Code(code) }
