package certificate

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/needle/needle/claim"
	"github.com/needle/needle/internal/words"
	"github.com/needle/needle/snapshot/outline"
)

// A reach says how much of the subject a value has.
type reach uint8

const (
	unreached reach = iota
	// inside: the subject is in one member of the value, and its other members have nothing of it.
	inside
	// itself: the value is the subject, or is worked out from it.
	itself
)

// maxPasses bounds a spread. Each pass follows the subject at least one assignment further.
const maxPasses = 32

// manyArguments is the most that a call can have, and still be mainly about any one of them.
const manyArguments = 2

// An entrance is what of the subject a declaration is given from outside.
type entrance struct {
	// locals has the reach of its parameters and receiver.
	locals map[int]reach
	// whole is set when all of it runs because of the subject.
	whole bool
	// near is the part of this that comes from close to a setting. It is nil if all does.
	near *entrance
}

func (e entrance) nearest() entrance { return *cmp.Or(e.near, &e) }

// A spread is where the subject goes inside one declaration.
type spread struct {
	outline.Site
	groups []reach
	// guarded marks the groups that run because of the subject's value.
	guarded []bool
	locals  []reach
	// since has, for each local, the first use that can see the subject in it.
	since []int
	// named marks the calls and descriptors that have the setting's own name, and
	// builds the calls whose result is a record made of several things.
	named, builds []bool
	// read has the carriers that the declaration takes the subject from, and written those it gives it to.
	read, written []*carrier
	// members has the uses that take the subject under a name that nothing declares.
	members []*outline.Use
	// focus is the first line that the subject reaches.
	focus int

	// setting is the subject's word, if it is a setting. The rest is what [spread.near] works from, and its results.
	setting   string
	entered   entrance
	takes     []reach // by use
	narrowed  *spread
	distances distances
}

// spread follows the subject through a declaration, and records what it reaches.
func (t *trail) spread(site outline.Site, in entrance) *spread {
	s := &spread{Site: site, groups: make([]reach, len(site.Groups)), guarded: make([]bool, len(site.Groups)),
		locals: make([]reach, site.Locals), since: make([]int, site.Locals),
		named: make([]bool, len(site.Groups)), builds: t.constructors(site), takes: make([]reach, len(site.Uses)),
		entered: entrance{locals: map[int]reach{}, whole: in.nearest().whole}}
	maps.Copy(s.entered.locals, in.nearest().locals)
	if t.isSetting() {
		s.setting = t.subject.Word()
	}
	for local, r := range in.locals {
		if local < len(s.locals) {
			s.locals[local] = r
		}
	}
	for _, parameter := range t.injected(site) {
		s.locals[parameter], s.entered.locals[parameter] = itself, itself
	}
	for pass, news := 0, true; news && pass < maxPasses; pass++ {
		t.takeIn(s)
		s.passOn(in.whole)
		news = t.giveOut(s)
	}
	if returns := s.returns(); returns > unreached && len(in.locals) == 0 && !in.whole {
		// What a function makes of one caller's arguments says nothing of what it gives to others.
		t.reached(site, returns, false)
	}
	return s
}

// takeIn marks each group that reads the subject or a carrier.
func (t *trail) takeIn(s *spread) {
	base := unreached // of the use before, if this one is selected from it
	for i := range s.Uses {
		use := &s.Uses[i]
		r, names := unreached, false
		switch {
		case use.Form == outline.Literal:
			r, names = t.literalReach(s, use)
		case keyStanding(s.Site, use, t.subject) > none:
			s.groups[s.Groups[use.Group].Parent] = max(s.groups[s.Groups[use.Group].Parent], inside)
		case !use.Is(outline.Read | outline.Call | outline.Address):
		case use.Form == outline.Local:
			if i >= s.since[use.Local] || use.Is(outline.Unordered) {
				r = s.locals[use.Local]
			}
		default:
			if c := t.carrierOf(s.Site, use); c != nil && !c.counted {
				r, names = c.reach, c.Kind == outline.Constant && t.isSubject(c.Site)
				s.read = appendNew(s.read, c)
			} else if t.takesMember(s, use, base) {
				r, s.members = itself, appendNew(s.members, use)
			} else if t.parses(s.Site, use) {
				r = inside
			}
		}
		s.takes[i] = r
		if base = unreached; use.Is(outline.Base) {
			base = r
		}
		if r == unreached || r == inside && use.Is(outline.Base) {
			continue
		}
		if s.focus == 0 || int(use.Line) < s.focus {
			s.focus = int(use.Line)
		}
		group := s.Groups[use.Group]
		s.groups[use.Group] = max(s.groups[use.Group], r)
		if names && group.Parent != outline.NoGroup {
			s.named[group.Parent] = true
		}
		if names && group.Shape == outline.Entry {
			s.groups[group.Parent] = itself // a struct that names the setting describes it
		}
	}
}

// literalReach says how much of the setting a literal gives, and whether it names the call or descriptor that it is in.
func (t *trail) literalReach(s *spread, use *outline.Use) (reach, bool) {
	group := s.Groups[use.Group]
	switch standing := t.standing(s.Site, use); {
	case standing == none || group.Shape == outline.Tag:
		return unreached, false
	case s.Unit.Modules == nil:
	case use.Is(outline.Write) && group.Shape == outline.Entry && !t.ownKey(s.Site, use):
		return unreached, false
	case use.Is(outline.Write) && group.Shape == outline.Entry:
		return inside, false // one key of a dictionary
	case group.Shape != outline.Argument || t.subject.Kind != claim.CLIOption || s.fillsParameter(group):
	case standing == declares || standing != compares && !words.AnyIn(callee(s.Site, use), fetchWords):
		return inside, false // a parser's calls are chained, and what they give has every option
	}
	return itself, true
}

