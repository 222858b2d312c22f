//go:build cgo

package treesitter_test

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/snapshot/facts"
	"github.com/needle/needle/internal/snapshot/golang"
	"github.com/needle/needle/snapshot/outline"
	"github.com/needle/needle/snapshot/outline/treesitter"
)

func TestHostileSourceIsPlainText(t *testing.T) {
	for _, language := range treesitter.All() {
		if language.Reads("a.vue") {
			continue // text outside a script is a template
		}
		for _, piece := range []string{"(", "a<", "(a<b,", "if else for ) class "} {
			source := []byte(strings.Repeat(piece, 6000/len(piece)))
			file := language.Outline(source)
			require.NotEmpty(t, file.Unparsed, "%s: %s", language.ID(), piece)
			assert.False(t, slices.ContainsFunc(file.Decls, func(d outline.Decl) bool { return d.Kind == outline.Function }))
			assert.Less(t, file.Unparsed[0].Start, len(piece))
			assert.Equal(t, file, language.Outline(source))
		}
	}
}

// expand repeats what a template has between « and », with ¤ for the count.
func expand(template string, times int) []byte {
	var text []byte
	for part := range strings.SplitSeq(template, "»") {
		once, repeated, _ := strings.Cut(part, "«")
		text = append(text, once...)
		for i := 0; repeated != "" && i < times; i++ {
			text = append(text, strings.ReplaceAll(repeated, "¤", strconv.Itoa(i))...)
		}
	}
	return text
}

// Unbounded, these overflow the stack, or take a time that is quadratic or worse.
func TestTheWorkOnAFileIsBounded(t *testing.T) {
	const plainText = 0
	for _, c := range []struct {
		file, template string
		times, decls   int
	}{
		{"a.go", "package p; var x = ((a«+b»)«+b»)«+b»", 40_000, plainText},
		{"a.go", "package p; type T «struct{a, b »int«}»", 40, plainText},
		{"a.go", "package p; var x = «func() (a [»1«]int) {}»", 40, plainText},
		{"a.go", "package p; var «a¤,»z = f(«b,»)", 5000, plainText},
		{"a.go", "package p; type T[«P¤,»Z any] struct{«a¤ int;»}", 5000, 5002},
		{"a.go", "package p; func f() { «a¤,»z := «b,»1 }", 20_000, 2},
		{"a.go", "package p\nconst (\na = 1 << (10 * iota)\n«c¤\n»)", 5000, 5002},
		{"a.py", "x = [«1,»]", 1 << 20, plainText},
		{"a.py", "class A:\n def f(self): «self.a¤,»z = 1", 2000, plainText},
		{"a.py", "class TestA:\n« def test_¤(s): pass\n»", 5000, 5002},
		{"a.js", "/*«    »*/ class A extends super.x { m() { super.m() } }", 250_000, 3},
		{"a.js", "const {«a¤,»z} = b", 2000, plainText},
		{"a.rs", "fn f() { m!(«1 a = (»1«)») }", 40, 2},
		{"a.rs", "«m!{»fn f() {}«}»", 900, plainText},
		{"a.rs", "m!{«if #[cfg(a)] {} else »{}}", 20_000, plainText},
		{"a.py", "«T¤ = TypeVar('T')\n»def f(«a: T¤,»): pass", 5000, plainText},
		{"a.rs", `#[cfg(a = "«(»")] fn f() {}`, 20_000, plainText},
		{"a.rs", "«#![cfg(a)]»«fn f() {}»", 1000, plainText},
		{"A.java", "«void f( »", 20_000, plainText},
		{"a.php", "<?php «fn(»", 40_000, plainText},
		{"A.java", "«@A »class A {«@Test void a¤() {}»}", 2000, plainText},
	} {
		source := expand(c.template, c.times)
		file := languageOf(c.file).Outline(source)
		assert.Equal(t, c.decls, len(file.Decls), c.template)
		assert.Equal(t, c.decls == plainText, slices.Equal(file.Unparsed, []outline.Span{{End: len(source)}}), c.template)
	}
}

func TestTheWorkOnAManifestIsBounded(t *testing.T) {
	j := newJudge(t, "-- src/lib.rs --\n-- b.ts --\n")
	j.repo.Write("Cargo.toml", string(expand("[package]\nname = 'a'\n[features]\n«a¤ = []\n»", 30_000)))
	j.repo.Write("tsconfig.json", string(expand(`{"extends": "./tsconfig", "compilerOptions": {"baseUrl": "."}}«/* */»`, 100_000)))
	source := facts.NewLibrary(treesitter.All()...).Source(t.Context(), j.snapshot(t), claim.World{})
	_, found := source.Unit("src/lib.rs").Project.Import("src/lib.rs", "a")
	assert.False(t, found, "the package of a manifest that is too large")
	module, _ := source.Unit("b.ts").Project.Import("b.ts", "b")
	assert.Equal(t, "b.ts", module)
}

type faulty struct{ golang.Language }

func (faulty) Reads(path string) bool { return path == "a.faulty" }

func (faulty) Outline([]byte) *outline.File { panic("a fault in a parser") }

func TestAFileThatALanguagePanicsOnIsPlainText(t *testing.T) {
	snap := newJudge(t, "-- a.faulty --\npackage a\n").snapshot(t)
	units := slices.Collect(facts.NewLibrary(faulty{}).Source(t.Context(), snap, claim.World{}).Search(facts.Query{}))
	require.Len(t, units, 1)
	assert.Equal(t, []outline.Span{{End: len("package a\n")}}, units[0].Outline.Unparsed)
}
