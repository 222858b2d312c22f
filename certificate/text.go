package certificate

import (
	"bytes"
	"path"
	"strings"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/digest"
	"github.com/needle/needle/internal/words"
	"github.com/needle/needle/snapshot/outline"
)

// isProse reports whether a file talks about code, and so can be no evidence of it.
func isProse(file string) bool {
	name := strings.ToLower(path.Base(file))
	ending := strings.TrimPrefix(path.Ext(name), ".")
	if name == "cmakelists.txt" || name == "requirements.txt" {
		return false
	}
	return words.In(ending, "md mdx markdown rst adoc asciidoc txt org tex pod man ronn 1 5 7 8 html htm po pot log patch diff") ||
		ending == "" && words.In(name, "readme changelog changes news license copying notice authors contributing todo history")
}

// isCompletion reports whether a file lists options for a shell to complete.
func isCompletion(file string) bool {
	file = strings.ToLower(file)
	name := path.Base(file)
	if isCode(file) {
		return false
	}
	return strings.Contains(file, "complet") || strings.HasPrefix(name, "_") && words.In(path.Ext(name)+".", ". .zsh. .ps1.") ||
		path.Ext(name) == ".fish"
}

// isCode reports whether a file is in a language that has declarations.
func isCode(file string) bool {
	return words.In(path.Ext(file), optionalCode+" .go .kt .scala .c .h .cc .cpp .hpp .cs .rb .php .swift")
}

// optionalCode has the endings of the files that package treesitter reads.
const optionalCode = ".rs .py .pyi .ts .tsx .mts .cts .js .jsx .mjs .cjs .java"

// textHolders finds a setting in the files that no language reads, at its first line in each.
func textHolders(source *outline.Source, subject claim.Subject, aside bool) []holder {
	var holders []holder
	for _, file := range source.Holding(subject.Within, subject.Word()) {
		unit := source.Describe(file)
		if unit.Parsed() || unit.Aside() != aside || isProse(file.Path) || isCompletion(file.Path) {
			continue
		}
		text := source.Text(file)
		if bytes.Contains(text, []byte("COMPREPLY")) || bytes.HasPrefix(text, []byte("#compdef")) {
			continue
		}
		number := 0
		for line := range bytes.Lines(text) {
			if number++; lineHolds(line, subject) {
				at := place{Site: outline.Site{Unit: unit}, line: number}
				holders = append(holders, holder{place: at, standing: textStanding(file.Path, subject), focus: number, owner: file.Path})
				break
			}
		}
	}
	return holders
}

// textStanding is low for an option in data, such as a step of a CI job: that passes it to some program.
func textStanding(file string, subject claim.Subject) standing {
	if subject.Kind == claim.CLIOption && words.In(path.Ext(file), ".json .yaml .yml .toml .xml .ini .cfg") {
		return borrows
	}
	return mentions
}

// lineHolds reports whether a line of plain text has a setting as a whole quoted
// string, as what it assigns or matches, or as a variable that it expands.
func lineHolds(line []byte, subject claim.Subject) bool {
	line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\uFEFF")))
	for _, comment := range []string{"#", "//", "/*", "* ", ";", "-- ", "<!--"} {
		if bytes.HasPrefix(line, []byte(comment)) {
			return false
		}
	}
	if first, _, _ := bytes.Cut(line, []byte(" ")); words.In(string(first), "echo printf die") {
		return false
	}
	return words.Find(line, subject.Name, func(before, after []byte) bool {
		if len(before) > 0 && len(after) > 0 && bytes.ContainsAny(after[:1], `"'`) && before[len(before)-1] == after[0] {
			return true
		}
		lead, next := strings.TrimSpace(string(before)), strings.TrimLeft(string(after), " \t")
		if subject.Kind == claim.CLIOption {
			return (lead == "" || strings.HasSuffix(lead, "|")) && next != "" && strings.ContainsAny(next[:1], ")|") ||
				lead == "" && strings.HasPrefix(next, "=*")
		}
		assigns := (lead == "" || words.In(lead, "export - ENV ARG")) && next != "" && strings.ContainsAny(next[:1], ":=?")
		return assigns || bytes.HasSuffix(before, []byte("$")) || bytes.HasSuffix(before, []byte("${"))
	})
}

// unparsedHolding returns one fact for all of a file's unparsed spans that hold a word.
func unparsedHolding(source *outline.Source, unit *outline.Unit, word string) []Fact {
	return unparsedWhere(source, unit, word, words.Occurs)
}

func unparsedWhere(source *outline.Source, unit *outline.Unit, word string, matches func([]byte, string) bool) []Fact {
	if len(unit.Outline.Unparsed) == 0 {
		return nil
	}
	text, holds := source.Text(unit.File), false
	f := digest.New("needle unparsed 1")
	for _, span := range unit.Outline.Unparsed {
		if span.End <= len(text) && matches(text[span.Start:span.End], word) {
			f, holds = f.Text(string(text[span.Start:span.End])), true
		}
	}
	if !holds {
		return nil
	}
	return []Fact{{Ref: claim.Ref{Path: unit.Path}, Digest: f.Sum()}}
}
