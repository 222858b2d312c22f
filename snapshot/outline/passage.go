package outline

import (
	"slices"
	"sort"
	"strings"
	"unicode"

	"github.com/needle/needle/internal/words"
)

const (
	// maxSought bounds the uses that one passage is cut for.
	maxSought = 256
	// A name with one of exitWords in it is taken to end the program or the function.
	exitWords = "panic panicf panicln exit goexit fatal fatalf fatalln abort die quit bail ensure assert unreachable unimplemented todo"
	// wildWords reach code or variables in ways that names and order do not show.
	wildWords = "goto eval exec locals globals vars arguments"
	// inertNames tie no statement to another, unless a local has the name.
	inertNames = "_ nil true false len cap make new append int string bool byte error str isinstance Some None Ok Err undefined"
)

// A passage is one declaration, cut into the pieces that can be left out of it.
type passage struct {
	unit   *Unit
	tokens []Token
	// pieces is in source order. The first is all that no other has.
	pieces []piece
	// owner has the innermost piece of each token.
	owner []int
	// sought has the tokens of the uses, in order.
	sought []int
	// limit is the token from which on nothing runs before any of those.
	limit int
	// silent marks the tokens of closures that have none of those, and whose exits leave only themselves.
	silent []bool
}

type piece struct {
	Phrase
	parent int
	// after is the first piece that is not inside this one.
	after int
	// reach is the end of the piece, or of the outermost loop or closure round it.
	reach                 int
	exits, calls, closure bool
	mentions              []mention
	kept                  keeping
}

// A mention is a name in a piece.
type mention struct {
	name string
	hold hold
}

// A hold says how much of a variable a mention could read or change.
type hold uint8

const (
	// target: only a member of it is being set.
	target hold = iota
	selected
	receiver
	bare
)

// cut returns nil if a use cannot be placed, or if the declaration has code that cannot be followed.
func cut(syntax *Syntax, site Site, uses []*Use) *passage {
	from := func(line int) int {
		return sort.Search(len(syntax.Tokens), func(i int) bool { return int(syntax.Tokens[i].Line) >= line })
	}
	first, end := from(site.Start-site.Lead), from(site.End+1)
	p := &passage{unit: site.Unit, tokens: syntax.Tokens[first:end], owner: make([]int, end-first), silent: make([]bool, end-first)}
	for _, use := range uses {
		count := len(p.sought)
		for i := from(int(use.Line)); first <= i && i < end && syntax.Tokens[i].Line == use.Line; i++ {
			if strings.Trim(syntax.Tokens[i].Text, "\"'`#") == strings.Trim(use.Name, "[]") {
				p.sought = append(p.sought, i-first)
			}
		}
		if len(p.sought) == count || len(p.sought) > maxSought {
			return nil
		}
	}
	p.sought = slices.Compact(slices.Sorted(slices.Values(p.sought)))

	var phrases []Phrase
	start := sort.Search(len(syntax.Phrases), func(i int) bool { return syntax.Phrases[i].First >= first })
	for _, phrase := range syntax.Phrases[start:] {
		if phrase.First >= end {
			break
		}
		if phrase.First < phrase.End && phrase.End <= end {
			phrases = append(phrases, Phrase{phrase.Role, phrase.First - first, phrase.End - first})
		}
	}
	// What stands round a function's parameters and body is always kept.
	body := Phrase{End: len(p.tokens)}
	if site.Kind == Function {
		i := slices.IndexFunc(phrases, func(f Phrase) bool { return f.Role == Closure && p.seeks(f) })
		if i < 0 {
			return nil
		}
		body, phrases = phrases[i], phrases[i+1:]
	}
	p.pieces = []piece{{Phrase: Phrase{End: len(p.tokens)}, parent: -1}}
	p.divide(phrases, body, 0, true, 0)
	p.pieces[0].after = len(p.pieces)
	if slices.ContainsFunc(p.sought, func(i int) bool { return p.owner[i] == 0 }) || !p.read(site, uses) {
		return nil
	}
	return p
}

func (p *passage) seeks(f Phrase) bool {
	i, _ := slices.BinarySearch(p.sought, f.First)
	return i < len(p.sought) && p.sought[i] < f.End
}

