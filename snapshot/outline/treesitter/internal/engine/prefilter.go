//go:build cgo

package engine

import (
	"bytes"
	"strings"
	"unicode"

	"github.com/needle/needle/internal/words"
	"github.com/needle/needle/snapshot/outline"
)

// nearby is how far from a name its line is read, which keeps the search linear.
const nearby = 256

// mayDeclare reports whether a name occurs anywhere but where the table says that it can only be a
// use. An owner must also occur where members can follow.
func (t *table) mayDeclare(source []byte, name string, owner bool) bool {
	if strings.ContainsFunc(name, func(r rune) bool { return r != '_' && words.Fold(string(r)) == "" }) || name == "" || name == outline.Default || name == "impl" { // the source need not spell these
		return true
	}
	return words.Find(source, name, func(before, after []byte) bool {
		line := before[max(0, len(before)-nearby):]
		newline := bytes.LastIndexByte(line, '\n')
		line = bytes.TrimSpace(line[newline+1:])
		first, previous, next := edgeToken(line, 0, 1), edgeToken(line, len(line)-1, -1), edgeToken(bytes.TrimLeft(after, " "), 0, 1)
		switch {
		case t.has("used-on-lines", first) && previous != "as" && !bytes.ContainsAny(line, ";`") && (newline >= 0 || len(before) <= nearby):
			return false
		case owner && t.has("memberless-before", next):
			return false
		case previous == "." && t.lists["assigned-before"] != "":
			return t.has("assigned-before", next)
		case t.has("declared-after", previous):
			return true
		}
		return !t.has("used-after", previous) && !t.has("used-before", next) && !t.has("used-between", previous+"…"+next)
	})
}

// edgeToken returns the word or the operator at one end of some text.
func edgeToken(text []byte, at, step int) string {
	isWord := func(i int) bool {
		return 0 <= i && i < len(text) && (text[i] == '_' || text[i] >= 0x80 || unicode.IsLetter(rune(text[i])) || unicode.IsDigit(rune(text[i])))
	}
	if len(text) == 0 {
		return ""
	}
	end := at
	for isWord(end) && isWord(end+step) {
		end += step
	}
	if next := at + step; 0 <= next && next < len(text) && words.In(string(text[min(at, next):max(at, next)+1]), ":: -> => == // ..") {
		end = next
	}
	return string(text[min(at, end) : max(at, end)+1])
}

// mayImplement reports whether a type is named in what could be the heading of an impl.
func (t *table) mayImplement(source []byte, name string) bool {
	keyword := t.lists["impl-keyword"]
	return keyword != "" && words.Find(source, name, func(before, after []byte) bool {
		if t.has("no-impl-before", edgeToken(bytes.TrimLeft(after, " "), 0, 1)) {
			return false
		}
		heading := before[max(0, len(before)-4*nearby):]
		heading = heading[bytes.LastIndexAny(heading, "{}")+1:]
		return words.Occurs(heading, "for") || words.Find(heading, keyword, func(before, _ []byte) bool {
			line := bytes.TrimSpace(before[bytes.LastIndexByte(before, '\n')+1:])
			return len(line) == 0 || !bytes.ContainsAny(line[len(line)-1:], ":>&<(,") // not the type of a parameter or a result
		})
	})
}
