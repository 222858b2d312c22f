package outline

// A Tokenizer is a [Language] that can also give a file token by token. With one,
// evidence that rests on a write need not rest on all of the function round it.
type Tokenizer interface {
	// Syntax returns nil if any of the file does not parse.
	Syntax(source []byte) *Syntax
}

// Syntax is a file without its layout. It is made when needed, and not kept.
type Syntax struct {
	Tokens []Token
	// Phrases nest, and each comes before those inside it.
	Phrases []Phrase
}

// A Token is one word, sign or literal.
type Token struct {
	Text string
	Line int32
	// Name marks an identifier, and Exit what may leave its block, such as "return".
	Name, Exit bool
}

// A Phrase is the tokens from First up to End.
type Phrase struct {
	Role       Role
	First, End int
}

// Role says what a phrase is.
type Role uint8

// The roles. Tokens in no Step or Control of their own count as part of the one round them.
const (
	// Step is a statement, or a keyed entry of a literal or a call.
	Step Role = iota + 1
	// Control is a statement that only decides which of the steps directly inside it run.
	Control
	// Formal is a parameter.
	Formal
	// List holds steps that are part of a value: a literal, or a block in an expression.
	List
	// Loop is code that may run again.
	Loop
	// Closure is a function, with its parameters.
	Closure
)

// Open starts a phrase at the next token, and returns what ends it.
func (s *Syntax) Open(role Role) (end func()) {
	i := len(s.Phrases)
	s.Phrases = append(s.Phrases, Phrase{Role: role, First: len(s.Tokens)})
	return func() { s.Phrases[i].End = len(s.Tokens) }
}

// syntax remembers only the last file, since a file's declarations are asked about together.
func (s *Source) syntax(unit *Unit) *Syntax {
	if tokenizer, ok := unit.reader.(Tokenizer); s.tokenized != unit.Path {
		if s.tokenized, s.tokens = unit.Path, nil; ok && len(unit.Outline.Unparsed) == 0 {
			s.tokens = tokenizer.Syntax(s.Text(unit.File))
		}
	}
	return s.tokens
}
