//go:build cgo

package treesitter_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/snapshot/facts"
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
		{rust, "fn a() {}\nfn b() { let = ; }\nfn c() {}\n", "a:1-1 b:2-2 c:3-3 ?{ let = ; }"},
		{python, "@wrap\ndef a():\n    def b(): pass\n    return b\n    # after\n", "a:2-4 a.b:3-3"},
		{python, "try:\n    def a(): pass\nexcept E:\n    pass\ns = '''\ndef no(): pass\n'''\n", "<code>:1-4 a:2-2 s:5-7"},
		{python, "class A:\n    def a(s): pass\n    def b(s): f(1 2)\n    def c(s): pass\n", "A:1-4 A.a:2-2 A.b:3-3 A.c:4-4 ?f(1 2)"},
		{typescript, "export default class A {\n  @log\n  m() {}\n}\nnamespace N { export const f = () => 1 }\n", "A:1-4 A.m:3-3 N:5-5 N.f:5-5"},
		{typescript, "const o = {\n  m() {},\n};\nenum E { A, B = 2 }\n", "o:1-3 o.m:2-2 E:4-4 E.A:4-4 E.B:4-4"},
		{java, "class A {\n  @Override\n  void a() {}\n  void b() { int = ; }\n  enum E { X; void m() {} }\n}\n",
			"A:1-6 A.a:3-3 A.b:4-4 A.E:5-5 A.E.X:5-5 A.E.m:5-5 ?{ int = ; }"},
		{rust, "fn a(,,) {}\nfn b() {}\n", "b:2-2 ?fn a(,,) {}"},
		{typescript, "const a = () => { let = = }\nconst b = 1\n", "a:1-1 b:2-2 ?{ let = = }"},

		// The grammars reject these, though they are valid.
		{rust, "unsafe extern \"C\" {\n  pub safe fn a();\n}\n", "a:2-2"},
		{python, "class A[T = int, U: int = bool]:\n    def a(s): pass\n", "A:1-2 A.a:2-2"},
		{typescript, "function A() {\n  return <a href=\"?a&b\">x & y</a>\n}\n", "A:1-3"},
		{typescript, "export type * from 'a'\ninterface A {\n  (): A\n  <T>(a: T): A\n  b: 1\n}\n", "A:2-6 A.b:5-5"},
		{java, "class A {\n  void a() { switch (s) { case Shape.Circle(var r) -> {} } }\n}\n", "A:1-3 A.a:2-2"},

		{rust, "thread_local! {\n  static A: u8 = 1;\n}\n", "<thread_local>:1-3 A:2-2"},
		{languageOf("a.vue"), "<!-- <script>let no</script> -->\n<script generic=\"T extends A<B>\">\n  let a\n</script>\n<p/>", "a:3-3 <template>:1-5"},
		{languageOf("a.ipynb"), `{"cells": [{"cell_type": "markdown", "source": [` + "\n" + `"def no(): pass"]}, {"cell_type": "code", "source": [` + "\n" +
			`"%time\n",` + "\n" + `"def a():\n",` + "\n" + `"  return \"b\""]}]}`, "a:4-5"},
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

func TestFilesThatOnlyUseANameAreSpared(t *testing.T) {
	for _, c := range []struct {
		file, source, owner, name string
		want                      bool
	}{
		{"a.rs", "impl Range { fn new() {} }", "Range", "new", true},
		{"a.rs", "impl<T> From<[T; 2]>\n  for Range<T> { fn new() {} }", "Range", "new", true},
		{"a.rs", "use a::{Range};\nimpl Other { fn new(r: &Range) -> Range { Range::new() } }", "Range", "new", false},
		{"a.rs", "use a::{\n  Range,\n};\nimpl From<Range> for Other { fn new() { for r in Range::all() {} } }", "Range", "new", false},
		{"a.rs", "enum Shape { Range // of lines\n { new: u8 }, }", "Shape.Range", "new", true},
		{"a.rs", "fn f(a: impl A, b: Range) { a.new(); B::new() }", "", "new", false},
		{"a.py", "self.size, b = 1, 2", "", "size", true},
		{"a.py", "from a import size\nsize(a.size.b)", "", "size", false},
		{"a.js", "A.prototype.size = function () {}", "A", "size", true},
		{"A.java", "class A { void f() { new B().size(); } }", "B", "f", false},
	} {
		assert.Equal(t, c.want, languageOf(c.file).MayDeclare([]byte(c.source), c.owner, c.name), c.source)
	}
}

func TestWhatRunsRoundATestIsKnown(t *testing.T) {
	source := facts.NewLibrary(treesitter.All()...).Source(t.Context(), newJudge(t, `
-- conftest.py --
@fixture(autouse=True)
def always(): ...
@fixture
def asked(): ...
@fixture
def unused(): ...
-- test_a.py --
class Base(TestCase):
    def setUp(self): ...
class TestB:
    def setup_method(self): ...
@pytest.mark.usefixtures("asked")
class TestA(Base):
    def test_a(self): ...
-- a.test.js --
beforeEach(() => {})
describe("b", () => { beforeEach(() => {}) })
describe("a", () => {
  afterAll(() => {})
  it("a", () => {})
})
-- src/test/ATest.java --
class ATest {
  @BeforeEach void open() {}
  void other() {}
  @Nested class Inner { @Test void a() {} }
}
`).snapshot(t), claim.World{})
	for file, want := range map[string][]string{
		"test_a.py":           {"conftest.py:2", "conftest.py:4", "test_a.py:2"},
		"a.test.js":           {"a.test.js:1", "a.test.js:4"},
		"src/test/ATest.java": {"src/test/ATest.java:2"},
	} {
		var got []string
		for site := range source.Unit(file).Sites() {
			if !site.Test {
				continue
			}
			for _, code := range site.Unit.Project.(facts.Fixtures).SetUp(site) {
				got = append(got, fmt.Sprintf("%s:%d", code.Unit.Path, code.Line()))
			}
		}
		assert.ElementsMatch(t, want, got, file)
	}
}

func TestTestFilesAreKnownByTheirPaths(t *testing.T) {
	source := facts.NewLibrary(treesitter.All()...).Source(t.Context(), newJudge(t, `
-- site/pytest.ini --
[pytest]
python_files = tests.py
-- site/shop/tests.py --
-- engine/tests.py --
-- a.e2e-spec.ts --
-- api-spec.ts --
`).snapshot(t), claim.World{})
	for file, want := range map[string]bool{"site/shop/tests.py": true, "engine/tests.py": false, "a.e2e-spec.ts": true, "api-spec.ts": false} {
		assert.Equal(t, want, source.Unit(file).Test, file)
	}
}
