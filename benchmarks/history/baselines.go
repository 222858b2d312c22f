package main

import (
	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/snapshot"
)

// A citation is a declaration at one commit. It is read from the outline, independently of Needle's closures.
type citation struct {
	ref    claim.Ref
	file   snapshot.File
	tokens [32]byte
}

type citations []citation

// A change says whether a cited file was edited, and whether a cited declaration was.
type change struct{ file, declaration bool }

func (j judge) cite(ref claim.Ref) citation {
	c := citation{ref: ref}
	if unit := j.source.Unit(ref.Path); unit != nil {
		c.file = unit.File
		for site := range unit.Sites() {
			if site.Symbol() == ref.Symbol {
				c.tokens = site.Digest
			}
		}
	}
	return c
}

func (cited citations) change(j judge) (c change) {
	for _, was := range cited {
		if file, _ := j.File(was.ref.Path); file != was.file {
			c.file, c.declaration = true, c.declaration || j.cite(was.ref).tokens != was.tokens
		}
	}
	return c
}
