package certificate

import (
	"slices"
	"strings"

	"github.com/needle/needle/internal/words"
	"github.com/needle/needle/snapshot/outline"
)

// dependOnReplacements makes a step rest on all that could put other code in
// the place of a function or a class, in a language that allows it.
func (d *deriver) dependOnReplacements(part int, code outline.Site) {
	if code.Decl == nil || !code.Unit.Untyped || code.Kind != outline.Function && code.Kind != outline.Type {
		return
	}
	found := Dependency{Question: Replacements, About: code.Ref().String()}
	for unit := range filesSeeing(d.source, code, code.Name) {
		for site := range unit.Sites() {
			assigns := func(use outline.Use) bool { return replaces(d.source, site, &use, code) }
			if !site.Testing && (slices.ContainsFunc(site.Uses, assigns) || redeclares(d.source, site, code)) {
				found.Answer = append(found.Answer, factOf(site))
			}
		}
	}
	if len(found.Answer) > 0 {
		d.depend(part, found)
	}
}

// replaces reports whether a use may assign to a function or a class.
func replaces(source *outline.Source, in outline.Site, use *outline.Use, code outline.Site) bool {
	if use.Form == outline.Literal { // as in patch("shop.Client.send") or patch.object(Client, "send")
		return (use.Name == code.Name || strings.HasSuffix(use.Name, "."+code.Name)) && usesName(in, "patch") &&
			words.In(callee(in, use), "patch object")
	}
	if use.Name != code.Name || use.Form == outline.Local || !use.Is(outline.Write) || use.Is(outline.Base) {
		return false
	}
	switch shape := in.Groups[use.Group].Shape; {
	case shape == outline.Entry:
		return mixesInto(source, in, code)
	case shape == outline.Argument:
		return false // a keyword, which sets a field of a new object
	case use.Of != nil && use.Of.Op == outline.Selected && use.Of.Name == "prototype":
		direct := *use
		direct.Of = use.Of.Of
		use = &direct
	case hasSetter(source, code): // on an object it runs the setter, and on the class it replaces the property
		return strings.HasSuffix("."+code.Owner, "."+use.Receiver())
	}
	target := source.Target(in.Unit, use)
	switch {
	case target.Decl != nil && target.Same(in):
		return false // a variable's own initial value
	case (referent{Site: code}).usedBy(source, in.Unit, use) || source.Redeclares(target, code):
		return true
	}
	// A module that is reached in a way that is not followed, such as require("./client").send.
	return code.Owner == "" && use.Form == outline.Member && source.Undeclared(in.Unit, use) && usesModule(in, code.Unit)
}

func hasSetter(source *outline.Source, property outline.Site) bool {
	owner := source.OwnerOf(property)
	return owner.Decl != nil && slices.ContainsFunc(outline.Members(owner), func(member outline.Site) bool {
		return member.Name == property.Name && member.Selector == outline.Setter
	})
}

// mixesInto reports whether a declaration copies members onto a function's owner, as Object.assign does.
func mixesInto(source *outline.Source, in, code outline.Site) bool {
	if !usesName(in, "assign") && !usesName(in, "defineProperties") {
		return false
	}
	return usesName(in, "prototype") && slices.ContainsFunc(in.Uses, func(use outline.Use) bool {
		return source.Target(in.Unit, &use).Same(source.OwnerOf(code))
	})
}

func usesModule(in outline.Site, module *outline.Unit) bool {
	return slices.ContainsFunc(in.Uses, func(use outline.Use) bool {
		return use.Form != outline.Local && words.Occurs([]byte(use.Name), importedAs(module.Path))
	})
}

// redeclares reports whether a declaration gives new code to what another file
// declares. Client.prototype.send = function () {} is outlined as a method, and so is one in a mixin.
func redeclares(source *outline.Source, site, code outline.Site) bool {
	if site.Name != code.Name || site.Kind != outline.Function || site.Same(code) {
		return false
	}
	for other := range site.Unit.Sites() {
		if other.Start <= site.Start && site.End <= other.End && mixesInto(source, other, code) {
			return true
		}
	}
	if site.Owner == "" || site.Unit.Path == code.Unit.Path {
		return false
	}
	return memberOf(source, site.Unit, site.Owner, site.Name).Same(code)
}
