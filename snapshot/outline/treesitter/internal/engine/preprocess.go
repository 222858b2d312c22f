//go:build cgo

package engine

import (
	"slices"
	"strings"

	"github.com/needle/needle/internal/words"
	"github.com/needle/needle/snapshot/outline"
)

// A lexeme is a token of C or C++, or a whole directive.
type lexeme struct {
	text  string
	start int
}

func (l lexeme) end() int { return l.start + len(l.text) }

func isWordByte(b byte) bool {
	return b == '_' || b == '$' || b >= 0x80 || '0' <= b && b <= '9' || 'a' <= b|0x20 && b|0x20 <= 'z'
}

func (l lexeme) isWord() bool {
	return l.text != "" && isWordByte(l.text[0]) && (l.text[0] < '0' || l.text[0] > '9') && isWordByte(l.text[len(l.text)-1])
}

func (l lexeme) isDirective() bool { return l.text[0] == '#' }

// lex tokenises source, which starts at an offset in its file, and drops comments. If directives is
// set, each directive is one lexeme.
func lex(source string, offset int, directives bool) (all []lexeme) {
	lineStart, directive := true, -1
	for i := 0; i < len(source); {
		size, isToken := nextLexeme(source[i:])
		switch {
		case source[i] == '\n':
			lineStart, directive = true, -1
		case !isToken:
		case directive >= 0:
			all[len(all)-1].text = source[directive : i+size]
		default:
			if directives && lineStart && source[i] == '#' {
				directive = i
			}
			all, lineStart = append(all, lexeme{source[i : i+size], offset + i}), false
		}
		i += size
	}
	return all
}

// nextLexeme measures the token, the comment or the space that some text starts with.
func nextLexeme(text string) (size int, isToken bool) {
	until := func(from int, closing string) int {
		if i := strings.Index(text[from:], closing); i >= 0 {
			return from + i + len(closing)
		}
		return len(text)
	}
	switch first := text[0]; {
	case strings.HasPrefix(text, "\\\n"), strings.HasPrefix(text, "\\\r\n"):
		return until(0, "\n"), false
	case strings.HasPrefix(text, "\uFEFF"):
		return len("\uFEFF"), false
	case first <= ' ':
		return 1, false
	case strings.HasPrefix(text, "/*"):
		return until(2, "*/"), false
	case strings.HasPrefix(text, "//"):
		return lineEnd(text, 0), false
	case first == '"' || first == '\'':
		return lineEnd(text, first), true
	case isWordByte(first):
		for size < len(text) && (isWordByte(text[size]) || first >= '0' && first <= '9' && (text[size] == '\'' || text[size] == '.')) {
			size++
		}
		if rest := text[size:]; strings.HasPrefix(rest, `"`) && words.In(text[:size], "R LR uR UR u8R") {
			if open := strings.IndexByte(rest[:min(len(rest), 18)], '('); open > 0 {
				return until(size+open, ")"+rest[1:open]+`"`), true
			}
		}
		return size, true
	case len(text) > 1 && words.In(text[:2], ":: -> ## == != <= << && || ++ -- += -= *= /= |= &="):
		return 2, true
	}
	return 1, true
}

// lineEnd measures text up to the end of its line, or past a closing quote if one is given.
func lineEnd(text string, quote byte) int {
	for i := 1; i < len(text); i++ {
		switch {
		case strings.HasPrefix(text[i:], "\\\r\n"):
			i += 2
		case text[i] == '\\' && (quote != 0 || strings.HasPrefix(text[i+1:], "\n")):
			i++
		case text[i] == '\n':
			return i
		case text[i] == quote && quote != 0:
			return i + 1
		}
	}
	return len(text)
}

// A translation is a file prepared for the grammar, which knows nothing about macros. No macro is
// expanded: what the grammar could not read is overwritten with spaces, and recorded here.
type translation struct {
	source string
	// text is what the grammar is given, and code has the tokens that are left in it.
	text []byte
	code []lexeme
	// includes has the paths, and macros the words of each #define.
	includes []lexeme
	macros   [][]lexeme
	// renamed has the macros that take no arguments.
	renamed, undefined map[string]bool
	// regions gives the conditions on which the code from each offset on is compiled.
	regions []region
	// hidden has the tokens of #if conditions, and of macros inside declarations. statements has the
	// macros that expand to whole declarations.
	hidden, statements [][]lexeme
	// headed has, by the offset of a body, the macro that stands for its heading.
	headed  map[int][]lexeme
	pieces  []piece
	skipped []outline.Span
	// closers has, for each opening bracket in code, the index of the closing one.
	closers []int
}

type region struct {
	start     int
	condition string
}

// A conditional is an #if that is still open.
type conditional struct {
	outer, text string
	// branches has the index in code at which each starts.
	branches []int
	// off marks a branch that is never compiled, and done that no later one can be.
	off, done bool
}

// maxConditionals bounds how deep they nest.
const maxConditionals = 64

