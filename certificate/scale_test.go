package certificate_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/needletest/testrepo"
)

// Each shape has so many parts that quadratic work stands out in the test's time.
func TestLargeFiles(t *testing.T) {
	parts := testrepo.Size(2_000, 10_000)
	repeat := func(format string) string {
		var text strings.Builder
		for i := range parts {
			fmt.Fprintf(&text, format, i)
		}
		return text.String()
	}
	for name, c := range map[string]struct{ more, body string }{
		"writers":              {more: repeat("func w%d(c *Config) { c.N = 1 }\n")},
		"writers on one line":  {more: repeat("func w%d(c *Config) { c.N = 1 };")},
		"holders":              {more: repeat("func d%d() { flag.Int(\"size\", 0, \"\") }\n")},
		"fields":               {more: "type Wide struct {\n" + repeat("F%d int\n") + "}\nvar w Wide", body: repeat("w.F%d = c.N\n")},
		"calls":                {body: repeat("sink(c.N + %d)\n")},
		"calls with a mixture": {body: "m := c.N + other\n" + repeat("sink(m + %d)\n")},
		"lookups":              {body: repeat("_, _ = %d, flag.Lookup(\"size\")\n")},
		"keys of a mapping":    {body: "var row map[string]int\n" + repeat("_, _ = %d, row[\"size\"]\n")},
		"getters of a mapping": {more: "var row interface{ Get(string) int }", body: repeat("_, _ = %d, row.Get(\"size\")\n")},
		"a long line":          {body: `_ = "` + strings.Repeat("x", 3<<20) + `"`},
		"deep nesting":         {body: strings.Repeat("if c.N > 0 {", parts) + strings.Repeat("}", parts)},
	} {
		t.Run(name, func(t *testing.T) {
			j := newJudge(t, `-- main.go --
package main
import "flag"
type Config struct{ N int }
func define(c *Config) { flag.IntVar(&c.N, "size", 0, "") }
func sink(n int) { println(n) }
func run(c *Config, other int) {
`+c.body+"\nsink(c.N)\n}\n"+c.more)
			j.requireVerdict(t, claim.Proposal{Subject: setting("--size"), Flow: steps("main.go:define > run N > sink sink")}, "")
		})
	}
}
