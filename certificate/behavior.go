package certificate

import (
	"slices"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/snapshot/outline"
)

// checkBehavior requires the citations of free text to hang together. They need
// not be checked again, since any edit makes a behavior stale.
func checkBehavior(source *outline.Source, locations, steps, tests []draftPart) error {
	var code []holder
	var loose []draftPart
	declared := map[claim.Ref]outline.Site{}
	for _, part := range slices.Concat(locations, steps) {
		at, err := find(source, part.Ref)
		switch declared[part.Ref] = at.Site; {
		case err != nil || at.Decl == nil:
		case part.Role == claim.Supporting:
			loose = append(loose, part)
		default:
			code = append(code, holder{place: at})
		}
	}
	for len(loose) > 0 {
		i := slices.IndexFunc(loose, func(part draftPart) bool {
			return len(code) == 0 || slices.ContainsFunc(code, func(h holder) bool { return linked(source, h.Site, declared[part.Ref]) })
		})
		if i < 0 {
			return reject("%s: %s neither uses, is used by, nor shares a field or variable with the rest of what is cited",
				loose[0].label, loose[0].Ref)
		}
		code, loose = append(code, holder{place: place{Site: declared[loose[i].Ref]}}), slices.Delete(loose, i, i+1)
	}
	t := newTrail(source, claim.Subject{Kind: claim.Symbol}, code)
	for _, part := range tests {
		if test, err := find(source, part.Ref); err == nil && len(code) > 0 {
			if line, _ := t.testedBy(test.Site); line == 0 {
				return reject("%s: %s uses none of the code that is cited, itself or through one helper or table", part.label, part.Ref)
			}
		}
	}
	return nil
}

// linked reports whether one declaration is, owns or uses the other, or both use one field or variable.
func linked(source *outline.Source, a, b outline.Site) bool {
	reaches := func(from, to outline.Site) bool {
		for inner := range from.Nested() {
			for use := range usesIn(inner) {
				if source.Refers(from.Unit, use, to) == outline.Yes {
					return true
				}
			}
		}
		return from.Holds(to) || source.OwnerOf(to).Same(from)
	}
	for use := range usesIn(a) {
		if shared := source.Target(a.Unit, use); isValue(shared) && reaches(b, shared) {
			return true
		}
	}
	for use := range usesIn(b) {
		if a.Holds(source.Target(b.Unit, use)) {
			return true
		}
	}
	return reaches(a, b) || reaches(b, a)
}
