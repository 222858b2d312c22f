//go:build cgo

package engine

import (
	"slices"
	"strings"

	"github.com/needle/needle/internal/words"
)

// This file removes macros from the headings of C and C++ declarations, recognising them by position and spelling.

const (
	qualifiers = "static extern inline const volatile register virtual explicit friend constexpr consteval constinit mutable typedef typename " +
		"thread_local _Thread_local _Noreturn restrict override final noexcept throw try requires"
	primitives = "void char short int long float double signed unsigned bool _Bool wchar_t auto decltype __int64 __int128"
	typeKeys   = "struct class union enum"
)

// maxTerms bounds the names in one heading.
const maxTerms = 128

// A piece is a declaration that contains no others.
type piece struct {
	start, end int
	// body is the offset of a function's body, or 0.
	body    int
	inClass bool
}

// A term is one name in a heading, with any scope before it and any arguments after it.
type term struct {
	// from, group and to are indexes of tokens. group is that of the bracket before the arguments, or 0.
	from, group, to int
	word            string
	macro           bool
}

func (t term) isPlain() bool { return !t.macro && !words.In(t.word, qualifiers) }

// looksLikeMacro reports whether a name is in capitals, or is reserved for the compiler.
func looksLikeMacro(name string) bool {
	return len(name) > 1 && name == strings.ToUpper(name) && name != strings.ToLower(name) ||
		!words.In(name, primitives) && strings.HasPrefix(name, "__") && !strings.HasSuffix(name, "_t") || words.In(name, "alignas _Alignas _Pragma asm")
}

func (t *translation) word(i int) string {
	if i < 0 || i >= len(t.code) {
		return ""
	}
	return t.code[i].text
}

// declarations processes the declarations between two tokens. class is "" outside a class.
func (t *translation) declarations(i, end int, class string, depth int) {
	for i < end && depth < maxConditionals {
		i = max(i+1, t.declaration(i, end, class, depth))
	}
}

// declaration processes the declaration that starts at a token, and returns the index after it.
func (t *translation) declaration(first, end int, class string, depth int) int {
	terms, stop := t.terms(first, end, class)
	onlyMacros := !slices.ContainsFunc(terms, term.isPlain)
	next := t.word(stop)
	switch {
	case len(terms) == maxTerms:
		last := min(t.until(stop, end, ";"), end-1)
		t.skip(t.code[first].start, t.code[last].end())
		return last + 1
	case words.In(next, "public private protected signals slots Q_SIGNALS Q_SLOTS") && onlyMacros:
		t.hide(terms...)
		for i := stop; i < end && i < stop+3; i++ {
			if t.word(i) == ":" {
				t.blank(t.code[stop].start, t.code[i].end())
				return i + 1
			}
		}
		return stop + 1
	case next == "namespace" || strings.HasPrefix(next, `"`) && t.word(stop+1) == "{":
		t.hide(terms...)
		open := t.until(stop, end, "{ ;")
		if t.word(open) != "{" {
			return open + 1
		}
		if next != "namespace" && stop > 0 { // extern "C"
			t.blank(t.code[stop-1].start, t.code[open].end())
			t.blank(t.code[t.closers[open]].start, t.code[t.closers[open]].end())
		} else if names, _ := t.terms(stop+1, open, ""); len(names) > 1 {
			t.hide(names[1:]...)
		}
		t.declarations(open+1, t.closers[open], "", depth+1)
		return t.closers[open] + 1
	case stop >= end || next == "using" || next == "static_assert" || next == "_Static_assert":
		if t.hide(terms...); stop >= end {
			return end
		}
		return t.piece(stop, t.until(stop, end, ";"), 0, class)
	case onlyMacros && len(terms) > 0 && terms[len(terms)-1].group > 0 && (len(terms) == 1 || terms[len(terms)-2].group > 0 || !terms[len(terms)-2].macro):
		return t.macroCall(first, terms, stop, end, class)
	case onlyMacros && len(terms) == 1 && next == ";":
		t.hide(terms...)
		t.blank(t.code[stop].start, t.code[stop].end())
		return stop + 1
	}
	if key := slices.IndexFunc(terms, func(t term) bool { return words.In(t.word, typeKeys) }); key >= 0 && (next == "{" || next == ":") && t.declared(terms) < 0 &&
		(terms[len(terms)-1].group == 0 || len(terms) == key+2) {
		if open := t.until(stop, end, "{ ;"); t.word(open) == "{" {
			return t.typeDefinition(terms, key, open, end, depth)
		}
	}
	isFunction := t.stripHeading(terms, next, class)
	last := t.until(stop, end, "{ ;")
	for t.word(last) == "{" && (next == "=" || next != "{" && next != ":" && !isFunction || !isFunction && last > first || next == ":" && t.code[last-1].isWord()) {
		last = t.until(t.closers[last]+1, end, "{ ;") // these braces have a value in them
	}
	if t.word(last) != "{" {
		return t.piece(first, last, 0, class)
	}
	body := last
	t.stripBody(body)
	for last = t.closers[last]; t.word(last+1) == "catch"; {
		last = t.closers[min(t.until(last+1, end, "{"), len(t.code)-1)]
	}
	return t.piece(first, last, body, class)
}

