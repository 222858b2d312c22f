package rank

import (
	"bytes"
	"math"
)

// A layout is a file's declarations as its indentation shows them. It is a
// guess, but it is far cheaper than parsing and needs no grammar.
type layout struct {
	text   []byte
	lines  []line
	blocks []block // in order, and not overlapping
}

type lineKind uint8

const (
	codeLine lineKind = iota
	blankLine
	commentLine
	attributeLine // a decorator or an annotation
	closingLine   // it continues or ends what an earlier line at its depth began
	importLine
)

// A span is a range of bytes.
type span struct{ start, end int32 }

type line struct {
	span      // without the indentation and the line break
	name span // what it declares, if anything
	// indent is stringIndent for the later lines of a string.
	indent int16
	kind   lineKind
	// test is set in the tests of a file that has other code too.
	test bool
}

// A block is a declaration with its comments, or a run of short ones.
type block struct {
	// It has the lines from first up to end, counted from 0.
	first, head, end int
	owner            span
	function         bool
	// short marks a run of short declarations, which may still grow.
	short bool
}

const (
	stringIndent = math.MaxInt16
	// runLines is the length at which a run of one-line declarations is ended.
	runLines = 10
	// longBlock is the length beyond which a block other than a function is split.
	longBlock = 60
	maxDepth  = 8
	// maxHeader is how much of a line is searched for what it declares.
	maxHeader = 240
)

func (l *layout) at(s span) []byte { return l.text[s.start:s.end] }

// read makes l the layout of a text, reusing its memory.
func (l *layout) read(text []byte) {
	l.text, l.lines, l.blocks = text, l.lines[:0], l.blocks[:0]
	var closer string // of the string or comment that is open
	var openKind lineKind
	for start := 0; start < len(text); {
		end := len(text)
		if n := bytes.IndexByte(text[start:], '\n'); n >= 0 {
			end = start + n
		}
		next, indent := end+1, 0
		for ; start < end && (text[start] == ' ' || text[start] == '\t'); start++ {
			if indent++; text[start] == '\t' {
				indent += 3
			}
		}
		for end > start && text[end-1] <= ' ' {
			end--
		}
		content := text[start:end]
		current := line{span: span{int32(start), int32(end)}, indent: int16(min(indent, stringIndent-1))}
		if closer == "" || len(content) == 0 {
			if current.kind = kindOfLine(content, indent); len(content) > 0 {
				closer, openKind = opened(content, current.kind), current.kind
			}
		} else {
			if current.kind = openKind; closer != "*/" {
				current.indent = stringIndent
			}
			if bytes.Contains(content, []byte(closer)) {
				closer = ""
			}
		}
		l.lines, start = append(l.lines, current), next
	}
	l.divide(0, len(l.lines), span{}, 0)
}

func begins(text []byte, prefix string) bool {
	return len(text) >= len(prefix) && string(text[:len(prefix)]) == prefix
}

func firstWord(text []byte) []byte {
	n := 0
	for n < len(text) && isNameByte(text[n]) {
		n++
	}
	return text[:n]
}

func kindOfLine(text []byte, indent int) lineKind {
	if len(text) == 0 {
		return blankLine
	}
	switch text[0] {
	case '}', ')', ']', '{':
		return closingLine
	case '@':
		return attributeLine
	case '[':
		if len(text) > 2 && isUpper(text[1]) && text[len(text)-1] == ']' {
			return attributeLine
		}
		return codeLine
	case '#':
		switch {
		case begins(text, "#["):
			return attributeLine
		case begins(text, "#include"):
			return importLine
		case begins(text, "#define"), indent > 0 && len(text) > 1 && isNameByte(text[1]):
			return codeLine
		}
		return commentLine
	case '/', '-', '"', '\'', '<':
		for _, mark := range [...]string{"//", "/*", "-- ", `"""`, "'''", "<!--"} {
			if begins(text, mark) {
				return commentLine
			}
		}
		return codeLine
	}
	word := firstWord(text)
	rest := text[len(word):]
	switch string(word) {
	case "end", "where", "fi", "done", "esac":
		if len(rest) == 0 {
			return closingLine
		}
	case "import", "from", "use", "using", "package", "require":
		if begins(rest, " ") && indent == 0 {
			return importLine
		}
	}
	return codeLine
}

// opened returns what closes the string or comment that a line leaves open, or "".
func opened(text []byte, kind lineKind) string {
	switch {
	case begins(text, "/*") && !bytes.Contains(text, []byte("*/")):
		return "*/"
	case kind == commentLine && text[0] != '"' && text[0] != '\'':
		return ""
	case bytes.Count(text, []byte(`"""`)) == 1:
		return `"""`
	case begins(text, "'''") && bytes.Count(text, []byte("'''")) == 1:
		return "'''"
	case text[len(text)-1] == '`' && len(text) > 1 && bytes.IndexByte([]byte("( "), text[len(text)-2]) >= 0 && bytes.Count(text, []byte("`")) == 1:
		return "`"
	}
	return ""
}

