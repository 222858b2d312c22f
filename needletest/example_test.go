package needletest_test

import (
	"fmt"

	"github.com/needle/needle"
	"github.com/needle/needle/claim"
	"github.com/needle/needle/needletest"
	"github.com/needle/needle/resolver"
)

func Example() {
	t := &standIn{} // in a test, this is its *testing.T
	defer t.end()

	repo := needletest.FromMap(t, map[string]string{"greet.go": "package greet\n\nfunc Hello() int { return 1 }\n"})
	n := needletest.Open(t, repo.Dir, nil)

	needletest.RequireEvidence(t, needletest.Resolve(t, n, needle.Locate("Hello")), "greet.go:Hello")
	needletest.RequireHit(t, needletest.Resolve(t, n, needle.Locate("Hello")))

	repo.Replace("greet.go", "return 1", "return 2")
	fmt.Println(needletest.Resolve(t, n, needle.Locate("Hello")).Resolution)
	// Output: Stale
}

func ExampleScript() {
	t := &standIn{} // in a test, this is its *testing.T
	defer t.end()

	repo := needletest.FromTxtar(t, `
-- main.go --
package main

import "flag"

type Config struct{ Limit int }

func parse(c *Config) { flag.IntVar(&c.Limit, "limit", 1, "") }

func allowed(c Config, n int) bool { return n < c.Limit }
`)
	model := needletest.Script(claim.Proposal{
		Subject:   claim.Subject{Name: "--limit"},
		Locations: []claim.Citation{{Role: claim.Primary, Path: "main.go", Symbol: "parse"}},
		Flow: []claim.Citation{
			{Role: claim.Producer, Path: "main.go", Symbol: "parse"},
			{Role: claim.Consumer, Path: "main.go", Symbol: "allowed", Via: "Limit"},
		},
	})
	n := needletest.Open(t, repo.Dir, &needle.Options{Worker: model})

	needletest.RequireComplete(t, needletest.Resolve(t, n, needle.Trace("--limit")))
	needletest.RequireResolution(t, needletest.Resolve(t, n, needle.Trace("--limit")), resolver.CompositeHit)
	fmt.Println(model.Runs())
	// Output: 1
}