// divide makes pieces of the phrases inside one, and returns those after it. A step is a
// piece if the steps round it are open: they are statements that run for their
// effect, or they stand beside a use. The rest are parts of a value.
func (p *passage) divide(phrases []Phrase, within Phrase, parent int, open bool, reach int) []Phrase {
	for len(phrases) > 0 && phrases[0].First < within.End {
		f := phrases[0]
		phrases = phrases[1:]
		switch {
		case f.Role == List:
			phrases = p.divide(phrases, f, parent, p.seeks(f), reach)
		case f.Role == Loop:
			phrases = p.divide(phrases, f, parent, open, max(reach, f.End))
			if p.seeks(f) {
				p.limit = max(p.limit, f.End)
			}
		case f.Role == Closure:
			p.pieces[parent].closure = true
			for i := f.First; i < f.End && !p.seeks(f) && !p.silent[i]; i++ {
				p.silent[i] = true
			}
			phrases = p.divide(phrases, f, parent, p.seeks(f), len(p.tokens))
			if p.seeks(f) {
				p.limit = len(p.tokens)
			}
		case open:
			own := len(p.pieces)
			p.pieces = append(p.pieces, piece{Phrase: f, parent: parent, reach: max(reach, f.End)})
			for i := f.First; i < f.End; i++ {
				p.owner[i] = own
			}
			phrases = p.divide(phrases, f, own, f.Role == Control, reach)
			p.pieces[own].after = len(p.pieces)
		default:
			phrases = p.divide(phrases, f, parent, false, reach)
		}
	}
	return phrases
}

func (p *passage) text(i int) string {
	if i < 0 || i >= len(p.tokens) {
		return ""
	}
	return p.tokens[i].Text
}

// key returns a name as a mention has it.
func (p *passage) key(name string, member bool) string {
	if member && !p.unit.impliesSelf() {
		return "." + name
	}
	return name
}

// impliesSelf reports whether a field or a method may be named with or without its receiver.
func (u *Unit) impliesSelf() bool { return u.Family == "java" }

func (p *passage) isDot(i int) bool { return words.In(p.text(i), ". ?. ::") }

// read finds what each piece mentions and does, and reports whether all of it can be followed.
func (p *passage) read(site Site, uses []*Use) bool {
	locals := map[string]bool{}
	for _, use := range site.Uses {
		locals[use.Name] = locals[use.Name] || use.Form == Local && use.Name != "_"
	}
	var targets map[int]bool
	if !slices.ContainsFunc(uses, func(use *Use) bool { return use.Is(Call) }) {
		targets = p.targets()
	}
	for i, token := range p.tokens {
		own, member := &p.pieces[p.owner[i]], p.isDot(i-1)
		if !member && !locals[token.Text] && words.In(token.Text, wildWords) {
			return false
		}
		own.calls = own.calls || token.Text == "("
		own.exits = own.exits || token.Exit && !p.silent[i]
		if !token.Name {
			own.mentions = append(own.mentions, interpolated(token.Text)...)
			continue
		}
		called := p.text(i+1) == "(" || p.text(i+1) == "!"
		own.exits = own.exits || called && words.AnyIn(token.Text, exitWords)
		m := mention{p.key(token.Text, member), bare}
		switch field, ok := targets[i]; {
		case field, member && called, !member && !locals[m.name] && words.In(m.name, inertNames):
			continue
		case ok:
			m.hold = target
		case p.isDot(i+1) && p.text(i+3) == "(":
			m.hold = receiver
		case p.isDot(i + 1):
			m.hold = selected
		}
		own.mentions = append(own.mentions, m)
	}
	return true
}

// targets has the names in each a.b.field that is written, and is true for the
// field. A step that has the field twice may also read it, and has none.
func (p *passage) targets() map[int]bool {
	targets, count := map[int]bool{}, map[int]int{}
	for _, i := range p.sought {
		if p.isDot(i - 1) {
			count[p.owner[i]]++
		}
	}
	for _, i := range p.sought {
		if p.isDot(i-1) && count[p.owner[i]] == 1 {
			for targets[i] = true; i >= 2 && p.isDot(i-1) && p.tokens[i-2].Name; i -= 2 {
				targets[i-2] = false
			}
		}
	}
	return targets
}

// interpolated returns the words of a string that may have code between braces.
func interpolated(text string) (mentions []mention) {
	_, code, _ := strings.Cut(text, "{")
	for word := range strings.FieldsFuncSeq(code, func(r rune) bool { return r != '_' && r != '$' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		mentions = append(mentions, mention{word, bare}, mention{"." + word, bare}, mention{strings.Trim(word, "$"), bare})
	}
	return mentions
}
