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

// unreadHolder names a file of code that holds the subject's word and that no language reads, or gives "".
func unreadHolder(source *outline.Source, subject claim.Subject) string {
	for _, file := range source.Holding(subject.Within, subject.Word()) {
		if why := missingParser(source.Describe(file)); why != "" && words.Occurs(source.Text(file), subject.Word()) {
			return file.Path + " holds the word, but " + why
		}
	}
	return ""
}