// dropConventions removes the calling convention from each (MACRO *name)(parameters).
func (t *translation) dropConventions() {
	var kept []lexeme
	for i, token := range t.code {
		if t.word(i-1) == "(" && t.word(i+1) == "*" && t.word(i+3) == ")" && t.word(i+4) == "(" && looksLikeMacro(token.text) {
			t.erase(term{from: i, to: i + 1})
		} else {
			kept = append(kept, token)
		}
	}
	t.code = kept
}

// stripBody removes the macros that are a statement without a semicolon, or a qualifier before a type.
func (t *translation) stripBody(open int) {
	starts := true
	for i := open + 1; i < t.closers[open]; i++ {
		token, next := t.code[i], t.code[i+1]
		if token.text == "*" && next.text == "[" { // the grammar lacks new T*[n]
			t.blank(token.start, token.end())
		}
		alone := starts && strings.Contains(t.source[token.end():next.start], "\n") && (next.isWord() || next.text == "}" && t.word(i-1) != "{")
		if token.isWord() && (alone || words.In(next.text, primitives) || next.text == "const" && t.word(i+2) != "*" && words.In(t.word(i+2), primitives)) && looksLikeMacro(token.text) {
			t.erase(term{from: i, to: i + 1})
		} else {
			starts = words.In(token.text, "; { }")
		}
	}
}

// until returns the index of the first of some punctuation tokens outside brackets, or else end.
func (t *translation) until(i, end int, signs string) int {
	for ; i < end && !words.In(t.word(i), signs); i++ {
		i = t.closers[i]
	}
	return min(i, end)
}

func (t *translation) piece(first, last, body int, class string) int {
	p := piece{start: t.code[first].start, end: t.code[min(last, len(t.code)-1)].end(), inClass: class != ""}
	if body > 0 {
		p.body = t.code[body].start
	}
	if first != body && first < last && t.word(last) != "" && (body > 0 || t.word(last) == ";") {
		t.pieces = append(t.pieces, p)
	}
	return last + 1
}

// terms splits a heading, and returns the index of the token that ends it.
func (t *translation) terms(i, end int, class string) (terms []term, stop int) {
	for i < end {
		if len(terms) == maxTerms {
			return terms, i
		}
		switch word := t.word(i); {
		case word == "template" && t.word(i+1) == "<":
			t.hide(terms...)
			terms, i = nil, max(i+2, t.angled(i+1, end))
		case word == "[":
			i = t.closers[i] + 1
		case words.In(word, "* & && ^") || word[0] == '"' && t.word(i+1) != "{":
			i++
		case words.In(word, "namespace using static_assert _Static_assert") ||
			words.In(word, "public private protected signals slots Q_SIGNALS Q_SLOTS") && (t.word(i+1) == ":" || t.word(i+2) == ":") && class != "":
			return terms, i
		case t.code[i].isWord() || word == "::" || word == "~":
			next := t.term(i, end)
			next.macro = next.macro && next.word != class
			terms, i = append(terms, next), next.to
		default:
			return terms, i
		}
	}
	return terms, end
}

