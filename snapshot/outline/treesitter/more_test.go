//go:build cgo

package treesitter_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/certificate/query"
	"github.com/needle/needle/internal/needletest/testrepo"
	"github.com/needle/needle/snapshot/outline"
	"github.com/needle/needle/snapshot/outline/treesitter/all"
)

func TestACommandRunsOneTestInRubyAndPHP(t *testing.T) {
	for runner, program := range map[string]string{"rspec": "rspec", "minitest": "ruby", "phpunit": "phpunit"} {
		t.Run(runner, func(t *testing.T) {
			testrepo.Program(t, program)
			checkCommands(t, runner, testrepo.Release{})
		})
	}
}

func TestGradleIsGivenKotlinsTests(t *testing.T) {
	const file = "src/test/kotlin/ATest.kt"
	j := newJudge(t, "-- build.gradle.kts --\n-- src/main/kotlin/A.kt --\npackage shop\nfun mark() {}\n-- "+file+
		" --\npackage shop\nclass ATest {\n  @Test fun `gets it`() { mark() }\n}\n")
	c, err := j.validate(t, claim.Proposal{Subject: claim.Subject{Name: "mark"}, Tests: []claim.TestCitation{{Path: file, Name: "gets it"}}})
	require.NoError(t, err)
	assert.Equal(t, []string{"gradle", ":test", "--tests", "shop.ATest.gets it"}, c.Artifact.Parts[0].Plan.Argv)
}

func TestDeclarationsAmongMacrosAndErrors(t *testing.T) {
	for _, c := range []struct{ file, source, want string }{
		{"a.c", "API(int *) a(void) NOTHROW;\nlocal int\nb(x) int x; { return x; }\n#define M(x) \\\n  x\n", "a:1-1 b:2-3 M:4-5"},
		{"a.c", "#if 0\nint a() {}\n#elif X\nint b(int n) {\n#else\nint b(long n) {\n#endif\n}\n", "b:4-8 ?int b(long n) {"},
		{"a.c", "int a() { + * ; }\ntypedef struct { int x; } T;\nenum { A, B };\n", "a:1-1 T:2-2 T.x:2-2 A:3-3 B:3-3 ? + * ; "},
		{"a.cc", "BEGIN_NAMESPACE\nnamespace a::b {\nclass API C final {\n  Q_OBJECT\n public:\n  ~C();\n};\nC::~C() {}\n}\nTEST(S, T) {}\n",
			"a:2-9 a.b:2-9 a.b.C:3-7 a.b.C.~C:6-6 a.b.C.~C:8-8 S.T:10-10"},
		{"a.cc", "inline A::operator bool() const { return 1; }\n", "A.operator bool:1-1"},
		{"a.rb", "class A::B\n  attr_reader :c\n  def self.d; end\nend\n", "A.B:1-4 A.B.c:2-2 A.B.d:3-3"},
		{"a.php", "<?php\nnamespace A { class B { const C = 1; } }\nnamespace D { function e() {} }\n", "A:2-2 A.B:2-2 A.B.C:2-2 D:3-3 D.e:3-3"},
		{"a.kt", "class A : Spec({\n  class B\n  it(\"\"\"\"a\"\"\"\")\n})\n@C(D) annotation class E\n", "A:1-4 A.B:2-2 E:5-5"},
		{"a.kt", "class A(val b: Int) { fun c() {} }\n", "A:1-1 A.b:1-1 A.c:1-1"},
	} {
		assert.Equal(t, c.want, listing(languageOf(c.file), c.source))
	}
}

