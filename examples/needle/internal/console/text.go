package console

import (
	"fmt"
	"html/template"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/needle/needle/examples/needle/internal/shell"
	"github.com/needle/needle/resolver"
)

// meanings explains each resolution to someone who has not read the manual.
var meanings = map[resolver.Resolution]string{
	resolver.ExactHit: "stored for this request", resolver.CoverageHit: "stored for another request", resolver.CompositeHit: "stored in several pieces",
	resolver.ClaimHit: "part of stale evidence", resolver.ClaimCompositeHit: "parts of stale evidence", resolver.PartialHit: "partly stored",
	resolver.Answered: "a finding matched", resolver.Derived: "uses, never stored", resolver.Miss: "not stored", resolver.Stale: "stored, but out of date",
	resolver.Ambiguous: "several meanings", resolver.Contradicted: "stored evidence disagreed", resolver.Rejected: "a proposal was wrong", resolver.Bypass: "could not be reused",
}

func functions(root string) template.FuncMap {
	return template.FuncMap{
		"root":    func() string { return root },
		"show":    func(text any) template.HTML { return visible(fmt.Sprint(text), "") },
		"source":  func(text string) template.HTML { return visible(text, "\t") },
		"excerpt": func(text string) template.HTML { return visible(strings.TrimSuffix(text, "\r"), "\t") },
		"prose":   func(text string) template.HTML { return visible(strings.ReplaceAll(text, "\r\n", "\n"), "\t\n") },
		"shell":   shell.LineIn, "meaning": func(r resolver.Resolution) string { return meanings[r] },
		"singular": func(plural string) string { return strings.TrimSuffix(plural, "s") },
		"number":   number, "short": short, "percent": percent,
		"count": func(n any, noun string) string {
			if fmt.Sprint(n) == "1" {
				return "1 " + noun
			}
			return number(n) + " " + noun + "s"
		},
		"first":   func(n int, items []string) []string { return items[:min(n, len(items))] },
		"lines":   func(first int, lines []string) map[string]any { return map[string]any{"First": first, "Lines": lines} },
		"add":     func(a, b int) int { return a + b },
		"moment":  func(t time.Time) string { return t.Local().Format("2 Jan 2006, 15:04") },
		"seconds": func(until time.Time) int { return max(0, int(time.Until(until).Seconds())) },
	}
}

// visible returns untrusted text as HTML. Each character that is invisible, looks like
// a space or reorders its neighbours is escaped and marked, unless it is in keep.
func visible(text, keep string) template.HTML {
	var html strings.Builder
	for {
		i, size := firstInvisible(text, keep)
		html.WriteString(template.HTMLEscapeString(text[:i]))
		if size == 0 {
			return template.HTML(html.String())
		}
		quoted := strconv.QuoteToASCII(text[i : i+size])
		html.WriteString("<mark>" + quoted[1:len(quoted)-1] + "</mark>")
		text = text[i+size:]
	}
}

func firstInvisible(text, keep string) (at, size int) {
	const brailleBlank = '\u2800'
	for ; at < len(text); at += size {
		var r rune
		if r, size = utf8.DecodeRuneInString(text[at:]); r >= ' ' && r <= '~' || strings.ContainsRune(keep, r) {
			continue
		}
		if r == utf8.RuneError || r == brailleBlank || !unicode.IsPrint(r) ||
			unicode.In(r, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector) {
			return at, size
		}
	}
	return len(text), 0
}

// number groups the digits of a count.
func number(n any) string {
	digits := fmt.Sprint(n)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

// short writes a count in three digits or so.
func short(n int64) string {
	value, unit := float64(n), 0
	for ; value >= 999.5; unit++ {
		value /= 1000
	}
	return strconv.FormatFloat(value, 'g', 3, 64) + []string{"", "k", "M", "G", "T", "P", "E"}[unit]
}

// percent rounds down, so that 100 means all.
func percent(part, whole int64) int64 { return 100 * part / max(whole, 1) }