func (t *translation) term(i, end int) term {
	made := term{from: i}
	for {
		for t.word(i) == "::" || t.word(i) == "~" {
			i++
		}
		made.word = t.word(i)
		if i++; made.word == "operator" {
			for i++; i < end && t.word(i) != "(" && t.word(i) != ";"; {
				i++
			}
		} else if t.word(i) == "<" {
			i = max(i, t.angled(i, end))
		}
		if t.word(i) != "::" || i >= end || words.In(made.word, qualifiers) || words.In(made.word, primitives) || i == made.from+1 && t.code[i].start > t.code[i-1].end() {
			break
		}
	}
	made.macro = i == made.from+1 && looksLikeMacro(made.word)
	declarator := words.In(t.word(i+1), "* & ^") && made.word != "decltype" || words.In(made.word, primitives) && made.word != "decltype"
	if t.word(i) == "(" && i < end && !declarator && (made.macro || t.word(t.closers[i]+1) != "(") {
		made.group, i = i, t.closers[i]+1
	}
	made.to = min(i, end)
	return made
}

// angled returns the index after the arguments of a template, or 0 if they do not end.
func (t *translation) angled(i, end int) int {
	const longest = 512
	for depth, last := 0, min(end, i+longest); i < last && !words.In(t.word(i), "; { }"); i = t.closers[i] + 1 {
		if t.word(i) == "<" {
			depth++
		} else if t.word(i) == ">" {
			if depth--; depth == 0 {
				return i + 1
			}
		}
	}
	return 0
}

// hide takes the macros among some terms out of the code.
func (t *translation) hide(terms ...term) {
	for _, hidden := range terms {
		if hidden.macro {
			t.erase(hidden)
		}
	}
}

func (t *translation) erase(hidden term) {
	t.blank(t.code[hidden.from].start, t.code[hidden.to-1].end())
	t.hidden = append(t.hidden, t.code[hidden.from:hidden.to])
}

// macroCall processes a macro that expands to declarations, or to the heading of a body.
func (t *translation) macroCall(first int, terms []term, stop, end int, class string) int {
	last := terms[len(terms)-1]
	t.hide(terms[:len(terms)-1]...)
	call, from := t.code[last.from:last.to], t.code[last.from].start
	if next := t.until(stop, end, "{ ;"); t.word(next) == "{" && !words.In(t.word(stop), "= :") {
		t.blank(t.code[first].start, t.code[next].start)
		copy(t.text[from:t.code[next].start], "t f()")
		t.headed[t.code[next].start] = call
		return t.piece(last.from, t.closers[next], next, class)
	}
	stop = min(t.until(stop, end, ";"), end-1)
	t.blank(t.code[first].start, t.code[stop].end())
	if class == "" {
		t.statements = append(t.statements, t.code[last.from:stop+1])
	} else {
		t.hidden = append(t.hidden, t.code[last.from:stop+1])
	}
	return stop + 1
}

// typeDefinition processes a type with a body.
func (t *translation) typeDefinition(terms []term, key, open, end, depth int) int {
	t.hide(terms[:key]...)
	names := slices.DeleteFunc(slices.Clone(terms[key+1:]), func(t term) bool { return t.word == "final" || words.In(t.word, typeKeys) })
	name := slices.IndexFunc(names, term.isPlain)
	if name < 0 && len(names) > 0 && names[len(names)-1].group == 0 {
		name = len(names) - 1
	}
	class := "{}"
	for i, other := range names {
		if i == name {
			class = other.word
		} else {
			t.hide(other)
		}
	}
	if terms[key].word != "enum" {
		t.declarations(open+1, t.closers[open], class, depth+1)
	}
	// Attributes may follow the body, or the variable after that.
	after, _ := t.terms(t.closers[open]+1, end, "")
	for _, other := range after {
		if other.group > 0 || slices.ContainsFunc(after, term.isPlain) || terms[0].word != "typedef" && strings.HasPrefix(other.word, "__") {
			t.hide(other)
		}
	}
	last := t.until(t.closers[open]+1, end, ";")
	if terms[key].word == "enum" {
		return t.piece(terms[0].from, last, 0, "")
	}
	return last + 1
}