func TestDigestsCoverWhatAGrammarIsNotShown(t *testing.T) {
	for _, c := range []struct{ file, source, old, layout, other string }{
		{"a.c", "API int f() {\n#if A\n g();\n#endif\n}", "#if A", "#  if A /* why */", "#if B"},
		{"a.c", "API int f() {}", "API", "API\n", "LOCAL"},
		{"a.c", "#if A\nint f() {}\n#endif", "A", " A", "B"},
		{"a.rb", "F = <<~E\n  a\nE\n", "~E\n  a", "~E # why\n  a", "~E\n  b"},
		{"a.php", "<?php use A\\B; function f(B $b) {}", `A\B;`, "A\\B;\n", `C\B;`},
		{"a.kt", "fun f(a: Int = 1) {}", "= 1", "=\n 1", "= 2"},
	} {
		last := func(replacement string) [32]byte {
			decls := languageOf(c.file).Outline([]byte(strings.Replace(c.source, c.old, replacement, 1))).Decls
			require.Greater(t, len(decls), 1, c.source)
			return decls[len(decls)-1].Digest
		}
		assert.Equal(t, last(c.old), last(c.layout), c.layout)
		assert.NotEqual(t, last(c.old), last(c.other), c.other)
	}
}

// Unbounded, these overflow the stack, or take a time that is quadratic or worse.
func TestTheWorkOfReshapingIsBounded(t *testing.T) {
	for _, c := range []struct{ file, template string }{
		{"a.c", "«#if A\n»"}, {"a.c", "int «a¤,»z;"}, {"a.c", "#define A «f(»"}, {"a.c", "«A¤ »"}, {"a.cc", "«namespace a {»"}, {"a.cc", "«A(b) »int c;"},
		{"a.rb", "«a.»b"}, {"a.rb", "def a\n«b { return }\n»end"}, {"a.php", "<?php $a«->b()»;"}, {"a.kt", "val a = «b { »"},
	} {
		source := expand(c.template, 20_000)
		file := languageOf(c.file).Outline(source)
		require.NotNil(t, file, c.template)
		assert.LessOrEqual(t, len(file.Decls), 2, c.template)
		assert.NotContains(t, file.Unparsed, outline.Span{}, c.template)
	}
}

func TestATestWithNoCommandIsALead(t *testing.T) {
	const before = "int Tax(int n) { return n / 4; }\n"
	j := newJudge(t, `
-- tax.h --
int Tax(int n);
inline int Total(int n) { return n + Tax(n); }
-- tax.cc --
int Tax(int n) { return n / 5; }
-- tax_test.cc --
#include "tax.h"
TEST(Price, Tax) { EXPECT_EQ(Tax(5), 1); }
TEST(Price, Total) { EXPECT_EQ(Total(5), 6); }
TEST(Price, Other) {}
`)
	index, snap := query.New(all.Languages()...), j.snapshot(t)
	tests, err := index.Tests(t.Context(), snap, claim.Subject{Kind: claim.Symbol, Name: "Total"}, claim.World{})
	require.NoError(t, err)
	assert.Empty(t, tests.Proved)
	require.Len(t, tests.Leads, 1)
	assert.Equal(t, "Price.Total", tests.Leads[0].Symbol)
	assert.Contains(t, tests.Leads[0].Why, "no command")

	affected, err := index.Affected(t.Context(), snap, claim.World{}, map[string][]byte{"tax.cc": []byte(before)}, func(string) bool { return true })
	require.NoError(t, err)
	require.Len(t, affected.Tests, 2)
	assert.Equal(t, []string{"Price.Tax", "Price.Total"}, []string{affected.Tests[0].Symbol, affected.Tests[1].Symbol})
	assert.Empty(t, affected.Commands)
}

func TestAffectedRunsTheFileOfATestThatNoFilterSelectsAlone(t *testing.T) {
	j := newJudge(t, `
-- package.json --
{"devDependencies": {"vitest": "3"}}
-- tax.ts --
export const tax = (n: number) => n / 5
-- tax.test.ts --
import { tax } from "./tax"
test("is a fifth", () => { tax(5) })
test("is a fifth", () => {})
`)
	before := map[string][]byte{"tax.ts": []byte("export const tax = (n: number) => n / 4\n")}
	affected, err := query.New(all.Languages()...).Affected(t.Context(), j.snapshot(t), claim.World{}, before, func(string) bool { return true })
	require.NoError(t, err)
	require.Len(t, affected.Tests, 1)
	assert.Empty(t, affected.Tests[0].Argv)
	require.Len(t, affected.Commands, 1)
	assert.Contains(t, affected.Commands[0].Argv, "tax.test.ts")
}