// extent returns the end of the lines that belong to the one at head.
func (l *layout) extent(head, limit int) int {
	end, depth := head+1, l.lines[head].indent
	if l.lines[head].kind == closingLine { // such as the brace that opens a class, on a line of its own
		return end
	}
	for i := end; i < limit; i++ {
		switch next := &l.lines[i]; {
		case next.kind == blankLine, next.kind == commentLine && next.indent <= depth:
		case next.indent > depth, next.indent == depth && next.kind == closingLine:
			end = i + 1
		default:
			return end
		}
	}
	return end
}

// divide makes blocks of the lines from first up to limit.
func (l *layout) divide(first, limit int, owner span, depth int) {
	for first < limit {
		if l.lines[first].kind == blankLine {
			first++
			continue
		}
		head, test := l.skipPreamble(first, limit)
		if head == limit || l.lines[head].kind == blankLine {
			l.add(block{first: first, head: first, end: head, owner: owner, short: true})
			first = head
			continue
		}
		b := block{first: first, head: head, end: l.extent(head, limit), owner: owner}
		h := l.header(head)
		l.lines[head].name, b.function = h.name, h.function
		test = test || begins(l.at(h.name), "test_")
		if h.owner != (span{}) {
			b.owner = h.owner
		}
		for i := first; i < b.end; i++ {
			l.lines[i].test = l.lines[i].test || test
			if i > head && l.lines[head].kind == importLine {
				l.lines[i].kind = importLine
			}
		}
		first = b.end
		if length := b.end - head; depth < maxDepth && !h.function && (h.container && length > runLines || length > longBlock) {
			b.end, b.short = head+1, true
			l.blocks = append(l.blocks, b)
			l.divide(b.end, first, h.name, depth+1)
		} else {
			b.short = !h.function && length <= 2 || length == 1
			l.add(b)
		}
	}
}

// skipPreamble returns the line after any comments and attributes, and whether those mark a test.
func (l *layout) skipPreamble(i, limit int) (head int, test bool) {
	for i < limit {
		switch text := l.at(l.lines[i].span); l.lines[i].kind {
		case commentLine:
			i++
		case attributeLine:
			test = test || begins(text, "#[cfg(test)]") || begins(text, "#[test")
			i = l.extent(i, limit)
		default:
			return i, test
		}
	}
	return i, test
}

func (l *layout) add(b block) {
	if n := len(l.blocks); n > 0 && b.short {
		last := &l.blocks[n-1]
		if last.short && b.end-last.first <= runLines || last.end == b.first && b.end == b.first+1 && l.lines[b.first].kind == closingLine {
			last.end = b.end
			return
		}
	}
	l.blocks = append(l.blocks, b)
}

// A header is what the first line of a declaration says.
type header struct {
	name, owner         span
	function, container bool
	// keyword is set if a word such as def or class introduces the name.
	keyword bool
}

// header takes the name to be the word after a keyword, or else the last before a bracket or a sign.
func (l *layout) header(at int) (h header) {
	if l.lines[at].kind != codeLine {
		return h
	}
	i, end := l.lines[at].start, min(l.lines[at].end, l.lines[at].start+maxHeader)
	generics := 0
	for i < end {
		b := l.text[i]
		if !isNameByte(b) {
			switch i++; {
			case b == '<':
				generics++
			case b == '>':
				generics = max(generics-1, 0)
			case b == '(' && (h.name == span{} && h.function || string(l.at(h.name)) == "pub"):
				i, h.owner = l.receiver(i, end, h.function)
			case generics > 0:
			case b == ':' && i < end && l.text[i] == ':':
				i, h.owner = i+1, h.name
			case b == '(':
				h.function = true
				return h
			case b == '=' || b == ':' || b == '{' || b == ';' || b == ',':
				rest := l.text[i:end]
				h.function = h.function || b != '{' && (bytes.Contains(rest, []byte("=>")) || bytes.Contains(rest, []byte("function")))
				return h
			}
			continue
		}
		word := span{i, i + int32(len(firstWord(l.text[i:end])))}
		if i = word.end; generics > 0 {
			continue
		}
		if h.keyword {
			h.name = word
			return h
		}
		switch string(l.at(word)) {
		case "func", "def", "fn", "function", "fun", "sub":
			h.keyword, h.function, h.name = true, true, span{}
		case "class", "interface", "trait", "namespace", "module", "mod", "object", "enum", "record", "extension":
			h.keyword, h.container, h.name = true, true, word
		case "type":
			h.keyword, h.name = true, word
		case "impl":
			h.container = true
		default:
			h.name = word
		}
	}
	return h
}

// receiver skips to the end of the parentheses that open before i. If they enclose a method's receiver, it returns the
// receiver's type.
func (l *layout) receiver(i, end int32, function bool) (next int32, name span) {
	n := int32(bytes.IndexByte(l.text[i:end], ')'))
	if n < 0 {
		return end, span{}
	}
	if function {
		name.start = i + int32(bytes.LastIndexAny(l.text[i:i+n], " *")+1)
		name.end = name.start + int32(len(firstWord(l.text[name.start:end])))
	}
	return i + n + 1, name
}

// branches reports whether a line chooses what runs next.
func (l *layout) branches(line int) bool {
	if l.lines[line].kind == commentLine {
		return false
	}
	switch string(firstWord(bytes.TrimLeft(l.at(l.lines[line].span), "} "))) {
	case "if", "elif", "else", "elsif", "unless", "while", "for", "switch", "match", "case", "except", "catch":
		return true
	}
	return false
}