// declared returns the index of the term that is a function's name, or -1.
func (t *translation) declared(terms []term) int {
	if i := slices.IndexFunc(terms, func(t term) bool { return t.group > 0 && t.isPlain() && t.word != "decltype" }); i >= 0 {
		return i
	}
	// A name in capitals is a function's if no variable's comes before it.
	count := 0
	for i, one := range terms {
		switch {
		case one.group > 0 && one.macro && count > 0 && (count == 1 || !terms[i-1].isPlain() || words.In(terms[i-1].word, primitives)):
			if !slices.ContainsFunc(terms[i:], term.isPlain) && t.word(one.group+1) != "(" && !words.In(terms[i-1].word, typeKeys) {
				return i
			}
		case one.group == 0 && !words.In(one.word, qualifiers) && !words.In(one.word, typeKeys):
			count++
		}
	}
	return -1
}

// stripHeading reduces a heading to one type and one name, and reports whether it is a function's.
func (t *translation) stripHeading(terms []term, next, class string) (isFunction bool) {
	name := t.declared(terms)
	switch isFunction = name >= 0; {
	case isFunction:
	case next == "(": // the name is in brackets
		name, isFunction = len(terms), true
	default:
		name = len(terms) - 1
		for i := name; i > 0 && terms[i].macro; i-- {
			if before := terms[i-1]; before.isPlain() && !words.In(before.word, primitives) && !words.In(before.word, typeKeys) && !strings.HasSuffix(before.word, "_t") &&
				slices.ContainsFunc(terms[:i-1], func(t term) bool { return t.isPlain() && !words.In(t.word, typeKeys) || terms[i].group > 0 && t.macro }) {
				name = i - 1
			}
		}
	}
	if name < 0 {
		return false
	}
	if name < len(terms) {
		for _, after := range terms[name+1:] {
			if after.macro || isFunction && next != ";" && next != "," && after.isPlain() { // otherwise it may be a K&R parameter
				t.erase(after)
			}
		}
		if isFunction {
			t.stripParameters(terms[name].group)
		}
	}
	t.keepOneType(terms[:name], name < len(terms) && t.hasNoType(terms[name], class))
	return isFunction
}

// hasNoType reports whether a name is a constructor's or a destructor's.
func (t *translation) hasNoType(name term, class string) bool {
	return name.group > 0 && (name.word == class || t.word(name.group-2) == "~" || t.word(name.group-2) == "::" && t.word(name.group-3) == name.word)
}

// keepOneType erases, from the words before a name, all that cannot be part of its type.
func (t *translation) keepOneType(terms []term, none bool) {
	var candidates []term
	for i, one := range terms {
		switch {
		case words.In(one.word, primitives) || words.In(one.word, typeKeys):
			none = true
		case words.In(one.word, qualifiers) || i > 0 && words.In(terms[i-1].word, typeKeys) && (!one.macro || i == len(terms)-1):
		default:
			candidates = append(candidates, one)
		}
	}
	rank := func(one term) int {
		switch {
		case !one.macro:
			return 3
		case one.group == 0 && words.In(t.word(one.to), "* &"):
			return 2
		case one.group == 0 || t.until(one.group+1, one.to-1, ",") == one.to-1 && t.code[one.group+1].isWord() && !strings.HasPrefix(one.word, "_"):
			return 1
		}
		return 0
	}
	best := -1
	for i, one := range candidates {
		if !none && rank(one) > 0 && (best < 0 || rank(one) >= rank(candidates[best])) {
			best = i
		}
	}
	for i, one := range candidates {
		if i != best {
			t.erase(one)
		} else if one.macro && one.group > 0 { // the macro is given the type
			t.erase(term{from: one.from, to: one.group + 1})
			t.blank(t.code[one.to-1].start, t.code[one.to-1].end())
		}
	}
}

func (t *translation) stripParameters(open int) {
	for i, end := open+1, t.closers[open]; open > 0 && i < end; {
		terms, stop := t.terms(i, end, "")
		if last := len(terms) - 1; last > 1 && len(terms[last].word) > 2 && looksLikeMacro(terms[last].word[:2]) {
			terms[last].macro = true // no parameter starts with two capitals
		}
		if count := len(slices.DeleteFunc(slices.Clone(terms), func(t term) bool { return words.In(t.word, qualifiers) })); count > 2 && t.word(stop) != "(" &&
			slices.ContainsFunc(terms, func(t term) bool { return t.macro }) && t.declared(terms) < 0 {
			t.stripHeading(terms, ",", "")
		}
		i = t.until(stop, end, ",") + 1
	}
}
