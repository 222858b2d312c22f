package certificate

import (
	"slices"
	"strings"

	"github.com/needle/needle/internal/digest"
	"github.com/needle/needle/snapshot/outline"
)

// maxNarrowed bounds the writers of one artifact that are read again, token by token. The rest count whole.
const maxNarrowed = 48

// onlyReads is the narrow digest of a getter's caller. It is no writer, whatever else it does.
func onlyReads() digest.ID[Fact] { return digest.New("needle reader 1").Sum() }

// narrowWriters gives each writer or caller that is not cited a digest of only what bears on its write or call.
func (d *deriver) narrowWriters() {
	contents := map[string]Fact{}
	for _, dependency := range d.Closure {
		if dependency.Question == Content {
			contents[dependency.About] = dependency.Answer[0]
		}
	}
	left := maxNarrowed
	for _, dependency := range d.Closure {
		if dependency.Question != Writers {
			continue
		}
		var via referent
		if declared, ok := contents[dependency.About]; ok {
			via = newReferent(d.source, d.declaration(declared))
		}
		for i := range dependency.Answer {
			fact := &dependency.Answer[i]
			if content, cited := contents[fact.Ref.String()]; cited {
				fact.Narrow, fact.Methods = content.Narrow, content.Methods
			} else if left--; left >= 0 || isGetter(via.Site) {
				fact.Narrow = d.narrow(d.declaration(*fact), via, strings.TrimPrefix(dependency.About, "."))
			}
		}
	}
}

// narrow digests one writer of a via or, if that is zero, of a member that nothing declares. It may give zero.
func (d *deriver) narrow(writer outline.Site, via referent, member string) digest.ID[Fact] {
	uses := usesWhere(writer, func(use *outline.Use) bool {
		if via.Decl == nil {
			return use.Is(outline.Write) && use.Name == member
		}
		return (via.Kind == outline.Function || use.Is(outline.Write)) && via.usedBy(d.source, writer.Unit, use)
	})
	switch {
	case len(uses) == 0:
		return digest.ID[Fact]{}
	case isGetter(via.Site) && !slices.ContainsFunc(uses, func(use *outline.Use) bool { return use.Is(outline.Write) }):
		return onlyReads()
	default:
		return d.source.Bearing(writer, uses)
	}
}

// declaration returns what a fact is about, or a zero Site if that is unparsed code.
func (d *deriver) declaration(fact Fact) outline.Site {
	at, _ := find(d.source, fact.Ref)
	return at.Site
}

// isGetter reports whether a method takes nothing, calls nothing and changes nothing, so that to call it is to read.
func isGetter(method outline.Site) bool {
	return method.Decl != nil && method.Kind == outline.Function && method.Owner != "" && method.Params == 0 &&
		!method.Constructs && !method.Abstract &&
		slices.ContainsFunc(method.Groups, func(g outline.Group) bool { return g.Shape == outline.Return }) &&
		!slices.ContainsFunc(method.Uses, func(use outline.Use) bool { return use.Is(outline.Write | outline.Call) })
}
