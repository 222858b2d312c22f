package golang_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/needle/needle/internal/snapshot/golang"
	"github.com/needle/needle/snapshot/outline"
)

func read(source string) *outline.File { return golang.Language{}.Outline([]byte(source)) }

func declaration(t *testing.T, source, name string) outline.Decl {
	t.Helper()
	for _, decl := range read("package p\n" + source).Decls {
		if decl.FullName() == name {
			return decl
		}
	}
	require.FailNow(t, "not declared", "%s in %s", name, source)
	return outline.Decl{}
}

func TestDigests(t *testing.T) {
	for name, c := range map[string]struct {
		before, after string
		same          bool
	}{
		"layout":               {"func X() { f(1, 2) }", "func X() {\n\tf(\n1,\n2,\n)\n}", true},
		"comments":             {"func X() { f() }", "// X is.\nfunc X() { /* now */ f() }", true},
		"a Latin-1 comment":    {"func X() {}", "func X() { // caf\xe9\n}", true},
		"CRLF in a raw string": {"var X = `a\nb`", "var X = `a\r\nb`\r\n", true},
		"go:generate":          {"func X() {}", "//go:generate true\nfunc X() {}", true},
		"a plain neighbour":    {"const (\nX = 1\n)", "const (\nA = 0\nX = 1\n)", true},
		"a directive":          {"func X() {}", "//go:noinline\nfunc X() {}", false},
		"an embedded file":     {"//go:embed a\nvar X string", "//go:embed b\nvar X string", false},
		"an iota's position":   {"const (\nA = iota\nX\n)", "const (\nA = iota\nB\nX\n)", false},
		"a repeated value":     {"const (\nA = iota\nX\n)", "const (\nA = iota + 1\nX\n)", false},
		"space in a string":    {`var X = "a b"`, `var X = "a  b"`, false},
		"a tag":                {"type X struct{ A int `k:\"a\"` }", "type X struct{ A int `k:\"b\"` }", false},
	} {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, c.same, declaration(t, c.before, "X").Digest == declaration(t, c.after, "X").Digest)
		})
	}
}

func TestDeclarationsAndTheirLines(t *testing.T) {
	for name, c := range map[string]struct{ source, want, unparsed string }{
		"a comment above":  {source: "// F is.\nfunc F() {\n}", want: "F:3-4"},
		"a line directive": {source: "//line other.y:90\nfunc F() {}", want: "F:3-3"},
		"CRLF":             {source: "var V = `\r\n\r\n\r\n`\r\nfunc F() {}\r\n", want: "V:2-5 F:6-6"},
		"generics":         {source: "type M[K comparable, V any] struct{ v V }\nfunc (m *M[K, V]) Get() {}", want: "M:2-2 M.v:2-2 M.Get:3-3"},
		"nested fields":    {source: "type T struct {\nIn struct{ A int }\n}", want: "T:2-4 T.In:3-3 T.In.A:3-3"},
		"a syntax error":   {source: "func A() {}\nfunc B() { x := \nfunc C() {}", want: "A:2-2 B:3-3 C:4-4", unparsed: " x := \n"},
		"an open bracket":  {source: "type T struct {\nfunc C() {}", want: "T:2-2 C:3-3", unparsed: "\n"},
	} {
		t.Run(name, func(t *testing.T) {
			source := "package p\n" + c.source
			file := read(source)
			var found []string
			for _, decl := range file.Decls[1:] {
				found = append(found, fmt.Sprintf("%s:%d-%d", decl.FullName(), decl.Start, decl.End))
			}
			var unparsed strings.Builder
			for _, span := range file.Unparsed {
				unparsed.WriteString(source[span.Start:span.End])
			}
			assert.Equal(t, c.want, strings.Join(found, " "))
			assert.Equal(t, c.unparsed, unparsed.String())
		})
	}
}

func TestImportNames(t *testing.T) {
	file := read(`package p; import ("a.org/yaml.v3"; "a.org/go-git/v5"; x "a.org/y"; . "a.org/z")`)
	assert.Equal(t, []outline.Import{
		{Name: "yaml", Guessed: true, Local: true, Path: "a.org/yaml.v3"},
		{Name: "git", Guessed: true, Local: true, Path: "a.org/go-git/v5"},
		{Name: "x", Local: true, Path: "a.org/y"},
		{Local: true, Path: "a.org/z"},
	}, file.Imports)
}

func TestALatin1FileReadsLikeAnyOther(t *testing.T) {
	const source = "// \xa9 2010\npackage p\n\n// caf\xe9\nfunc f() string { return \"caf\xe9\" }\n"
	file := read(source)
	require.Empty(t, file.Unparsed)
	require.Len(t, file.Decls, 2)
	assert.Equal(t, 5, file.Decls[1].Start)
	assert.NotEqual(t, file.Decls[1].Digest, read(strings.ReplaceAll(source, "\xe9", "\xe8")).Decls[1].Digest)
}

func FuzzOutline(f *testing.F) {
	f.Add("")
	f.Add("0\xff")
	f.Add("package p\nfunc () f() { var g = func(a, b int) {}; g(1, 2, 3); l: for { goto l } }")
	f.Add("package p\nconst (\na, b = iota\nc\n)\ntype T[P any] struct{ *P `k:\"v\"` }")
	f.Add("package p\nfunc f(x any) { switch y := x.(type) { case int: y = 1 } }\nfunc (")
	f.Fuzz(func(t *testing.T, source string) {
		for _, decl := range read(source).Decls {
			require.LessOrEqual(t, decl.Start, decl.End)
		}
	})
}

func TestMayDeclare(t *testing.T) {
	for source, want := range map[string]bool{
		"func Serve()": true, "func (s *S) Serve()": true, "struct{ http.Serve }": true, "\thttp.Serve\r\n": true,
		"s.Serve(l); f(s.Serve, 1)": false, "func ServeTLS()": false,
	} {
		assert.Equal(t, want, golang.Language{}.MayDeclare([]byte(source), "", "Serve"), source)
	}
}
