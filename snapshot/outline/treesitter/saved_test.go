//go:build cgo

package treesitter_test

import (
	"encoding/binary"
	"regexp"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/tools/txtar"

	"github.com/needle/needle/internal/snapshot/golang"
	"github.com/needle/needle/snapshot/outline"
	"github.com/needle/needle/snapshot/outline/treesitter/all"
)

// languageOf returns the language that reads a file, or nil.
func languageOf(file string) outline.Language {
	for _, language := range append(all.Languages(), golang.Language{}) {
		if language.Reads(file) {
			return language
		}
	}
	return nil
}

func archived(t testing.TB, name string) []txtar.File {
	t.Helper()
	archive, err := txtar.ParseFile("testdata/" + name + ".txtar")
	require.NoError(t, err)
	return archive.Files
}

func replacing(old, replacement string) func(string) string {
	return func(source string) string { return strings.ReplaceAll(source, old, replacement) }
}

func inUTF16(source string) string {
	encoded, _ := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune("\uFEFF"+source)))
	return string(encoded)
}

func TestAFileIsReadHoweverItIsSaved(t *testing.T) {
	for _, file := range archived(t, "saved") {
		language, source := languageOf(file.Name), string(file.Data)
		clean := listing(language, source)
		require.NotContains(t, clean, "?", file.Name)
		for name, save := range map[string]func(string) string{
			"BOM":              func(s string) string { return "\uFEFF" + s },
			"CRLF":             replacing("\n", "\r\n"),
			"Latin-1":          replacing("é", "\xe9"),
			"no final newline": strings.TrimSpace,
		} {
			assert.Equal(t, clean, listing(language, save(source)), "%s: %s", file.Name, name)
		}
	}
}

func TestADamagedFileGivesNoWrongLine(t *testing.T) {
	shebang := regexp.MustCompile(`^.*`)
	for _, file := range archived(t, "saved") {
		language, source := languageOf(file.Name), string(file.Data)
		clean := strings.Fields(listing(language, source))
		conflicted := strings.NewReplacer("//<", "<<<<<<< HEAD", "#<", "<<<<<<< HEAD", "//=", "=======", "#=", "=======", "//>", ">>>>>>> topic", "#>", ">>>>>>> topic")
		for name, damage := range map[string]func(string) string{
			"lone CR":     replacing("\n", "\r"),
			"one lone CR": replacing("fin\n", "fin\r"),
			"CR CR LF":    replacing("\n", "\r\r\n"),
			"UTF-16":      inUTF16,
			"NUL":         replacing("é", "\x00"),
			"zeroed end":  func(s string) string { return s + "\x00\x00\x00\x00" },
			"shebang":     func(s string) string { return shebang.ReplaceAllString(s, "#!/usr/bin/env run") },
			"conflict":    conflicted.Replace,
		} {
			if name == "one lone CR" && file.Name == "a.go" {
				continue // to Go, as to git, it ends neither a line nor a comment
			}
			read := language.Outline([]byte(damage(source)))
			found := strings.Fields(declared(read))
			assert.Subset(t, clean, found, "%s: %s", file.Name, name)
			assert.True(t, len(found) == len(clean) || len(read.Unparsed) > 0, "%s: %s loses declarations", file.Name, name)
		}
		assert.Empty(t, declared(language.Outline(nil)), file.Name)
	}
}
