package worker

import (
	"bytes"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"
)

// A literal is ASCII text in a pattern. One that matches in any letter case is in lower case.
type literal struct {
	text    []byte
	anyCase bool
}

// A prefilter has literals of which every match of a pattern contains one, or is empty if none is known.
// Looking for them is many times faster than running the pattern on each line.
type prefilter []literal

func newPrefilter(pattern string) prefilter {
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return nil
	}
	return required(parsed)
}

func required(re *syntax.Regexp) (p prefilter) {
	switch re.Op {
	case syntax.OpLiteral:
		text, anyCase := string(re.Rune), re.Flags&syntax.FoldCase != 0
		if slices.Max(re.Rune) >= utf8.RuneSelf {
			return nil
		} else if anyCase {
			text = strings.ToLower(text)
		}
		return prefilter{{[]byte(text), anyCase}}
	case syntax.OpCapture, syntax.OpPlus:
		return required(re.Sub[0])
	case syntax.OpConcat:
		for _, part := range re.Sub {
			if other := required(part); other.shortest() > p.shortest() {
				p = other
			}
		}
	case syntax.OpAlternate:
		for _, choice := range re.Sub {
			more := required(choice)
			if len(more) == 0 {
				return nil
			}
			p = append(p, more...)
		}
	}
	return p
}

func (p prefilter) shortest() int {
	if len(p) == 0 {
		return 0
	}
	return len(slices.MinFunc(p, func(a, b literal) int { return len(a.text) - len(b.text) }).text)
}

// passes reports whether some content may have a match.
func (p prefilter) passes(content []byte) bool {
	var lower []byte
	return len(p) == 0 || slices.ContainsFunc(p, func(l literal) bool {
		if !l.anyCase {
			return bytes.Contains(content, l.text)
		}
		if lower == nil {
			lower = bytes.ToLower(content)
		}
		return bytes.Contains(lower, l.text) || bytes.Contains(lower, []byte("ſ")) // which matches s, and is in lower case already
	})
}
