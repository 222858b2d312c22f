package command_test

import (
	"testing"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/needletest/testrepo"
)

func TestRSpec(t *testing.T) {
	t.Parallel()
	testrepo.Program(t, "rspec")
	p := newProject(t, `
-- spec/a_spec.rb --
RSpec.describe "A" do
  it("passes") { expect(1).to eq(1) }
  it("fails") { expect(1).to eq(2) }
  it("skips") { skip "not today" }
end
-- spec/broken_spec.rb --
require "missing"
`)
	test := func(file, name string) []string { return []string{"rspec", "spec/" + file, "-E", `\AA ` + name + `\z`} }
	p.expect("rspec",
		expectation{test("a_spec.rb", "passes"), claim.Passed, ""},
		expectation{test("a_spec.rb", "fails"), claim.Failed, "spec/a_spec.rb:3: expected: 2"},
		expectation{test("a_spec.rb", "skips"), claim.Inconclusive, "not today"},
		expectation{test("a_spec.rb", "absent"), claim.Inconclusive, "did not run"},
		expectation{test("broken_spec.rb", "broken"), claim.Inconclusive, "did not run"})
}

func TestMinitest(t *testing.T) {
	t.Parallel()
	testrepo.Program(t, "ruby")
	p := newProject(t, `
-- test/a_test.rb --
require "minitest/autorun"
class A < Minitest::Test
  def test_passes = assert(true)
  def test_fails = assert_equal(2, 1)
  def test_skips = skip("not today")
  def test_exits = exit!(0)
end
`)
	test := func(name string) []string {
		return []string{"ruby", "-Ilib", "test/a_test.rb", "-n", `/\AA\#test_` + name + `\z/`}
	}
	p.expect("minitest",
		expectation{test("passes"), claim.Passed, ""},
		expectation{test("fails"), claim.Failed, "a_test.rb:4: Expected: 2"},
		expectation{test("skips"), claim.Inconclusive, "not today"},
		expectation{test("exits"), claim.Inconclusive, "ended before"},
		expectation{test("absent"), claim.Inconclusive, "did not run"})
}

func TestPHPUnit(t *testing.T) {
	t.Parallel()
	testrepo.Program(t, "phpunit")
	p := newProject(t, `
-- .gitignore --
vendor
-- phpunit.xml --
<phpunit bootstrap="vendor/autoload.php"/>
-- tests/ATest.php --
<?php
namespace N;
class ATest extends \PHPUnit\Framework\TestCase {
    public function testPasses() { $this->assertSame(1, INSTALLED); }
    public function testFails() { $this->assertSame(2, 1); }
    public function testSkips() { $this->markTestSkipped(); }
}
`)
	p.Write("vendor/autoload.php", "<?php const INSTALLED = 1;")
	test := func(name string) []string {
		return []string{"phpunit", "--filter", `/^N\\ATest::test` + name + `\b/`, "tests/ATest.php"}
	}
	p.expect("phpunit",
		expectation{test("Passes"), claim.Passed, ""},
		expectation{test("Fails"), claim.Failed, "1 is identical to 2"},
		expectation{test("Skips"), claim.Inconclusive, "skipped"},
		expectation{test("Absent"), claim.Inconclusive, "did not run"},
		expectation{[]string{"phpunit", "tests/ATest.php"}, claim.Failed, "1 failed"})
}
