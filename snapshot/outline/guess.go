package outline

import (
	"slices"
	"strings"

	"github.com/needle/needle/internal/words"
)

// soleMember returns the member of a name if just one owner that a file can see has one.
func (s *Source) soleMember(from *Unit, use *Use) Site {
	if from.Modules != nil {
		return s.likelyMember(from, use)
	}
	var sole Site
	for _, pkg := range s.Visible(from) {
		for _, site := range s.declarations(pkg, anyOwner, use.Name) {
			switch {
			case site.Owner == "" || site.Unit.Test && !from.Test:
			case sole.Decl != nil:
				return Site{}
			default:
				sole = site
			}
		}
	}
	return sole
}

// likelyMember guesses the member of a value whose type is not shown. It takes
// the one whose owner the value is named after, or else the only one in sight.
// Where types are seldom written, sight alone does not tell whose field a named value has.
func (s *Source) likelyMember(from *Unit, use *Use) Site {
	if strings.HasPrefix(use.Name, "#") || use.Of != nil && use.Of.Op == Own {
		return Site{}
	}
	receiver, testing := use.Receiver(), from.Test || testingAt(from, int(use.Line))
	var named, seen []Site
	for _, site := range s.anywhere(from, use.Name, use.Name) {
		if site.InTests() && (!testing || !s.Sees(from, site.Unit.Package)) {
			continue
		}
		if namedAfter(receiver, site.Owner) {
			named = append(named, site)
		}
		if s.Sees(from, site.Unit.Package) && (!from.Untyped || site.Kind == Function || receiver == "") {
			seen = append(seen, site)
		}
	}
	if len(named) > 1 {
		named = slices.DeleteFunc(named, func(site Site) bool { return !s.Sees(from, site.Unit.Package) })
	}
	if len(named) == 0 {
		named = seen
	}
	if len(named) == 0 || slices.ContainsFunc(named, func(o Site) bool { return o.Owner != named[0].Owner || o.Unit.Path != named[0].Unit.Path }) {
		return Site{}
	}
	return overloads(named[0], use)[0]
}

// namedAfter reports whether a variable's name ends in the word that a type's does, or is its initial.
func namedAfter(variable, typ string) bool {
	a, b := lastWord(variable), lastWord(typ)
	return a != "" && (a == b || len(a) == 1 && strings.HasPrefix(b, a) || words.In(a+"="+b, "cfg=config conf=config config=configuration opts=options args=arguments ctx=context env=environment"))
}

// Receiver returns the name of the variable, field or function that a member is selected from, or "".
func (u *Use) Receiver() string {
	for e := u.Of; e != nil && u.Form == Member; e = e.Of {
		if e.Name != "" {
			return e.Name
		}
	}
	return ""
}

// From reports whether the name of what a member is selected from ends in one of some words.
func (u *Use) From(table string) bool { return words.In(lastWord(u.Receiver()), table) }

func lastWord(name string) (last string) {
	for word := range words.Split(name) {
		last = word
	}
	return last
}
