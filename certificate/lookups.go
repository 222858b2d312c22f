package certificate

import (
	"slices"
	"strings"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/words"
	"github.com/needle/needle/snapshot/outline"
)

// A setting's name is often a plain word, which headers, rows and replies have
// as a key too. A lookup is of the setting only if what it looks in holds settings.

const (
	// settingsWords are in the names of values, types and packages that hold settings.
	settingsWords = parsedSettings + " " + optionWords +
		" setting matches viper koanf ini env environ environment properties property props prefs preferences"
	// maxFollowed is how many variables a mapping is followed back through.
	maxFollowed = 16
	// maxScanned bounds the uses that are read to judge lookups, as each reads all of its
	// function. Past it, nothing more is known to hold settings.
	maxScanned = 5_000_000
)

// A followed is a local variable that a mapping has been followed back to.
type followed struct {
	function claim.Ref
	local    int32
}

// looksElsewhere reports whether a literal is looked up in something that is not known to hold the setting.
func (t *trail) looksElsewhere(site outline.Site, literal *outline.Use) bool {
	if _, dashed := matchLiteral(literal.Name, t.subject); dashed || isEnvironment(t.subject) ||
		literal.Form != outline.Literal || literal.Is(outline.Write) {
		return false
	}
	if t.scanned += len(site.Uses); t.scanned > maxScanned {
		return true
	}
	chain := lookedIn(site, literal)
	if len(chain) == 0 {
		return false
	}
	if last := chain[len(chain)-1]; !literal.Is(outline.Key) {
		getter := t.source.Target(site.Unit, last)
		if words.AnyIn(last.Name, typeWords+" "+settingsWords) || getter.Decl != nil && getter.Unit.Package == t.chosen[0].Unit.Package ||
			len(chain) == 1 && words.AnyIn(last.Name, lookupWords+" "+fetchWords) {
			return false
		}
		if chain = chain[:len(chain)-1]; len(chain) > 0 && chain[len(chain)-1].Form != outline.Member && typeHoldsSettings(last.Of) {
			return false
		}
	}
	return !t.holdsSettings(site, chain, map[followed]bool{})
}

// lookedIn returns the names in a.b["key"] or a.b.get("key"), given the literal.
func lookedIn(site outline.Site, literal *outline.Use) (chain []*outline.Use) {
	if group := site.Groups[literal.Group]; !literal.Is(outline.Key) {
		for use := range usesIn(site) {
			if group.Shape == outline.Argument && use.Form != outline.Literal && heads(site, use, group.Parent) {
				if chain = append(chain, use); use.Group == group.Parent && use.Is(outline.Call) {
					return chain
				}
			}
		}
		return nil
	}
	after := false
	for use := range usesIn(site) {
		if after = after || use == literal; !after || use.Form == outline.Literal || !heads(site, use, literal.Group) {
			continue
		}
		if strings.Trim(use.Name, "[]") == literal.Name && len(chain) > 0 {
			break
		}
		if chain = append(chain, use); use.Group == literal.Group && !use.Is(outline.Base) {
			break
		}
	}
	return chain
}

// holdsSettings judges a chain of selections. A key may be at any depth of a
// configuration, but what is selected from the options is one option's value.
func (t *trail) holdsSettings(site outline.Site, chain []*outline.Use, seen map[followed]bool) bool {
	option := t.subject.Kind == claim.CLIOption
	if option && len(chain) > 1 {
		chain = chain[len(chain)-1:]
	}
	return slices.ContainsFunc(chain, func(use *outline.Use) bool {
		switch {
		case t.namesSettings(use.Name) || !option && typeHoldsSettings(use.Of) || t.carrierOf(site, use) != nil || t.parses(site, use):
			return true
		case use.Form != outline.Local:
			return t.definesWith(t.source.Target(site.Unit, use))
		case int(use.Local) == site.Params && site.Owner != "" || words.In(use.Name, "self this"):
			return use == chain[len(chain)-1] && (t.namesSettings(site.Owner) || t.definesWith(t.source.OwnerOf(site)))
		default:
			return t.getsSettings(site, use.Local, seen)
		}
	})
}

// namesSettings judges a name. One such as format_options is of some other options than the program's.
func (t *trail) namesSettings(name string) bool {
	for word := range words.Split(name) {
		if t.subject.Kind == claim.CLIOption && !words.AnyIn(word, settingsWords+" get load parse cmd command global app user all") {
			return false
		}
	}
	return words.AnyIn(name, settingsWords)
}

