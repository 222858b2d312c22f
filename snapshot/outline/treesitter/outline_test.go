//go:build cgo

package treesitter_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/needle/needle/snapshot/outline"
	"github.com/needle/needle/snapshot/outline/treesitter"
)

// declared gives NAME:START-END for each declaration.
func declared(file *outline.File) string {
	var parts []string
	for _, d := range file.Decls {
		if d.Kind != outline.Module {
			parts = append(parts, fmt.Sprintf("%s:%d-%d", d.FullName(), d.Start, d.End))
		}
	}
	return strings.Join(parts, " ")
}

// listing gives the declarations, and then the text of what did not parse.
func listing(language outline.Language, source string) string {
	file := language.Outline([]byte(source))
	list := declared(file)
	for _, span := range file.Unparsed {
		list += " ?" + source[span.Start:span.End]
	}
	return strings.TrimPrefix(list, " ")
}

func TestDeclarationsAndErrors(t *testing.T) {
	rust, python, typescript, java := treesitter.Rust(), treesitter.Python(), treesitter.TypeScript(), treesitter.Java()
	for _, c := range []struct {
		language     outline.Language
		source, want string
	}{
		{rust, "/// Doc.\n#[derive(Debug)]\nenum E { A { n: u8 } }\nimpl<T> Tr for W<T> {\n  fn m() {}\n}\n", "E:3-3 E.A:3-3 E.A.n:3-3 W.m:5-5"},
		{rust, "fn a() {}\nfn b() { let = ; }\nfn c() {}\n", "a:1-1 c:3-3 ?fn b() { let = ; }"},
		{python, "@wrap\ndef a():\n    def b(): pass\n    return b\n    # after\n", "a:2-4 a.b:3-3"},
		{python, "try:\n    def a(): pass\nexcept E:\n    pass\ns = '''\ndef no(): pass\n'''\n", "<code>:1-4 a:2-2 s:5-7"},
		{python, "class A:\n    def a(s): pass\n    def b(s): f(1 2)\n    def c(s): pass\n", "A:1-4 A.a:2-2 A.c:4-4 ?def b(s): f(1 2)"},
		{typescript, "export default class A {\n  @log\n  m() {}\n}\nnamespace N { export const f = () => 1 }\n", "A:1-4 A.m:3-3 N:5-5 N.f:5-5"},
		{typescript, "const o = {\n  m() {},\n};\nenum E { A, B = 2 }\n", "o:1-3 o.m:2-2 E:4-4 E.A:4-4 E.B:4-4"},
		{java, "class A {\n  @Override\n  void a() {}\n  void b() { int = ; }\n  enum E { X; void m() {} }\n}\n",
			"A:1-6 A.a:3-3 A.E:5-5 A.E.X:5-5 A.E.m:5-5 ?void b() { int = ; }"},
	} {
		assert.Equal(t, c.want, listing(c.language, c.source))
		assert.Equal(t, c.want, listing(c.language, "\uFEFF"+strings.ReplaceAll(c.source, "\n", "\r\n")), "as Windows saves it")
	}
}

func TestDigestsIgnoreOnlyLayout(t *testing.T) {
	for _, c := range []struct {
		language            outline.Language
		source, same, other string
	}{
		{treesitter.Python(), "def f():\n  if a:\n    b(1, 2)\n  c()\n",
			"def f():\r\n\t'Doc.'\r\n\tif a:  # why\r\n\t\tb(\r\n1,\r\n2,\r\n)\r\n\tc()\r\n", "def f():\n  if a:\n    b(1, 2)\n    c()\n"},
		{treesitter.Rust(), "impl A for T { fn f() { g(1) } }", "impl A for T {\n/// Doc.\nfn f() { g(\n1,\n) } }", "impl B for T { fn f() { g(1) } }"},
		{treesitter.JavaScript(), "const f = () => `a b`", "const f = ( ) => /* c */ `a b`", "const f = () => `a  b`"},
		{treesitter.Java(), "class A { int f; }", "class A {\n  /** Doc. */ int f;\n}", "class A { long f; }"},
	} {
		last := func(source string) [32]byte {
			decls := c.language.Outline([]byte(source)).Decls
			return decls[len(decls)-1].Digest
		}
		assert.Equal(t, last(c.source), last(c.same), c.same)
		assert.NotEqual(t, last(c.source), last(c.other), c.other)
	}
}