// translate applies the directives. It returns nil if they nest too deep.
func translate(source string) *translation {
	t := &translation{source: source, text: []byte(source), renamed: map[string]bool{}, undefined: map[string]bool{}, headed: map[int][]lexeme{}, regions: []region{{}}}
	var open []conditional
	all := lex(source, 0, true)
	for i, token := range all {
		off := slices.ContainsFunc(open, func(c conditional) bool { return c.off })
		if !token.isDirective() && !off {
			t.code = append(t.code, token)
			continue
		}
		t.blank(token.start, token.end())
		parts := lex(token.text[1:], token.start+1, false)
		if !token.isDirective() || len(parts) == 0 {
			continue
		}
		switch verb, operands := parts[0].text, parts[1:]; {
		case words.In(verb, "if ifdef ifndef"):
			if len(open) == maxConditionals {
				return nil
			}
			open = append(open, conditional{outer: t.regions[len(t.regions)-1].condition})
			t.branch(&open[len(open)-1], parts, len(open) == 1 && len(t.code) == 0 && isIncludeGuard(parts, all[i+1:]))
		case words.In(verb, "elif elifdef elifndef else") && len(open) > 0:
			t.branch(&open[len(open)-1], parts, false)
		case verb == "endif" && len(open) > 0:
			last := open[len(open)-1]
			t.choose(last.branches)
			open, t.regions = open[:len(open)-1], append(t.regions, region{token.start, last.outer})
		case off || len(operands) == 0:
		case verb == "define" && operands[0].isWord():
			t.macros = append(t.macros, append([]lexeme{{"#", token.start}}, operands...))
			t.renamed[operands[0].text] = len(operands) > 1 && operands[1].start > operands[0].end() && operands[1].text != operands[0].text
		case verb == "undef":
			t.undefined[operands[0].text] = true
		case verb == "include" || verb == "import":
			t.includes = append(t.includes, lexeme{source[operands[0].start:token.end()], token.start})
		}
	}
	return t
}

// isIncludeGuard reports whether a condition is an include guard.
func isIncludeGuard(condition, rest []lexeme) bool {
	if len(rest) < 2 || !rest[0].isDirective() || condition[0].text != "ifndef" && (len(condition) < 2 || condition[1].text != "!") {
		return false
	}
	next := lex(rest[0].text[1:], 0, false)
	return len(next) > 1 && next[0].text == "define" && (len(next) == 2 || next[2].text == "1") && strings.Contains(rest[len(rest)-1].text, "endif") &&
		slices.ContainsFunc(condition, func(l lexeme) bool { return l.text == next[1].text })
}

func joinTokens(tokens []lexeme) string {
	texts := make([]string, len(tokens))
	for i, token := range tokens {
		texts[i] = token.text
	}
	return strings.Join(texts, " ")
}

// branch starts a branch of a conditional.
func (t *translation) branch(c *conditional, directive []lexeme, guard bool) {
	const longest = 200
	text, condition := joinTokens(directive), c.outer
	always := guard || text == "if 1" || text == "else" && c.off && c.text == ""
	c.off, c.branches = c.done || text == "if 0" || text == "elif 0", append(c.branches, len(t.code))
	if !always && !c.off {
		c.text = strings.TrimSpace(c.text + " " + text)
		c.text = c.text[max(0, len(c.text)-longest):]
		condition += c.text + ";"
	}
	c.done, t.regions = c.done || always && !guard, append(t.regions, region{directive[0].start, condition})
	if !guard {
		t.hidden = append(t.hidden, directive[1:])
	}
}

// choose keeps all the branches of a conditional if they parse in sequence, and otherwise only the first.
func (t *translation) choose(starts []int) {
	starts = slices.Compact(append(starts, len(t.code)))
	if len(starts) <= 2 {
		return
	}
	whole := true
	for i, start := range starts[:len(starts)-1] {
		depth, tokens := 0, t.code[start:starts[i+1]]
		for _, token := range tokens {
			depth += nesting(token)
			whole = whole && depth >= 0
		}
		whole = whole && depth == 0 && words.In(tokens[len(tokens)-1].text, "; } , :") && tokens[0].text != "else" && tokens[0].text != ":"
	}
	if !whole {
		t.skip(t.code[starts[1]].start, t.code[len(t.code)-1].end())
		t.code = t.code[:starts[1]]
	}
}

func nesting(token lexeme) int {
	switch token.text {
	case "(", "[", "{":
		return 1
	case ")", "]", "}":
		return -1
	}
	return 0
}

func (t *translation) blank(start, end int) {
	for i := start; i < end; i++ {
		if t.text[i] != '\n' {
			t.text[i] = ' '
		}
	}
}

// skip leaves some code unparsed.
func (t *translation) skip(start, end int) {
	t.blank(start, end)
	t.skipped = append(t.skipped, outline.Span{Start: start, End: end})
}

// conditionAt returns the conditions on which the code at an offset is compiled, the outermost first.
func (t *translation) conditionAt(offset int) string {
	i, _ := slices.BinarySearchFunc(t.regions, offset+1, func(r region, offset int) int { return r.start - offset })
	return t.regions[i-1].condition
}

// closers pairs the brackets of some tokens. One that is not closed is paired with the last token.
func closers(tokens []lexeme) []int {
	pairs := make([]int, len(tokens))
	var open []int
	for i, token := range tokens {
		pairs[i] = i
		if step := nesting(token); step > 0 {
			open, pairs[i] = append(open, i), len(tokens)-1
		} else if step < 0 && len(open) > 0 {
			pairs[open[len(open)-1]], open = i, open[:len(open)-1]
		}
	}
	return pairs
}