// typeHoldsSettings judges a type, or what gives a value, by its name and its package's.
func typeHoldsSettings(typ *outline.Expr) bool {
	for typ != nil && (typ.Name == "" || typ.Op == outline.Held) {
		typ = typ.Of
	}
	return typ != nil && (words.AnyIn(typ.Name, settingsWords) || typ.Of != nil && typ.Of.Op == outline.Named && words.In(typ.Of.Name, settingsWords))
}

// definesWith reports whether a declaration has the setting's definition in it, or is what that definition looks in.
func (t *trail) definesWith(target outline.Site) bool {
	return target.Decl != nil && slices.ContainsFunc(t.chosen, func(h holder) bool {
		return h.Decl != nil && (target.Holds(h.Site) ||
			t.keyedIn(h.Site, func(mapping *outline.Use) bool { return t.source.Refers(h.Unit, mapping, target) == outline.Yes }))
	})
}

// keyedIn reports whether a declaration defines or stores the setting in a mapping that passes a test.
func (t *trail) keyedIn(site outline.Site, passes func(*outline.Use) bool) bool {
	for use := range usesIn(site) {
		if literalStanding(site, use, t.subject) > none && t.ownKey(site, use) && slices.ContainsFunc(lookedIn(site, use), passes) {
			return true
		}
	}
	return false
}

// ownKey reports whether a key with the setting's name is in its definition, or is given the setting as its value.
func (t *trail) ownKey(site outline.Site, key *outline.Use) bool {
	stored := key.Is(outline.Write) || site.Groups[key.Group].Shape == outline.Entry
	return t.inPrimary(site) || stored && slices.ContainsFunc(site.Uses, func(u outline.Use) bool {
		return u.Form != outline.Literal && u.Is(outline.Read) && heads(site, &u, key.Group) && (t.carrierOf(site, &u) != nil || t.isNamed(u.Name))
	})
}

// getsSettings follows a local variable back to what it is assigned, or to what its function's callers pass.
func (t *trail) getsSettings(site outline.Site, local int32, seen map[followed]bool) bool {
	key := followed{site.Ref(), local}
	if seen[key] || len(seen) == maxFollowed {
		return false
	}
	seen[key] = true
	isLocal := func(use *outline.Use) bool { return use.Form == outline.Local && use.Local == local }
	if t.keyedIn(site, isLocal) || int(local) < len(site.Parameters) && typeHoldsSettings(site.Parameters[local].Type) {
		return true
	}
	for use := range usesIn(site) {
		if isLocal(use) && use.Is(outline.Write) && (use.Is(outline.Address) && t.namesSettings(site.Name) || t.yieldsSettings(site, use.Group, seen)) {
			return true
		}
	}
	if int(local) >= site.Params {
		return false
	}
	for caller, call := range callersOf(t.source, site) {
		for i, group := range caller.Groups {
			if group.Parent == call.Group && group.Shape == outline.Argument && parameterOf(group, site) == int(local) &&
				t.yieldsSettings(caller, int32(i), seen) { //nolint:gosec // groups are numbered in 32 bits
				return true
			}
		}
	}
	return false
}

// yieldsSettings reports whether a group's value holds settings, or is a mapping that is written with the setting as a key.
func (t *trail) yieldsSettings(site outline.Site, group int32, seen map[followed]bool) bool {
	var chain []*outline.Use
	for use := range usesIn(site) {
		if entry := site.Groups[use.Group]; entry.Shape == outline.Entry && site.Groups[entry.Parent].Parent == group {
			if is, _ := matchLiteral(use.Name, t.subject); is && t.ownKey(site, use) {
				return true
			}
		}
		if use.Form != outline.Literal && !use.Is(outline.Write) && heads(site, use, group) {
			chain = append(chain, use)
		}
	}
	return t.holdsSettings(site, chain, seen)
}

// fetches reports whether a literal of some standing is there to get the setting's value.
func fetches(site outline.Site, use *outline.Use, s standing) bool {
	called := callee(site, use)
	newKey := site.Unit.Modules == nil && use.Is(outline.Key) && lookedIn(site, use) == nil // in a map's literal
	if newKey || use.Is(outline.Write) || words.AnyIn(called, "set setenv unsetenv add put mark register") {
		return false
	}
	return s == looksUp || s == compares || called != "" && (s == mentions || s == echoes || s == declares && words.AnyIn(called, "default"))
}