// fillsParameter reports whether the call that has an argument is the default value of a parameter.
func (s *spread) fillsParameter(argument outline.Group) bool {
	return slices.ContainsFunc(s.Uses, func(u outline.Use) bool {
		return u.Form == outline.Local && u.Name == "" && int(u.Local) < s.Params && u.Group == s.Groups[argument.Parent].Parent
	})
}

// constructors marks the calls that take several arguments, or are constructors, and give one of the repository's types with members.
func (t *trail) constructors(site outline.Site) []bool {
	builds := make([]bool, len(site.Groups))
	for use := range usesIn(site) {
		call := site.Groups[use.Group]
		if !use.Is(outline.Call) || call.Shape != outline.Invocation || call.Count == 0 || call.Count <= manyArguments && site.Unit.Modules == nil {
			continue
		}
		if call.Count <= manyArguments && use.Name != "new" && strings.IndexFunc(use.Name, unicode.IsUpper) != 0 {
			continue
		}
		result := t.source.ResultOf(t.source.Target(site.Unit, use))
		builds[use.Group] = result.Decl != nil && len(outline.Members(result)) > 0
	}
	return builds
}

// decides reports whether a group runs what depends on it because of the
// subject. A call does so for a function that it is handed, unless the subject
// is just one of its many arguments.
func (s *spread) decides(group int32) bool {
	return s.groups[group] == itself &&
		(s.named[group] || s.Groups[group].Shape != outline.Invocation || s.Groups[group].Count <= manyArguments)
}

// passOn carries reach up to the groups that take a value, and down to those that a condition decides.
func (s *spread) passOn(whole bool) {
	for i, group := range slices.Backward(s.Groups) {
		r := s.groups[i]
		if group.Shape == outline.Entry && group.Label != "" || s.builds[i] && !s.named[i] {
			r = min(r, inside)
		}
		if group.Parent != outline.NoGroup {
			s.groups[group.Parent] = max(s.groups[group.Parent], r)
		}
	}
	for i, group := range s.Groups {
		s.guarded[i] = whole || group.Guard != outline.NoGroup && (s.decides(group.Guard) || s.guarded[group.Guard])
	}
}

// giveOut marks what is written with the subject, and reports whether any of that is news.
func (t *trail) giveOut(s *spread) (news bool) {
	for i := range s.Uses {
		use := &s.Uses[i]
		if !use.Is(outline.Write) || use.Form == outline.Literal {
			continue
		}
		r, counted := s.given(use), false
		if r == unreached && s.guarded[use.Group] {
			r, counted = itself, use.Is(outline.Revises)
		}
		if use.Is(outline.Base) {
			r = min(r, inside)
		}
		switch {
		case r == unreached:
		case use.Form != outline.Local:
			if target := t.source.Target(s.Unit, use); isValue(target) {
				news = t.reached(target, r, counted) || news
				s.written = appendNew(s.written, t.carrier(target))
			} else if s.Unit.Untyped && use.Form == outline.Member && r == itself && !counted && !slices.Contains(t.undeclared, use.Name) {
				t.undeclared, news = append(t.undeclared, use.Name), true
				if use.From(parsedSettings) || s.Groups[use.Group].Shape == outline.Entry && s.buildsSettings(use) {
					t.shared = append(t.shared, use.Name)
				}
			}
		case counted:
		case s.locals[use.Local] == unreached || i < s.since[use.Local]:
			s.since[use.Local] = i
			fallthrough
		case r > s.locals[use.Local]:
			s.locals[use.Local], news = max(r, s.locals[use.Local]), true
		}
	}
	return news
}

// buildsSettings reports whether a key is in an object that is returned, or is kept under a name such as config.
func (s *spread) buildsSettings(key *outline.Use) bool {
	outer := s.Groups[s.Groups[key.Group].Parent].Parent
	return outer != outline.NoGroup && (s.Groups[outer].Shape == outline.Return || slices.ContainsFunc(s.Uses, func(u outline.Use) bool {
		return u.Group == outer && u.Is(outline.Write) && words.AnyIn(u.Name, parsedSettings)
	}))
}

// given returns the reach of the value that a use is written with, or is handed over with.
func (s *spread) given(use *outline.Use) reach {
	group := s.Groups[use.Group]
	handedOver := use.Is(outline.Address) || !use.Is(outline.Write)
	if handedOver && (group.Shape == outline.Argument || group.Shape == outline.Entry) {
		if s.decides(group.Parent) || use.Is(outline.Address) && s.groups[group.Parent] == itself {
			return itself
		}
	}
	if use.Is(outline.Address) {
		return unreached // its own value is all that its group has
	}
	return s.groups[use.Group]
}

// returns gives the reach of the declaration's result.
func (s *spread) returns() reach {
	r := unreached
	for i, group := range s.Groups {
		if group.Shape == outline.Return {
			r = max(r, s.groups[i])
			if s.guarded[i] {
				r = max(r, inside)
			}
		}
	}
	return r
}

// touched reports whether the declaration works with the subject itself.
func (s *spread) touched() bool {
	return slices.Contains(s.near().groups, itself) || slices.Contains(s.near().guarded, true)
}
