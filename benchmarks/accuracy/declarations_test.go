//go:build cgo

package main

import (
	"io"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/needle/needle/internal/needletest/testrepo"
)

func TestDeclarationsAreJudgedByEachParser(t *testing.T) {
	for language, archive := range map[string]string{
		"clang": "-- a.c --\nstruct a { int x; };\nint b(void) {\n  return 0;\n}\n",
		"ruby":  "-- a.rb --\nclass A\n  def b\n  end\nend\n",
		"php":   "-- a.php --\n<?php class A {\n  function b() {\n  }\n}\n",
	} {
		t.Run(language, func(t *testing.T) {
			testrepo.Program(t, language)
			repo := testrepo.New(t, archive)
			told := record(t, repo, "declarations", language).Outline
			j := newJudge(nil, clone(repo.Dir), sampling{}, io.Discard)
			assert.Equal(t, outlineScore{declarations: 2, found: 2}, j.declarations(told))

			told.Silent, told.Declarations[0].Name = nil, "other"
			told.Declarations[1].Last++
			assert.Equal(t, outlineScore{declarations: 2, invented: 1}, j.declarations(told))
		})
	}
}
