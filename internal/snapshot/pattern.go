package snapshot

import (
	"io"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/needle/needle/internal/snapshot/nofollow"
)

// A pattern is one of gitignore(5), which gitattributes(5) uses too. Git judges
// a worktree itself; this is for a folder without git, and for a snapshot's files.
type pattern struct {
	expression  *regexp.Regexp
	anchored    bool // it is matched with the whole path, and not with the last name
	foldersOnly bool
}

// compilePattern reports false for a pattern that can match nothing.
func compilePattern(text string) (pattern, bool) {
	var p pattern
	text, p.foldersOnly = strings.CutSuffix(text, "/")
	p.anchored = strings.Contains(text, "/")
	text = strings.TrimPrefix(text, "/")
	var out strings.Builder
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '*':
			rest := strings.TrimLeft(text[i:], "*")
			stars, starts := len(text)-i-len(rest), i == 0 || text[i-1] == '/'
			switch i += stars - 1; {
			case stars > 1 && starts && rest == "":
				out.WriteString(".*")
			case stars > 1 && starts && rest[0] == '/':
				out.WriteString("(?:.*/)?")
				i++
			default:
				out.WriteString("[^/]*")
			}
		case '?':
			out.WriteString("[^/]")
		case '[':
			class, length := characterClass(text[i:])
			if length == 0 {
				return p, false
			}
			out.WriteString(class)
			i += length - 1
		case '\\':
			if i++; i == len(text) {
				return p, false
			}
			fallthrough
		default:
			out.WriteString(regexp.QuoteMeta(string(rune(text[i]))))
		}
	}
	var err error
	p.expression, err = regexp.Compile("(?s)^" + out.String() + "$")
	return p, err == nil && text != ""
}

// characterClass translates the bracket expression that text starts with, and
// returns its length, or 0 if it has no end.
func characterClass(text string) (class string, length int) {
	i, negated := 1, len(text) > 1 && (text[1] == '!' || text[1] == '^')
	if negated {
		i++
	}
	var in [256]bool
	previous := -1 // the character that may start a range
	for first := i; i < len(text) && (text[i] != ']' || i == first); i++ {
		if name, _, ok := strings.Cut(text[i:], ":]"); ok && strings.HasPrefix(name, "[:") && !strings.Contains(name, "]") {
			named, err := regexp.Compile("[" + name + ":]]")
			if err != nil {
				return "", 0
			}
			for c := range 128 {
				in[c] = in[c] || named.MatchString(string(rune(c)))
			}
			i, previous = i+len(name)+1, -1
			continue
		}
		ranges := text[i] == '-' && previous >= 0 && i+1 < len(text) && text[i+1] != ']'
		if ranges {
			i++
		}
		if text[i] == '\\' && i+1 < len(text) {
			i++
		}
		if !ranges {
			in[text[i]], previous = true, int(text[i])
			continue
		}
		for c := previous; c <= int(text[i]); c++ {
			in[c] = true
		}
		previous = -1
	}
	if i >= len(text) {
		return "", 0
	}
	members := []string{`\x{100}`} // no byte, but the list may not be empty
	for c := range in {
		if in[c] != negated && c != '/' {
			members = append(members, regexp.QuoteMeta(string(rune(c))))
		}
	}
	return "(?:" + strings.Join(members, "|") + ")", i + 1
}

// matches takes a path from the folder of the pattern's file.
func (p pattern) matches(name string, folder bool) bool {
	if !p.anchored {
		name = path.Base(name)
	}
	return (folder || !p.foldersOnly) && p.expression.MatchString(bytesAsRunes(name))
}

// bytesAsRunes lets an expression see bytes, as git does, whatever their encoding.
func bytesAsRunes(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r >= 0x80 }) {
		return text
	}
	runes := make([]rune, len(text))
	for i := range runes {
		runes[i] = rune(text[i])
	}
	return string(runes)
}

// ruleLines returns the lines of an ignore or attributes file, less comments.
func ruleLines(data []byte) (lines []string) {
	for line := range strings.Lines(strings.TrimPrefix(string(data), "\uFEFF")) {
		if line = strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r"); line != "" && line[0] != '#' {
			lines = append(lines, line)
		}
	}
	return lines
}

type ignoreRule struct {
	pattern
	negated bool
}

func readIgnoreRules(file string) (rules []ignoreRule) {
	content, err := os.OpenFile(file, nofollow.ReadFlags, 0)
	if err != nil { // git skips it too
		return nil
	}
	defer func() { _ = content.Close() }()
	if info, err := content.Stat(); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	data, _ := io.ReadAll(io.LimitReader(content, MaxRead))
	for _, line := range ruleLines(data) {
		text := strings.TrimRight(line, " ")
		if backslashes := len(text) - len(strings.TrimRight(text, `\`)); backslashes%2 == 1 && text != line {
			text += " "
		}
		text, negated := strings.CutPrefix(text, "!")
		if p, ok := compilePattern(text); ok {
			rules = append(rules, ignoreRule{p, negated})
		}
	}
	return rules
}

// An ignorer judges the paths of a folder without git as git would after git init.
type ignorer struct {
	root    string
	user    []ignoreRule
	folders map[string][]ignoreRule
	judged  map[string]bool // of folders
}

func newIgnorer(root, excludes string) *ignorer {
	return &ignorer{root: root, user: readIgnoreRules(excludes), folders: map[string][]ignoreRule{}, judged: map[string]bool{"": true}}
}

// admits reports whether a path is not ignored. That of a folder ends in a slash.
func (g *ignorer) admits(name string) bool {
	if admitted, ok := g.judged[name]; ok {
		return admitted
	}
	bare, isFolder := strings.CutSuffix(name, "/")
	parent, _ := path.Split(bare)
	admitted := g.admits(parent) && !g.matches(bare, isFolder)
	if isFolder {
		g.judged[name] = admitted
	}
	return admitted
}

// matches lets the last rule of the nearest file decide.
func (g *ignorer) matches(name string, isFolder bool) bool {
	decide := func(rules []ignoreRule, name string) (ignored, decided bool) {
		for _, rule := range slices.Backward(rules) {
			if rule.matches(name, isFolder) {
				return !rule.negated, true
			}
		}
		return false, false
	}
	for _, folder := range slices.Backward(foldersAbove(name)) {
		if ignored, decided := decide(g.rulesIn(folder), name[len(folder):]); decided {
			return ignored
		}
	}
	ignored, _ := decide(g.user, name)
	return ignored
}

func (g *ignorer) rulesIn(folder string) []ignoreRule {
	rules, ok := g.folders[folder]
	if !ok {
		file := filepath.Join(g.root, filepath.FromSlash(folder), ".gitignore")
		if st, _ := lstat(file); st.mode.IsRegular() { // git follows no symlink here
			rules = readIgnoreRules(file)
		}
		g.folders[folder] = rules
	}
	return rules
}

// foldersAbove returns "" for the root, and then each folder on the way to a file, ending in a slash.
func foldersAbove(file string) []string {
	folders := []string{""}
	for i := range len(file) {
		if file[i] == '/' {
			folders = append(folders, file[:i+1])
		}
	}
	return folders
}
